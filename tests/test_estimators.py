import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from ravqbot import Learner
from ravqbot.estimators import GovernedClassifier, GovernedRegressor

ROWS = np.random.default_rng(2000).normal(0, 10, (600, 3))
LABELS = np.array([7, -2, 30])[ROWS.argmax(axis=1)]


@pytest.mark.parametrize("estimator", [pytest.param(GovernedClassifier(), marks=pytest.mark.long), GovernedRegressor()])
def test_scikit_learns_checks_pass(estimator):
    results = check_estimator(estimator, on_skip=None)
    others = {result["check_name"] for result in results if result["status"] != "passed"}
    assert len(results) > 50 and others <= {"check_array_api_input"}  # which runs only if SCIPY_ARRAY_API is set


def test_pipelines_and_cross_validation():
    wine = load_wine(return_X_y=True, as_frame=True)  # sorted by class
    assert cross_val_score(GovernedClassifier(random_state=2000), *wine, cv=3).mean() > 0.9
    pipeline = clone(make_pipeline(StandardScaler(), GovernedRegressor(hidden=8, random_state=2000)))
    assert cross_val_score(pipeline, ROWS, ROWS[:, :2] * [1, -50], cv=2).min() > 0.9


def test_a_row_at_a_time_is_one_pass_and_is_the_learner():
    whole, stepped = GovernedClassifier(passes=1).fit(ROWS, LABELS), GovernedClassifier()
    for index in range(len(ROWS)):
        stepped.partial_fit(ROWS[index : index + 1], LABELS[index : index + 1], classes=[30, 7, -2])
    assert stepped.learner_.model == whole.learner_.model == Learner(3, [-2, 7, 30]).fit(ROWS, LABELS).model
    assert pickle.loads(pickle.dumps(whole)).predict(ROWS).dtype == LABELS.dtype


def test_a_saved_one_keeps_its_columns_and_labels_and_makes_a_boards_package(ravqbot):
    frame = pd.DataFrame(ROWS, columns=["a", "b", "c"])
    fitted = GovernedClassifier(passes=1).fit(frame, LABELS)
    fitted.save("fitted.rvq")
    assert (Learner.load("fitted.rvq").predict(frame[["c", "a", "b"]]) == fitted.predict(frame)).all()
    with pytest.raises(ValueError, match="same order"):  # as every estimator does
        fitted.predict(frame[["c", "a", "b"]])
    assert "mip install" in ravqbot("library", "fitted.rvq", "--out", "package").stdout


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: GovernedClassifier(passes=0).fit(ROWS, LABELS), "passes=0"),
        (lambda: GovernedClassifier(hidden=0).fit(ROWS, LABELS), "hidden"),
        (lambda: GovernedClassifier().fit(np.tile(ROWS, 11), LABELS), "from 1 to 31"),
        (lambda: GovernedClassifier().partial_fit(ROWS, LABELS), "List every label"),
        (lambda: GovernedClassifier().partial_fit(ROWS, LABELS, classes=[7, 30]), "no label '-2'"),
        (lambda: GovernedRegressor(passes=1).fit(ROWS, LABELS).predict(ROWS + np.inf), "infinity"),
        (lambda: GovernedRegressor(passes=1).fit(ROWS, LABELS).partial_fit(ROWS, LABELS * np.nan), "NaN"),
    ],
)
def test_mistakes_are_value_errors(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
