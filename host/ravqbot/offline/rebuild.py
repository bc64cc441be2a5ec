"""Step the learner through a log again, for what the log does not hold: the final model and what it rehearsed."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from ravqbot.data.log import Log
from ravqbot.learner import ONE, Model, parts
from ravqbot.offline.rows import cleaned
from ravqbot.offline.train import predict, rehearsed_rows, step_through
from ravqbot.progress import Advance, no_progress
from ravqbot_shared.config import QuantiserPart
from ravqbot_shared.learner import Imitator
from ravqbot_shared.records import LEARNED


@dataclass(frozen=True)
class Rebuilt:
    model: Model  # after the last step
    exact: bool  # its digest is the one that the robot logged
    lesson: np.ndarray  # the index of each record on which a network was taught
    answers: np.ndarray  # for each of those, the final network's command, from -1 to 1
    shown: np.ndarray  # for each of those, the inputs and targets, 0-255
    rehearsed: np.ndarray  # the same for each update

    def vectors(self, part: str) -> np.ndarray:
        """A quantiser's models, on the scale 0-1."""
        models = self.model.region(part, "models").reshape(-1, self._quantiser(part)["width"])
        return models[: self.model.word(part, "count")] / ONE

    def _quantiser(self, part: str) -> QuantiserPart:
        return cast(QuantiserPart, parts(self.model.plan)[part])


def rebuild(log: Log, advance: Advance = no_progress) -> Rebuilt:
    learner = log.learner()
    is_taught, row = log.flagged(LEARNED) & learner.needs_teacher, learner.memory.view("core", "row")
    latest = rehearsed_rows(learner) if isinstance(learner, Imitator) else bytes
    shown, rehearsed, width = bytearray(), bytearray(), len(row)
    for index in step_through(log, learner, len(log), advance):
        if is_taught[index]:
            shown += row.tobytes()
            rehearsed += latest()

    model, lesson = Model.of(learner, log.model.info), np.flatnonzero(is_taught)
    return Rebuilt(
        model,
        log.digest_of(learner) == log.digests[-1],
        lesson,
        answers(model, log, lesson),
        np.minimum(np.frombuffer(shown, np.intc) + 64 >> 7, 255).astype(np.uint8).reshape(-1, width),
        np.frombuffer(rehearsed, np.uint8).reshape(-1, width),
    )


def answers(model: Model, log: Log, lesson: np.ndarray) -> np.ndarray:
    """The commands that `model` gives for some of a log's records."""
    if not len(lesson):
        return np.empty((0, 2))
    return model.info.outputs.decode(predict(model, cleaned(model.info, log.readings)[lesson]))
