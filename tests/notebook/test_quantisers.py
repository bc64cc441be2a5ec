"""`Ravq`, `NeuralGas` and `read_log`."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ravqbot import NeuralGas, Ravq, RavqbotError, Simulation, read_log
from support import FIXTURES

PLACES = np.array([[0.2, 0.9, 0.4], [0.9, 0.1, 0.4], [0.5, 0.5, 1.0]])


def test_a_ravq_makes_a_model_of_each_steady_place():
    ravq = Ravq(inputs=3, window=5, epsilon=0.1, delta=0.2)
    assert ravq.models.shape == (0, 3) and ravq._repr_png_()
    winners = [ravq.step(row) for row in np.repeat(PLACES[[0, 1, 2, 0]], 20, axis=0)]
    assert winners[0] == -1 and winners[19::20] == [0, 1, 2, 0] and ravq.winners.tolist() == winners
    assert ravq.models == pytest.approx(PLACES, abs=0.001) and ravq.counts.sum() == 75


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (lambda: Ravq(2, max_range=4), []),
        (lambda: Ravq(2, 3, mask=np.array([1, 4]), max_range=4), ["--window", 3, "--mask", "1,4"]),
        (lambda: NeuralGas(2, insert_every=20, max_range=4), ["--kind", "gng", "--insert-every", 20]),
        (lambda: NeuralGas(2, threshold=0.2, max_range=4), ["--kind", "equilibrium-gng", "--threshold", 0.2]),
    ],
)
def test_they_are_the_quantisers_of_the_command(ravqbot, make, options):
    rng = np.random.default_rng(1)
    rows = (np.repeat(rng.uniform(0.3, 3.7, (30, 2)), 40, axis=0) + rng.normal(0, 0.05, (1200, 2))).round(3)
    np.savetxt("table.csv", rows, "%.3f", ",", header="a,b", comments="")
    printed = json.loads(ravqbot("categorize", "table.csv", "--max-range", 4, *options, "--json").stdout)
    quantiser = pickle.loads(pickle.dumps(make().fit(rows[:500]))).fit(rows[500:])
    assert len(printed["models"]) > 2 and quantiser.models == pytest.approx(4 * np.array(printed["models"]))
    assert quantiser.winners.tolist() == printed["winners"]


def test_a_gas_gives_places_in_its_models_though_units_die():
    gas = NeuralGas(1, insert_every=10, max_age=1, winner_rate=0.001, neighbour_rate=0)
    sizes = []
    for value in np.random.default_rng(1).uniform(0, 1, 600):
        winner, models = gas.step([value]), gas.models[:, 0]
        if len(models) <= max(sizes[-1:], default=0):  # a new unit may be nearer than the winner was
            assert abs(models[winner] - value) <= np.abs(models - value).min() + 1e-3
        sizes.append(len(models))
    assert min(np.diff(sizes)) < 0 and max(map(max, gas.edges)) < sizes[-1]
    assert len(gas.plot().axes[0].collections[1].get_segments()) == len(gas.edges)


def test_rows_are_taken_by_name():
    ravq = Ravq(["b", "a"], window=1, max_range=2)
    for row in {"a": 1, "b": 9, "c": 0}, pd.Series({"a": 1, "b": 2}), pd.DataFrame({"a": [1], "b": [2]}):
        ravq.step(row)
    assert ravq.models.tolist() == [[2, 1]] and ravq.winners.tolist() == [-1, 0, 0]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Ravq(2).step([0.5, 1.5]), "max_range"),
        (lambda: Ravq(2).step([0.5]), "rows of 2"),
        (lambda: Ravq(1).step([0.5, 0.5]), "Use fit"),
        (lambda: Ravq(["left"]).step({"lefty": 1}), "Did you mean 'lefty'"),
        (lambda: Ravq(2, window=0), "window"),
        (lambda: Ravq(2, kind="gng"), "kind of RAVQ"),
        (lambda: Ravq(2, max_models=0), "max_models"),
        (lambda: NeuralGas(2, mask=[1]), "one for each"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(RavqbotError, match=message):
        mistake()


def test_a_log_is_arrays_in_ordinary_units_and_is_drawn_as_the_command_draws_it(ravqbot):
    ravqbot("sim", "--teach", 300, "--drive", 100, "--out", "run")
    run, sim = read_log("run"), Simulation()
    sim.teach(300)
    assert len(run) == 400 and run.times_s[-1] == pytest.approx(399 * sim.period_s) and run.learned[:300].all()
    assert run.poses[300] == pytest.approx(sim.pose, abs=1e-3) and run.sensors == list(sim.ranges)
    assert run.ranges[300, 0] == sim.ranges["left"] and np.abs(run.network).max() <= 1
    assert np.nanmax(run.teacher) == 1 and np.isnan(run.teacher[300:]).all()
    winners = json.loads(ravqbot("categorize", "run", "--plot", "theirs.png", "--json").stdout)["winners"]
    run.plot("ours.png", winners)
    assert Path("ours.png").read_bytes() == Path("theirs.png").read_bytes()
    assert "exists already" in ravqbot("categorize", "run", "--plot", "theirs.png", status=1).stderr


def test_a_boards_log_has_arrays_and_categories_but_no_map(ravqbot):
    path = next(path for path in sorted(FIXTURES.rglob("*.rvlog")) if b"POSE" not in path.read_bytes())
    run = read_log(path)
    assert run.poses is None and run.ranges.shape == (len(run), len(run.sensors)) and run._repr_png_() is None
    with pytest.raises(RavqbotError, match="has no map"):
        run.plot()
    ravqbot("categorize", path, "--plot", "categories.svg")
    assert "Changes of winner" in Path("categories.svg").read_text()
