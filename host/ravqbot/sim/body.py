"""A round, differential-drive robot in a world. The simulation and the virtual robot both move this."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ravqbot.errors import RavqbotError
from ravqbot.hardware import Profile
from ravqbot.sim import geometry
from ravqbot.sim.conditions import IDEAL, Conditions
from ravqbot.worlds import World
from ravqbot_shared.records import BUMP_LEFT, BUMP_RIGHT, NO_ECHO

MIN_RANGE_M = 0.02
SPOT_M = 0.008  # the width of floor that a line sensor sees
BUMPER_OVERLAP_RAD = math.radians(10)  # head-on, both bumpers close
RELEASE_M = 0.01  # a collision ends once the robot has come this far
STUCK_M, STUCK_S = 0.3, 30  # a robot that gets no farther than this in that long is stuck


@dataclass(frozen=True)
class Outcome:
    """What happened in one stretch of teaching or driving."""

    steps: int
    laps: int
    collisions: int
    distance_m: float
    guard_steps: int
    stuck_s: float

    def __sub__(self, before: Self) -> Self:
        return replace(self, **{name: round(value - getattr(before, name), 2) for name, value in vars(self).items()})

    def __str__(self) -> str:
        counts = f"{self.steps} steps, {self.distance_m:.1f} m, laps: {self.laps}, collisions: {self.collisions}"
        stuck = f", stuck in one place: {self.stuck_s:.0f} s" * bool(self.stuck_s)
        return f"{counts}, steps turned aside by the guard: {self.guard_steps}{stuck}"


class Body:
    def __init__(self, profile: Profile, world: World, seed: int, conditions: Conditions = IDEAL) -> None:
        self.conditions = conditions
        self.profile = profile
        self.world = world
        size_m = max(profile.body.radius_m, *(math.hypot(s.x_m, s.y_m) for s in (*profile.ranges, *profile.lines)))
        self.walls = geometry.Nearby(
            world.walls, size_m + max(profile.sensing.max_range_m, profile.body.wheel_speed_m_s)
        )
        self._lines = geometry.Nearby(world.line_segments, world.line_width_m + SPOT_M)
        self._line_mounts = [(mount.x_m, mount.y_m) for mount in profile.lines]
        self._line_noise = _noise(seed + 1)
        self.pose = np.array([world.start[0], world.start[1], math.radians(world.start[2])])
        self.blocked = False  # a wall stopped the last move
        self.bumps = 0  # BUMP_LEFT and BUMP_RIGHT
        self.collisions = 0
        self.distance_m = 0.0
        self.laps = 0
        self.battery = 1.0  # the share of their speed that the wheels still have
        self.stuck_s = 0.0

        self._since_contact_m = math.inf
        self._next_checkpoint = {1: 0, -1: 0}  # for each direction of travel
        self._mounts = [np.array([s.x_m, s.y_m, math.radians(s.heading_deg)]) for s in profile.ranges]
        self._cone_rad = math.radians(profile.sensing.cone_deg)
        self._min_cosine = math.cos(math.radians(min(profile.sensing.max_incidence_deg, conditions.max_incidence_deg)))
        self._dropout = max(profile.sensing.dropout, conditions.dropout)
        self._last_ping = (0, math.inf)  # its sonar and true range
        self._place, self._in_place_s = world.start[:2], 0.0
        self._noise = _noise(seed)
        clearance_m = geometry.nearest_wall(self.walls.at(*world.start[:2]), *self.pose[:2])[0]
        if clearance_m < profile.body.radius_m:
            raise RavqbotError(
                f"The start of {world.name} is {clearance_m:.2f} m from a wall, and {profile.name} has a radius of "
                f"{profile.body.radius_m} m. Move the start."
            )

    def ping(self, sonar: int) -> int:
        """A reading in millimetres, or NO_ECHO."""
        sensing, conditions = self.profile.sensing, self.conditions
        walls = self.walls.at(*self.pose.tolist()[:2])
        range_m = geometry.sonar_range_m(walls, self.pose, self._mounts[sonar], self._cone_rad, self._min_cosine)
        normal, uniform = next(self._noise)
        (last_sonar, last_m), self._last_ping = self._last_ping, (sonar, range_m)
        if (luck := 1 - uniform) <= conditions.false_near:
            range_m = min(range_m, sensing.max_range_m) * luck / conditions.false_near
        elif luck <= conditions.false_near + conditions.cross_talk and last_sonar != sonar:
            range_m = min(range_m, last_m)
        if range_m >= sensing.max_range_m or uniform < self._dropout:
            return NO_ECHO
        range_m += normal * (sensing.noise_m + sensing.noise_fraction * range_m)
        return round(1000 * max(range_m, MIN_RANGE_M)) if range_m < sensing.max_range_m else NO_ECHO

    def darkness(self, sensor: int) -> float:
        """What a line sensor sees, from 0 over the floor to 1 over a line."""
        (x, y, heading), (ahead_m, left_m) = self.pose.tolist(), self._line_mounts[sensor]
        cos, sin = math.cos(heading), math.sin(heading)
        x, y = x + ahead_m * cos - left_m * sin, y + ahead_m * sin + left_m * cos
        off_m = geometry.nearest_wall(self._lines.at(x, y), x, y)[0]
        covered = min(1, max(0, 0.5 + (self.world.line_width_m / 2 - off_m) / SPOT_M))
        return min(1, max(0, covered + self.conditions.line_noise * next(self._line_noise)[0]))

    def move(self, travel_m: float, turn_rad: float) -> None:
        walls = self.walls.at(*self.pose.tolist()[:2])
        bearing = geometry.advance(walls, self.pose, self.profile.body.radius_m, travel_m, turn_rad)
        self.blocked = not math.isnan(bearing)
        self.bumps = 0
        if self.blocked:
            self.collisions += self._since_contact_m > RELEASE_M
            self._since_contact_m = 0
            if travel_m > 0:
                self.bumps = BUMP_LEFT * (bearing > -BUMPER_OVERLAP_RAD) | BUMP_RIGHT * (bearing < BUMPER_OVERLAP_RAD)
        elif travel_m:
            self.distance_m += abs(travel_m)
            self._since_contact_m += abs(travel_m)
            self._count_laps()

    def set_teaching(self, teaching: bool) -> None:
        """By the time that it drives alone, the battery has run down a little."""
        self.battery = 1 if teaching else 1 - self.conditions.battery_drop

    def pass_time(self, seconds: float) -> None:
        """Add to `stuck_s` all of each long stay in one place."""
        place = self.pose[:2].tolist()
        if math.dist(place, self._place) > STUCK_M:
            self._place, self._in_place_s = place, 0
        before_s, self._in_place_s = self._in_place_s, self._in_place_s + seconds
        if self._in_place_s >= STUCK_S:
            self.stuck_s += seconds if before_s >= STUCK_S else self._in_place_s

    def totals(self, steps: int, guard_steps: int) -> Outcome:
        return Outcome(steps, self.laps, self.collisions, self.distance_m, guard_steps, self.stuck_s)

    def _count_laps(self) -> None:
        checkpoints = self.world.checkpoints
        if len(checkpoints) < 2:
            return
        x, y, _ = self.pose.tolist()
        for direction, passed in self._next_checkpoint.items():
            # Either way round, a lap ends at the last checkpoint.
            index = passed if direction == 1 else -2 - passed
            if math.dist((x, y), checkpoints[index % len(checkpoints)]) < self.world.checkpoint_radius_m:
                self._next_checkpoint[direction] += 1
                if passed + 1 == len(checkpoints):
                    self.laps += 1
                    self._next_checkpoint = {1: 0, -1: 0}
                    return


def _noise(seed: int) -> Iterator[tuple[float, float]]:
    """Normal and uniform numbers in pairs, drawn in batches for speed."""
    generator = np.random.default_rng(seed)
    while True:
        yield from zip(generator.standard_normal(1024).tolist(), generator.random(1024).tolist(), strict=True)
