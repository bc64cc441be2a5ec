"""Run a log through the reference, and find the first value that differs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ravqbot import upgrade
from ravqbot.data.log import Log
from ravqbot.offline.rows import as_lists, fill
from ravqbot.offline.train import step_through
from ravqbot.progress import Advance, no_progress
from ravqbot.robot import Robot
from ravqbot_shared.behaviour import Behaviour
from ravqbot_shared.pilot import Pilot
from ravqbot_shared.records import (
    BLOCKED,
    BUMP_LEFT,
    BUMP_RIGHT,
    HALTED,
    LIMITED,
    MODE_BITS,
    PERSON,
    RECOVERING,
    SONAR_FAULT,
    STALLED,
    TAUGHT,
    UNPOWERED,
)

# In the order of computing. The flags say what the guard and the recovery did.
FIELDS = ("situation", "network_forward", "network_turn", "category", "digest", "flags", "motor_forward", "motor_turn")
SENSED = MODE_BITS | STALLED | UNPOWERED | BUMP_LEFT | BUMP_RIGHT


@dataclass(frozen=True)
class Difference:
    step: int
    field: str
    logged: int
    reference: int


@dataclass(frozen=True)
class Verified:
    verified_steps: int
    difference: Difference | None


def verify(log: Log, advance: Advance = no_progress) -> Verified:
    """Checks up to the first lost block: the state after one cannot be known."""
    whole = int(np.count_nonzero(log.steps == np.arange(len(log))))
    logged = np.column_stack(
        [
            log.winners("situation"),
            log.commands("network"),
            log.winners("category"),
            log.digests,
            log.records["flags"],
            log.commands("motor"),
        ]
    )
    step = _whole_steps if log.version >= upgrade.FIRST_WHOLE_STEPS else _learners_steps
    for index, (computed, expected) in enumerate(zip(step(log, whole, advance), as_lists(logged), strict=False)):
        if computed != expected:
            values = next(v for v in zip(FIELDS, expected, computed, strict=True) if v[1] != v[2])
            return Verified(index, Difference(index, *values))
    return Verified(whole, None)


def _learned(log: Log, learner: Behaviour) -> list[int]:
    return [learner.situation, learner.forward, learner.turn, learner.category, log.digest_of(learner)]


def _whole_steps(log: Log, count: int, advance: Advance) -> Iterator[list[int]]:
    """From the readings, what the body sensed and the teacher's commands alone."""
    learner = log.learner()
    pilot = Pilot(Robot.of(log.model.info).pilot_config(teaches=False), learner)
    teacher, guard = pilot.teacher, pilot.guard
    given = as_lists(np.column_stack([log.records["flags"], log.commands("teacher")]))
    for _, (flags, teacher.forward, teacher.turn) in zip(
        fill(learner.raw, log.readings[:count], advance), given, strict=False
    ):
        if flags & HALTED:
            guard.halt()
        learner.clean()
        pilot.step(flags & SENSED, (teacher.forward, teacher.turn) if flags & PERSON else None)
        yield [*_learned(log, learner), pilot.flags, guard.forward, guard.turn]


def _learners_steps(log: Log, count: int, advance: Advance) -> Iterator[list[int]]:
    """The flags are taken as they are, and the motors must have had the chosen command unless one says why not."""
    learner = log.learner()
    given = as_lists(np.column_stack([log.records["flags"], log.commands("teacher"), log.commands("motor")]))
    for _, (flags, *commands) in zip(step_through(log, learner, count, advance), given, strict=False):
        forward, turn = commands[:2] if flags & TAUGHT else (learner.forward, learner.turn)
        if flags & (BLOCKED | RECOVERING | SONAR_FAULT | UNPOWERED):
            forward, turn = commands[2:]
        elif flags & LIMITED:
            forward = sorted((0, commands[2], forward))[1]
        yield [*_learned(log, learner), flags, forward, turn]
