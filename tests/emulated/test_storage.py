"""Nothing is lost: power cuts, slow and full flash, and a bad cable."""

import os
import random
import signal
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from serial import SerialException

from ravqbot.board import Console, Repl, paused
from ravqbot.board.flash import flash
from ravqbot.board.pull import pull
from ravqbot.data.log import load_log
from ravqbot.emulator.imagefile import virtual_port
from ravqbot.emulator.prepared import mount, with_files
from ravqbot.learner import Model, load_model
from ravqbot.offline.train import step_through
from ravqbot.offline.verify import verify
from ravqbot.progress import no_progress
from ravqbot_shared import formats
from ravqbot_shared.formats import FOLDER, MODEL_FILE
from ravqbot_shared.protocol import FOREVER
from ravqbot_shared.records import IDLE, LEARNED, TEACH
from support.mishaps import catch_cuts, unplugged_after
from support.rig import Rig, rig, trained_flash
from support.robots import robot, taught_model

long = pytest.mark.long


@cache
def journalled_flash():
    """A trained robot's, after a run long enough to have made the journal. Driving leaves its lesson as it was."""
    with rig(flash=trained_flash()) as r:
        r.request("run", 0, 181)
        r.finish()
        return with_files(r.chip.flash, {f"{FOLDER}/0001.rvlog": b""})


@cache
def cuts_while_teaching(steps):
    """Each torn flash, with how long the robot had been teaching by then."""
    with rig(flash=journalled_flash()) as r:
        began_s = r.chip.time_s
        cuts = catch_cuts(r.chip, random.Random(steps), lambda: r.chip.time_s - began_s)
        r.request("run", steps, 0)
        r.finish()
    random.Random(1).shuffle(cuts)
    return cuts


@pytest.mark.parametrize(
    "steps, point",
    [
        (170, 0),
        (170, 1),
        pytest.param(170, 2, marks=long),
        *(pytest.param(660, point, marks=long) for point in range(100)),
    ],
)
def test_a_power_cut_costs_at_most_20_s_of_log_and_of_teaching(tmp_path, steps, point):
    torn, elapsed_s = cuts_while_teaching(steps)[point]
    with rig(flash=torn) as r:
        status = r.request("status")
        assert (status.mode, status.message, r.motor_pins_are_low()) == (IDLE, "", True)
        r.copy_files(tmp_path)
    new_steps = load_model(tmp_path).taught_steps - taught_model().taught_steps
    assert status.taught_steps == load_model(tmp_path).taught_steps
    assert min(steps, 10 * elapsed_s) - new_steps <= 200
    logged_s = 0
    for path in tmp_path.glob("*.rvlog"):
        log = load_log(path)
        assert not log.damage and verify(log).verified_steps == len(log)
        logged_s = log.times_s.max(initial=0)
        if len(log) >= new_steps > 0:  # the model is the one that the log leads to, and no step is taught twice
            assert log.digests[new_steps - 1] == log.digest_of(load_model(tmp_path).learner())
    assert elapsed_s - logged_s <= 20


@cache
def cuts_while_flashing():
    with rig(flash=trained_flash()) as r:
        cuts = catch_cuts(r.chip, random.Random(2), lambda: None)
        flash(Repl(r.link), robot(teacher="wander"))
    return [torn for torn, _ in cuts]


@pytest.mark.parametrize("share", [0.5, *(pytest.param(share, marks=long) for share in np.linspace(0, 0.999, 10))])
def test_an_interrupted_flash_leaves_a_still_board_that_can_be_flashed_again(share):
    cuts = cuts_while_flashing()
    with virtual_port() as link:
        r = Rig(link)
        r.port.restart(cuts[int(share * len(cuts))])
        r.wait(1)
        assert not r.robot.wheel_travel_m.any()
        assert flash(Repl(link), robot(teacher="wander")).status.taught_steps == taught_model().taught_steps
        assert flash(Repl(link), robot(teacher="wander")).copied == 0


@long
def test_a_cut_between_writes_is_recovered_from_the_journal_even_if_the_host_stops_the_start_up(tmp_path):
    with rig(flash=journalled_flash()) as r:
        r.request("run", FOREVER, 0)
        r.wait(18.5)
        r.port.restart()
        with paused(r.link) as repl:
            pull(repl, tmp_path)
    log = load_log(tmp_path / "0002.rvlog")
    assert len(log) > 90 and not log.damage and verify(log).verified_steps == len(log)
    assert log.digest_of(load_model(tmp_path).learner()) == log.digests[-1]


def test_the_robot_never_moves_while_slow_flash_freezes_it():
    with rig(flash=trained_flash()) as r:
        resets, operations = r.chip.resets, []
        r.chip.erase_s = 0.4

        def note(sector, before):
            erased = r.chip.read_flash(sector, 4096) == b"\xff" * 4096
            operations.append((r.chip.time_s, erased, any(r.robot.wheel_duties())))

        r.chip.on_flash_operation = note
        r.request("run", 5, 320)
        status = r.finish()
        assert (status.steps, status.message, r.chip.resets, r.robot.body.collisions) == (325, "", resets, 0)
        assert sum(erased for _, erased, _ in operations) > 20
        assert not any(erased and moving for _, erased, moving in operations)
        on_the_move_s = np.array([time_s for time_s, _, moving in operations if moving])
        assert len(on_the_move_s) >= 3 and (on_the_move_s[5:] - on_the_move_s[:-5] > 1).all()  # five pages at a time
        written = len(operations)
        r.wait(20)
        assert len(operations) == written  # nothing is written while idle


@long
def test_a_seed_repeats_exactly(ravqbot):
    for name in ("a", "b"):
        ravqbot("run", "--port", f"emu:{name}.img", "--teach", 200, "--seed", 7)
        ravqbot("pull", "--port", f"emu:{name}.img", "--out", name)
    assert Path("a/model.rvq").read_bytes() == Path("b/model.rvq").read_bytes()
    assert Path("a/0001.rvlog").read_bytes() == Path("b/0001.rvlog").read_bytes()


def test_a_full_disk_stops_the_log_but_not_the_robot_and_deletes_nothing(tmp_path):
    filesystem = mount(trained_flash())
    # Leave room for a log's header and first block, beside the reserve for models. MicroPython counts folders twice.
    filler = b"x" * 4088 * (filesystem.block_count - filesystem.used_block_count - 25)
    with rig(flash=with_files(trained_flash(), {f"{FOLDER}/0001.rvlog": filler})) as r:
        r.request("run", 330, 0)
        r.wait(18)
        status = r.request("status")
        assert (status.mode, status.disk_full, r.moving) == (TEACH, 1, True)
        assert r.request("run", 2, 0).mode == TEACH and r.finish().message == ""
        r.copy_files(tmp_path)
    assert (tmp_path / "0001.rvlog").read_bytes() == filler and not (tmp_path / "0003.rvlog").exists()
    log = load_log(tmp_path / "0002.rvlog")
    assert len(log) > 90 and not log.damage
    assert load_model(tmp_path).taught_steps > taught_model().taught_steps + status.steps


@long
def test_teaching_across_a_power_cycle_gives_the_model_of_unbroken_teaching(tmp_path):
    with rig() as r:
        for _ in range(2):
            r.request("run", 25, 0)
            r.finish()
            r.port.restart()
            r.console.attach()
            r.wait(0.2)
        r.copy_files(tmp_path)
    logs = [load_log(path) for path in sorted(tmp_path.glob("*.rvlog"))]
    unbroken = Model.fresh(robot().info).learner()
    for log in logs:
        assert log.flagged(LEARNED).sum() == 25
        list(step_through(log, unbroken, len(log), no_progress))
    assert Model.of(unbroken, robot().info).encode() == (tmp_path / "model.rvq").read_bytes()


def test_pull_resumes_survives_corruption_and_never_overwrites(tmp_path):
    contents = bytes(range(256)) * 220
    with virtual_port() as link:
        repl, port = Repl(link), link
        repl.upload(MODEL_FILE, b"model")
        repl.run(f"with open('{FOLDER}/0001.rvlog', 'wb') as f:\n f.write(bytes(range(256)) * 220)")
        with unplugged_after(port, 45000), pytest.raises(SerialException):
            pull(repl, tmp_path, delete=True)
        assert not (tmp_path / "0001.rvlog").exists()

        repl, read, spoilt = Repl(link), port.read, []

        def noisy_read(size=1):
            data = read(size)
            if len(data) > 1000 and not spoilt:
                spoilt.append(True)
                return data[:500] + b"AAAA" + data[504:]
            return data

        port.read = noisy_read
        (tmp_path / "model.rvq").write_bytes(b"somebody else's")
        log, model = pull(repl, tmp_path)
        assert spoilt and log.state == "resumed" and log.path.read_bytes() == contents
        assert (tmp_path / "model_2.rvq").read_bytes() == b"somebody else's"
        assert (model.path.name, model.path.read_bytes()) == ("model.rvq", b"model")
        assert [file.state for file in pull(repl, tmp_path, delete=True)] == ["unchanged", "unchanged"]
        assert list(repl.sizes(FOLDER)) == [MODEL_FILE]


def test_a_model_that_does_not_fit_on_the_disk_is_reported_and_the_saved_one_survives(tmp_path):
    filesystem = mount(trained_flash())
    filler = b"x" * 4088 * (filesystem.block_count - filesystem.used_block_count - 2)
    with rig(flash=with_files(trained_flash(), {"/filler": filler})) as r:
        r.request("run", 3, 0)
        assert "could not be saved" in r.finish().message
        r.copy_files(tmp_path)
    assert load_model(tmp_path) == taught_model()


@long
def test_the_next_command_says_once_that_a_run_was_cut_short(capsys):
    def pause(link):
        with paused(link):
            pass

    with rig(flash=trained_flash()) as r:
        for number, command in enumerate((lambda link: Console(link).attach(), pause), 1):
            r.console.attach()
            r.request("run", FOREVER, 0)
            r.wait(1)
            r.port.restart()
            command(r.link)
            assert f"Run {number:04} was cut short" in capsys.readouterr().err
        r.console.attach()
        r.request("run", 3, 0)
        r.finish()
        r.port.restart()
        r.console.attach()
        assert capsys.readouterr().err == ""


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM", "SIGKILL"])
@long
def test_a_virtual_robot_that_is_killed_keeps_what_it_had_written(ravqbot, name):
    command = [sys.executable, "-m", "ravqbot", "run", "--port", "emu:pico.img", "--teach", "5000"]
    with subprocess.Popen(command) as process:
        try:
            deadline_s = time.monotonic() + 120
            while not (
                Path("pico.img").exists()
                and Path("pico.img").read_bytes().count(formats.MODEL + bytes([formats.VERSION, 0]))
            ):
                assert time.monotonic() < deadline_s
                time.sleep(0.5)
            time.sleep(3)
        finally:
            process.send_signal(getattr(signal, name))
    assert "cut short" in ravqbot("pull", "--port", "emu:pico.img").stderr
    assert load_model(Path("logs")).taught_steps > 90 and "match" in ravqbot("verify", "logs").stdout


@long
def test_a_teacher_that_leaks_is_stopped_and_named_and_the_lesson_saved(tmp_path):
    leaky = "kept = []\ndef teach(ranges):\n    kept.extend(dict(ranges) for _ in range(30))\n    return 1, 0\n"
    (tmp_path / "leaky.py").write_text(leaky)
    with rig(robot(teacher=tmp_path / "leaky.py")) as r:
        for _ in range(2):
            assert r.request("run", FOREVER, 0).mode == TEACH
            status = r.finish()
            assert status.fault == "memory" and "leaky.py" in status.message and r.motor_pins_are_low()
        r.copy_files(tmp_path)
    assert load_model(tmp_path).taught_steps == status.taught_steps > 20
    assert all(verify(load_log(path)).verified_steps > 10 for path in tmp_path.glob("*.rvlog"))
