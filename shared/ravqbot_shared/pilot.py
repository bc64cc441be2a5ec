"""The robot's step: from readings, through teacher, learner and guard, to a motor command."""

from . import load_class
from .behaviour import Behaviour
from .config import PilotConfig
from .guard import Guard
from .records import (
    BLOCKED,
    HALTED,
    LEARNED,
    LIMITED,
    NO_ECHO,
    OFF_LINE,
    PERSON,
    RECOVERING,
    SONAR_FAULT,
    STALLED,
    TAUGHT,
    TEACH,
    UNPLUGGED,
    UNPOWERED,
)
from .recovery import Recovery

# In these states the readings do not show what the command does.
_NO_LESSON = SONAR_FAULT | STALLED | UNPOWERED | RECOVERING | OFF_LINE
_SET_OFF_STEPS = 5


class Pilot:
    """One run. Fill `learner.raw`, call `learner.clean` and `step`, and send the guard's command to the motors."""

    def __init__(self, config: PilotConfig, learner: Behaviour) -> None:
        self.learner = learner
        learner.begin(config["ping_steps"])
        # A learner with no teacher learns from its bumps, and has its own reflex for them.
        careful = learner.needs_teacher
        self.guard = Guard(config["guard"], careful)
        self.teacher = load_class("ravqbot_shared.teachers", config["teacher"]["kind"], "Teacher")(config["teacher"])
        self._recovery = Recovery(config["recovery"]) if config["recovery"] and careful else None
        if config["search"]:
            self._recovery = load_class("ravqbot_shared", "lines", "Search")(config["search"])
        self.flags = 0
        self.teacher_forward = self.teacher_turn = 0
        self.blocked_steps = self._rest_steps = 0

    def step(self, flags: int, person: tuple[int, int] | None = None) -> None:
        """`flags` has the mode and what the body senses. A `person`'s command overrides every other."""
        learner, guard, recovery = self.learner, self.guard, self._recovery
        readings = learner.readings
        if guard.halted:
            guard.halted = False
            flags |= HALTED
        raw = learner.raw
        for reading in raw:
            if UNPLUGGED <= reading < NO_ECHO:
                flags |= SONAR_FAULT

        forward = turn = 0
        if person:
            forward, turn = person
            flags |= TAUGHT | PERSON
            self._rest_steps = 0
        elif flags & TEACH and learner.needs_teacher:
            teacher = self.teacher
            teacher.decide(readings)
            forward, turn = teacher.forward, teacher.turn
            flags |= TAUGHT
        self.teacher_forward, self.teacher_turn = forward, turn

        if recovery is not None:
            flags |= recovery.step(readings, flags, guard.forward, guard.turn)
        if flags & (TAUGHT | TEACH) and not flags & _NO_LESSON:
            flags |= LEARNED
        flags |= learner.step(flags, forward, turn)

        if flags & RECOVERING and recovery:
            forward, turn = recovery.forward, recovery.turn
        elif not flags & TAUGHT:
            forward, turn = learner.forward, learner.turn
            # Where it was taught to stop, a few lost echoes must not move it on, or it would creep out of the place.
            if not (forward or turn):
                self._rest_steps = min(self._rest_steps + 1, _SET_OFF_STEPS * learner.exact_stops)
            elif self._rest_steps:
                self._rest_steps -= 1
                forward = turn = 0
                flags |= LIMITED
        if flags & (SONAR_FAULT | UNPOWERED):
            forward = turn = 0  # never drive half blind, nor leap when the battery is switched on
        self.flags = flags = flags | guard.limit(readings, raw, forward, turn)
        if flags & BLOCKED:
            self.blocked_steps += 1
