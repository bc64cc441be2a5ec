"""`ravqbot.Simulation`, and the modelled people."""

import copy
import json
import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ravqbot import RavqbotError
from ravqbot.data.log import load_log
from ravqbot.learner import load_model
from ravqbot.sim.simulation import Simulation
from ravqbot_shared import records
from support import ROOT


def test_it_is_the_robot_of_the_command(ravqbot):
    ravqbot("sim", "--world", "cave", "--seed", 4, "--teach", 300, "--drive", 200, "--out", "run")
    sim = Simulation(board="pico-5", world="cave", seed=4)
    sim.teach(300)
    for _ in range(200):
        assert set(sim.ranges) == {"left", "front_left", "front", "front_right", "right"}  # looking changes nothing
        sim.step()
    assert sim.model == load_model(Path("run"))


def test_a_script_teaches_a_lap_by_hand_and_the_model_drives_elsewhere(ravqbot):
    sim = Simulation(world="box", seed=2000)
    assert sim.pose == pytest.approx((0.5, 1.5, 90)) and sim.ranges["left"] == pytest.approx(0.42, abs=0.05)
    while sim.laps < 1:
        ranges = sim.ranges
        sim.step((0, -1) if ranges["front"] < 0.55 else (0.8, 5 * (min(ranges["left"], ranges["front_left"]) - 0.42)))
    sim.model.save(Path("mine.rvq"))
    assert json.loads(ravqbot("model", "show", "mine.rvq", "--json").stdout)["teacher"] == "a person"
    other = Simulation(world="box", model="mine.rvq", seed=2001)
    assert other.drive(1500).laps >= 1 and other.collisions == 0
    other.teach(5)
    assert other.model.taught_by == "wall-follow and a person"
    teacher, network = (line.get_xdata() for line in other.plot("paths.png").axes[0].lines[:2])
    assert (np.isfinite(teacher).sum(), np.isfinite(network).sum()) == (5, 1500) and Path("paths.png").exists()


def test_a_function_teaches_as_its_file_does():
    path = ROOT / "examples/teacher.py"
    by_file, by_function = Simulation(teacher=path), Simulation(teacher=runpy.run_path(path)["teach"])
    assert by_file.teach(300) == by_function.teach(300) and by_file.model.state == by_function.model.state
    with pytest.raises(ZeroDivisionError):
        Simulation(teacher=lambda ranges: 1 / 0).teach(1)


def test_a_controller_drives_behind_the_guard_and_teaches_nothing():
    sim = Simulation(world="box", conditions="ideal")
    before, outcome = sim.model, sim.drive(300, lambda ranges: (1, 0))
    assert outcome.distance_m > 2 and outcome.guard_steps and not outcome.collisions and sim.model == before
    assert [line.get_label() for line in sim.plot().axes[0].lines] == ["controller", "start"]
    on_line, seen = Simulation("xrp", "peanut"), []
    on_line.drive(1, lambda sensed: seen.append(sensed) or (0, 0))
    assert on_line.lines and set(on_line.lines) <= set(seen[0])


def test_it_draws_its_categories_and_plays(tmp_path):
    sim = Simulation(world="box")
    assert sim._repr_png_().startswith(b"\x89PNG")
    sim.teach(200)
    numbers = sim.plot(categories=np.repeat([-1, 4, 9, 4], 50)).axes[0].texts
    assert sorted(text.get_text() for text in numbers) == ["4", "9"]
    player = sim.play(tmp_path / "run.gif", "situations", frames=3)._repr_html_()
    assert player.count("data:image/png") == 3 and " Play</button>" in player and "https://" not in player
    with Image.open(tmp_path / "run.gif") as movie:
        assert movie.n_frames == 3


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Simulation().step(), "drives after 100"),
        (lambda: Simulation().step((1, math.nan)), "each from -1 to 1"),
        (lambda: Simulation().step(1), "each from -1 to 1"),
        (lambda: Simulation().drive(1, (1, 0)), "Give a function"),
        (lambda: Simulation().plot(categories=[1, 2]), "for each step"),
        (lambda: Simulation().plot("paths.doc"), "ends in .png"),
        (lambda: Simulation().play(), "nothing to play"),
        (lambda: Simulation().teach(-1), "whole number"),
        (lambda: Simulation(seed=1.5), "whole number"),
        (lambda: Simulation(conditions="rough"), "typical"),
        (lambda: Simulation(settings={"network.hiden": 3}), "network.hidden"),
    ],
)
def test_a_mistake_gets_a_message(call, cause):
    with pytest.raises(RavqbotError, match=cause):
        call()


def lesson(ravqbot, *options):
    ravqbot("sim", "--drive", 0, "--teach", 1000, *options, "--out", "run", "--force")
    return load_log(Path("run"))


def test_keys_give_five_commands_each_held_and_a_stick_any(ravqbot):
    keys = lesson(ravqbot, "--teacher", "person-keys").commands("teacher")
    assert {*map(tuple, keys.tolist())} <= {(127, 0), (63, 127), (63, -127), (0, 127), (0, -127)}
    assert np.diff(np.flatnonzero(np.diff(keys, axis=0).any(axis=1))).min() >= 2
    assert len(np.unique(lesson(ravqbot, "--teacher", "person-stick").commands("teacher"), axis=0)) > 100


def test_delay_and_sloppiness_each_make_a_person_weave(ravqbot):
    def weaving(*settings):
        options = [f"--set=person.{setting}" for setting in ("delay_s=0", "sloppiness=0", *settings)]
        return np.abs(lesson(ravqbot, "--teacher", "person-stick", *options).commands("teacher")[:, 1]).mean()

    assert 1.1 * weaving() < min(weaving("delay_s=0.8"), weaving("sloppiness=3"))


def test_a_person_corrects_a_barely_taught_network_and_lets_go_between(ravqbot):
    log = lesson(ravqbot, "--teacher", "person-stick", "--teach", 100, "--correct", 1500)
    corrected = log.flagged(records.PERSON)[100:]
    assert 15 <= corrected.sum() < 1000 and (log.flagged(records.LEARNED)[100:] == corrected).all()
    assert "needs a modelled person" in ravqbot("sim", "--correct", 10, status=2).stderr


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (lambda sim: sim.plot([0, 1]), "categories="),
        (lambda sim: Simulation(model=sim), ".model"),
        (lambda sim: Simulation(settings="network.hidden=8"), "dictionary"),
        (lambda sim: sim.drive(5, lambda ranges: None), "Give forward and turn"),
        (copy.deepcopy, "cannot be copied"),
    ],
)
def test_a_students_slip_gets_advice(slip, advice):
    with pytest.raises(RavqbotError, match=advice):
        slip(Simulation())
