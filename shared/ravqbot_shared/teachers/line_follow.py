"""Steer toward the line, and slow down in the bends."""

from ..config import TeacherConfig
from ..lines import line_offset
from ..records import FULL
from . import TeacherBase

_FULL_TURN_MM = 9


class Teacher(TeacherBase):
    def __init__(self, config: TeacherConfig) -> None:
        super().__init__(config)
        self._lines = config["lines"]

    def decide(self, readings: memoryview) -> None:
        offset = line_offset(readings, self._lines)
        if offset is not None:  # without the line it carries on, until the search takes over
            self.turn = max(-FULL, min(FULL, offset * FULL // (_FULL_TURN_MM * 16)))
            self.forward = 3 * FULL // 4 - abs(self.turn) // 3
