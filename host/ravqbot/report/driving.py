"""What happened in a stretch of a log, measured alike for a lesson, a drive and a test drive."""

import math
from dataclasses import dataclass

import numpy as np

from ravqbot.data.log import Log
from ravqbot.sim.body import RELEASE_M, STUCK_M
from ravqbot.sim.geometry import Nearby, nearest_wall
from ravqbot_shared import records

HELPED = records.BLOCKED | records.RECOVERING
FELT = records.BUMP_LEFT | records.BUMP_RIGHT | records.STALLED
STILL = 0.15  # a command smaller than this hardly turns the wheels
OTHER_COMMAND, RARELY = 0.2, 0.01
REST_S = 10
NEAR_M = 1


@dataclass(frozen=True)
class Driving:
    steps: int
    collisions: int
    helped_steps: int  # the guard or the recovery had the wheels
    speed: float  # the mean forward command, of full
    monotonous: bool  # whoever drove gave one command throughout
    ends_at_rest: bool
    places: np.ndarray | None  # x and y in metres
    confined_s: float  # the longest stay in one place
    clearance_m: float  # the least, from any wall, up to NEAR_M

    @property
    def helped(self) -> float:
        return self.helped_steps / self.steps


def measure(log: Log, chosen: np.ndarray) -> Driving:
    """`chosen` is true for at least one record."""
    motors, period_s = log.commands("motor")[chosen] / records.FULL, log.model.info.settings.loop.period_ms / 1000
    asked = np.where(log.flagged(records.TAUGHT)[:, None], log.commands("teacher"), log.commands("network"))
    asked = asked[chosen] / records.FULL
    last = motors[-round(REST_S / period_s) :]
    places = None
    if log.poses is not None and (placed := chosen & np.isfinite(log.poses[:, 0])).any():
        places = log.poses[placed, :2]
    return Driving(
        len(motors),
        int((collided(log) & chosen).sum()),
        int(log.flagged(HELPED)[chosen].sum()),
        float(motors[:, 0].mean()),
        bool((np.abs(asked - np.median(asked, axis=0)).max(axis=1) > OTHER_COMMAND).mean() < RARELY),
        bool((np.abs(np.median(last, axis=0)) < STILL).all() and np.abs(last[:, 1]).mean() < 2 * STILL),
        places,
        0 if places is None else _longest_stay(places) * period_s,
        math.inf if places is None else _clearance_m(log, places),
    )


def episodes(flagged: np.ndarray) -> np.ndarray:
    """The index at which each unbroken stretch begins."""
    return np.flatnonzero(_begins(flagged))


def _begins(flagged: np.ndarray) -> np.ndarray:
    return np.diff(flagged.astype(np.int8), prepend=0) == 1


def collided(log: Log) -> np.ndarray:
    """The steps that begin a collision: from the map if there is one, and otherwise those that the robot felt."""
    profile = log.start and log.start.info.profile
    if not (profile and log.world and log.world.walls and log.poses is not None):
        return _begins(log.flagged(FELT))
    walls, places = np.array(log.world.walls, float), log.poses[:, :2]
    moved_m = np.nan_to_num(np.linalg.norm(np.diff(places, axis=0), axis=1), nan=1)
    # A wall stops the robot short by at most one step's travel.
    reach_m = profile.body.radius_m + max(RELEASE_M, float(np.percentile(moved_m, 99))) if len(moved_m) else 0
    pushing = np.abs(log.commands("motor")[:-1, 0]) > STILL * records.FULL
    found, travelled_m, last_m = np.zeros(len(log), bool), np.cumsum(moved_m), -math.inf
    for index in np.flatnonzero((moved_m == 0) & pushing).tolist():
        if travelled_m[index] > last_m and nearest_wall(walls, *places[index].tolist())[0] < reach_m:
            found[index], last_m = travelled_m[index] - last_m > RELEASE_M, travelled_m[index]
    return found


def _clearance_m(log: Log, places: np.ndarray) -> float:
    if not (log.world and log.model.info.profile):
        return math.inf
    radius_m = log.model.info.profile.body.radius_m
    walls = Nearby(log.world.walls, radius_m + NEAR_M)
    least_m = min((nearest_wall(walls.at(x, y), x, y)[0] for x, y in places[::2].tolist()), default=math.inf)
    return min(NEAR_M, least_m - radius_m)


def _longest_stay(places: np.ndarray) -> int:
    """In steps, as the simulator counts being stuck."""
    anchor, since, longest = (math.inf, math.inf), 0, 0
    for index, place in enumerate(places.tolist()):
        if math.dist(place, anchor) > STUCK_M:
            anchor, since = place, index
        longest = max(longest, index - since)
    return longest
