"""Hardware of the user's own: three-pin sonars, servos, drivers and a hook."""

import shutil
from contextlib import contextmanager
from dataclasses import replace

import pytest

from ravqbot.board import Console, Repl
from ravqbot.board.flash import flash, installed_robot
from ravqbot.compiler import bundle
from ravqbot.data.log import load_log
from ravqbot.emulator import micropython
from ravqbot.emulator.chip import Rp2040
from ravqbot.emulator.devices import Devices
from ravqbot.emulator.port import VirtualPort
from ravqbot.errors import RavqbotError
from ravqbot.hardware import PROFILES
from ravqbot.learner import SettingsChoice
from ravqbot.offline.verify import verify
from ravqbot.robot import RobotChoice
from ravqbot.worlds import World
from ravqbot_shared.protocol import FOREVER
from ravqbot_shared.records import IDLE, TEACH
from support import ROOT
from support.i2c import Bus
from support.rig import Rig, flash_for, rig

WALL = World(name="wall", start=(0, 0, 0), walls=[(1.07, -9, 1.07, 9)])
TROUBLED_HOOK = """import time
from machine import Pin
from troubles import fail

def step(mode, readings, command):
    trouble = sum(Pin(10 + bit, Pin.IN).value() << bit for bit in range(3))
    if command[0] and mode == "teach" and readings["front"] > 0.5:
        if trouble == 1:
            fail()
        time.sleep_ms({2: 90, 3: 200, 4: 5000}.get(trouble, 0))
"""


@pytest.fixture
def example(tmp_path):
    return shutil.copytree(ROOT / "examples/drivers", tmp_path / "drivers") / "i2c-robot.toml"


@contextmanager
def on_i2c(path, *settings):
    chosen = RobotChoice(str(path), settings=SettingsChoice(assignments=settings)).load()
    devices = Devices(Rp2040(micropython.obtain(), flash_for(chosen)), chosen.profile, WALL, 1)
    bus, r = Bus(devices), Rig(VirtualPort("emu", devices, False))
    r.console.attach()
    yield r, bus


def set_off(r):
    r.robot.put_back()
    assert r.request("run", FOREVER, 0).mode == TEACH
    r.wait(0.35)
    assert r.moving


def test_a_three_pin_sonar_and_servo_wheels(tmp_path):
    text = (PROFILES / "kitronik-arp.toml").read_text().replace("echo = 15", "echo = 14")
    wheels = 'scheme = "servo"\nleft = { pins = [10], stop_us = 1520 }\nright = { pins = [11], invert = true }\n'
    text = text.replace(text[text.index('scheme = "two-pwm"') : text.index("[button]")], wheels + "dead_band = 0.05\n")
    (tmp_path / "servos.toml").write_text(text)
    with rig(RobotChoice(str(tmp_path / "servos.toml")).load(), world=WALL) as r:
        assert r.request("status").readings == pytest.approx([1010], abs=60) and r.motor_pins_are_low()
        r.request("run", 12, 0)
        r.wait(0.6)
        assert [20000 * r.chip.duty(pin) for pin in (10, 11)] == pytest.approx([1520 + 215, 1500 - 215], abs=5)
        r.finish()
        assert r.motor_pins_are_low() and r.robot.body.pose == pytest.approx([0.22, 0, 0], abs=0.03)


@pytest.mark.long
def test_the_example_drivers_and_hook_drive_a_robot_whose_log_verifies(example, tmp_path):
    with on_i2c(example) as (r, _):
        assert r.request("status").readings == pytest.approx([1000], abs=60)
        r.request("run", 100, 20)
        while r.request("status").steps < 103:
            r.wait(0.3)
        assert not r.chip.duty(22)
        r.robot.body.ping = lambda sensor: 100
        r.wait(0.3)
        assert r.chip.duty(22) and r.finish().fault == "" and not r.moving
        assert r.robot.body.distance_m > 1 and r.robot.body.pose[2] < -0.5  # it turned from the wall
        r.copy_files(tmp_path)
    assert verify(load_log(tmp_path)).verified_steps == 120


@pytest.mark.long
def test_motors_on_i2c_stop_on_every_way_out_and_the_code_to_blame_is_named(example):
    (example.parent / "beeper.py").write_text(TROUBLED_HOOK)
    (example.parent / "lib/troubles").mkdir(parents=True)
    (example.parent / "lib/troubles/__init__.py").write_text("from .inner import fail\n")
    (example.parent / "lib/troubles/inner.py").write_text("def fail():\n    raise ValueError('no')\n")
    slow = "beeper.py, line 5 took too long"
    with on_i2c(example, "loop.rate_hz=25") as (r, bus):
        for trouble, words in enumerate(('inner.py", line 2, in fail: ValueError', slow, slow, slow), 1):
            set_off(r)
            resets = r.chip.resets
            for bit in range(3):
                r.chip.drive(10 + bit, bool(trouble >> bit & 1))
            r.wait(1.3)
            assert not r.moving and r.chip.resets - resets == (trouble == 4), trouble
            assert words in r.request("status").message
            for bit in range(3):
                r.chip.drive(10 + bit, False)

        set_off(r)
        bus.absent = {0x29}
        r.wait(0.3)
        assert not r.moving and 'vl53l0x.py", line 17' in r.request("status").message
        bus.absent = set()
        set_off(r)
        bus.is_ranging = False
        r.wait(1)
        assert not r.moving and "front does not answer" in r.request("status").message
        bus.is_ranging = True
        r.wait(0.2)
        set_off(r)
        bus.absent = {0x60}  # that chip drives on, until it can be told to stop
        r.wait(0.5)
        assert r.robot.own_motors[1] == 0 and (status := r.request("status")).mode == IDLE
        bus.absent = set()
        r.wait(0.2)
        assert not r.moving and "drv8830.py" in status.message
        set_off(r)
        r.port.write(b"\x03")
        r.wait(0.3)
        assert not r.moving


def test_a_line_driver_that_has_given_nothing_yet_lets_no_step_be_taken(tmp_path):
    text = (
        (PROFILES / "xrp-beta.toml").read_text().replace('"line-adc"', '"line"\ndriver = "mute.py"\nperiod_ms = 1000')
    )
    (tmp_path / "mute.toml").write_text(text)
    (tmp_path / "mute.py").write_text("class Sensors:\n def __init__(s, options): pass\n def read(s, values): pass\n")
    with rig(RobotChoice(str(tmp_path / "mute.toml"), "line-follow").load()) as r:
        status = r.request("run", FOREVER, 0)
    assert (status.mode, status.steps, status.fault) == (IDLE, 0, "unplugged")


@pytest.mark.long
def test_a_board_keeps_its_drivers_and_one_that_fails_at_the_start_is_named(example):
    with on_i2c(example) as (r, bus):
        repl = Repl(r.link)
        assert bundle.is_ours(repl.read("/boot.py"))
        shutil.rmtree(example.parent)
        assert flash(repl, replace(installed_robot(repl), teacher="wander")).status.fault == ""
        bus.absent = {0x29}
        r.port.restart()
        with pytest.raises(RavqbotError, match=r'OSError.*vl53l0x\.py", line 14'):
            Console(r.link).attach()


def test_the_host_never_runs_a_driver_and_refuses_one_that_is_missing_or_unfit(ravqbot, example):
    driver, board = example.with_name("vl53l0x.py"), ("--board", example)
    driver.write_text("raise SystemExit\nclass Sensors: pass\n")
    assert "collisions: 0" in ravqbot("sim", *board, "--teach", 200, "--drive", 0).stdout
    assert "lacks the hardware" in ravqbot("run", "--port", "emu", *board, "--teach", 1, status=2).stderr
    for text, words in (("class Sensor: pass\n", "does not define `Sensors`"), ("\nclass (", "line 2")):
        driver.write_text(text)
        assert words in ravqbot("sim", *board, status=1).stderr
    driver.unlink()
    assert "Put it beside the profile" in ravqbot("sim", *board, status=1).stderr
    example.write_text(example.read_text().replace('"vl53l0x.py"', '"../secret.py"'))
    assert "driver" in ravqbot("sim", *board, status=2).stderr
