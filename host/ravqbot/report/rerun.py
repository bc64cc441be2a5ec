"""Step the learner through a log again, for what the log does not hold: the final model and the replayed stream."""

from dataclasses import dataclass

import numpy as np

from ravqbot.log import Log
from ravqbot.model import Model
from ravqbot.plan import ONE
from ravqbot.progress import Advance, no_progress
from ravqbot.replay import ROWS_PER_BATCH, fill_readings, predict
from ravqbot_shared.records import LEARNED


@dataclass(frozen=True)
class Rerun:
    model: Model  # after the last step
    exact: bool  # its digest is the one that the robot logged
    lesson: np.ndarray  # the index of each record on which a network was taught
    answers: np.ndarray  # for each of those, the final network's command, from -1 to 1
    shown: np.ndarray  # for each of those, the inputs and targets, 0-255
    rehearsed: np.ndarray  # the same for each update

    def vectors(self, part: str) -> np.ndarray:
        """A quantiser's models, on the scale 0-1."""
        models = self.model.region(part, "models").reshape(-1, self.model.plan[part]["width"])
        return models[: int(self.model.region(part, "count"))] / ONE

    def tally(self, part: str, rows: np.ndarray) -> np.ndarray:
        """How many of `shown` or `rehearsed` are nearest to each of a quantiser's final models."""
        plan, vectors = self.model.plan, self.vectors(part)
        first = plan[part]["at"]["row"][0] - plan["core"]["at"]["row"][0]
        weighted, counts = vectors * plan[part]["mask"], np.zeros(len(vectors), np.int64)
        for start in range(0, len(rows) if len(vectors) else 0, ROWS_PER_BATCH):
            batch = rows[start : start + ROWS_PER_BATCH, first : first + vectors.shape[1]] / 256
            # The squared distance, less the row's own square, which is the same for every model.
            nearest = ((weighted * vectors).sum(axis=1) - 2 * batch @ weighted.T).argmin(axis=1)
            counts += np.bincount(nearest, minlength=len(vectors))
        return counts


def rerun(log: Log, advance: Advance = no_progress) -> Rerun:
    learner = log.model.learner()
    memory, is_taught = learner.memory, log.flagged(LEARNED) & learner.needs_teacher
    width = len(memory.view("core", "row"))
    if learner.needs_teacher:
        row, picks = np.asarray(memory.view("core", "row")), np.asarray(memory.view("governor", "picks"))
        pool = np.asarray(memory.view("governor", "pool")).view(np.uint8).reshape(-1, memory.plan["governor"]["stride"])
    given = np.column_stack([log.records["flags"], log.commands("teacher")])
    shown, rehearsed = bytearray(), bytearray()
    for index in fill_readings(learner, log.readings, advance):
        learner.step(*given[index].tolist())
        if is_taught[index]:
            shown += row.tobytes()
            if picks[0] >= 0:
                rehearsed += pool[picks, :width].tobytes()

    model, lesson = Model.of(learner, log.model.info), np.flatnonzero(is_taught)
    return Rerun(
        model,
        learner.digest() == log.digests[-1],
        lesson,
        model.info.outputs.decode(predict(model, log.readings[lesson])) if len(lesson) else np.empty((0, 2)),
        np.minimum(np.frombuffer(shown, np.intc) >> 7, 255).astype(np.uint8).reshape(-1, width),
        np.frombuffer(rehearsed, np.uint8).reshape(-1, width),
    )
