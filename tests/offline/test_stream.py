import json
import pickle
import runpy
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest

from ravqbot import Learner, RavqbotError
from support import ROOT
from support.robots import taught_model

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


def test_any_numbers_are_scaled_and_the_command_makes_the_same_model(ravqbot):
    rows = (ROWS - 5) * [1e-3, 1, 1e4] + [0, -300, 0]
    targets = 2000 + 100 * (ROWS[:, 0] - ROWS[:, 2])
    learner = Learner(np.int64(3), np.int8(1), seed=np.int64(4))
    for row, target in zip(rows, targets, strict=True):
        learner.fit(row, [target])
    assert np.abs(learner.predict(rows)[:, 0] - targets).mean() < 0.15 * targets.std()
    np.savetxt("table.csv", np.c_[rows, targets], delimiter=",", header="a,b,c,y", comments="")
    ravqbot("replay", "table.csv", "--targets", "y", "--seed", 4, "--out", "run")
    assert Learner.load("run").model.state == learner.model.state


@pytest.mark.parametrize("labels", [[7, -2, 30], [0.5, 1.5, 2.5], [False, True], ["1", "2", "3"], [1, "two", 3.5]])
def test_labels_keep_their_type_through_a_file_and_a_pickle(labels, tmp_path):
    truth = [labels[index] for index in ROWS[:, : len(labels)].argmax(axis=1)]
    learner = Learner(3, labels).fit(ROWS, truth)
    learner.save(tmp_path / "model.rvq")
    for copy in learner, Learner.load(tmp_path / "model.rvq"), pickle.loads(pickle.dumps(learner)):
        guesses, scores = copy.predict(ROWS).tolist(), copy.scores(ROWS)
        assert {(type(guess), guess) for guess in guesses} == {(type(label), label) for label in labels}
        assert np.mean([guess == label for guess, label in zip(guesses, truth, strict=True)]) > 0.85
        assert [labels[index] for index in scores.argmax(axis=1)] == guesses and np.allclose(scores.sum(axis=1), 1)
        assert copy.model == learner.model  # asking taught it nothing


def test_a_frame_is_read_by_its_column_names():
    frame = pd.DataFrame(ROWS, columns=["a", "b", "c"])
    learner = Learner(3, [0, 1, 2]).fit(frame, pd.Series(ROWS.argmax(axis=1)))
    assert (learner.predict(frame.assign(other="x")[["c", "other", "a", "b"]]) == learner.predict(ROWS)).all()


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
        (lambda: Learner(1, 1, settings={"inputs.knee": 0}).fit([-1], [0]), "below 0"),
        (lambda: Learner(1, 1).predict([0]), "taught nothing"),
        (lambda: Learner(1, 1).fit([0], [0]).scores([0]), "only labels"),
        (lambda: Learner(1, 1).fit([0], [np.inf]), "infinite"),
        (lambda: Learner(["a", "b"], 1).fit(pd.DataFrame({"a": [1], "c": [2]}), [0]), "lack b"),
        (lambda: Learner(1, 1).fit([0, 1], [0]), "a target for each row"),
        (lambda: Learner(1, 1, target_range=(-1, 1)).fit([0], [7]), "wider target_range"),
        (lambda: Learner(1, ["stop", "go"]).fit([0], ["stp"]), "Did you mean 'stop'"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(RavqbotError, match=message):
        mistake()


def test_a_copy_keeps_a_users_governor_and_one_that_keeps_nothing_is_named():
    learner = Learner(3, 1, governor=lambda row, pool: pool.filled if pool.filled < 50 else None).fit(ROWS, ROWS[:, 0])
    copied = deepcopy(learner)
    assert copied.fit(ROWS, -ROWS[:, 0]).model.state == learner.fit(ROWS, -ROWS[:, 0]).model.state
    with pytest.raises(RavqbotError, match="kept no row"):
        Learner(3, 1, governor=lambda row, pool: None).fit(ROWS, ROWS[:, 0]).predict(ROWS)


def test_one_row_of_a_dataframe_is_read_by_name():
    frame = pd.DataFrame(ROWS, columns=["a", "b", "c"])
    learner = Learner(3, 1).fit(frame, frame.a)
    assert learner.predict(frame[["c", "b", "a"]].iloc[0]) == learner.predict(ROWS[0])


def test_metres_for_millimetres_and_lost_digits_are_named(tmp_path, capsys):
    taught_model().save(tmp_path / "robot.rvq")
    with pytest.raises(RavqbotError, match="millimetres"):
        Learner.load(tmp_path / "robot.rvq").predict([0.4, 0.6, 2, 4, 4])
    Learner(3, 1).fit(ROWS + 1.7e9, ROWS[:, 0])
    assert "Subtract its mean" in capsys.readouterr().err
