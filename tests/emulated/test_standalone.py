import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ravqbot import Learner
from ravqbot.board import Repl
from ravqbot.board.flash import flash
from ravqbot.compiler import bundle
from ravqbot.connect import PortChoice, connect
from ravqbot.data.tables import read_table
from ravqbot.hardware import load_profile
from ravqbot.learner import Settings, load_model
from ravqbot.offline.train import predict
from ravqbot.robot import Robot
from ravqbot.sim.simulation import Simulation
from support import FIXTURES, ROOT

ROWS = np.random.default_rng(5).uniform(0, 10, (600, 3))
LABELS = ['=1+"1"', "<b>'", "café"]


def test_the_board_example_runs_after_mip_install(ravqbot, tmp_path):
    ravqbot("library", "--out", "package")
    emulate = [sys.executable, "-m", "ravqbot", "emulate", "--bare"]
    with subprocess.Popen(emulate, stdout=subprocess.PIPE, text=True) as robot:
        try:
            mpremote = [sys.executable, "-m", "mpremote", "connect", robot.stdout.readline().strip()]
            steps = ["mip", "install", "package/package.json", "+", "run", str(ROOT / "examples/board_learner.py")]
            output = subprocess.check_output(mpremote + steps, cwd=tmp_path, text=True, timeout=600)
        finally:
            robot.terminate()
    assert json.loads(output.splitlines()[-1]) == pytest.approx([-1, 1], abs=0.15)


@pytest.mark.long
def test_a_flashed_board_learns_as_the_host_does():
    """The package outlives a flash, and leaves alone the firmware's kernels, which are for another plan."""
    host, rows = Learner(3, LABELS, max_range=8, settings={"network.hidden": 4}), np.floor(ROWS[:12]).tolist()
    labels = [LABELS[np.argmax(row)] for row in rows]
    package = bundle.library_files(host.model, "armv6m")
    host.fit(rows, labels)
    with connect(PortChoice("emu"), flashed=True) as link:
        repl = Repl(link)
        for target, name in json.loads(package["package.json"])["urls"]:
            repl.upload(f"/lib/{target}", package[name])
        assert flash(repl, Robot(load_profile("pico-5"), Settings())).copied == 0
        repl = Repl(link)
        repl.upload("/cut.rvq", package["model.rvq"][:-1])
        repl.run("import ravqbot_kernels.network as theirs; theirs.memory = 7; import ravqbot_learner as learner")
        for row, label in zip(rows, labels, strict=True):
            repl.call("learner.learn", row, label)
        repl.run("try:\n learner.load('/cut.rvq')\nexcept ValueError as error:\n refusal = str(error)")
        repl.call("learner.save", "/learned.rvq")
        assert repl.read("/learned.rvq") == host.model.encode()
        assert "damaged" in repl.call("eval", "refusal")
        assert [repl.call("learner.predict", row) for row in rows[:3]] == host.predict(rows[:3]).tolist()
        assert repl.call("eval", "theirs.memory") == 7


@pytest.mark.long
def test_a_robots_model_gives_the_commands_that_the_host_predicts():
    simulation = Simulation("pico-3", teacher="avoid")
    simulation.teach(1000)
    model, rows = simulation.model, np.rint(ROWS[:30] * 100).astype(int)
    with connect(PortChoice("emu")) as link:
        repl = Repl(link)
        for name, data in bundle.library_files(model, "armv6m").items():
            repl.upload(f"/lib/{bundle.LIBRARY_PACKAGE}/{name}", data)
        repl.run("import ravqbot_learner as learner")
        commands = [repl.call("learner.predict", row) for row in rows.tolist()]
    assert np.array(commands) == pytest.approx(model.info.outputs.decode(predict(model, rows)), abs=1e-6)


@pytest.mark.long
@pytest.mark.parametrize("numbers", [False, True])
def test_a_fresh_package_fits_its_scales_to_the_hosts_bits(numbers):
    """Five classes, one after another. The rows are rounded, since a board reads decimals less exactly."""
    table = read_table(FIXTURES / "accelerometer.csv")
    rows = np.rint(64 * table.ranges.astype(float)[:: 5 if numbers else 1]) / 64
    targets = (rows[:, :2] * [20, -0.5]).tolist() if numbers else table.label_index.tolist()
    host = Learner(3, 2 if numbers else range(5))
    with connect(PortChoice("emu")) as link:
        repl = Repl(link)
        for name, data in bundle.library_files(host.model, "armv6m").items():
            repl.upload(f"/lib/{bundle.LIBRARY_PACKAGE}/{name}", data)
        repl.run("import ravqbot_learner as learner\nteach = lambda pairs: [learner.learn(*pair) for pair in pairs]")
        for first in range(0, len(rows), 20):
            repl.call("teach", list(zip(rows.tolist(), targets, strict=True))[first : first + 20])
        repl.call("learner.save", "/learned.rvq")
        assert repl.read("/learned.rvq") == host.fit(rows, targets).model.encode()
        answers = [repl.call("learner.predict", row) for row in rows[::20].tolist()]
    assert np.array(answers) == pytest.approx(host.predict(rows[::20]), rel=1e-5, abs=1e-4)
    assert numbers or (host.predict(rows) == targets).reshape(5, -1).mean(axis=1).min() >= 0.95


@pytest.mark.long
def test_the_largest_learner_that_is_let_through_fits(ravqbot):
    Path("t.csv").write_text("".join(f"{a},{b},{c},{'ab'[int(a > b)]}\n" for a, b, c in ROWS[:10]))
    options = "t.csv", "--set", "governor.slots=4096", "--port", "emu", "--set"
    assert "KiB of RAM" in ravqbot("replay", *options, "observer.max_models=200", status=2).stderr
    ravqbot("replay", *options, "network.hidden=60", "--out", "run")
    assert 4 * load_model(Path("run")).plan["words"] > 47 * 1024
