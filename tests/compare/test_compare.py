import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from ravqbot.compare import sweep
from ravqbot.compare.on_table import TableCase
from ravqbot.compare.paired import differences, sign_test
from ravqbot.compare.variants import make_variants, split

QUICK = ("--seeds", 2, "--jobs", 1)


@pytest.fixture
def table(tmp_path):
    ranges = np.random.default_rng(0).uniform(0.2, 2, (600, 2))
    path = tmp_path / "table.csv"
    path.write_text("".join(f"{a:.3f},{b:.3f},{'left' if a > b else 'right'}\n" for a, b in ranges))
    return path


@pytest.fixture
def on_table(ravqbot, table):
    return lambda *arguments, **how: ravqbot("compare", table, "--max-range", 2, *QUICK, *arguments, **how)


def test_a_comparison_writes_its_scores_summary_and_plot(on_table):
    printed = json.loads(on_table("--scenarios", "plain,parked:10000", "--out", "study", "--json").stdout)
    summary = json.loads(Path("study/summary.json").read_text())
    assert printed == {"out": "study"} | summary
    assert summary["metric"] == "balanced accuracy (%)"
    assert sorted(path.name for path in Path("study").iterdir()) == [
        "compare.png",
        "compare.svg",
        "results.csv",
        "summary.json",
    ]
    trials = list(csv.DictReader(Path("study/results.csv").read_text().splitlines()))
    assert len(trials) == 2 * len(summary["rows"]) == 16
    for row in summary["rows"]:
        own = [float(t["score"]) for t in trials if (t["scenario"], t["variant"]) == (row["scenario"], row["variant"])]
        assert row["low"] <= row["mean"] == pytest.approx(np.mean(own), abs=1e-3)
        assert row["mean"] <= row["high"]
    flooded = {row["variant"]: row["mean"] for row in summary["rows"] if row["scenario"] != "plain"}
    assert flooded["balanced"] > 85
    assert flooded["fifo"] < 60
    assert {"fifo", "parked:10000"} <= set(ElementTree.parse("study/compare.svg").getroot().itertext())
    fifo = next(d for d in summary["differences"] if (d["scenario"], d["variant"]) == ("parked:10000", "fifo"))
    assert (fifo["against"], fifo["worse"], fifo["verdict"]) == ("balanced", 2, "unclear")  # two seeds prove nothing


def test_a_small_difference_holds_if_it_is_there_on_every_seed():
    first = np.arange(10.0, 90, 10)
    scores = {"first": first, "up": first + 1, "mixed": first + np.resize([9, -1], 8), "same": first}
    rows = [
        sweep.Row(variant=name, scenario="plain", mean=0, low=0, high=0, seeds=8, scores=list(values))
        for name, values in scores.items()
    ]
    assert [d.verdict for d in differences(rows, "balanced accuracy (%)")] == ["better", "unclear", "unclear"]
    assert [(d.mean, d.better, d.same, d.worse) for d in differences(rows, "mean error")] == [
        (1, 0, 0, 8),
        (4, 4, 0, 4),
        (0, 0, 8, 0),
    ]
    assert (sign_test(9, 1), sign_test(0, 6), sign_test(0, 0)) == (22 / 1024, 2 / 64, 1)


def test_results_are_replaced_only_with_force(on_table):
    on_table("--governors", "none", "--out", "study")
    before = Path("study/summary.json").read_text()
    assert "--force" in on_table("--governors", "fifo", "--out", "study", status=1).stderr
    assert Path("study/summary.json").read_text() == before
    on_table("--governors", "fifo", "--out", "study", "--force")
    assert Path("study/summary.json").read_text() != before


def test_an_interrupted_comparison_repeats_only_what_is_missing(on_table, monkeypatch):
    on_table("--out", "whole")
    calls, score = [], TableCase.score

    def interrupted(case, settings, seed, governor):
        calls.append(seed)
        if len(calls) == 6:
            raise KeyboardInterrupt
        return score(case, settings, seed, governor)

    monkeypatch.setattr(TableCase, "score", interrupted)
    assert "--out study" in on_table("--out", "study", status=1).stderr
    with Path("study/unfinished.jsonl").open("a") as journal:
        journal.write('\n["cut sho')
    journal = Path("study/unfinished.jsonl").read_text()
    on_table("--out", "study")
    assert len(calls) == 8 + 1
    assert Path("study/results.csv").read_text() == Path("whole/results.csv").read_text()

    Path("other").mkdir()
    Path("other/unfinished.jsonl").write_text(journal)
    on_table("--out", "other", "--set", "network.hidden=4")
    assert len(calls) == 9 + 8, "scores from other settings must not be reused"


def test_processes_do_not_change_the_scores(on_table):
    on_table("--out", "one")
    on_table("--out", "two", "--jobs", 2)
    assert Path("one/results.csv").read_text() == Path("two/results.csv").read_text()


def test_a_network_is_scored_in_another_world(ravqbot):
    arguments = "--governors", "balanced", "--test-worlds", "two-rooms,box", "--json"
    rows = json.loads(ravqbot("compare", *arguments, *QUICK).stdout)["rows"]
    assert [(row["scenario"], row["mean"]) for row in rows] == [("plain in two-rooms", 100), ("plain in box", 100)]


def test_numeric_targets_are_scored_by_their_error(ravqbot):
    ranges = np.random.default_rng(0).uniform(0.2, 2, (600, 2))
    np.savetxt("numbers.csv", np.column_stack([ranges, 10 * ranges[:, 0]]), delimiter=",")
    arguments = "--max-range", 2, "--targets", 1, "--governors", "balanced", "--scenarios", "plain,changed", "--json"
    summary = json.loads(ravqbot("compare", "numbers.csv", *arguments, "--set", "inputs.knee=0", *QUICK).stdout)
    assert summary["metric"] == "mean error"
    assert 0 < summary["rows"][0]["mean"] < 1.5  # guessing the mean would miss by 4.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--scenarios prked", "Did you mean 'parked'"),
        ("--scenarios noisy:5", "parked:5000"),
        ("--scenarios parked:99999999", "at most"),
        ("--scenarios ,", "empty list"),
        ("--governors best", "governor.kind is 'best'"),
        ("--governors models", "quantiser.sees=all"),
        ("--vary network.hidden", "network.hidden=8,16,32"),
        ("--vary network.hiden=4,8", "Did you mean 'network.hidden'"),
        ("--governors fifo --vary governor.kind=none", "varied once"),
        ("--seeds 10000 --scenarios plain,noisy,changed", "limit is 100000"),
        ("--max-range 5", "only a table"),
        ("table.csv --world cave", "only a simulation"),
        ("--presets ico", "no teacher, network or lesson"),
        ("--teacher nobody", "no teacher"),
    ],
)
def test_wrong_usage_is_refused_before_anything_is_written(ravqbot, table, arguments, message):
    assert message in ravqbot("compare", *arguments.split(), status=2).stderr
    assert not Path("runs").exists()


def test_a_grid_has_every_combination():
    variants = make_variants(["governor.kind=fifo,none", "network.hidden=4,8"])
    assert list(variants) == [f"{kind} network.hidden={units}" for kind in ("fifo", "none") for units in (4, 8)]
    assert variants["none network.hidden=4"].network.hidden == 4
    assert split("[1,1,8], [1,1,1],") == ["[1,1,8]", "[1,1,1]"]


def test_variants_get_equal_memory_and_updates(on_table):
    def budgets(*arguments):
        rows = json.loads(on_table(*arguments, "--json").stdout)["rows"]
        return [(row["slots"], row["updates"]) for row in rows]

    assert budgets("--governors", "balanced,histories", "--set", "governor.slots=64") == [(64, 4), (64, 4)]
    assert budgets("--presets", "default,wiki-changes") == [(256, 4), (256, 4)]
    assert budgets("--presets", "default,wiki-changes", "--own-budgets") == [(256, 4), (100, 1)]


def test_intervals_match_the_textbook():
    assert sweep.wilson_interval([100] * 8 + [0] * 2) == pytest.approx((49.02, 94.33), abs=0.01)
    assert sweep.wilson_interval([100] * 10) == pytest.approx((72.25, 100), abs=0.01)
    assert sweep.student_interval([-1, 1])[1] == pytest.approx(12.706, abs=0.01)
    assert sweep.student_interval([-3, 3] * 5)[1] == pytest.approx(2.262, abs=0.001)
