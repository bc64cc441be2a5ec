"""Step a learner through rows: to teach it, to predict, or to take a log's steps again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from ravqbot.data.log import Log
from ravqbot.learner import Model
from ravqbot.learner.own_governor import Governing, OwnGovernor
from ravqbot.offline.lessons import Lesson
from ravqbot.offline.rows import as_lists, fill
from ravqbot.offline.scaling import scaler_of
from ravqbot.progress import Advance, no_progress
from ravqbot.robot import Robot
from ravqbot_shared.behaviour import Behaviour
from ravqbot_shared.learner import Imitator
from ravqbot_shared.records import DRIVE


@dataclass(frozen=True)
class Trained:
    model: Model
    outputs: np.ndarray  # for each row, before the network was taught it
    rehearsed: np.ndarray  # if they were kept, each update's inputs and targets, 0-255


def step_through(log: Log, learner: Behaviour, count: int, advance: Advance) -> Iterator[int]:
    """Take a log's first `count` steps again, and yield each one's index once it is taken."""
    learner.begin(Robot.of(log.model.info).ping_steps)
    given = as_lists(np.column_stack([log.records["flags"], log.commands("teacher")]))
    for index, arguments in zip(fill(learner.raw, log.readings[:count], advance), given, strict=False):
        learner.clean()
        learner.step(*arguments)
        yield index


def rehearsed_rows(learner: Imitator) -> Callable[[], bytes]:
    """A function that gives the inputs and targets, 0-255, of each update in the latest step."""
    memory = learner.memory
    picks, width = memory.view("governor", "picks"), len(memory.view("core", "row"))
    pool = np.asarray(memory.view("governor", "pool")).view(np.uint8).reshape(-1, memory.plan["governor"]["stride"])
    return lambda: pool[list(takewhile(lambda pick: pick >= 0, picks)), :width].tobytes()


class Trainer:
    """A model with its kernels bound, which takes a thousand times as long as a row does."""

    def __init__(self, model: Model, source: object = "This", governor: OwnGovernor | None = None) -> None:
        self.info, self.learner = model.info, model.imitator(source)
        if governor is not None:
            Governing(self.learner, governor, self.info.seed)
        self._scaler = scaler_of(self.learner) if self.info.fitted else None
        self._inputs = len(self.learner.readings)
        self._values = self._scaler.values.data if self._scaler else self.learner.readings

    @property
    def model(self) -> Model:
        return Model.of(self.learner, self.info)

    def teach(
        self, lesson: Lesson, after_row: Callable[[], object] | None = None, advance: Advance = no_progress
    ) -> np.ndarray:
        """Gives each row's outputs from before it was taught."""
        learner, scaler, width, outputs = self.learner, self._scaler, lesson.targets.shape[1], bytearray()
        if scaler and self.info.outputs.fitted:
            for _ in fill(self._values, np.hstack([lesson.readings, lesson.targets]), advance):
                scaler.learn(None, -1)
                scaler.answer()
                outputs += self._values[self._inputs :]
                if after_row:
                    after_row()
        else:
            targets, by_person = lesson.targets.tobytes(), lesson.persons_rows.tobytes()
            for index in fill(self._values[: self._inputs], lesson.readings, advance):
                levels = targets[index * width : (index + 1) * width]
                if scaler:
                    scaler.learn(levels, levels.find(255) if self.info.outputs.kind == "labels" else -1)
                else:
                    learner.observe()
                    learner.learn(levels, by_person[index])
                outputs.extend(learner.outputs.tolist())
                if after_row:
                    after_row()
        return np.frombuffer(outputs, lesson.targets.dtype).reshape(-1, width)

    def predict(self, readings: np.ndarray, advance: Advance = no_progress) -> np.ndarray:
        """Each row's outputs, which leave the model as it was. A robot's are the commands that it would drive with."""
        learner, scaler, meaning, outputs = self.learner, self._scaler, self.info.outputs, bytearray()
        state, drives, numbers = learner.memory.state, meaning.kind == "command", meaning.fitted
        before = state.tobytes()
        try:
            for _ in fill(self._values[: self._inputs], readings, advance):
                if drives:
                    learner.step(DRIVE, 0, 0)
                    outputs.extend((learner.forward + 128, learner.turn + 128))
                    continue
                (scaler or learner).observe()
                if scaler and numbers:
                    scaler.answer()
                    outputs += self._values[self._inputs :]
                    continue
                outputs.extend(row := learner.outputs.tolist())
                if len(row) == 2:
                    learner.remember(row[0] - 128, row[1] - 128)
        finally:
            state.cast("B")[:] = before
        return np.frombuffer(outputs, np.float32 if numbers else np.uint8).reshape(len(readings), -1)


def train(
    lesson: Lesson,
    start: Model | None = None,
    keep_stream: bool = False,
    advance: Advance = no_progress,
    governor: OwnGovernor | None = None,
) -> Trained:
    trainer, rehearsed = Trainer(start or Model.fresh(lesson.info), governor=governor), bytearray()
    latest = rehearsed_rows(trainer.learner)
    outputs = trainer.teach(lesson, (lambda: rehearsed.extend(latest())) if keep_stream else None, advance)
    stream = np.frombuffer(rehearsed, np.uint8).reshape(-1, len(trainer.learner.memory.view("core", "row")))
    return Trained(trainer.model, outputs, stream)


def predict(model: Model, readings: np.ndarray, advance: Advance = no_progress) -> np.ndarray:
    return Trainer(model).predict(readings, advance)
