"""Drive straight, and turn on the spot away from whatever comes near."""

from .. import TYPE_CHECKING
from ..records import FULL
from . import TeacherBase, nearest_mm

if TYPE_CHECKING:
    from typing import Any


class Teacher(TeacherBase):
    def __init__(self, config: "dict[str, Any]") -> None:
        super().__init__(config)
        self._groups = config["groups"]
        self._clear_mm = config["clear_mm"]
        self._side_mm = config["side_mm"]
        self._escape = 0  # once the front is blocked, keep turning one way until the path is clear

    def decide(self, readings: memoryview) -> None:
        groups, clear_mm = self._groups, self._clear_mm
        left_mm = nearest_mm(readings, groups["front_left"])
        right_mm = nearest_mm(readings, groups["front_right"])
        if nearest_mm(readings, groups["front"]) < clear_mm:
            self.turn = self._escape = self._escape or (FULL if right_mm < left_mm else -FULL)
        elif left_mm < clear_mm:
            self.turn = self._escape or -FULL
        elif right_mm < clear_mm:
            self.turn = self._escape or FULL
        elif nearest_mm(readings, groups["left"]) < self._side_mm:
            self.turn = self._escape or -FULL
        elif nearest_mm(readings, groups["right"]) < self._side_mm:
            self.turn = self._escape or FULL
        else:
            self.turn = self._escape = 0
        self.forward = 0 if self.turn else FULL
