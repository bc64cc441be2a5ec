"""The commands, on the virtual robot."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import serial

from ravqbot.board import Connection, Repl
from ravqbot.compiler import bundle, specialise
from ravqbot.data.log import load_log
from ravqbot.emulator.imagefile import virtual_port
from ravqbot.emulator.prepared import mount, with_files
from ravqbot.errors import RavqbotError
from ravqbot.learner import Model, balanced_accuracy, load_model
from ravqbot.offline.verify import verify
from ravqbot_shared.records import BLOCKED, BUMP_LEFT, DRIVE, FULL, IDLE, LIMITED, TEACH
from support import ROOT
from support.rig import flash_for, heap_bytes, rig
from support.robots import robot, taught_model

PORT = ("--port", "emu:pico.img")
needs_pty = pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")


def test_teach_pull_verify_retrain_push_and_drive(ravqbot):
    assert "Self-test passed" in ravqbot("flash", *PORT, "--board", "pico-5").stdout
    assert "untrained" in ravqbot("run", *PORT, "--drive", 10, status=1).stderr
    ran = json.loads(ravqbot("run", *PORT, "--teach", 200, "--drive", 10, "--json", "--plot", "paths.png").stdout)
    assert (ran["teach"]["steps"], ran["drive"]["steps"]) == (200, 10) and ran["teach"]["distance_m"] > 1.5
    ravqbot("pull", *PORT, "--out", "logs")
    assert "all 210 steps match" in ravqbot("verify", *Path("logs").glob("*.rvlog")).stdout
    assert Path("paths.png").stat().st_size and load_model(Path("logs")).taught_steps == 200

    other = ("--set", "network.hidden=6", "--set", "governor.kind=fifo", "--set", "guard.enabled=false")
    ravqbot("replay", "logs", *other, "--out", "retrained")
    ravqbot("model", "push", "retrained", *PORT)
    distance_m = json.loads(ravqbot("run", *PORT, "--drive", 30, "--json").stdout)["drive"]["distance_m"]
    assert distance_m > 0.2
    ravqbot("pull", *PORT, "--out", "again")
    ravqbot("verify", "again")
    driven = load_log(max(Path("again").glob("*.rvlog")))
    free = ~driven.flagged(LIMITED | BLOCKED)
    assert free.sum() > 25 and np.array_equal(driven.commands("motor")[free], driven.commands("network")[free])
    assert distance_m == pytest.approx(np.abs(driven.commands("motor")[:, 0]).sum() / FULL * 0.3 * 0.1, rel=0.15)
    pushed = driven.model
    assert pushed.state == load_model(Path("retrained")).state and pushed.info.settings.guard.enabled
    assert Path("logs/model.rvq").read_bytes() in [path.read_bytes() for path in Path("again").glob("model-*.rvq")]


@pytest.mark.parametrize(
    "kernel, constant, altered, caught_by",
    [
        ("__init__", "b[i] = source[i] << 8", "b[i] = source[i] << 7", "self-test"),
        ("network", "shift < 10", "shift < 7", "verify"),
    ],
)
def test_an_altered_constant_in_a_viper_kernel_is_caught(tmp_path, monkeypatch, kernel, constant, altered, caught_by):
    templates = shutil.copytree(specialise.TEMPLATES, tmp_path / "kernels")
    source = (templates / f"{kernel}.py").read_text()
    assert source.count(constant) == 1
    (templates / f"{kernel}.py").write_text(source.replace(constant, altered))
    monkeypatch.setattr(specialise, "TEMPLATES", templates)
    with rig() as r:
        status = r.request("run", 70, 0)
        if caught_by == "self-test":
            r.request("twitch", 100, 100, 5)
            assert "self-test failed" in status.message and status.mode == IDLE and not r.moving
            return
        r.finish()
        r.copy_files(tmp_path)
    # The running mean should begin to shift by 8 at update 254, which step 64 makes.
    difference = verify(load_log(tmp_path)).difference
    assert (difference.step, difference.field) == (64, "digest")


@pytest.mark.long
def test_a_users_teacher_runs_unchanged_in_the_simulator_and_on_the_board(ravqbot):
    teacher = ROOT / "examples" / "teacher.py"
    ravqbot("sim", "--teacher", teacher, "--teach", 20, "--drive", 0, "--out", "simulated")
    ravqbot("run", *PORT, "--teacher", teacher, "--teach", 20)
    assert "Teacher: teacher.py" in ravqbot("flash", *PORT, "--set", "guard.margin_m=0.2").stdout
    ravqbot("pull", *PORT, "--out", "pulled")
    ravqbot("verify", "simulated", "pulled")
    simulated, pulled = (load_log(Path(name)).commands("teacher") for name in ("simulated", "pulled"))
    assert np.abs(simulated.mean(axis=0) - pulled.mean(axis=0)).max() < 12 and len(np.unique(pulled[:, 1])) > 5


@pytest.mark.parametrize("workbench", ["armv6m"], indirect=True)
@pytest.mark.parametrize(
    ("board", "teacher", "setting"),
    [
        ("xrp-beta", "line-follow", "governor.slots=32"),
        *(
            pytest.param("pico-5", *case, marks=pytest.mark.long)
            for case in [
                *(("", f"governor.kind={kind}") for kind in ("changes", "episodes", "fifo", "histories", "none")),
                ("", "governor.kind=models quantiser.sees=all"),
                ("", "governor.kind=reservoir governor.slots=32"),
                ("", "behaviour.kind=ico"),
                ("avoid", "governor.slots=32"),
                ("bounce", "network.recurrent=true"),
                ("wander", "quantiser.kind=gng"),
            ]
        ),
    ],
)
def test_every_built_in_learner_and_teacher_runs_with_the_heap_locked(workbench, board, teacher, setting):
    """The firmware locks it, so one allocation would stop a robot."""
    chosen, rng = robot(board, *setting.split(), teacher=teacher), np.random.default_rng(3)
    model = Model.fresh(chosen.info)
    ranges = rng.choice([70, 400, 900, 3000, 0xFFFF], (40, len(chosen.info.ranges)))
    stretches = np.hstack([ranges, rng.choice([0, 0, 100], (40, chosen.info.lines))])
    for flags in TEACH, TEACH | BUMP_LEFT, DRIVE:
        _, allocated, model = workbench.run_steps(model, chosen.pilot_config(), flags, stretches.repeat(3, axis=0))
        assert allocated == 0


def test_a_step_allocates_nothing(workbench):
    chosen, rng = robot(), np.random.default_rng(3)
    readings = rng.choice([90, 400, 900, 3000, 0xFFFF], (60, 5), p=[0.04, 0.24, 0.24, 0.24, 0.24])
    _, allocated, result = workbench.run_steps(taught_model(), chosen.pilot_config(), TEACH, readings)
    assert allocated == 0 and result.taught_steps > taught_model().taught_steps


def test_the_default_firmware_fits_in_64_kib_of_heap():
    with rig() as r:
        assert heap_bytes(Repl(r.link)) <= 64 * 1024


@pytest.mark.parametrize("rows", [20, pytest.param(4092, marks=pytest.mark.long)])
def test_real_sonar_streamed_through_the_board_gives_the_references_model(ravqbot, test_data, rows):
    lines = (test_data / "data/uci_wall_following/sensor_readings_24.data").read_text().splitlines(keepends=True)
    Path("train.csv").write_text("".join(lines[:rows]))
    ravqbot("replay", "train.csv", "--max-range", 5, "--seed", 1001, "--out", "host")
    ravqbot("replay", "train.csv", "--max-range", 5, "--seed", 1001, "--out", "board", "--port", "emu")
    assert Path("board/model.rvq").read_bytes() == Path("host/model.rvq").read_bytes()
    if rows == 4092:
        Path("test.csv").write_text("".join(lines[rows:]))
        truth = np.array([line.strip().rpartition(",")[2] for line in lines[rows:]])
        accuracy = balanced_accuracy(truth, np.array(ravqbot("predict", "board", "test.csv").stdout.split()))
        print(f"balanced accuracy {accuracy:.1%}")
        assert accuracy >= 0.86


@pytest.mark.long
def test_the_demos_robot_laps_alone_after_one_taught_lap(ravqbot):
    ran = json.loads(ravqbot("run", *PORT, "--teach", 1250, "--drive", 1450, "--seed", 1002, "--json").stdout)
    assert [(ran[mode]["laps"], ran[mode]["collisions"]) for mode in ("teach", "drive")] == [(1, 0), (1, 0)]
    ravqbot("pull", *PORT)
    assert "all 2700 steps match" in ravqbot("verify", "logs").stdout


def test_check_finds_each_miswiring_and_says_what_to_change(ravqbot):
    faults = [f"--fault={fault}" for fault in ("swapped-motors", "reversed-left", "stuck:front", "unplugged:right")]
    findings = json.loads(ravqbot("check", "--port", "emu", *faults, "--json", status=1).stdout)["findings"]
    failed = {finding["part"]: finding["text"] for finding in findings if not finding["ok"]}
    assert failed.keys() == {"sonar front", "sonar right", "left wheel", "right wheel"}
    assert "stays high" in failed["sonar front"] and "pin 10" in failed["sonar right"]
    assert "swapped" in failed["left wheel"] and "invert" not in failed["left wheel"]
    assert "invert = true on the motor with pins [18, 19]" in failed["right wheel"]


@pytest.mark.long
@pytest.mark.parametrize(
    "faults, words",
    [
        (["swapped-motors"], ["motors are swapped"]),
        (["reversed-right", "unplugged:left"], ["'left' seems dead", "right wheel runs backwards"]),
        (["unpowered"], ["No sonar answers to either motor"]),
    ],
)
def test_discover_identifies_miswiring(ravqbot, faults, words):
    arguments = ("--port", "emu", "--seed", 1003, *(f"--fault={fault}" for fault in faults), "--json")
    found = json.loads(ravqbot("discover", *arguments, status=1).stdout)
    assert [word in finding for word, finding in zip(words, found["findings"], strict=True)] == [True] * len(words)
    assert bool(found["pairs"]) == (faults != ["unpowered"])


@pytest.fixture
def served(tmp_path):
    """The URL of a robot that outlives each command."""
    command = [sys.executable, "-m", "ravqbot", "emulate"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as server:
        yield server.stdout.readline().strip()
        server.terminate()
    assert server.returncode == 0


def test_stock_mpremote_lists_the_files_of_an_emulated_robot(served):
    listing = subprocess.check_output(
        [sys.executable, "-m", "mpremote", "connect", served, "ls"], text=True, timeout=120
    )
    assert {"main.py", "boot.py", "lib/", "ravqbot/"} <= set(listing.split())


def test_a_missing_port_gives_one_message(ravqbot):
    assert "no such port" in ravqbot("pull", "--port", "no-such-device", status=1).stderr
    assert "no virtual robot" in ravqbot("pull", "--port", "emu:typo.img", status=1).stderr


@needs_pty
@pytest.mark.long
def test_a_busy_port_and_a_board_without_micropython_each_give_one_message(ravqbot, monkeypatch):
    monkeypatch.setattr(Connection, "patience_s", 0.5)
    controller, device = os.openpty()
    with serial.Serial(os.ttyname(device), exclusive=True):
        assert "is busy" in ravqbot("pull", "--port", os.ttyname(device), status=1).stderr
    result = ravqbot("flash", "--port", os.ttyname(device), "--board", "pico-5", status=1)
    assert "does not answer as MicroPython" in result.stderr and len(result.output.splitlines()) == 1
    os.close(controller)
    os.close(device)


def test_a_virtual_robots_file_is_neither_shared_nor_mistaken(ravqbot):
    with virtual_port(Path("pico.img")):
        assert "is busy" in ravqbot("pull", *PORT, status=1).stderr
    Path("notes.txt").write_text("mine")
    assert "left alone" in ravqbot("pull", "--port", "emu:notes.txt", status=1).stderr
    assert Path("notes.txt").read_text() == "mine"


@pytest.mark.long
def test_a_run_is_detached_and_stopped_and_the_model_shown_and_reset(ravqbot, served):
    port = ("--port", served)
    assert "no model yet" in ravqbot("model", "show", *port, status=1).stderr
    assert ravqbot("run", *port, "--teach", 5000, "--detach").stdout == "Started.\n"
    watched = json.loads(ravqbot("monitor", *port, "--seconds", 0.5, "--json").stdout)["samples"]
    assert {sample["mode"] for sample in watched} == {"teach"}
    status = json.loads(ravqbot("run", *port, "--stop", "--json").stdout)["status"]
    assert status["mode"] == IDLE and 0 < status["steps"] < 5000
    shown = json.loads(ravqbot("model", "show", *port, "--json").stdout)
    assert (shown["taught_steps"], shown["robot"]) == (status["taught_steps"], "pico-5")
    assert json.loads(ravqbot("model", "reset", *port, "--json").stdout)["status"]["taught_steps"] == 0
    ravqbot("pull", *port)
    assert sorted(load_model(path).taught_steps for path in Path("logs").glob("*.rvq")) == [0, status["taught_steps"]]


@pytest.mark.long
def test_flash_fails_with_the_self_test(ravqbot, monkeypatch):
    monkeypatch.setattr("ravqbot.compiler.boardconfig.known_answer", lambda learner: 1)
    assert "was copied, but the self-test failed" in ravqbot("flash", *PORT, status=1).stderr


@pytest.mark.long
def test_a_debug_build_runs_and_names_our_file_and_line(tmp_path):
    source = (ROOT / "firmware/ravqbot_firmware/loop.py").read_text().splitlines()
    line = 1 + next(number for number, text in enumerate(source) if 'config["motors"]' in text)
    with rig(flash=flash_for(robot(), debug=True)) as r:
        r.request("run", 10, 0)
        r.finish()
        r.copy_files(tmp_path)
        r.port.restart(with_files(r.chip.flash, {bundle.ROBOT_FILE: b"{}"}))
        with pytest.raises(RavqbotError, match=rf'KeyError: motors \(File "ravqbot_firmware/loop.py", line {line}\)'):
            r.console.attach()
    assert verify(load_log(tmp_path)).verified_steps == 10


@pytest.mark.long
def test_an_ordinary_flash_removes_a_debug_build(ravqbot):
    usual = {"ravqbot_code.mpy", "ravqbot_kernels", "ravqbot_skills.mpy", "ravqbot_journal.mpy"}
    for option, apart in ((["--debug"], {"ravqbot_firmware", "ravqbot_shared"}), ([], set())):
        assert "Self-test passed" in ravqbot("flash", *PORT, *option).stdout
        assert set(mount(Path("pico.img").read_bytes()[: 2 << 20]).listdir("/lib")) == usual | apart
