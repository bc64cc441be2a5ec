"""When the sonars fire, and what is made of a turn that one has to miss."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from ravqbot.board import Repl
from ravqbot.data.log import load_log
from ravqbot.hardware import CHIPS, load_profile
from ravqbot.worlds import World
from ravqbot_shared import protocol, records
from ravqbot_shared.protocol import FOREVER
from support.mishaps import ask_over_uart
from support.rig import blank_flash, rig
from support.robots import robot


def times_of_pings(r, seconds):
    pings = []
    for index, sonar in enumerate(r.robot.profile.sonars):
        r.chip.on_fall(sonar.trigger, lambda index=index: pings.append((r.chip.time_s, index)))
    r.request("run", FOREVER, 0)
    r.wait(seconds)
    return np.array(pings)


@pytest.mark.parametrize(("board", "rate_hz"), [("pico-5", 10), ("pico-3", 25), ("xrp-beta", 25), ("xrp-beta", 16.7)])
def test_pings_keep_their_distance_whatever_the_range_and_the_rate(board, rate_hz):
    profile = load_profile(board)
    short = profile.model_copy(update={"sensing": profile.sensing.model_copy(update={"max_range_m": 1})})
    with rig(robot(short, f"loop.rate_hz={rate_hz}")) as r:
        times_s, sonars = times_of_pings(r, 2).T
    assert len(times_s) > 15 and np.diff(times_s).min() >= 0.03
    assert min(np.diff(times_s[sonars == index]).min() for index in set(sonars)) >= 0.06


def test_a_clone_that_loses_one_ping_is_not_taken_to_have_lost_several(tmp_path):
    with rig(robot("xrp-beta"), world=World(name="wall", start=(0, 0, 0), walls=[(2, -9, 2, 9)])) as r:
        r.robot.add_faults(["clone:front"])
        ping, count = r.robot.body.ping, itertools.count()
        r.request("run", 30, 0)
        r.robot.body.ping = lambda sonar: records.NO_ECHO if next(count) == 10 else min(ping(sonar), 2000)
        r.finish()
        r.copy_files(tmp_path)
    assert (load_log(tmp_path).readings[2:] == records.NO_ECHO).sum() == 1


@pytest.mark.long
def test_with_only_soft_interrupts_no_request_is_read_while_an_echo_is_due(monkeypatch, tmp_path):
    """As on an ESP32. Each request here sets off a collection, which holds a soft interrupt up for milliseconds."""
    chosen = robot("pico-3", teacher=tmp_path / "eager.py")
    blank_flash()  # which is made on an unaltered chip
    monkeypatch.setitem(CHIPS, "rp2040", replace(CHIPS["rp2040"], rp2=False))
    eager = "import gc\ngc.threshold(200)\ndef teach(ranges):\n    return 0, 0\n"
    (tmp_path / "eager.py").write_text(eager)
    with rig(chosen) as r:
        r.robot.body.ping = lambda sonar: 1500
        r.request("run", 10, 0)
        for _ in range(10):
            r.console.send("status")
            r.wait(0.093)
        r.finish()
        r.copy_files(tmp_path)
    assert np.abs(load_log(tmp_path).readings[2:].astype(int) - 1500).max() < 60


def test_with_only_soft_interrupts_a_stop_is_heard_though_no_echo_comes(monkeypatch):
    chosen = robot()
    blank_flash()
    monkeypatch.setitem(CHIPS, "rp2040", replace(CHIPS["rp2040"], rp2=False))
    with rig(chosen) as r:
        r.robot.body.ping = lambda sonar: records.NO_ECHO
        r.request("run", FOREVER, 0)
        r.wait(0.5)
        assert r.moving
        r.console.send("stop")
        r.wait(0.25)
        assert not r.moving


def test_an_esp32s_battery_pin_is_given_its_widest_range():
    """The stand-in takes the argument that the ESP32's `ADC` does, whose default changed in MicroPython 1.26."""
    with rig(robot("xrp-beta")) as r:
        repl = Repl(r.link)
        repl.run("import json, ravqbot_code as code")
        repl.run("class ADC:\n ATTN_11DB = 3\n def __init__(s, pin, atten=0): ADC.given = atten")
        repl.run("code.ADC = ADC\nsenses = code.Senses(json.loads(code.read_file('robot.json')), [])")
        assert repl.call("eval", "ADC.given") == 3


def test_a_picogo_is_started_over_its_bluetooth_module_and_watches_its_battery():
    with rig(robot("picogo")) as r:
        ask_over_uart(r.chip, protocol.seal("9 run -1 0"))
        r.wait(1)
        assert r.moving
        r.robot.add_faults(["unpowered"])
        r.wait(0.3)
        assert r.request("status").flags & records.UNPOWERED
