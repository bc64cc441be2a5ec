"""The button, with contacts that bounce."""

import random
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from ravqbot.board import running
from ravqbot.emulator.prepared import with_files
from ravqbot.hardware import CHIPS
from ravqbot.learner import Model, load_model
from ravqbot_shared.formats import MODEL_FILE
from ravqbot_shared.records import DRIVE, IDLE, TEACH
from support.rig import rig, trained_flash
from support.robots import robot, taught_model

long = pytest.mark.long


def press(r, after_s, held_s, rng=None):
    """Arrange a press, and return when it will end."""
    for at_s, down in ((after_s, True), (after_s + held_s, False)):
        bounces = sorted(rng.uniform(0, 0.004) for _ in range(2 * rng.randrange(4))) if rng else []
        for index, later_s in enumerate([0, *bounces]):
            r.chip.after(at_s + later_s, partial(r.robot.set_switch, r.robot.profile.button, down == (index % 2 == 0)))
    return after_s + held_s


def mode_after(r, held_s):
    r.wait(press(r, 0, held_s) + 1)
    return r.request("status").mode


def lit_share(r):
    return np.mean([(r.wait(0.128), r.chip.duty(25))[1] for _ in range(8)])


def test_presses_teach_a_new_robot_then_let_it_drive_then_stop_it():
    with rig() as r:
        assert lit_share(r) < 0.2 and mode_after(r, 0.08) == TEACH and 0.2 < lit_share(r) < 1
        r.wait(8.5)
        assert mode_after(r, 0.08) == DRIVE and lit_share(r) == 1
        assert mode_after(r, 0.08) == IDLE and r.motor_pins_are_low()


@long
def test_only_a_hold_on_an_idle_robot_teaches_it_again_or_starts_afresh(tmp_path):
    with rig(flash=trained_flash()) as r:
        assert [mode_after(r, held_s) for held_s in (1.5, 3, 0.1, 6, 11)] == [DRIVE, IDLE, DRIVE, IDLE, IDLE]
        assert r.request("status").taught_steps == taught_model().taught_steps
        assert [mode_after(r, held_s) for held_s in (2.3, 0.1, 0.1)] == [TEACH, DRIVE, IDLE]
        taught_steps = r.request("status").taught_steps
        assert taught_steps > taught_model().taught_steps
        assert mode_after(r, 6) == IDLE and r.request("status").taught_steps == 0
        assert "untrained" in r.request("run", 0, 10).message and not r.moving
        r.copy_files(tmp_path)
    assert sorted(load_model(path).taught_steps for path in tmp_path.glob("*.rvq")) == [0, taught_steps]


def test_a_press_never_sets_aside_a_model_that_does_not_load(tmp_path, capsys):
    other = Model.fresh(robot("pico-5", "network.hidden=3").info).encode()
    with rig(flash=with_files(trained_flash(), {MODEL_FILE: other})) as r:
        assert [mode_after(r, 0.1) for _ in range(2)] == [IDLE, IDLE]
        assert r.request("status").fault == "model-mismatched"
        r.copy_files(tmp_path)
        assert [path.read_bytes() for path in tmp_path.iterdir()] == [other]
        running.start(r.console, 3, 0)
        assert "does not load, so a fresh one is taught" in capsys.readouterr().err


@pytest.mark.parametrize(
    "seeds",
    [
        range(1000, 1002),
        pytest.param(range(1002, 1005), marks=long),
        *(pytest.param(range(n, n + 10), marks=long) for n in range(2000, 2200, 10)),
    ],
    ids=str,
)
def test_no_press_is_lost_and_none_teaches_a_trained_robot(tmp_path, seeds):
    """Each odd press starts a run, which begins a log, and each even one ends it. Both are followed by writes."""
    with rig(flash=trained_flash()) as r:
        presses, while_writing = 0, []
        pin = r.robot.profile.button.pin
        r.chip.on_flash_operation = lambda *sector: while_writing.append(not r.chip._mcu.gpio[pin].input_value)
        for seed in seeds:
            rng, end_s = random.Random(seed), 0
            for _ in range(rng.randint(2, 6)):
                gap_s = rng.choice([0.06, rng.uniform(0.06, 0.2), rng.uniform(0.06, 0.8)])
                end_s = press(r, end_s + gap_s, rng.choice([0.04, rng.uniform(0.04, 0.3)]), rng)
                presses += 1
            r.wait(end_s + 2.5)
            status = r.request("status")
            assert (status.mode, status.fault) == (DRIVE if presses % 2 else IDLE, ""), seed
            assert status.taught_steps == taught_model().taught_steps, seed
        r.request("stop")
        r.copy_files(tmp_path)
    assert len(list(tmp_path.glob("*.rvlog"))) == (presses + 1) // 2 and any(while_writing)
    for region in (("network", "weights"), ("governor", "pool")):  # the observer goes on learning as it drives
        assert (load_model(tmp_path).region(*region) == taught_model().region(*region)).all()


def test_a_press_within_one_slow_erase_counts_and_a_spike_of_noise_does_not():
    with rig(flash=trained_flash()) as r:
        assert mode_after(r, 0.0002) == IDLE
        r.chip.erase_s = 0.4
        erases = []

        def press_in_the_first_erase(sector, before):
            if not erases and r.chip.read_flash(sector, 4096) == b"\xff" * 4096:
                erases.append(press(r, 0.1, 0.1))

        r.chip.on_flash_operation = press_in_the_first_erase
        r.wait(press(r, 0, 0.1) + 8)
        assert erases and r.request("status").mode == IDLE and r.request("status").steps <= 1


def test_a_button_that_latches_high_as_on_an_rp2350_still_gives_short_presses(monkeypatch):
    """The stand-in is erratum E9 as Raspberry Pi gives it, on the RP2040's pads, whose layout is the same."""
    monkeypatch.setitem(CHIPS, "rp2040", replace(CHIPS["rp2040"], latching_pads=0x4001C004))
    with rig(robot("kitronik-arp")) as r:
        pads, gpio = r.chip._mcu.pads_bank0, r.chip._mcu.gpio[0]
        write = pads.write_uint32

        def drain_while_disabled(offset, value):
            write(offset, value)
            if not gpio.input_enable and r.chip.time_s > released_s:
                r.chip.drive(0, False)

        pads.write_uint32, released_s = drain_while_disabled, r.chip.time_s + 0.3
        r.chip.drive(0, True)
        r.wait(1.2)
        assert r.request("status").mode == TEACH and r.moving
