"""Score a virtual robot's run, as a person watching it would: the firmware does not know where it is."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ravqbot.sim.simulation import Outcome

if TYPE_CHECKING:
    from ravqbot.emulator.robot import VirtualRobot


class _Totals(NamedTuple):
    points: int
    steps: int
    laps: int
    collisions: int
    distance_m: float
    guard_steps: int


class Tracker:
    def __init__(self, robot: "VirtualRobot") -> None:
        self._robot = robot
        self.world = robot.body.world
        self._start = self._hand_over = self._end = self._totals(0, 0)
        self._was_teaching = False

    def note(self, teaching: bool, steps: int, guard_steps: int) -> None:
        self._end = self._totals(steps, guard_steps)
        if teaching or self._was_teaching:
            self._hand_over = self._end
        self._was_teaching = teaching

    def outcomes(self, teach_steps: int) -> tuple[Outcome, Outcome]:
        middle = self._hand_over._replace(steps=min(teach_steps, self._end.steps))
        return _between(self._start, middle), _between(middle, self._end)

    def paths(self) -> dict[str, np.ndarray]:
        points = np.reshape(self._robot.track, (-1, 2))
        return {
            "teacher": points[self._start.points : self._hand_over.points],
            "network": points[self._hand_over.points :],
        }

    def _totals(self, steps: int, guard_steps: int) -> _Totals:
        body = self._robot.body
        return _Totals(len(self._robot.track), steps, body.laps, body.collisions, body.distance_m, guard_steps)


def _between(first: _Totals, last: _Totals) -> Outcome:
    return Outcome(*(round(after - before, 2) for before, after in zip(first[1:], last[1:], strict=True)))  # type: ignore[arg-type]
