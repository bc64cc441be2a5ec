"""Adapt a user's teacher: a function from ranges in metres to a command from -1 to 1."""

from .. import TYPE_CHECKING
from ..records import FULL
from . import TeacherBase, nearest_mm

if TYPE_CHECKING:
    from typing import Any


class Teacher(TeacherBase):
    def __init__(self, config: "dict[str, Any]") -> None:
        super().__init__(config)
        self._max_range_mm = config["max_range_mm"]
        self._groups = dict(config["groups"])
        for index, name in enumerate(config["sonars"]):
            self._groups[name] = [index]
        namespace: dict[str, Any] = {"__name__": "teacher"}
        exec(compile(config["source"], config["file"], "exec"), namespace)
        self._teach = namespace["teach"]

    def decide(self, readings: memoryview) -> None:
        command = self._teach(
            {name: min(nearest_mm(readings, group), self._max_range_mm) / 1000 for name, group in self._groups.items()}
        )
        try:
            forward, turn = command
            self.forward = max(-FULL, min(FULL, round(float(forward) * FULL)))
            self.turn = max(-FULL, min(FULL, round(float(turn) * FULL)))
        except (TypeError, ValueError, OverflowError):
            valid = False
        else:
            valid = True
        if not valid:
            raise ValueError("teach() returned " + repr(command) + ", not two numbers (forward, turn)")
