"""Lessons and rooms that are easy to get wrong."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from ravqbot import Learner
from ravqbot.data.log import load_log
from ravqbot.learner import load_model
from ravqbot.sim import blame
from ravqbot.sim.simulation import Simulation
from ravqbot_shared import records
from support import FIXTURES

WORLDS = FIXTURES / "worlds"
SEEDS = range(2000, 2004)


@pytest.fixture
def teacher(tmp_path):
    def write(*lines):
        (path := tmp_path / "mine.py").write_text("import random\ndef teach(r):\n    " + "\n    ".join(lines))
        return path

    return write


def test_a_rare_label_that_never_comes_twice_running_is_kept():
    rng = np.random.default_rng(2000)
    rows = rng.uniform(0.1, 1, (4400, 3))
    rare = (np.arange(4400) % 25 == 0) & (np.arange(4400) > 1000) | (np.arange(4400) >= 4200)
    rows[rare, 0] = rng.uniform(0.01, 0.05, rare.sum())
    labels = np.where(rare, "stop", np.where(rows[:, 1] > rows[:, 2], "left", "right"))

    def recall(keep_rare):
        settings = {"inputs.knee": 1 / 32, "governor.keep_rare": keep_rare}
        learner = Learner(3, ["left", "right", "stop"], settings=settings).fit(rows[:4000], labels[:4000])
        return np.mean(learner.predict(rows[4200:]) == "stop")

    assert recall(True) >= 0.95 and recall(False) < 0.5


def test_a_robot_that_dithers_is_freed_and_its_time_stuck_is_told(ravqbot, teacher):
    dither = teacher("return random.choice([(0.3, 1), (-0.3, -1), (0.3, -1), (-0.3, 1)])")
    options = "sim", "--teacher", dither, "--world", "box", "--teach", 600, "--drive", 0, "--conditions", "ideal"
    assert "stuck in one place: 60 s" in ravqbot(*options, "--set", "guard.recovery=none").stdout
    ravqbot(*options, "--out", "run")
    assert load_log(Path("run")).flagged(records.RECOVERING).any()


@pytest.mark.parametrize("seed", [7, *SEEDS])
def test_no_nook_holds_the_robot(seed):
    sim = Simulation(world=WORLDS / "freezes_in_a_nook.toml", seed=seed)
    sim.teach(1500)
    driven = sim.drive(3000)
    assert driven.stuck_s == 0 and driven.distance_m > 40


def test_a_wall_that_comes_into_range_ahead_is_no_stall(ravqbot):
    ravqbot("sim", "--world", "office", "--teacher", "person-stick", "--teach", 2400, "--drive", 6000, "--out", "run")
    assert not load_log(Path("run")).flagged(records.RECOVERING).any()


@pytest.mark.parametrize(
    ("world", "name"),
    [
        (WORLDS / "off_wall.toml", "wall-follow"),
        *((world, "wall-follow-right") for world in ("two-rooms", "box", "cave", "cluttered", "office")),
    ],
)
def test_a_wall_follower_goes_and_finds_a_wall(world, name):
    assert Simulation(world=world, teacher=name, seed=2000).teach(4000).laps >= 1


@pytest.mark.parametrize("seed", SEEDS)
def test_the_network_stops_in_the_door_where_it_was_taught_to(teacher, seed):
    stops = teacher(
        'steer = -3 * (min(r["right"], 0.75 * r["front_right"]) - 0.37)',
        'return (0, 0) if max(r["left"], r["right"]) < 0.7 else (1, steer)',
    )
    taught = Simulation(world=WORLDS / "doorway.toml", teacher=stops, seed=seed)
    taught.teach(600)
    for sim in (taught, Simulation(world=WORLDS / "doorway.toml", model=taught.model, seed=seed)):
        sim.drive(1000)
        assert 3.6 < sim.pose[0] < 4.5 and sim.pose[1] < 0.95
    place = sim.pose[:2]
    sim.drive(4000)
    assert math.dist(place, sim.pose[:2]) < 0.02


@pytest.mark.parametrize("seed", SEEDS)
def test_a_robot_that_holds_its_distance_stays(teacher, seed):
    holds = teacher('return 3 * (r["front"] - 0.4), 0')
    sim = Simulation("xrp", "box", teacher=holds, seed=seed, conditions="ideal")
    sim.teach(1500)
    place = sim.pose[:2]
    sim.drive(3000)
    assert math.dist(place, sim.pose[:2]) < 0.05


def test_a_teacher_is_refused_a_robot_that_lacks_its_sonars(ravqbot):
    assert (
        "needs a sonar that faces left" in ravqbot("sim", "--board", "xrp", "--teacher", "wall-follow", status=2).stderr
    )


@pytest.mark.parametrize(
    ("options", "inputs"),
    [(["--board", "xrp"], 3), (["--teacher", "avoid"], 7), (["--teacher", "person-keys", "--correct", 300], 5)],
)
def test_every_way_of_replaying_gives_the_robots_network_and_predict_its_commands(ravqbot, options, inputs):
    ravqbot("sim", *options, "--teach", 900, "--drive", 500, "--out", "run")
    Path("run.csv").write_text(ravqbot("export", "run").stdout)
    for name, source in {"log": ["run"], "csv": ["run.csv"], "preset": ["run", "--preset", "gng"]}.items():
        ravqbot("replay", *source, "--out", name)
        assert load_model(Path(name)).plan["network"]["inputs"] == inputs
    assert load_model(Path("log")).state == load_model(Path("csv")).state
    predicted = json.loads(ravqbot("predict", "run", "run.csv", "--json").stdout)["predictions"]
    assert np.array_equal(np.rint(127 * np.array(predicted[-450:])), load_log(Path("run")).commands("network")[-450:])


def test_a_teachers_random_numbers_follow_the_seed(teacher):
    def end(seed):
        sim = Simulation(teacher=teacher("return 0, random.uniform(-1, 1)"), seed=seed, conditions="ideal")
        sim.teach(50)
        return sim.pose

    assert end(1) == end(1) != end(2)


def test_a_teacher_that_hangs_is_named_with_its_line(ravqbot, teacher, monkeypatch):
    monkeypatch.setattr(blame, "HANG_S", 0.5)
    assert (
        "mine.py, line 3: it hangs" in ravqbot("sim", "--teacher", teacher("while True: r = abs(1)"), status=1).stderr
    )


def test_a_model_brings_its_robot_and_refuses_another_network(ravqbot):
    ravqbot("sim", "--board", "xrp", "--set", "guard.max_speed_m_s=0.1", "--teach", 200, "--drive", 0, "--out", "first")
    ravqbot("sim", "--model", "first", "--teach", 0, "--drive", 10, "--out", "second")
    info = load_model(Path("second")).info
    assert (info.profile.name, info.settings.guard.max_speed_m_s) == ("xrp", 0.1)
    assert "was made with 16" in ravqbot("sim", "--model", "first", "--set", "network.hidden=24", status=2).stderr
