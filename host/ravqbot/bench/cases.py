"""Time each kernel and the whole step on a board, checking every result against the reference."""

import io
from array import array
from binascii import crc32
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ravqbot.bench.workbench import Workbench
from ravqbot.data.log import Log, decode_log
from ravqbot.errors import RavqbotError
from ravqbot.hardware import load_profile
from ravqbot.learner import MAX_SEED, ONE, Info, Model, Outputs, load_settings, reference
from ravqbot.progress import Advance
from ravqbot.robot import Robot
from ravqbot.sim.conditions import TYPICAL
from ravqbot.sim.simulated import SimulatedRobot
from ravqbot.worlds import load_world
from ravqbot_shared.config import Plan
from ravqbot_shared.learner import Imitator
from ravqbot_shared.pilot import Pilot
from ravqbot_shared.records import DRIVE, TEACH

Figures = dict[str, float]

UPDATES_PER_CALL = 4  # as the default governor runs them
CALLS = 32
TIMED_STEPS = 100
PLAIN_SIGMOID = ["inputs.knee=0", "network.units=sigmoid", "network.decay=false", "network.average=false"]


def run_bench(bench: Workbench, seed: int, advance: Advance) -> Figures:
    figures: Figures = {}
    for case in CASES:
        figures |= case(bench, seed)
        advance(1)
    return figures


def _summary(name: str, times_us: list[int], per_call: int = 1) -> Figures:
    mean_us, worst_us = np.mean(times_us) / per_call, max(times_us) / per_call
    return {f"{name}_us": round(float(mean_us), 1), f"{name}_worst_us": round(worst_us, 1)}


def _time(
    bench: Workbench, plan: Plan, part: str, function: str, words: "array[int]", at: int, feed: np.ndarray
) -> list[int]:
    """Times of a kernel on the board. `words` is left as the kernel leaves it."""
    run = bench.run_kernel(plan, part, (function,), words, at, feed)
    kernel = getattr(reference.load_kernels(plan, part, words), function)
    for row in feed.tolist():
        words[at : at + len(row)] = array("i", row)
        kernel()
    if run.state_checksum != crc32(words[: plan["state_words"]]):
        raise RavqbotError(f"The board's {part}.{function} gave a wrong result. Please report this, with its type.")
    return run.times_us


def _fresh(inputs: int, outputs: int, seed: int, settings: list[str]) -> Model:
    meaning = Outputs(kind="labels", names=[str(number) for number in range(outputs)])
    sensors = [str(number) for number in range(inputs)]
    return Model.fresh(
        Info(settings=load_settings(assignments=settings), seed=seed, sensors=sensors, max_range=1, outputs=meaning)
    )


def network_case(inputs: int, hidden: int, outputs: int, momentum: float = 0) -> Callable[[Workbench, int], Figures]:
    """Random inputs and targets keep the error large, so that no update can be skipped."""

    def case(bench: Workbench, seed: int) -> Figures:
        small = ["governor.kind=fifo", "governor.slots=32", "observer.max_models=1", "quantiser.max_models=1"]
        shape = [f"network.hidden={hidden}", f"network.momentum={momentum}", f"governor.updates={UPDATES_PER_CALL}"]
        model = _fresh(inputs, outputs, seed, PLAIN_SIGMOID + small + shape)
        learner, generator = model.imitator(), np.random.default_rng(seed)
        for _ in range(32):
            learner.readings[:] = array("i", generator.integers(ONE, size=inputs).tolist())
            learner.observe()
            learner.learn(generator.integers(256, size=outputs).tolist())
        words, at, size = learner.memory.words, model.plan["network"]["at"], f"{inputs}_{hidden}_{outputs}"
        picks = generator.integers(32, size=(CALLS, UPDATES_PER_CALL))
        times_us = _time(bench, model.plan, "network", "train", words, at["picks"][0], picks)
        if momentum:
            return _summary(f"train_{size}_momentum", times_us, UPDATES_PER_CALL)
        rows = generator.integers(ONE, size=(CALLS, inputs))
        forward_us = _time(bench, model.plan, "network", "predict", words, at["row"][0], rows)
        return _summary(f"train_{size}", times_us, UPDATES_PER_CALL) | _summary(f"forward_{size}", forward_us)

    return case


def _record(robot: Robot, steps: int) -> tuple[Log, Model]:
    stream = io.BytesIO()
    simulation = SimulatedRobot(robot, load_world("two-rooms"))
    simulation.record(stream)
    simulation.run(TEACH, steps)
    return decode_log(stream.getvalue(), Path("bench")), simulation.model


def ravq_case(bench: Workbench, seed: int) -> Figures:
    """The Pioneer's 16 sonars and 2 motors, with the wiki's mask and thresholds. A first lap makes the 32 models."""
    log, _ = _record(Robot(load_profile("pioneer"), load_settings(), seed=seed), 1400)
    rows = np.hstack([np.minimum(log.readings, 5000) / 5000, (log.commands("teacher") + 128) / 256]) * ONE
    settings = ["window=5", "epsilon=0.3", "delta=0.2", "alpha=0.02", "max_models=32", f"mask={[1] * 16 + [8, 8]}"]
    model = _fresh(18, 1, seed, ["inputs.knee=0", "governor.slots=1", *(f"observer.{setting}" for setting in settings)])
    learner = model.imitator()
    for row in rows[:1000].astype(int).tolist():
        learner.readings[:] = array("i", row)
        learner.observe()
    at = model.plan["observer"]["at"]["row"][0]
    times_us = _time(bench, model.plan, "observer", "step", learner.memory.words, at, rows[1000:].astype(int))
    return _summary("ravq_18_5_32", times_us) | {"ravq_models": learner.memory.view("observer", "count")[0]}


def step_case(name: str, *settings: str, mode: int = TEACH) -> Callable[[Workbench, int], Figures]:
    """Steps of `pico-5` with a full pool, in a room that is new to it, so that new samples evict old ones."""

    def case(bench: Workbench, seed: int) -> Figures:
        robot = Robot(load_profile("pico-5"), load_settings(assignments=settings), seed=seed)
        model = full_model(robot)
        readings = _record(robot, 100 + TIMED_STEPS)[0].readings[-TIMED_STEPS:]
        times_us, allocated, result = bench.run_steps(model, robot.pilot_config(), mode, readings)
        pilot, searches = Pilot(robot.pilot_config(), model.learner()), list[int]()
        if isinstance(pilot.learner, Imitator):
            pool, nearest = pilot.learner.governor.pool, pilot.learner.governor.pool.nearest
            pool.nearest = lambda mark: searches.append(mark) or nearest(mark)  # type: ignore[func-returns-value]
        for row in readings.tolist():
            pilot.learner.raw[:] = array("i", row)
            pilot.learner.clean()
            pilot.step(mode)
        if result.state != pilot.learner.memory.state.tobytes():
            raise RavqbotError("The board's step gave a wrong result. Please report this, with the board's type.")
        return _summary(name, times_us) | {
            f"{name}_alloc_bytes": allocated,
            f"{name}_evictions": sum(map(bool, searches)),
        }

    return case


def full_model(robot: Robot) -> Model:
    """Taught in other rooms than `two-rooms`, until its pool is full."""
    model = Model.fresh(robot.info)
    for lesson, world in enumerate(("cluttered", "cave", "office", "box") * 10):
        simulation = SimulatedRobot(
            replace(robot, seed=(robot.seed + lesson) % MAX_SEED), load_world(world), conditions=TYPICAL
        )
        simulation.load(model)
        simulation.run(TEACH, 1500)
        model = replace(model, state=simulation.model.state)
        if "governor" not in model.plan or model.word("governor", "filled") == model.plan["governor"]["slots"]:
            return model
    raise RavqbotError("Forty lessons have not filled the pool. Try another --seed.")


def _floats(bench: Workbench, seed: int) -> Figures:
    return {"float_train_16_8_2_us": bench.repl.call("time_floats", 16, 8, 2, 5)}


CASES = [
    network_case(16, 8, 2),
    network_case(4, 8, 2),
    network_case(24, 16, 4),
    network_case(16, 8, 2, momentum=0.9),
    ravq_case,
    step_case("step"),
    step_case("drive_step", mode=DRIVE),
    step_case("gng_step", "quantiser.kind=gng"),
    step_case("ico_step", "behaviour.kind=ico", "guard.enabled=false"),
    _floats,
]
