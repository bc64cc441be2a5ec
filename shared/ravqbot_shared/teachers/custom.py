"""Adapt a user's teacher: a function from ranges in metres to a command from -1 to 1."""

import random
from typing import Any

from ..config import TeacherConfig
from ..records import DARK, FULL
from . import TeacherBase, nearest_mm


class Teacher(TeacherBase):
    def __init__(self, config: TeacherConfig) -> None:
        super().__init__(config)
        self._groups, self._far_mm = config["groups"], config["distances_mm"]["max_range"]
        self._lines = config["lines"]
        self._namespace: dict[str, Any] = {"__name__": "teacher"}
        random.seed(config["seed"])
        exec(compile(config["source"], config["file"], "exec"), self._namespace)
        self._teach = self._namespace["teach"]

    def close(self) -> None:
        self._namespace.clear()

    def decide(self, readings: memoryview) -> None:
        far_mm, groups = self._far_mm, self._groups.items()
        sensed = {name: min(nearest_mm(readings, group), far_mm) / 1000 for name, group in groups}
        for name, index, _ in self._lines:
            sensed[name] = readings[index] / DARK
        command = self._teach(sensed)
        try:
            forward, turn = command
            self.forward = max(-FULL, min(FULL, round(float(forward) * FULL)))
            self.turn = max(-FULL, min(FULL, round(float(turn) * FULL)))
        except (TypeError, ValueError, OverflowError):
            pass
        else:
            return
        raise ValueError("teach() returned " + repr(command) + ", not two numbers (forward, turn)")
