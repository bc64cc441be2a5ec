"""Other people's recordings, through the commands."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ravqbot import Learner, RavqbotError
from ravqbot.learner import Model, load_model
from ravqbot_shared.memory import locate
from support.robots import taught_model

RNG = np.random.default_rng(3)
SIDES = {"flat": (0, 0, 9.8), "upside": (0, 0, -9.8), "left": (9.8, 0, 0), "right": (-9.8, 0, 0), "up": (0, 9.8, 0)}
TILTS = np.round(np.repeat(list(SIDES.values()), 200, axis=0) + RNG.normal(0, 0.7, (1000, 3)), 2)
LABELS = np.repeat(list(SIDES), 200)
RANGES = RNG.integers(200, 1200, (400, 3))
TURNS = (RANGES[:, 0] - RANGES[:, 1]) / 10


def save(name, *columns, header=""):
    cells = np.column_stack([np.asarray(column).astype(str) for column in columns])
    Path(name).write_text(header + "".join(",".join(row) + "\n" for row in cells))
    return name


def run(ravqbot, *arguments):
    return json.loads(ravqbot(*arguments, "--json").stdout)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-6, 0), (1e4, -3e6)])
def test_classes_taught_in_turn_are_all_kept_whatever_their_units(scale, offset):
    learner, rows = Learner(3, list(SIDES)), TILTS * scale + offset
    for row, label in zip(rows, LABELS, strict=True):
        learner.fit([row], [label])
    assert (learner.predict(rows) == LABELS).reshape(5, -1).mean(axis=1).min() >= 0.95


@pytest.mark.parametrize("numbers", [False, True])
def test_replay_and_the_learner_make_the_same_model(ravqbot, numbers):
    targets = TILTS[:, 0] * 100 + 7 if numbers else LABELS
    ravqbot("replay", save("t.csv", TILTS, targets), *["--targets", 1] * numbers, "--out", "run")
    learner = (
        Learner(3, 1 if numbers else sorted(SIDES)).fit(TILTS[:333], targets[:333]).fit(TILTS[333:], targets[333:])
    )
    assert learner.model.state == load_model(Path("run")).state


def test_a_burst_of_wild_readings_and_a_long_pause_cost_little():
    learner = Learner(3, 1).fit(RANGES, TURNS).fit(RANGES, TURNS)
    learner.fit(np.full((40, 3), 65535), np.zeros(40))
    learner.fit(RANGES[:1] + RNG.integers(-3, 4, (5000, 3)), np.full(5000, TURNS[0]))
    assert np.abs(learner.predict(RANGES).ravel() - TURNS).mean() < 0.2 * np.abs(TURNS).mean()


def test_predict_takes_the_models_own_columns(ravqbot):
    ravqbot("replay", save("t.csv", TILTS, LABELS), "--columns", "3,1,2", "--out", "run")
    assert np.mean(run(ravqbot, "predict", "run", "t.csv")["predictions"] == LABELS) > 0.95
    ravqbot("replay", save("named.csv", TILTS, LABELS, header="x,y,z,side\n"), "--out", "named")
    assert "(a) where the model takes 'x'" in ravqbot("predict", "named", save("o.csv", TILTS, header="a,b,c\n")).stderr


def test_files_are_taught_in_turn_by_their_columns_names(ravqbot):
    first = save("1.csv", TILTS[:600], LABELS[:600], header="x,y,z,side\n")
    second = save("2.csv", TILTS[600:, ::-1], np.char.upper(LABELS[600:]), header="Z,Y,X,side\n")
    whole = save("all.csv", TILTS, LABELS, header="x,y,z,side\n")
    found = run(ravqbot, "replay", first, second, "--test", whole)
    assert found["rows"] == 1000 and len(found["accuracy_by_label"]) == 5 and found["balanced_accuracy"] > 0.95


def test_compare_names_a_class_that_it_would_never_teach(ravqbot):
    assert "'up' is only in the test rows" in ravqbot("compare", save("t.csv", TILTS, LABELS), status=1).stderr
    rows = run(
        ravqbot, "compare", "t.csv", "--test", "t.csv", "--seeds", 2, "--jobs", 1, "--governors", "balanced,none"
    )["rows"]
    assert rows[0]["mean"] > 95 > rows[1]["mean"]


def test_zeros_among_far_readings_must_be_explained_and_the_model_remembers(ravqbot):
    holed = save("t.csv", np.where(RNG.random(RANGES.shape) < 0.1, 0, RANGES), TURNS)
    options = holed, "--targets", 1, "--max-range", 1200
    assert "--no-echo 0" in ravqbot("replay", *options, status=1).stderr
    ravqbot("replay", *options, "--no-echo", 0, "--out", "run")
    found = run(ravqbot, "predict", "run", save("p.csv", [[0, 500, 500], [1200, 500, 500]]))["predictions"]
    assert found[0] == found[1] and found[0][0] > 20


def test_a_scan_is_predicted_by_the_sectors_that_it_was_taught_in(ravqbot):
    scan = np.repeat(RANGES, 24, axis=1)
    ravqbot("replay", save("t.csv", scan, TURNS), "--targets", 1, "--sectors", 3, "--out", "run")
    found = run(ravqbot, "predict", "run", save("p.csv", scan))["predictions"]
    assert np.abs(np.ravel(found) - TURNS).mean() < 10


@pytest.mark.parametrize(
    ("targets", "options", "message"),
    [
        (np.full(400, "go"), (), "only one label, 'go'"),
        (np.zeros(400), ("--targets", 1), "only one target"),
        (np.where(np.arange(400) == 77, 9999, TURNS), ("--targets", 1), "line 78, column 4: 9999 is far outside"),
    ],
)
def test_what_could_not_be_learned_is_named(ravqbot, targets, options, message):
    assert message in ravqbot("replay", save("t.csv", RANGES, targets), *options, status=1).stderr


def test_any_sonars_name_survives_export_and_replay(ravqbot):
    profile = ravqbot("boards", "pico-3").stdout
    Path("odd.toml").write_text(profile.replace('"front_left"', '"max_range"').replace('"front_right"', '"=x"'))
    ravqbot("sim", "--board", "odd.toml", "--teach", 150, "--drive", 0, "--out", "run")
    Path("run.csv").write_text(ravqbot("export", "run").stdout)
    assert {"max_range", "=x"} < set(run(ravqbot, "replay", "run.csv", "--out", "again")["inputs"])
    ravqbot("sim", "--board", "odd.toml", "--model", "again", "--teach", 0, "--drive", 10)


@pytest.mark.parametrize(
    ("part", "word"),
    [
        ("observer", "count"),
        ("quantiser", "winner"),
        ("observer", "head"),
        ("governor", "filled"),
        ("governor", "sizes"),
    ],
)
@pytest.mark.parametrize("value", [-5, 10**6])
def test_a_model_with_an_index_out_of_range_is_refused(part, word, value):
    state = np.frombuffer(taught_model().state, np.int32).copy()
    state[locate(taught_model().plan, part, word)[0]] = value
    with pytest.raises(RavqbotError, match=f"{part}.{word}"):
        Model.decode(replace(taught_model(), state=state.tobytes()).encode(), "it")


def means(ravqbot, *arguments):
    common = "--governors", "balanced,reservoir", "--seed", 2000, "--jobs", 1
    default, reservoir = run(ravqbot, "compare", *arguments, *common)["rows"]
    print(*arguments, default, reservoir)
    return default, reservoir


@pytest.mark.long
@pytest.mark.parametrize("name", ["run_v12.csv", "run_v13.csv"])
def test_the_maze_robots_motors(ravqbot, test_data, name):
    default, reservoir = means(
        ravqbot, test_data / "data/maze_robot" / name, "--columns", "f,l,r", "--targets", "pwmL,pwmR"
    )
    assert default["mean"] <= 17 and default["low"] <= reservoir["high"]


@pytest.mark.long
@pytest.mark.parametrize(("sonars", "options"), [(24, ()), (24, ("--max-range", 5)), (4, ()), (2, ())])
def test_real_sonars_need_no_options(ravqbot, test_data, sonars, options):
    default, reservoir = means(ravqbot, test_data / f"data/uci_wall_following/sensor_readings_{sonars}.data", *options)
    assert default["mean"] >= 92 and default["high"] >= reservoir["low"]


def test_a_test_file_may_spell_its_codes_and_order_its_columns_otherwise(ravqbot):
    codes = np.repeat(range(5), 200)
    save("a.csv", TILTS, codes, header="x,y,z,side\n")
    save("b.csv", TILTS, codes.astype(float), header="x,y,z,side\n")
    save("c.csv", TILTS, LABELS, header="x,y,z,side\n")
    save("d.csv", LABELS, TILTS[:, ::-1], header="side,z,y,x\n")
    for train, test, *options in ("a.csv", "b.csv", "--label", "side"), ("c.csv", "d.csv"):
        assert run(ravqbot, "replay", train, "--test", test, *options)["balanced_accuracy"] > 0.9


def test_predict_keeps_the_digits_of_large_targets(ravqbot):
    ravqbot("replay", save("a.csv", RANGES, 1e6 + TURNS / 50), "--targets", 1, "--out", "run")
    answers = np.array(ravqbot("predict", "run", "a.csv").stdout.split(), float)
    assert np.abs(answers - 1e6 - TURNS / 50).mean() < 0.2


def test_a_dose_is_no_thousands_separator_and_gaps_are_named(ravqbot):
    ravqbot("replay", save("dose.csv", TILTS, RNG.choice([0, 2.5, 100, 200, 400], 1000), LABELS))
    assert "missing" in ravqbot("replay", save("na.csv", TILTS, [*LABELS[:-2], "NA", "up"]), status=1).stderr
    times = [f"12:{second // 60:02}:{second % 60:02}" for second in range(1000)]
    save("cold.csv", times, TILTS, LABELS, header="time,x,y,z,side\n11:59:59,,,,\n")
    assert "line 2" in ravqbot("replay", "cold.csv", status=1).stderr
