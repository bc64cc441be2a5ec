"""Faults injected into the virtual robot, with its motor pins read afterwards."""

import random

import numpy as np
import pytest

from ravqbot.board import Repl
from ravqbot.board.console import parse_status
from ravqbot.board.teleop import teleop
from ravqbot.data.log import load_log
from ravqbot.emulator.prepared import with_files
from ravqbot.hardware import load_profile
from ravqbot.hardware.profile import Battery, Encoders, Uart
from ravqbot.learner import load_model
from ravqbot.offline.verify import verify
from ravqbot.worlds import World
from ravqbot_shared import protocol, records
from ravqbot_shared.formats import MODEL_FILE
from ravqbot_shared.protocol import FOREVER
from ravqbot_shared.records import DRIVE, IDLE, TEACH
from support.mishaps import ask_over_uart, host_not_reading, skip_time
from support.rig import rig, trained_flash
from support.robots import robot, taught_model

LEFT, FRONT_LEFT, FRONT, FRONT_RIGHT, RIGHT = range(5)
# A hand in front of a sonar sets off one kind of trouble.
TROUBLED_TEACHER = """
def teach(ranges):
    if ranges["left"] < 0.2:
        raise RuntimeError("it's \\"broken\\"")
    while ranges["right"] < 0.2:
        pass
    if ranges["front_right"] < 0.2:
        import machine
        machine.soft_reset()
    if ranges["front_left"] < 0.2:
        import time
        time.sleep(0.08)
    return 0.5, 0.1 * ranges["front"] / 4
"""


def test_an_exception_a_soft_reset_a_hang_and_a_slow_teacher_each_stop_the_motors(tmp_path):
    (tmp_path / "troubled.py").write_text(TROUBLED_TEACHER)
    with rig(robot(teacher=tmp_path / "troubled.py")) as r:
        pings_s = []
        for each in r.robot.profile.sonars:
            r.chip.on_fall(each.trigger, lambda: pings_s.append(r.chip.time_s))
        for sonar, resets in ((LEFT, 0), (FRONT_RIGHT, 0), (RIGHT, 1)):
            before = r.chip.resets
            r.request("run", FOREVER, 0)
            r.wait(0.5)
            assert r.moving
            r.robot.covered_sonar = sonar
            r.wait(0.55)  # cleaning hides the first ping, so the teacher sees the hand within five steps
            if resets:  # the pings have ceased as it hung, and the watchdog has 0.6 s
                r.wait(pings_s[-1] + 0.032 + 0.6 - r.chip.time_s)
            assert r.robot.wheel_duties() == (0, 0)
            r.robot.covered_sonar = None
            r.wait(1)
            status = r.request("status")
            assert (status.mode, r.chip.resets - before, r.motor_pins_are_low()) == (IDLE, resets, True)
            if sonar == LEFT:
                assert 'troubled.py", line 4' in status.message and 'it\'s "broken"' in status.message
        r.robot.covered_sonar = FRONT_LEFT
        r.request("run", FOREVER, 0)
        assert "steps take 1" in r.finish().message and not r.moving


def test_ctrl_c_stops_the_motors_saves_the_work_and_leaves_no_watchdog(tmp_path):
    with rig(flash=trained_flash()) as r:
        resets = r.chip.resets
        r.request("run", FOREVER, 0)
        r.wait(1.5)
        assert r.moving
        r.port.write(b"\x03\x03")
        r.wait(0.15)
        assert not r.moving
        r.wait(30)
        assert r.motor_pins_are_low() and r.chip.resets == resets
        r.copy_files(tmp_path)
    log = load_log(tmp_path)
    assert len(log) >= 14 and verify(log).difference is None
    assert load_model(tmp_path).taught_steps == log.model.taught_steps + len(log)


@pytest.mark.parametrize("board", ["xrp-beta", "picogo", "kitronik-arp"])
def test_each_motor_scheme_drives_through_its_pins_and_a_soft_reset_stops_it(board):
    with rig(robot(board)) as r:
        for command in ((100, 0), (0, 100), (-100, -100)):
            before_m = r.robot.wheel_travel_m.copy()
            r.request("twitch", *command, 5)
            r.wait(0.7)
            expected_m = np.divide(command, records.FULL) * r.robot.profile.body.top_speed_m_s * 0.5
            assert r.robot.wheel_travel_m - before_m == pytest.approx(expected_m, rel=0.1)
            assert not r.moving
        pin = r.robot.motors.right.pins[-1]
        Repl(r.link).run(f"from machine import PWM\nPWM({pin}, freq=1000, duty_u16=30000)")
        assert r.chip.duty(pin) > 0
        Repl(r.link)
        assert r.motor_pins_are_low()


@pytest.mark.parametrize(
    "fault, code, words", [("unplugged", records.UNPLUGGED, "does not answer"), ("stuck", records.STUCK, "is stuck")]
)
def test_a_dead_sonar_halts_the_robot_is_named_and_teaches_nothing(tmp_path, fault, code, words):
    with rig() as r:
        r.request("run", FOREVER, 0)
        r.wait(1)
        r.robot.sonar_faults[FRONT] = fault
        r.wait(0.7)
        assert not r.moving
        r.wait(1)
        status = r.request("status")
        assert status.mode == IDLE and f"sonar front {words}" in status.message
        assert words in r.request("run", 10, 0).message and r.motor_pins_are_low()
        r.copy_files(tmp_path)
    log = load_log(tmp_path)
    faulty = log.readings[:, FRONT] == code
    assert 5 <= faulty.sum() <= 13 and log.flagged(records.LEARNED)[:5].all()
    assert not log.flagged(records.LEARNED)[faulty].any()


def test_a_clone_that_holds_its_echo_is_healthy(tmp_path):
    with rig(world=World(name="open", start=(0, 0, 0), walls=[(-9, 0.45, 9, 0.45)])) as r:
        r.robot.add_faults(["clone:front", "clone:right", "clone:front_right"])
        r.request("run", 30, 0)
        assert r.finish().message == ""
        r.copy_files(tmp_path)
    log = load_log(tmp_path)
    assert (log.readings[:, FRONT] == records.NO_ECHO).all() and log.flagged(records.LEARNED).all()


def test_a_host_that_asks_and_never_reads_does_not_hold_up_the_loop():
    with rig() as r:
        resets, pings_s = r.chip.resets, []
        r.request("run", FOREVER, 0)
        r.wait(0.3)
        r.chip.on_fall(r.robot.profile.sonars[0].trigger, lambda: pings_s.append(r.chip.time_s))
        with host_not_reading(r.chip):
            for _ in range(12):
                r.console.send("status", want_status=True)
                r.wait(0.2)
        assert r.moving and r.chip.resets == resets
        # A sonar's turn comes round three times in five steps.
        assert np.subtract(pings_s[3:], pings_s[:-3]) == pytest.approx(0.5, abs=0.002)
        assert r.request("stop").mode == IDLE


def test_corrupted_requests_do_nothing():
    rng = random.Random(4)
    with rig() as r:
        for _ in range(25):
            line = bytearray(protocol.seal("7 run 500 0"))
            position = rng.randrange(1, len(line) - 1)
            line[position] = rng.choice([byte for byte in range(4, 256) if byte != line[position]])
            r.port.write(bytes(line) + rng.randbytes(rng.randrange(90)).replace(b"\x03", b""))
        r.wait(1)
        assert r.request("status").steps == 0 and not r.moving
        assert r.request("run", 5, 0).mode == TEACH


def test_a_clock_about_to_wrap_changes_nothing(tmp_path):
    with rig() as r:
        r.chip.power_cycle()
        skip_time(r.chip, 2**30 / 1000 - 3)  # both the millisecond and the microsecond ticks wrap then
        sent_mm, ping = [], r.robot.body.ping
        r.robot.body.ping = lambda sonar: sent_mm.append(ping(sonar)) or sent_mm[-1]
        r.wait(1)
        r.request("run", 40, 0)
        assert r.finish().message == ""
        assert Repl(r.link).call("__import__('time').ticks_ms") < 10000
        r.copy_files(tmp_path)
    log = load_log(tmp_path)
    assert len(log) == 40 and set(log.records["interval_ms"][2:]) <= {99, 100, 101}
    assert log.flagged(records.LEARNED).all()
    for sonar, logged_mm in enumerate(log.readings.T.astype(int)):
        turns = [sent_mm[first::5] for first in range(5)]
        assert min(np.abs(logged_mm[:, None] - own).min(axis=1).max() for own in turns) <= 5, sonar


@pytest.mark.parametrize("offset, words", [(30, "for other settings"), (4000, "damaged")])
def test_a_damaged_or_mismatched_model_never_drives_and_is_kept(tmp_path, offset, words):
    sound = taught_model().encode()
    spoilt = sound[:offset] + b"\x55\xaa" + sound[offset + 2 :]
    with rig(flash=with_files(trained_flash(), {MODEL_FILE: spoilt})) as r:
        status = r.request("run", 0, 50)
        assert status.mode == IDLE and words in status.message and not r.moving
        r.request("run", 3, 0)
        r.finish()
        r.copy_files(tmp_path)
    assert spoilt in [path.read_bytes() for path in tmp_path.glob("model-*.rvq")]


def test_encoders_battery_and_a_uart_console(tmp_path):
    extras = {"encoders": Encoders(left=20, right=21), "battery": Battery(pin=26, min_reading=20000)}
    profile = load_profile("pico-5").model_copy(update=extras | {"uart": Uart(id=0, tx=0, rx=1), "bumpers": None})
    with rig(robot(profile)) as r:
        heard = ask_over_uart(r.chip, protocol.seal("9 run -1 0"))
        r.wait(1.5)
        sequence, _, reply = protocol.unseal(bytes(heard)).partition(" ")
        status = parse_status(reply)
        assert (sequence, status.mode, r.moving) == ("9", TEACH, True)
        r.robot.faults.add("unpowered")
        r.wait(0.5)
        assert not r.moving
        r.robot.faults.clear()
        r.wait(0.5)
        r.robot.faults.add("jammed")
        r.wait(1.5)
        r.request("stop")
        r.copy_files(tmp_path)
    log = load_log(tmp_path)
    unpowered, stalled = log.flagged(records.UNPOWERED), log.flagged(records.STALLED)
    assert unpowered.sum() >= 4 and stalled.sum() >= 8 and not stalled[:22].any()
    assert (
        log.flagged(records.RECOVERING)[stalled].all() and not log.flagged(records.LEARNED)[unpowered | stalled].any()
    )


def test_the_robot_stops_within_half_a_second_of_a_silent_teacher_and_stores_nothing_while_idle():
    with rig() as r:
        r.request("teleop", FOREVER, 0)

        def hold(*command, seconds):
            for _ in range(round(seconds / 0.08)):
                r.console.send("steer", *command)
                r.wait(0.08)

        hold(seconds=0.8)
        assert r.request("steer").taught_steps == 0 and not r.moving
        for phase_s in (0.01, 0.04, 0.07):
            r.wait(phase_s)
            hold(127, 0, seconds=0.56)
            assert r.moving
            r.wait(0.5 - 0.08)
            assert not r.moving
        r.wait(3.2)
        status = r.request("status")
        assert status.mode == IDLE and "silent" in status.message and status.taught_steps > 15


@pytest.mark.long
def test_teleop_latches_keys_and_a_takeover_is_taught(tmp_path):
    script = {2: "w", 14: " ", 24: "x", 50: "n", 60: "a", 72: " ", 82: "escape"}
    polls = iter(range(1000))
    with rig(flash=trained_flash()) as r:
        teleop(r.console, lambda: [key] if (key := script.get(next(polls))) else [], lambda status, note: None)
        assert r.motor_pins_are_low()
        r.copy_files(tmp_path)
    taught, driven = map(load_log, sorted(tmp_path.glob("*.rvlog")))
    commands = [tuple(command) for command in taught.commands("teacher").tolist()]
    assert taught.flagged(records.LEARNED).all() and set(commands) == {(127, 0), (0, 0)}
    assert 7 <= commands.count((127, 0)) <= 12 and 8 <= commands.count((0, 0)) <= 13
    takeover = driven.flagged(records.LEARNED)
    assert 7 <= takeover.sum() <= 12 and not takeover[-3:].any() and (driven.modes == DRIVE).all()
    assert (driven.commands("motor")[takeover] == (0, 127)).all() and verify(driven).difference is None


def test_a_stop_is_heard_though_a_slow_teacher_leaves_no_time_to_listen(tmp_path):
    (tmp_path / "slow.py").write_text("import time\ndef teach(ranges):\n    time.sleep(0.021)\n    return 1, 0\n")
    with rig(robot("xrp-beta", "loop.rate_hz=50", teacher=tmp_path / "slow.py")) as r:
        r.request("run", FOREVER, 0)
        r.wait(0.4)
        assert r.moving
        r.console.send("stop")
        r.wait(0.3)
        assert not r.moving


def test_a_sonars_name_stays_text_on_the_board():
    name, profile = "=é'\"); <b>{0}\\", load_profile("pico-3")
    sonars = [profile.sonars[0].model_copy(update={"name": name}), *profile.sonars[1:]]
    with rig(robot(profile.model_copy(update={"sonars": sonars}))) as r:
        r.robot.sonar_faults[0] = "unplugged"
        r.wait(1.3)
        assert r.request("run", 5, 0).message.startswith(f"sonar {name} does not answer")
