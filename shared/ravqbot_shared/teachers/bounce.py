"""For a robot with one forward sonar: drive straight, and turn right until the way is clear."""

from .. import TYPE_CHECKING
from ..records import FULL
from . import TeacherBase, nearest_mm

if TYPE_CHECKING:
    from typing import Any


class Teacher(TeacherBase):
    def __init__(self, config: "dict[str, Any]") -> None:
        super().__init__(config)
        self._front = config["groups"]["front"]
        self._near_mm = config["near_mm"]
        self._clear_mm = config["clear_mm"]

    def decide(self, readings: memoryview) -> None:
        front_mm = nearest_mm(readings, self._front)
        self.forward = 0 if front_mm < self._near_mm else FULL // 2 if front_mm < self._clear_mm else FULL
        # Always the same way: with one reading, a network could not learn which way was chosen.
        self.turn = -FULL if front_mm < 2 * self._clear_mm - self._near_mm else 0
