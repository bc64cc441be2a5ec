"""Line sensors, through the virtual robot's pins."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ravqbot.board import Repl, skills
from ravqbot.board.flash import flash, push, robot_to_flash
from ravqbot.board.lines import with_measured_lines
from ravqbot.board.monitor import as_line, watch
from ravqbot.data.log import load_log
from ravqbot.errors import RavqbotError
from ravqbot.hardware import load_profile
from ravqbot.offline.verify import verify
from ravqbot.robot import RobotChoice
from ravqbot.sim.conditions import TYPICAL
from ravqbot.worlds import World, load_world
from ravqbot_shared.protocol import FOREVER
from ravqbot_shared.records import BLOCKED, DRIVE, HALTED, IDLE, RECOVERING, UNPOWERED
from support.rig import rig
from support.robots import line_model, robot

long = pytest.mark.long


@pytest.mark.parametrize(("teach", "drive"), [(130, 60), pytest.param(2200, 2400, marks=long)])
def test_it_learns_and_follows_a_line_at_50_hz_and_stops_for_an_obstacle(tmp_path, teach, drive):
    chosen, pings_s = robot("xrp-beta", "loop.rate_hz=50", teacher="line-follow"), []
    with rig(chosen, world=load_world("peanut"), conditions=TYPICAL) as r:
        r.chip.on_fall(chosen.profile.sonars[0].trigger, lambda: pings_s.append(r.chip.time_s))
        r.request("run", teach, FOREVER)
        while (status := r.request("status")).steps < teach + drive:
            assert status.mode != IDLE, status.message
            r.wait(0.5)
        r.robot.cover(0)
        r.wait(0.7)
        assert not r.moving
        r.robot.cover(None)
        r.wait(1.2)
        assert r.request("stop").fault == "" and r.robot.body.laps >= (teach + drive) // 2300
        r.copy_files(tmp_path)
    log = load_log(tmp_path)
    intervals_ms = log.records["interval_ms"][~log.flagged(HALTED)][2:]
    print(f"{len(log)} steps, every {intervals_ms.min()} to {intervals_ms.max()} ms; {r.robot.body.laps} laps")
    assert verify(log).verified_steps == len(log) and intervals_ms.max() <= 21 and np.diff(pings_s).min() >= 0.06
    assert log.flagged(BLOCKED).any() and log.flagged(RECOVERING)[log.modes == DRIVE].mean() < 0.1
    assert log.commands("motor")[-1, 0] > 0


@pytest.mark.parametrize("board", ["kitronik-arp", "picogo", "pololu-3pi"])
def test_each_kind_of_sensor_reads_the_line_and_a_lost_robot_says_so(tmp_path, board):
    chosen = robot(board, teacher="line-follow")
    with rig(chosen, world=World(name="short", start=(0, -0.012, 0), lines=[[(0, 0), (0.12, 0)]])) as r:
        r.wait(0.1)
        expected = [100 * r.robot.body.darkness(index) for index in range(len(chosen.profile.lines))]
        sample = next(watch(r.console, chosen.profile, 0))
        assert sample.status.readings[1:] == pytest.approx(expected, abs=5) and max(expected) > 50
        assert f"line_left {sample.status.readings[chosen.info.sensors.index('line_left')]}% dark" in as_line(sample)
        assert not sample.status.flags & UNPOWERED and abs(sample.status.interval_ms - 40) <= 1
        if board == "kitronik-arp":
            r.request("run", FOREVER, 0)
            assert "lost the line" in r.finish().message and r.motor_pins_are_low()


def test_pins_in_the_wrong_order_and_no_contrast_are_named():
    chosen = robot("xrp-beta")
    (sensors,) = chosen.profile.sensors
    left, right = sensors.channels
    swapped = [left.model_copy(update={"pin": right.pin}), right.model_copy(update={"pin": left.pin})]
    wrong = chosen.profile.model_copy(update={"sensors": [sensors.model_copy(update={"channels": swapped})]})
    with rig(chosen) as r:
        repl = Repl(r.link)
        r.robot.add_faults(["grey-floor"])
        assert np.array(with_measured_lines(repl, chosen, r.robot).sensors[0].levels) == pytest.approx(
            np.array([[28000, 46000]] * 2), abs=40
        )
        with pytest.raises(RavqbotError, match="line_right saw the line under line_left"):
            with_measured_lines(repl, replace(chosen, profile=wrong), r.robot)
        r.robot.shade = lambda sensors: True
        with pytest.raises(RavqbotError, match=r"line_left gives \d+ over the floor.*black tape"):
            with_measured_lines(repl, chosen, r.robot)


@long
def test_check_calibrates_the_sensors_for_a_grey_floor(ravqbot):
    port = ("--port", "emu:pico.img")
    ravqbot("run", *port, "--board", "xrp-beta", "--teacher", "line-follow", "--world", "peanut", "--teach", 1)
    assert "floor and line at" in ravqbot("check", *port, "--fault", "grey-floor", "--save", "mine.toml").stdout
    assert load_profile(Path("mine.toml")).sensors[0].levels[0] == pytest.approx((28000, 46000), abs=40)
    shown = json.loads(ravqbot("run", *port, "--fault", "grey-floor", "--teach", 300, "--json").stdout)
    assert shown["teach"]["distance_m"] > 1 and shown["status"]["fault"] == ""


@long
def test_one_board_keeps_a_sonar_skill_and_a_line_skill(tmp_path):
    with rig(robot("xrp-beta"), world=load_world("peanut")) as r:
        r.request("run", 5, 0)
        r.finish()
        repl = Repl(r.link)
        notes = flash(repl, robot_to_flash(repl, RobotChoice(teacher="line-follow"))).notes
        assert "Started the skill lines" in notes[-1] and r.request("status").lines == 2
        assert skills.change(r.console, "skill", "first").taught_steps == 5
        r.request("run", 5, 0)
        assert (status := r.finish()).taught_steps == 10 and (status.lines, status.interval_ms) != (2, 40)
        r.robot.put_back()
        assert push(Repl(r.link), line_model("xrp-beta"), "", "lines").teacher == "line-follow"
        r.request("run", 0, 100)
        assert r.finish().fault == ""
        r.copy_files(tmp_path)
    logs = [load_log(path) for path in sorted(tmp_path.glob("*.rvlog"))]
    assert [(log.model.info.teacher, np.median(log.records["interval_ms"])) for log in logs] == [
        *[("bounce", 100)] * 2,
        ("line-follow", 40),
    ]
    assert all(verify(log).verified_steps == len(log) for log in logs)
