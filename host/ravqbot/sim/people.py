"""A model of a person who watches the robot from above, and steers it along a route with keys or a stick.

The figures are plausible, and not fitted to recordings. They know nothing of the sonars.
"""

import math
import random
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ravqbot.learner.settings import PersonSettings
from ravqbot_shared.records import FULL
from ravqbot_shared.teachers import TeacherBase

Point = complex  # x + iy, in metres

SPACING_M = 0.02
SMOOTHING_POINTS, AIM_POINTS, SEARCH_POINTS = 15, 20, 40
DRIFT_KEPT, DRIFT_M = 0.98, 0.012  # in each tenth of a second
STOP_RAD, FULL_TURN_RAD = 0.8, 0.45  # of a stick
VEER_RAD, SPIN_RAD = (0.25, 0.12), (0.7, 0.5)  # to press a key, and to keep it down
HOLD_S = (0.2, 0.3, 0.4)
ASTRAY_M, ASTRAY_RAD, STOOD_S, LET_GO_S = 0.22, 1, 2.5, 1.5


class Care(NamedTuple):
    """How a task changes the figures above, which are for a room."""

    size: float  # of every distance
    pace: float  # of the forward command


IN_A_ROOM, ON_A_LINE = Care(1, 1), Care(0.25, 0.5)


class Route:
    """A path, evenly spaced and smoothed. It is taken from `path` only as far as it is needed."""

    def __init__(self, path: Iterator[Point], care: Care) -> None:
        self.care = care
        self._smoothed = _smoothed(_spaced(path, SPACING_M * care.size))
        self._ahead = deque(next(self._smoothed) for _ in range(SEARCH_POINTS))

    def aim(self, place: Point, drift_m: float) -> tuple[Point, float]:
        """The point to steer for from `place`, and how far that place is off the route."""
        ahead, distances_m = self._ahead, [abs(point - place) for point in self._ahead]
        for _ in range(distances_m.index(least_m := min(distances_m))):
            ahead.popleft()
            ahead.append(next(self._smoothed))
        along = ahead[AIM_POINTS + 1] - ahead[AIM_POINTS - 1]
        return ahead[AIM_POINTS] + 1j * drift_m * along / (abs(along) or 1), least_m


class Person(TeacherBase):
    def __init__(
        self, controls: str, settings: PersonSettings, route: Route, pose: np.ndarray, period_s: float, seed: int
    ) -> None:
        """`pose` is the body's own array, which they watch."""
        self.forward = self.turn = 0
        self._decide = self._press_keys if controls == "keys" else self._tilt_stick
        self._route, self._pose, self._period_s, self._random = route, pose, period_s, random.Random(seed)
        self._kept = DRIFT_KEPT ** (period_s / 0.1)
        self._noise_m = settings.sloppiness * route.care.size * DRIFT_M * math.sqrt(period_s / 0.1)
        self._on_their_way: deque[tuple[int, int]] = deque(maxlen=1 + round(settings.delay_s / period_s))
        self._drift_m = self._stood_s = 0.0
        self._back_s = math.inf  # since the robot was last astray
        self._stood_at = pose.tolist()
        self._key = self._held_steps = 0  # 1 veers and 2 spins; positive is to the left

    @property
    def takes_over(self) -> bool:
        """Whether they would be correcting the network just now."""
        return self._back_s < LET_GO_S

    def decide(self, readings: memoryview) -> None:
        x, y, heading = pose = self._pose.tolist()
        self._drift_m = self._kept * self._drift_m + self._random.gauss(0, self._noise_m)
        aim, off_m = self._route.aim(complex(x, y), self._drift_m)
        error_rad = math.remainder(math.atan2(aim.imag - y, aim.real - x) - heading, math.tau)
        self._on_their_way.append(self._decide(error_rad))
        forward, self.turn = self._on_their_way[0]
        self.forward = round(forward * self._route.care.pace)

        self._stood_s += self._period_s
        if math.dist(pose, self._stood_at) > 0.1:  # in metres or radians
            self._stood_at, self._stood_s = pose, 0
        astray = off_m > ASTRAY_M * self._route.care.size or abs(error_rad) > ASTRAY_RAD or self._stood_s > STOOD_S
        self._back_s = 0 if astray else self._back_s + self._period_s

    def _tilt_stick(self, error_rad: float) -> tuple[int, int]:
        forward, turn = max(0, 1 - abs(error_rad) / STOP_RAD), max(-1, min(1, error_rad / FULL_TURN_RAD))
        return round(FULL * forward), round(FULL * turn)

    def _press_keys(self, error_rad: float) -> tuple[int, int]:
        size = 2 if abs(error_rad) > SPIN_RAD[abs(self._key) == 2] else int(abs(error_rad) > VEER_RAD[self._key != 0])
        wanted = size if error_rad > 0 else -size
        self._held_steps -= 1
        if wanted != self._key and self._held_steps <= 0:
            self._key, self._held_steps = wanted, round(self._random.choice(HOLD_S) / self._period_s)
        return (FULL, FULL // 2, 0)[abs(self._key)], FULL * max(-1, min(1, self._key))


def _spaced(path: Iterator[Point], spacing_m: float) -> Iterator[Point]:
    yield (last := next(path))
    for point in path:
        while (gap_m := abs(point - last)) >= spacing_m:
            yield (last := last + (point - last) * spacing_m / gap_m)


def _smoothed(points: Iterator[Point]) -> Iterator[Point]:
    window: deque[Point] = deque(maxlen=SMOOTHING_POINTS)
    for point in points:
        window.append(point)
        yield sum(window) / len(window)
