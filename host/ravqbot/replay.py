"""Teach a learner offline, from logs or a table, and run a model over rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ravqbot.errors import RavqbotError, UsageError
from ravqbot.log import Log
from ravqbot.model import Info, Model, Outputs
from ravqbot.progress import Advance, no_progress
from ravqbot.settings import Settings
from ravqbot.tables import Table
from ravqbot_shared.learner import Learner
from ravqbot_shared.records import LEARNED

ROWS_PER_BATCH = 4096


@dataclass(frozen=True)
class Lesson:
    info: Info
    readings: np.ndarray  # a row per step
    targets: np.ndarray  # 0-255


@dataclass(frozen=True)
class Replayed:
    model: Model
    outputs: np.ndarray  # for each row, before the network was taught it
    rehearsed: np.ndarray | None  # each update's inputs and targets, 0-255


def lesson_from_table(table: Table, settings: Settings, seed: int) -> Lesson:
    if table.labels is not None:
        outputs, values = Outputs(kind="labels", names=table.labels), table.label_index
    elif table.from_export:
        outputs, values = Outputs(), table.targets
    else:
        assert table.targets is not None
        low, high = zip(*map(_span, table.targets.T), strict=True)
        outputs, values = (
            Outputs(kind="numbers", names=table.target_names, low=list(low), high=list(high)),
            table.targets,
        )
    assert values is not None
    if settings.inputs.previous_command in ("coarse", "exact") and outputs.kind == "labels":
        raise UsageError("inputs.previous_command needs commands, and this table has labels. Set it to none.")
    names = [name.removesuffix("_mm") for name in table.names] if table.from_export else table.names
    info = Info(settings=settings, seed=seed, sensors=names, max_range=table.max_range, outputs=outputs)
    return Lesson(info, info.readings(table.ranges), outputs.encode(values))


def _span(values: np.ndarray) -> tuple[float, float]:
    """What 0 and 1 stand for. Targets that are already scaled, as Pyro's are, keep their scale."""
    low, high = float(values.min()), float(values.max())
    if low >= -1 and high <= 1 and (high - low >= 0.1 or high == low):
        return (0 if low >= 0 else -1), 1
    return low, high if high > low else low + 1


def lesson_from_logs(logs: list[Log], settings: Settings, seed: int) -> Lesson:
    """The steps on which the robot learned, in order."""
    first = logs[0].model.info
    for log in logs:
        if not log.model.learner().needs_teacher:
            raise RavqbotError(f"{log.path} is of a behaviour with no teacher, so it has no lesson to replay.")
        if log.model.info.shape != first.shape:
            raise RavqbotError(
                f"{log.path} and {logs[0].path} are from robots with different sonars. Replay them apart."
            )
    readings = np.concatenate([log.readings[log.flagged(LEARNED)] for log in logs])
    commands = np.concatenate([log.commands("teacher")[log.flagged(LEARNED)] for log in logs])
    if not len(readings):
        raise RavqbotError(f"{logs[0].path} has no step on which the robot was taught. Give a log of teaching.")
    info = first.model_copy(update={"settings": settings, "seed": seed})
    return Lesson(info, readings, (commands + 128).astype(np.uint8))


def fill_readings(learner: Learner, readings: np.ndarray, advance: Advance = no_progress) -> Iterator[int]:
    """Put each row in the learner's `readings` in turn, and yield its index."""
    destination, width = learner.readings, readings.shape[1]
    for first in range(0, len(readings), ROWS_PER_BATCH):
        batch = np.ascontiguousarray(readings[first : first + ROWS_PER_BATCH], np.intc).reshape(-1).data
        for index, start in enumerate(range(0, len(batch), width), first):
            destination[:] = batch[start : start + width]
            yield index
        advance(len(batch) // width)


def replay(
    lesson: Lesson, start: Model | None = None, keep_stream: bool = False, advance: Advance = no_progress
) -> Replayed:
    learner = (start or Model.fresh(lesson.info)).learner()
    memory, width = learner.memory, lesson.targets.shape[1]
    pool = np.asarray(memory.view("governor", "pool")).view(np.uint8).reshape(-1, memory.plan["governor"]["stride"])
    picks, row_width = memory.view("governor", "picks"), memory.plan["governor"]["width"]
    targets, outputs, rehearsed = lesson.targets.tobytes(), bytearray(), bytearray()
    for index in fill_readings(learner, lesson.readings, advance):
        learner.observe()
        outputs.extend(learner.outputs.tolist())
        learner.learn(targets[index * width : (index + 1) * width])
        if keep_stream and picks[0] >= 0:
            rehearsed += pool[picks.tolist(), :row_width].tobytes()
    return Replayed(
        Model.of(learner, lesson.info),
        np.frombuffer(outputs, np.uint8).reshape(-1, width),
        np.frombuffer(rehearsed, np.uint8).reshape(-1, row_width) if keep_stream else None,
    )


def predict(model: Model, readings: np.ndarray, advance: Advance = no_progress) -> np.ndarray:
    """The outputs, 0-255, for each row. A network that takes its previous command is given its own."""
    learner, outputs = model.learner(), bytearray()
    for _ in fill_readings(learner, readings, advance):
        learner.observe()
        row = learner.outputs.tolist()
        outputs.extend(row)
        if len(row) == 2:
            learner.remember(row[0] - 128, row[1] - 128)
    return np.frombuffer(outputs, np.uint8).reshape(len(readings), -1)


def balanced_accuracy(truth: np.ndarray, guesses: np.ndarray) -> float:
    """The mean, over the labels present, of the share of that label's rows that were guessed right."""
    return float(np.mean([np.mean(guesses[truth == label] == label) for label in np.unique(truth)]))
