import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from ravqbot import Learner, RavqbotError
from ravqbot.board.flash import flash
from ravqbot.board.repl import Repl
from ravqbot.cli.connect import connect
from ravqbot.cli.library import library
from ravqbot.library import board_package
from ravqbot.profile import load_profile
from ravqbot.robot import Robot
from ravqbot.settings import Settings

ROOT = Path(__file__).parent.parent
ROWS = np.random.default_rng(5).uniform(0, 10, (600, 3))
LABELS = ['=1+"1"', "<b>'", "café"]


@pytest.mark.parametrize("name", ["host_learner.py", "board_learner.py"])
def test_the_docs_show_the_examples(name):
    code = (ROOT / "examples" / name).read_text("utf-8").partition("\n\n")[2]
    assert code in (ROOT / "docs/library.md").read_text("utf-8")


def test_the_host_example_keeps_the_rare_case(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(ROOT / "examples/host_learner.py")
    assert json.loads(capsys.readouterr().out) == pytest.approx([-1, 1], abs=0.2)


def test_fitting_goes_on_after_saving(tmp_path):
    labels = np.array(LABELS)[ROWS.argmax(axis=1)]
    whole = Learner(3, LABELS, max_range=10).fit(ROWS[:500], labels[:500])
    Learner(3, LABELS, max_range=10).fit(ROWS[:200], labels[:200]).save(tmp_path / "part.rvq")
    assert Learner.load(tmp_path / "part.rvq").fit(ROWS[200:500], labels[200:500]).model == whole.model
    assert np.mean(whole.predict(ROWS[500:]) == labels[500:]) > 0.85


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Learner(0, 1), "from 1 to 31"),
        (lambda: Learner(1, "ab"), "list of different words"),
        (lambda: Learner(1, 1, max_range=0), "max_range"),
        (lambda: Learner(1, 1, target_range=(1, 1)), "lowest target"),
        (lambda: Learner(1, 1, settings={"network.hiden": 8}), "network.hidden"),
        (lambda: Learner(2, 1).predict([[1, 2, 3]]), "rows of 2"),
        (lambda: Learner(1, 1).predict([]), "one or more"),
        (lambda: Learner(1, 1).predict([0, np.nan]), "Row 1"),
        (lambda: Learner(1, 1).predict([-1]), "below 0"),
        (lambda: Learner(1, 1).fit([0, 1], [0]), "a target for each row"),
        (lambda: Learner(1, 1).fit([0], [7]), "wider target_range"),
        (lambda: Learner(1, ["stop", "go"]).fit([0], ["stp"]), "Did you mean 'stop'"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(RavqbotError, match=message):
        mistake()


def test_the_board_example_runs_after_mip_install(tmp_path):
    assert CliRunner().invoke(library, ["--out", str(tmp_path / "package")]).exit_code == 0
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
    package = board_package(host.model, "armv6m")
    host.fit(rows, labels)
    with connect({"port": "emu"}, flashed=True) as link:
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
