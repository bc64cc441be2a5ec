"""Stands in for the person whom `check` would ask, beside a virtual robot."""

from collections.abc import Callable

import numpy as np

from ravqbot.emulator.robot import VirtualRobot


class VirtualWitness:
    def __init__(self, robot: VirtualRobot) -> None:
        self._robot = robot

    def cover(self, sonar: int | None) -> None:
        self._robot.covered_sonar = sonar

    def watch(self, spin: Callable[[], None]) -> tuple[int, int]:
        before_m = self._robot.wheel_travel_m.copy()
        spin()
        left, right = np.sign(np.round(self._robot.wheel_travel_m - before_m, 3)).astype(int).tolist()
        return left, right
