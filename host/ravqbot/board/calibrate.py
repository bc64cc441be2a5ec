"""Measure each wheel's dead band and strength on the floor: by encoders, by sonar, or by asking a person.

Beyond its dead band, a wheel's speed is taken to rise evenly with the duty.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ravqbot import tomlfile
from ravqbot.board.connection import Witness
from ravqbot.board.console import Console, Status
from ravqbot.discovery.wiring import Placement
from ravqbot.errors import RavqbotError
from ravqbot.hardware import Profile
from ravqbot.hardware.profile import SIDES
from ravqbot.robot import Robot

FINGER_M = 0.015
PIVOTING = Placement(
    "Put the robot on the floor facing a flat wall, with its centre 40 cm from the wall and nothing else within a "
    "metre. It will turn round and round there for a minute or two, so hold its cable up.",
    distance_m=0.4,
    angle_deg=0,
)
DRIVING = Placement(
    "Put the robot on the floor with 1.5 m clear ahead of it and half a metre all round. It will drive forward and "
    "back several times.",
    distance_m=2,
    angle_deg=0,
)
LONGEST_TURN_S = 16  # a pivot that takes longer counts as none
WALL_MM = 650  # in its place, a robot's sonars hear nothing else this near
WALL_DEPTH_MM = 120
STRAIGHT_S = 3
MAX_IMBALANCE = 0.4  # as the logarithm of one wheel's strength over the other's
NEGLIGIBLE = 0.015  # of a dead band or a trim

Speedometer = Callable[[int, float, int], float]  # a wheel's speed in any unit: for a duty, and over so many turns


def pulse(console: Console, robot: Robot, wheel: int, duty: float) -> None:
    """Turn one wheel for a second."""
    _hold(console, robot, [duty * (wheel == side) for side in (0, 1)], 1)


def _power(console: Console, duties: Sequence[float], steps: int) -> Status:
    return console.request("power", *(round(65535 * duty) for duty in duties), steps)


def _hold(console: Console, robot: Robot, duties: Sequence[float], seconds: float) -> None:
    """The firmware stops by itself within a second of the last request."""
    end_s = console.link.time_s + seconds
    while seconds > 1:
        _power(console, duties, round(1 / robot.period_s))
        console.link.wait(0.4)
        seconds = end_s - console.link.time_s
    _power(console, duties, round(seconds / robot.period_s))
    while console.request("status").twitching:
        console.link.wait(0.2)


def calibrated(console: Console, robot: Robot, method: str, witness: Witness | None) -> Profile:
    """The robot's profile, with its wheels as measured. With no witness, it is taken to stand in its place."""
    if witness:
        witness.place(DRIVING if method == "person" else PIVOTING)
    if method == "person":
        assert witness
        bands = [_asked_dead_band(console, robot, wheel, witness) for wheel in (0, 1)]
        strengths = _asked_strengths(console, robot, bands, witness)
    else:
        speedometer = partial(_by_encoder if method == "encoders" else _by_sonar, console, robot)
        bands, strengths = (list(found) for found in zip(*(_fit(robot, w, speedometer) for w in (0, 1)), strict=True))
    values = robot.profile.model_dump()
    for side, band, strength in zip(SIDES, bands, strengths, strict=True):
        values["motors"][side] |= {"dead_band": round(band, 3), "trim": round(min(strengths) / strength, 3)}
    return tomlfile.check(Profile, values, "The wheels are too unlike, so look for rubbing or a loose lead")


def differs(one: Profile, other: Profile) -> bool:
    return bool(np.abs(np.subtract(_figures(one), _figures(other))).max() > NEGLIGIBLE)


def describe_wheels(profile: Profile) -> str:
    return "dead bands {:.2f} and {:.2f}, trims {:.2f} and {:.2f}".format(*_figures(profile))


def _figures(profile: Profile) -> list[float]:
    assert profile.motors
    return [*profile.motors.dead_bands, *(motor.trim for motor in profile.motors.wheels)]


def _cruising_duty(robot: Robot, dead_band: float, trim: float = 1) -> float:
    body, motors = robot.profile.body, robot.profile.motors
    assert motors
    return min(motors.max_duty, dead_band + (1 - dead_band) * trim * body.top_speed_m_s / body.wheel_speed_m_s)


def _does_not_turn(wheel: int) -> RavqbotError:
    return RavqbotError(
        f"The {SIDES[wheel]} wheel was not seen to turn on the floor, even near max_duty. Check the battery and the "
        "robot's place, or raise max_duty"
    )


def _fit(robot: Robot, wheel: int, speedometer: Speedometer) -> tuple[float, float]:
    """A wheel's dead band, and its speed at full duty. The line is exact at the top speed, where veering shows most."""
    assert robot.profile.motors
    most, band = robot.profile.motors.max_duty, robot.profile.motors.dead_bands[wheel]
    duty = _cruising_duty(robot, band)
    span = duty - band
    while not (speed := speedometer(wheel, duty, 1)):
        if duty >= most:
            raise _does_not_turn(wheel)
        duty = min(most, duty + max(0.1, span / 2))
    for other in (duty - span / 2, min(most, duty + span / 2), duty - span / 8):
        if abs(other - duty) > span / 10 and (other_speed := speedometer(wheel, other, 2)) and other_speed != speed:
            band = max(0, duty - speed * (duty - other) / (speed - other_speed))
            break
    else:
        raise _does_not_turn(wheel)
    cruising = _cruising_duty(robot, band)
    if not (band < cruising and (speed := speedometer(wheel, cruising, 3))):
        raise _does_not_turn(wheel)
    return band, speed * (1 - band) / (cruising - band)


def _by_encoder(console: Console, robot: Robot, wheel: int, duty: float, seconds: int) -> float:
    """Forward and then back again, which also unwinds the cable."""
    before = console.request("status")
    for direction in (1, -1) * seconds:
        pulse(console, robot, wheel, direction * duty)
    after = console.request("status")
    ticks = (after.left_ticks + after.right_ticks - before.left_ticks - before.right_ticks) % 65536 / (2 * seconds)
    return ticks if ticks > 15 else 0  # a kick alone gives a few


class _Passes:
    """When the wall came round in front of one sonar."""

    def __init__(self, now_s: float) -> None:
        self.times_s: list[float] = []
        self._seen_s = now_s
        self._echoes: list[tuple[float, int]] | None = None  # of this pass; the one that it starts in is not whole

    def hear(self, now_s: float, range_mm: int) -> None:
        if range_mm < WALL_MM:
            self._seen_s = now_s
            if self._echoes is not None:
                self._echoes.append((now_s, range_mm))
        elif now_s - self._seen_s > 0.35:  # longer than a lost ping
            if self._echoes and len(self._echoes) > 2:
                times_s, ranges_mm = np.transpose(self._echoes)
                # Weights that fade to nothing find the middle of a pass more finely than its ends could.
                weights = np.clip(np.sort(ranges_mm)[1] + WALL_DEPTH_MM - ranges_mm, 1, WALL_DEPTH_MM)
                self.times_s.append(np.average(times_s, weights=weights))
            self._echoes = []


def _by_sonar(console: Console, robot: Robot, wheel: int, duty: float, turns: int) -> float:
    """Pivot on the other wheel, and time the wall as it comes round."""
    duties, link, ranges = [duty * (wheel == side) for side in (0, 1)], console.link, robot.profile.ranges
    began_s, sonars = link.time_s, [_Passes(link.time_s) for _ in ranges]
    front_s = sonars[min(range(len(ranges)), key=lambda index: abs(ranges[index].heading_deg))].times_s
    while len(front_s) <= turns and link.time_s - (front_s or [began_s])[-1] < LONGEST_TURN_S:
        for sonar, range_mm in zip(sonars, _power(console, duties, 5).readings, strict=False):
            sonar.hear(link.time_s, range_mm)
    # Back to where it faced the wall, or each pivot would walk it further from its place.
    _hold(console, robot, [-duty for duty in duties], link.time_s - (front_s or [began_s])[-1])
    if len(front_s) <= turns:
        return 0
    # Sonars that take turns each catch a pass in only a few pings, so all of them time it.
    return float(np.median([1 / np.diff(each.times_s).mean() for each in sonars if len(each.times_s) > turns]))


def _asked_dead_band(console: Console, robot: Robot, wheel: int, witness: Witness) -> float:
    assert robot.profile.motors
    low, high, direction = 0.0, min(0.64, robot.profile.motors.max_duty), 1
    most = high
    while high - low > 0.011:
        middle = (low + high) / 2
        if witness.rolled(wheel, partial(pulse, console, robot, wheel, direction * middle)):
            high, direction = middle, -direction
        else:
            low = middle
    if high == most:
        raise _does_not_turn(wheel)
    edge = (low + high) / 2
    return max(0, edge - (1 - edge) * FINGER_M / robot.profile.body.wheel_speed_m_s)


def _asked_strengths(console: Console, robot: Robot, bands: list[float], witness: Witness) -> list[float]:
    low, high = -MAX_IMBALANCE, MAX_IMBALANCE
    while True:
        middle = (low + high) / 2
        strengths = [1, math.exp(middle)]
        duties = [_cruising_duty(robot, b, min(strengths) / s) for b, s in zip(bands, strengths, strict=True)]
        side = witness.veered(partial(_hold, console, robot, duties, STRAIGHT_S))
        _hold(console, robot, [-duty for duty in duties], STRAIGHT_S)
        low, high = (middle, high) if side > 0 else (low, middle)
        if not side or high - low < 0.01:
            return strengths
