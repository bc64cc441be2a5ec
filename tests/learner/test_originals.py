"""The fixed-point learner against the results of Pyro's own programs."""

import json
from array import array

import numpy as np
import pytest

from ravqbot.data.pyro import PyroWeights
from ravqbot.data.pyro.weights import driving_weights, with_weights
from ravqbot.learner import Info, Model, Outputs, load_settings
from ravqbot.offline.lessons import Lesson
from ravqbot.offline.train import predict, train
from ravqbot_shared import load_class
from support import oracle

KINDS = {"RAVQ": "plain", "ARAVQ": "adaptive", "ExperimentalRAVQ": "experimental"}


def expected_files(test_data, pattern):
    paths = sorted((test_data / "expected").glob(pattern))
    assert paths
    return [(path.name, json.loads(path.read_text())) for path in paths]


def info_for(inputs, outputs, preset, *assignments, seed=1):
    meaning = Outputs(kind="numbers", names=list("xyz"[:outputs]), low=[0] * outputs, high=[1] * outputs)
    chosen = load_settings(preset, assignments=assignments)
    return Info(settings=chosen, seed=seed, sensors=list(map(str, range(inputs))), max_range=1, outputs=meaning)


def test_categorize_finds_pyros_models_and_winners(ravqbot, test_data):
    for name, case in expected_files(test_data, "ravq_*.json"):
        params, expected = case["params"], case["published"]
        np.savetxt("rows.csv", oracle.uci_rows(test_data, case["input"]), delimiter=",")
        options = [f"--kind={KINDS[params['kind']]}", f"--window={params['n']}"]
        options += [f"--{key}={params[key]}" for key in ("epsilon", "delta", "alpha") if params[key]]
        options += [f"--mask={','.join(map(str, params['mask']))}"] if params["mask"] else []
        found = json.loads(ravqbot("categorize", "rows.csv", "--max-range", 1, "--json", *options).stdout)
        assert len(found["models"]) == expected["n_models"], name
        assert np.mean(np.equal(found["winners"], oracle.expand_runs(expected["winner_runs"]))) >= 0.995, name
        assert found["births"] == expected["birth_steps"], name
        assert np.allclose(found["models"], expected["models"], atol=0.002), name
        assert np.median(np.abs(np.subtract(found["incompatibility"], expected["incompatibility"]))) < 0.002, name


@pytest.mark.parametrize("kind, key", [("changes", "change_buffer"), ("histories", "history_wiki")])
def test_given_the_oracles_winners_a_governor_replays_pyros_rows(test_data, kind, key):
    ((_, case),) = expected_files(test_data, "governor_uci4.json")
    ravq = oracle.run_ravq(oracle.uci_rows(test_data, case["input"]), case["params"])
    memory = Model.fresh(info_for(2, 1, f"wiki-{kind}")).learner().memory
    governor = load_class("ravqbot_shared.governors", kind, "Governor")(memory)
    slots = np.asarray(memory.view("governor", "pool")).view(np.uint8).reshape(-1, 4)
    births, played = list(ravq.births), []
    for step, winner in enumerate(ravq.winners):
        memory.view("core", "row")[:2] = array("i", [step % 256 << 7, step // 256 << 7])  # the row names its step
        memory.view("quantiser", "count")[0] = sum(birth <= step for birth in births)
        memory.view("quantiser", "owner")[0] = births.index(step) if step in births else winner
        governor.step(int(winner), 0)
        pick = governor.picks[0]
        played.append(-1 if pick < 0 else int(slots[pick, 0]) + 256 * int(slots[pick, 1]))
    assert played == case[key]


def test_the_network_follows_conx_for_300_steps(test_data):
    for name, case in expected_files(test_data, "conx_*.json"):
        params, rows = case["params"], oracle.uci_rows(test_data, case["input"])
        recurrent = params["kind"] == "SRN"
        tuning = [f"hidden={params['hidden']}", f"recurrent={str(recurrent).lower()}"]
        tuning.append(f"context_start={params['initial_context'] or 0}")
        info = info_for(params["inputs"], 2, "wiki-ungoverned", *(f"network.{item}" for item in tuning))
        weights = PyroWeights.from_flat(case["initial_weights"], params["inputs"], params["hidden"], 2, recurrent)
        lesson = Lesson(info, info.readings(rows[:, :-2]), info.outputs.encode(rows[:, -2:]))
        result = train(lesson, with_weights(Model.fresh(info), weights))
        assert np.abs(info.outputs.decode(result.outputs) - case["outputs"]).max() <= 0.02, name
        assert np.abs(driving_weights(result.model).flat() - case["final_weights"]).max() < 0.1, name


def cue_task(rng, trials):
    """A cue too faint to be a category, then a junction that looks the same either way: turn as the cue said."""
    rows = []
    for side in rng.integers(2, size=trials):
        rows += [[0, 0, 0, 0.5]] * rng.integers(10, 40)
        rows += [[0.4 * side, 0.4 - 0.4 * side, 0, 0.5], [0, 0, 1, side]]
    rows = np.array(rows, float)
    rows[:, :3] = np.clip(rows[:, :3] + rng.normal(0, 0.02, (len(rows), 3)), 0, 1)
    return rows


def turns_right(seed, *assignments):
    rng = np.random.default_rng(seed)
    srn = ["network.recurrent=true", "governor.kind=episodes", "governor.slots=90", "inputs.knee=0"]
    info = info_for(3, 1, None, *srn, "quantiser.sees=all", "quantiser.delta=0.6", *assignments, seed=seed)
    taught, tested = cue_task(rng, 300), cue_task(rng, 100)
    model = train(Lesson(info, info.readings(taught[:, :3]), info.outputs.encode(taught[:, 3:]))).model
    junctions = tested[:, 2] > 0.5
    return np.mean((predict(model, info.readings(tested[:, :3]))[junctions, 0] > 128) == tested[junctions, 3])


def test_on_a_task_that_needs_memory_episodes_beat_a_plain_network_and_the_change_buffer():
    variants = ([], ["network.recurrent=false"], ["governor.kind=changes"])
    episodes, plain, changes = (np.mean([turns_right(seed, *v) for seed in range(100, 110)]) for v in variants)
    print(f"episodes {episodes:.2f}, feed-forward {plain:.2f}, changes {changes:.2f}")
    assert episodes > max(plain, changes) + 0.1
