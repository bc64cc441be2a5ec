"""Files stored by each release, which every later one must open whole. Never regenerate them."""

import json
from pathlib import Path

import pytest

from ravqbot.log import load_log
from ravqbot.model import Model, load_model
from ravqbot.profile import load_profile
from ravqbot.replay import fill_readings
from ravqbot_shared import formats

FIXTURES = Path(__file__).with_name("fixtures")
versions = pytest.mark.parametrize("folder", [FIXTURES / f"v{number}" for number in range(1, formats.VERSION + 1)])


@versions
def test_a_stored_log_verifies_and_leads_to_its_stored_model(ravqbot, folder):
    assert "all 140 steps match" in ravqbot("verify", folder).stdout
    log = load_log(folder)
    learner = log.model.learner()
    for index in fill_readings(learner, log.readings):
        learner.step(int(log.records["flags"][index]), *log.commands("teacher")[index].tolist())
    assert Model.of(learner, log.model.info) == load_model(folder)
    assert log.world.name == "box" and log.poses.shape == (140, 3)


@versions
def test_a_stored_model_drives_its_stored_profile(ravqbot, folder):
    assert load_profile(folder / "profile.toml") == load_model(folder).info.profile
    options = ("--board", folder / "profile.toml", "--world", "box", "--teach", 0, "--drive", 50, "--json")
    assert json.loads(ravqbot("sim", "--model", folder, *options).stdout)["drive"]["distance_m"] > 0.5
