"""Rays and circles against wall segments. A wall is a row of x1, y1, x2, y2; a pose is x, y, heading."""

import math

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

RAYS_PER_CONE = 5
_SLACK_M = 1


class Nearby:
    """The segments within reach of something that moves, so that a step takes no longer on a large map."""

    def __init__(self, segments: ArrayLike, reach_m: float) -> None:
        self._all, self._reach_m = np.array(segments, float).reshape(-1, 4), reach_m + _SLACK_M
        ends = self._all.reshape(-1, 2, 2)
        self._low, self._high = ends.min(axis=1), ends.max(axis=1)
        self._near, self._x, self._y = self._all, math.inf, math.inf

    def at(self, x: float, y: float) -> np.ndarray:
        """All those within reach of this place, and some more, in their order."""
        if abs(x - self._x) > _SLACK_M or abs(y - self._y) > _SLACK_M:
            gaps_m = np.maximum(self._low - (x, y), (x, y) - self._high)
            self._near, self._x, self._y = self._all[(gaps_m < self._reach_m).all(axis=1)], x, y
        return self._near


@njit(cache=True)
def sonar_range_m(walls: np.ndarray, pose: np.ndarray, mount: np.ndarray, cone_rad: float, min_cosine: float) -> float:
    """The nearest echo within the cone, or infinity. A wall met at a glancing angle deflects its ray."""
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    x, y = pose[0] + mount[0] * cos - mount[1] * sin, pose[1] + mount[0] * sin + mount[1] * cos
    rays = RAYS_PER_CONE if cone_rad else 1
    echo_m = math.inf
    for ray in range(rays):
        angle = pose[2] + mount[2] + cone_rad * (ray / (RAYS_PER_CONE - 1) - 0.5)
        dx, dy = math.cos(angle), math.sin(angle)
        hit_m, returns = math.inf, False
        for i in range(len(walls)):
            ex, ey = walls[i, 2] - walls[i, 0], walls[i, 3] - walls[i, 1]
            px, py = walls[i, 0] - x, walls[i, 1] - y
            cross = dx * ey - dy * ex
            along = px * dy - py * dx
            if cross and along * cross >= 0 and abs(along) <= abs(cross):
                distance_m = (px * ey - py * ex) / cross
                if 0 <= distance_m < hit_m:
                    hit_m, returns = distance_m, cross * cross >= min_cosine**2 * (ex * ex + ey * ey)
        if returns:
            echo_m = min(echo_m, hit_m)
    return echo_m


@njit(cache=True)
def nearest_wall(walls: np.ndarray, x: float, y: float) -> tuple[float, float]:
    """The distance and the direction to the nearest point of any wall."""
    least, towards_x, towards_y = math.inf, 0.0, 0.0
    for i in range(len(walls)):
        ex, ey = walls[i, 2] - walls[i, 0], walls[i, 3] - walls[i, 1]
        px, py = walls[i, 0] - x, walls[i, 1] - y
        along = min(1.0, max(0.0, -(px * ex + py * ey) / (ex * ex + ey * ey + 1e-18)))
        dx, dy = px + along * ex, py + along * ey
        if dx * dx + dy * dy < least:
            least, towards_x, towards_y = dx * dx + dy * dy, dx, dy
    return math.sqrt(least), math.atan2(towards_y, towards_x)


@njit(cache=True)
def advance(walls: np.ndarray, pose: np.ndarray, radius_m: float, travel_m: float, turn_rad: float) -> float:
    """Move the pose. A wall stops the travel but not the turn; then its bearing is returned, and else NaN."""
    # Short hops, so that a fast robot cannot jump a wall.
    hops = 1 + int(2 * abs(travel_m) / radius_m)
    bearing = math.nan
    for _ in range(hops):
        heading = pose[2] + turn_rad / hops / 2
        x, y = pose[0] + travel_m / hops * math.cos(heading), pose[1] + travel_m / hops * math.sin(heading)
        pose[2] += turn_rad / hops
        distance_m, direction = nearest_wall(walls, x, y)
        if distance_m >= radius_m:
            pose[0], pose[1] = x, y
        else:
            bearing = (direction - pose[2] + math.pi) % (2 * math.pi) - math.pi
    return bearing
