"""A robot's mode, and the one person who may be steering it through a console."""

from .config import Fault
from .pilot import Pilot
from .records import IDLE, TEACH

NOBODY = -1
_LINK_LOST_MS = 3000
_LINK_STOP_MS = 400  # with the time that a word can wait to be read, under half a second


class Modes:
    def __init__(self, pilot: Pilot, period_ms: int) -> None:
        self.pilot = pilot
        self._period_ms = period_ms
        self.mode = IDLE
        self.flags = self.steps = self._silent_ms = 0
        self.fault: Fault = ""
        self.detail = ""  # about the fault, after a space
        self.steerer = NOBODY  # or the number that the person's console has chosen
        self._person: tuple[int, int] | None = None

    def stop(self, fault: Fault = "", detail: str = "") -> None:
        """A subclass also stops the motors, and goes idle."""
        self.steerer, self._person, self._silent_ms = NOBODY, None, 0
        if fault:
            self.fault, self.detail = fault, detail and " " + detail

    def steer(self, who: int, command: tuple[int, int] | None) -> None:
        """A word from a console: its person's command, or None while they give none."""
        if who == self.steerer != NOBODY:
            self._person, self._silent_ms = command, 0

    def await_fresh_word(self) -> None:
        """What a console sent during a write is old, and says nothing about whether it is still there."""
        self._silent_ms = _LINK_STOP_MS

    def _waits_for_person(self) -> bool:
        """Whether to stand still in this step, when somebody steers."""
        self._silent_ms += self._period_ms
        if self._silent_ms > _LINK_LOST_MS:
            self.stop("silent")
            return True
        # The next chance to stop is a step away.
        return self._silent_ms + self._period_ms > _LINK_STOP_MS or (self.mode == TEACH and not self._person)
