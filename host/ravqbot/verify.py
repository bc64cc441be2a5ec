"""Run a log through the reference, and find the first value that differs."""

from dataclasses import dataclass

import numpy as np

from ravqbot.log import Log
from ravqbot.progress import Advance, no_progress
from ravqbot.replay import ROWS_PER_BATCH, fill_readings

FIELDS = ("situation", "network_forward", "network_turn", "category", "digest")  # in the order of computing


@dataclass(frozen=True)
class Difference:
    step: int
    field: str
    logged: int
    reference: int


@dataclass(frozen=True)
class Verdict:
    verified_steps: int
    difference: Difference | None


def verify(log: Log, advance: Advance = no_progress) -> Verdict:
    """Checks up to the first lost block: the state after one cannot be known."""
    learner = log.model.learner()
    step, digest = learner.step, learner.digest
    whole = int(np.count_nonzero(log.steps == np.arange(len(log))))
    given = np.column_stack([log.records["flags"], log.commands("teacher")])
    logged = np.column_stack([log.winners("situation"), log.commands("network"), log.winners("category"), log.digests])
    for first in range(0, whole, ROWS_PER_BATCH):
        batch = slice(first, min(whole, first + ROWS_PER_BATCH))
        arguments, expected = given[batch].tolist(), logged[batch].tolist()
        for index in fill_readings(learner, log.readings[batch], advance):
            step(*arguments[index])
            computed = [learner.situation, learner.forward, learner.turn, learner.category, digest()]
            if computed != expected[index]:
                values = next(v for v in zip(FIELDS, expected[index], computed, strict=True) if v[1] != v[2])
                return Verdict(first + index, Difference(first + index, *values))
    return Verdict(whole, None)
