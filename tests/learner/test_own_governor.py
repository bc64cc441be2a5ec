"""A governor of the user's own, in the commands and the library."""

import json
import runpy
import shutil
import struct
from binascii import crc32
from pathlib import Path

import numpy as np
import pytest

from ravqbot import Learner, RavqbotError, Simulation
from ravqbot.data.log import load_log
from ravqbot.learner import load_model
from ravqbot.offline.rebuild import rebuild
from support import ROOT

EXAMPLE = ROOT / "examples/governor.py"
NEWEST = """
def keep(row, pool):
    print("seen")
    return pool.filled if pool.filled < pool.slots else row.step % pool.slots
"""
ROWS = np.random.default_rng(5).normal(0, 10, (600, 2))


def test_the_docs_show_the_example():
    assert EXAMPLE.read_text("utf-8").partition('"""\n\n')[2] in (ROOT / "docs/own-governor.md").read_text("utf-8")


@pytest.mark.parametrize("more", ["", "def rehearse(pool):\n    return range(pool.filled % 4)\n"])
def test_a_run_verifies_without_the_file_and_never_runs_it(ravqbot, more):
    Path("mine.py").write_text(NEWEST + more)
    options = "--teach", 600, "--drive", 50
    assert json.loads(ravqbot("sim", *options, "--governor", "mine.py", "--out", "run", "--json").stdout)
    Path("mine.py").write_text("open('ran', 'w')")
    assert "all 650 steps match" in ravqbot("verify", "run").stdout
    rebuilt, usual = rebuild(load_log(Path("run"))), Simulation()
    usual.teach(600), usual.drive(50)
    assert rebuilt.model == load_model(Path("run")) != usual.model and rebuilt.model.plan == usual.model.plan
    assert len(rebuilt.rehearsed) < 3 * 600 if more else len(rebuilt.rehearsed) == 4 * 599
    assert "governed by mine.py" in ravqbot("replay", "run").stderr
    ravqbot("sim", "--model", "run", "--teach", 300, "--drive", 0)  # the default governor goes on with its pool
    assert not Path("ran").exists()


def test_the_example_is_the_same_everywhere_and_its_network_drives(ravqbot):
    options = "--governor", EXAMPLE, "--seed", 2000
    ravqbot("sim", "--world", "box", "--teach", 1000, "--drive", 0, *options, "--out", "run")
    ravqbot("replay", "run", *options, "--out", "again")
    functions = type("Mine", (), {name: staticmethod(runpy.run_path(EXAMPLE)[name]) for name in ("keep", "rehearse")})
    sim = Simulation(world="box", seed=2000, governor=functions)
    sim.teach(1000)
    assert sim.model.state == load_model(Path("run")).state == load_model(Path("again")).state
    assert sim.drive(1000).laps and not sim.collisions


def test_decisions_that_are_lost_or_wrong_are_noticed(ravqbot):
    ravqbot("sim", "--teach", 600, "--drive", 0, "--governor", EXAMPLE, "--out", "run")
    data = bytearray(Path("run/run.rvlog").read_bytes())
    start = data.index(b"PICK", data.index(b"PICK") + 1)
    end = start + 8 + int.from_bytes(data[start + 4 : start + 8], "little")
    data[start + 12 : end] = b"\x7f" * (end - start - 12)
    Path("lost.rvlog").write_bytes(data)
    assert "damaged, but the first" in ravqbot("verify", "lost.rvlog", status=1).stdout
    data[end : end + 4] = struct.pack("<I", crc32(data[start:end]))
    Path("wrong.rvlog").write_bytes(data)
    assert "differs at step" in ravqbot("verify", "wrong.rvlog", status=1).stdout
    rebuilt = rebuild(load_log(Path("wrong.rvlog")))
    rebuilt.model.save("rebuilt.rvq")
    assert not rebuilt.exact and load_model(Path("rebuilt.rvq")).taught_steps == 600


@pytest.mark.long
def test_it_is_compared_at_the_same_budget(ravqbot):
    Path("newest.py").write_text(NEWEST)
    shutil.copy(EXAMPLE, "Fair.py")
    Path("table.csv").write_text("".join(f"{a:.2f},{b:.2f},{'left' if a > b else 'right'}\n" for a, b in ROWS))
    options = "--scenarios", "parked:10000", "--set", "governor.slots=64", "--seeds", 2, "--jobs", 1, "--json"
    rows = json.loads(ravqbot("compare", "table.csv", "--governors", "balanced,Fair.py,newest.py", *options).stdout)[
        "rows"
    ]
    assert {(row["slots"], row["updates"]) for row in rows} == {(64, 4)}
    assert rows[1]["variant"] == "Fair.py" and rows[1]["mean"] > rows[2]["mean"] + 10
    assert "no file absent.py" in ravqbot("compare", "--governors", "absent.py", status=2).stderr


def test_it_sees_the_row_that_is_then_stored():
    seen = []

    def keep(row, pool):
        seen.append((row, pool.inputs, pool.targets, pool.categories))
        return 0

    Learner(2, ["a", "b"], max_range=50, settings={"inputs.knee": 0}, governor=keep).fit(
        np.abs(ROWS[:9]), [*"ababababa"]
    )
    (row, *_), (_, *stored) = seen[-2:]
    assert [part.tolist() for part in stored] == [[row.inputs.tolist()], [row.targets.tolist()], [row.category]]
    assert row.step == 7 and row.inputs == pytest.approx(np.abs(ROWS[7]) / 50, abs=1 / 256)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def keep(row, pool)\n", "mine.py, line 1: SyntaxError"),
        ("def keep(row, pool):\n    return row.label", "mine.py, line 2: AttributeError"),
        ("\nraise SystemExit", "mine.py, line 2: SystemExit"),
        ("x = 1", "no function `keep`"),
        ("def keep(row, pool): return 5", "from 0 to 0, or None"),
        ("def keep(row, pool): return pool.filled", "256 of 256 slots"),
        ("def keep(row, pool): return False", "returned False"),
        ("def keep(row, pool): return 0\ndef rehearse(pool): return [0] * 5", "at most 4 slots"),
        ("def keep(row, pool): return 0\ndef rehearse(pool): return [1]", "each from 0 to 0"),
        ("def keep(row, pool): return 0\ndef rehearse(pool): pass", "returned None"),
    ],
)
def test_a_mistake_is_named(tmp_path, source, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(RavqbotError, match=message):
        Learner(2, 1, governor=tmp_path / "mine.py").fit(ROWS, ROWS[:, 0])


def test_no_setting_names_a_file_and_other_learners_refuse_one(ravqbot):
    ravqbot("sim", "--set", f"governor.kind={EXAMPLE}", status=2)
    assert "place of balanced" in ravqbot("sim", "--governor", EXAMPLE, "--set", "governor.kind=fifo", status=2).stderr
    assert "no governor" in ravqbot("sim", "--governor", EXAMPLE, "--preset", "ico", status=2).stderr
