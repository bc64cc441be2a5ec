"""Following a line, in the simulator and through the commands."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ravqbot.compare.in_world import teach_lap
from ravqbot.data.log import load_log
from ravqbot.learner import load_model
from ravqbot.sim.body import Body
from ravqbot.sim.conditions import TYPICAL
from ravqbot.sim.geometry import Nearby
from ravqbot.sim.simulated import SimulatedRobot
from ravqbot.sim.simulation import Simulation
from ravqbot.worlds import World, load_world
from ravqbot_shared.records import BLOCKED, DRIVE, LEARNED, OFF_LINE, RECOVERING, TEACH
from support.robots import line_model, robot

KITS = ["xrp", "xrp-beta", "kitronik-arp", "picogo", "pololu-3pi"]
STRAIGHT = World(name="straight", start=(0, 0, 0), lines=[[(0, 0), (0.6, 0)]])
long = pytest.mark.long


def trial(board, teacher, seed):
    """Whether it then does two laps of the other track, and the share of that for which it had to search."""
    taught_on, other = [load_world(name) for name in ("peanut", "clover")][:: 1 if seed % 2 else -1]
    chosen = robot(board, teacher=teacher, seed=seed).suited_to(taught_on)
    wheels = TYPICAL.drawn(chosen.profile, seed)
    lesson = SimulatedRobot(chosen, taught_on, None, wheels)
    for _ in range(2):
        teach_lap(lesson)
    while lesson.person and lesson.body.laps < 3 and lesson.steps < 20000:
        lesson.run(DRIVE, 10, correcting=True)
    limit = 2 * 2 * teach_lap(SimulatedRobot(chosen, other, None, wheels))
    exam, searching = SimulatedRobot(replace(chosen, seed=seed + 10**6), other, lesson.model, wheels), 0
    while exam.body.laps < 2 and exam.steps < limit:
        exam.step(DRIVE)
        searching += bool(exam.pilot.flags & RECOVERING)
    return exam.body.laps == 2 and not exam.body.collisions, searching / exam.steps


@pytest.mark.parametrize(
    ("board", "teacher", "seeds", "least"),
    [
        ("xrp", "line-follow", 1, 1),
        ("picogo", "person-stick", 1, 1),
        *(pytest.param(kit, "line-follow", 20, 0.95, marks=long) for kit in KITS),
        *(pytest.param(kit, f"person-{hand}", 10, 0.8, marks=long) for kit in KITS for hand in ("stick", "keys")),
    ],
)
def test_taught_on_one_track_it_laps_another(board, teacher, seeds, least):
    successes, searching = np.mean([trial(board, teacher, seed) for seed in range(2000, 2000 + seeds)], axis=0)
    print(f"{board}, {teacher}: {successes:.0%} succeed, searching for {searching:.1%} of the time")
    assert successes >= least and searching < 0.1  # so it is the network that follows the line


def test_a_sensor_is_dark_over_the_line_and_grey_at_its_edge():
    body = Body(robot("kitronik-arp").profile, STRAIGHT, 1)
    assert [body.darkness(index) for index in range(3)] == [0, 1, 0]
    body.pose[1] = -0.0095
    assert [body.darkness(index) for index in range(3)] == pytest.approx([1, 0.5, 0])


def test_at_the_end_of_its_line_it_searches_both_ways_and_stops():
    simulation = SimulatedRobot(robot("xrp", teacher="line-follow"), STRAIGHT)
    headings, flags = [], []
    for _ in range(400):
        simulation.step(TEACH)
        headings.append(np.degrees(simulation.body.pose[2]))
        flags.append(simulation.pilot.flags)
    searching = [step for step, each in enumerate(flags) if each & RECOVERING and not each & OFF_LINE]
    assert 3 < len(searching) * 0.04 < 5 and not any(each & LEARNED for each in flags[searching[0] :])
    assert (min(headings), max(headings)) == pytest.approx((-100, 100), abs=8)
    assert flags[-1] & OFF_LINE and headings[-1] == headings[-100] and simulation.body.pose[0] < 0.58
    simulation.step(TEACH, (50, 0))  # a person can steer it back, and teaches nothing until it sees the line
    assert simulation.pilot.guard.forward > 0 and not simulation.pilot.flags & LEARNED


def test_it_waits_on_its_line_for_an_obstacle():
    world = World(name="blocked", start=(0, 0, 0), lines=[[(0, 0), (3, 0)]], walls=[(1, -0.2, 1, 0.2)])
    simulation = SimulatedRobot(robot("xrp", teacher="line-follow"), world, line_model("xrp"), TYPICAL)
    assert simulation.run(DRIVE, 1000).collisions == 0 and simulation.pilot.flags & BLOCKED
    assert 0.6 < simulation.body.pose[0] < 0.85
    simulation.body.walls = Nearby([], 9)
    assert simulation.run(DRIVE, 200).distance_m > 0.5


def test_a_line_run_goes_through_every_command(ravqbot):
    Path("track.toml").write_text(
        "start = [0, 0, 0]\nlines = [[[0, 0], [1, 0], [2, 0.3], [4, 0]]]\nline_width_m = 0.025\n"
    )
    ravqbot(
        "sim",
        "--board",
        "xrp",
        "--world",
        "track.toml",
        "--teach",
        400,
        "--drive",
        100,
        "--out",
        "run",
        "--plot",
        "p.png",
    )
    log, model = load_log(Path("run")), load_model(Path("run"))
    assert model.info.inputs == ["line_left", "line_right"] and log.sensors == ["front", *model.info.inputs]
    assert "match" in ravqbot("verify", "run").stdout
    Path("run.csv").write_text(ravqbot("export", "run").stdout)
    assert "front_mm,line_left_percent_dark,line_right_percent_dark,max_range_mm" in Path("run.csv").read_text()
    for number, source in enumerate(("run", "run.csv")):
        ravqbot("replay", source, "--out", number)
        replayed = load_model(Path(str(number)))
        assert (replayed.region("network", "weights") == model.region("network", "weights")).all()
        assert (
            json.loads(
                ravqbot(
                    "sim",
                    "--model",
                    number,
                    "--board",
                    "xrp",
                    "--world",
                    "peanut",
                    "--teach",
                    0,
                    "--drive",
                    50,
                    "--json",
                ).stdout
            )["drive"]["distance_m"]
            > 0.1
        )
    predicted = np.loadtxt(ravqbot("predict", "run", "run.csv").stdout.splitlines(), delimiter=",")
    assert predicted[400:] == pytest.approx(log.commands("network")[400:] / 127, abs=1e-5)
    assert "line_left" in ravqbot("categorize", "run").stdout
    ravqbot("report", "run", "--out", "page", "--gif")
    assert "line in the middle" in Path("page/report.html").read_text()


def test_a_teacher_and_sensors_that_do_not_go_together_are_refused(ravqbot):
    assert "no line sensors" in ravqbot("sim", "--teacher", "line-follow", status=2).stderr
    wrong = ("--board", "xrp", "--teacher", "bounce", "--set", "inputs.sensors=lines")
    assert "does not go with" in ravqbot("sim", *wrong, status=2).stderr
    assert Simulation("xrp", "peanut", teacher="bounce").model.info.sensors == ["front"]


def test_a_teacher_of_your_own_can_use_lines_and_ranges(tmp_path):
    (tmp_path / "mine.py").write_text(
        "def teach(r):\n    return r['front'] / 4, 2 * (r['line_left'] - r['line_right'])\n"
    )
    sim = Simulation("xrp", "peanut", teacher=tmp_path / "mine.py", settings={"inputs.sensors": "all"})
    assert sim.teach(500).distance_m > 0.5 and max(sim.lines.values()) > 0.3 and list(sim.ranges) == ["front"]
    assert sim.model.plan["network"]["inputs"] == 3
