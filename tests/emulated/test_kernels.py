"""Each viper kernel, on the emulated chip, against the reference."""

from array import array
from binascii import crc32

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from ravqbot.bench.cases import CASES, run_bench
from ravqbot.learner import ONE, Info, Model, Outputs, load_settings, reference
from ravqbot.offline.lessons import Lesson
from ravqbot.offline.train import train
from ravqbot.progress import no_progress
from support.robots import robot

SMALL = ["governor.slots=12", "observer.max_models=2", "quantiser.max_models=3"]
quick = settings(max_examples=4, phases=[Phase.generate])
seeds = st.integers(0, 2**32)


def fresh(inputs, outputs, *assignments, preset=None):
    meaning = Outputs(kind="labels", names=list(map(str, range(outputs))))
    chosen = load_settings(preset, assignments=[*SMALL, *assignments])
    info = Info(settings=chosen, seed=1, sensors=list(map(str, range(inputs))), max_range=1, outputs=meaning)
    return Model.fresh(info)


def extremes(rng, low, high, size):
    """Half of the values are at one end of the range or the other."""
    return np.where(rng.random(size) < 0.5, rng.choice([low, high], size), rng.integers(low, high + 1, size))


def fill(learner, part, name, values):
    np.asarray(learner.memory.view(part, name))[:] = values


def assert_same(workbench, learner, part, call, region, feed):
    plan, words = learner.memory.plan, learner.memory.words
    at = plan[part]["at"][region][0]
    run = workbench.run_kernel(plan, part, call, words, at, feed)
    kernel, expected = getattr(reference.load_kernels(plan, part, words), call[0]), []
    for row in feed.tolist():
        words[at : at + len(row)] = array("i", row)
        expected.append(kernel(*call[1:]))
    assert run.results == expected
    assert run.state_checksum == crc32(learner.memory.state)
    return expected


@pytest.mark.parametrize("knee", [0, 1 / 16, 1])
def test_scaling_drawing_and_the_digest(workbench, knee):
    learner, rng = fresh(31, 1, f"inputs.knee={knee}").learner(), np.random.default_rng(1)
    assert_same(workbench, learner, "core", ("scale",), "readings", extremes(rng, 0, 65535, (1, 31)))
    states = extremes(rng, -(2**31), 2**31 - 1, (12, 1))
    assert len(set(assert_same(workbench, learner, "core", ("draw", 32768), "generator", states))) > 3
    assert_same(workbench, learner, "core", ("digest",), "row", extremes(rng, -(2**31), 2**31 - 1, (4, 32)))


@pytest.mark.parametrize(
    "width, tuning",
    [
        (1, "kind=plain window=1 epsilon=0 delta=0.001"),
        (3, "kind=adaptive window=4 epsilon=0.3 delta=0.2 alpha=1"),
        (5, "kind=experimental window=3 epsilon=7.5 delta=0.5 alpha=0.3 mask=0,1,2,24,100"),
    ],
)
@quick
@given(seed=seeds)
def test_ravq(workbench, width, tuning, seed):
    rng = np.random.default_rng(seed)
    learner = fresh(width, 1, "observer.max_models=6", *(f"observer.{item}" for item in tuning.split())).learner()
    steady = np.repeat(extremes(rng, 0, ONE, (12, width)), 6, axis=0)
    rows = np.clip(steady + rng.integers(-1500, 1500, steady.shape) * rng.integers(2, size=(72, 1)), 0, ONE)
    assert max(assert_same(workbench, learner, "observer", ("step",), "row", rows)) >= 1


@pytest.mark.parametrize("ping_steps", [1, 3])
@quick
@given(seed=seeds)
def test_clean(workbench, ping_steps, seed):
    learner, rng = Model.fresh(robot().info).learner(), np.random.default_rng(seed)
    learner.begin(ping_steps)
    levels = rng.choice([0, 400, 470, 520, 1500, 30000, 0xFFFD, 0xFFFE, 0xFFFF], (30, 5))
    assert_same(workbench, learner, "core", ("clean",), "raw", np.repeat(levels, rng.integers(1, 5, 30), axis=0))
    first = learner.memory.plan["core"]["at"]["readings"][0]
    assert workbench.read_result(first, first + 25) == learner.memory.words[first : first + 25].tobytes()


@pytest.mark.parametrize("position", [0, 13])
def test_pack(workbench, position):
    learner, rng = Model.fresh(robot().info).learner(), np.random.default_rng(position)
    call = ("pack", position, -127, 127, 0, -1, 127, -127, 0x8004 * (position > 0), -1, 253, 70000, 1234, 0xABCDEF)
    assert_same(workbench, learner, "core", call, "raw", extremes(rng, 0, 65535, (1, 5)))
    first = learner.memory.plan["core"]["at"]["last"][0]
    assert workbench.read_result(first, first + 40) == learner.memory.words[first : first + 40].tobytes()


@pytest.mark.parametrize("inputs", [1, 7])
@quick
@given(seed=seeds)
def test_pool(workbench, inputs, seed):
    learner, rng = fresh(inputs, 2).learner(), np.random.default_rng(seed)
    plan = learner.memory.plan["governor"]
    slots = extremes(rng, 0, 255, (plan["slots"], plan["stride"])).astype(np.uint8)
    slots[:, plan["width"]] = np.arange(plan["slots"]) % 3 + 1
    slots[3, inputs : inputs + 2] = 128
    fill(learner, "governor", "pool", slots.view(np.int32).ravel())
    fill(learner, "governor", "filled", plan["slots"])
    near = np.clip(128 * slots[:, : plan["width"]].astype(int) + rng.integers(-400, 400, (12, plan["width"])), 0, ONE)
    rows = np.vstack([near, extremes(rng, 0, ONE, (4, plan["width"]))])
    assert max(assert_same(workbench, learner, "governor", ("duplicate", 1), "row", rows)) >= 0
    for call in (
        ("duplicate", 2),
        ("nearest", 2),
        ("nearest", 0),
        ("is_stop", 3),
        ("is_stop", 4),
        ("store", 11, 255, plan["at"]["row"][0]),
        ("copy", 0, 11, 2),
    ):
        assert_same(workbench, learner, "governor", call, "row", rows[-4:])


@pytest.mark.parametrize(
    "inputs, outputs, tuning",
    [
        (1, 1, "hidden=1"),
        (31, 16, "hidden=32 recurrent=true rate=2"),
        (6, 3, "hidden=5 momentum=0.95"),
        (31, 16, "hidden=9 units=sigmoid rate=2 prime_offset=0.25 decay=false"),
        (4, 8, "hidden=3 units=sigmoid rate=2 momentum=0.5 recurrent=true average=false"),
    ],
)
@settings(max_examples=2, phases=[Phase.generate])
@given(seed=seeds)
def test_network_with_weights_and_inputs_at_their_limits(workbench, inputs, outputs, tuning, seed):
    tuning = [f"network.{item}" for item in tuning.split()]
    learner, rng = fresh(inputs, outputs, "governor.kind=fifo", *tuning).learner(), np.random.default_rng(seed)
    plan = learner.memory.plan["network"]
    limit, count = plan["max_weight"], plan["at"]["weights"][1]
    # All of one sign is the worst case for a sum.
    weights = np.full(count, limit) if seed % 2 == 0 else extremes(rng, -limit, limit, count)
    for name in ("weights", "driving"):
        fill(learner, "network", name, weights)
    slots = extremes(rng, 0, 255, (12, plan["stride"])).astype(np.uint8)
    slots[0] = 255
    fill(learner, "network", "pool", slots.view(np.int32).ravel())
    fill(learner, "network", "mean", 0)
    fill(learner, "network", "updates", 2032)
    fill(learner, "network", "mean_shift", 10)
    assert_same(workbench, learner, "network", ("train",), "picks", rng.integers(3, size=(5, 4)))
    assert_same(workbench, learner, "network", ("predict",), "row", extremes(rng, 0, ONE, (2, inputs)))
    first = plan["at"]["outputs"][0]
    assert workbench.read_result(first, first + outputs) == learner.outputs.tobytes()


@pytest.mark.parametrize(
    "preset, assignments",
    [
        (None, ["inputs.previous_command=coarse"]),
        (None, ["governor.kind=reservoir", "network.recurrent=true", "network.hidden=4", "quantiser.kind=plain"]),
        (None, ["governor.kind=fifo"]),
        ("nolfi-tani", []),
        ("wiki-histories", []),
        ("wiki-offline", ["quantiser.delta=0.5"]),
        ("wiki-models", []),
        ("wiki-srn", ["governor.episode_steps=3"]),
    ],
)
def test_every_governor_quantiser_and_network_gives_the_references_model(workbench, preset, assignments):
    model, rng = fresh(3, 2, *assignments, preset=preset), np.random.default_rng(5)
    readings = np.clip(np.repeat(rng.integers(ONE, size=(12, 3)), 8, axis=0) + rng.integers(-900, 900, (96, 3)), 0, ONE)
    targets = np.repeat(rng.choice([0, 128, 255], (12, 2)), 8, axis=0).astype(np.uint8)
    lesson = Lesson(model.info, readings, targets, np.arange(96) > 40)
    expected = train(lesson).model
    assert expected.region("quantiser", "count") > 1
    assert not np.array_equal(expected.region("network", "weights"), model.region("network", "weights"))
    assert workbench.teach(model, lesson) == expected


@pytest.mark.long
def test_bench_reports_every_figure_and_no_step_allocates(workbench):
    figures = run_bench(workbench, 77, no_progress)
    assert {"train_16_8_2_us", "ravq_18_5_32_us", "step_us", "float_train_16_8_2_us"} <= figures.keys()
    assert len(figures) > len(CASES)
    assert {value for name, value in figures.items() if name.endswith("alloc_bytes")} == {0}
