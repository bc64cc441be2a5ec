"""A wiring test: twitch each motor, see which sensors answer, and say what to change in the profile."""

import math
from typing import NamedTuple

import numpy as np

from ravqbot.discovery.body import Body, move_one
from ravqbot.discovery.information import MAX_SAMPLES, coupling
from ravqbot.errors import UsageError
from ravqbot.hardware import Profile, Sonar

TICKS = 280
MIN_PROBES = 30  # for each motor
SHUFFLES = (99, 9999)  # a quick screen, then a test strict enough for dozens of pairs

TWITCH_M = 0.03  # a wheel's travel in one tick at a command of 1
MAX_TWITCH_RAD = math.radians(12)  # a wider swing would turn the front sonar too far from the wall
STILL_TICKS = 5
SWEEP_RAD = math.radians(200)  # each way, so that every sonar faces the wall and a cable is left untwisted
MIN_ECHOES = 3
MIN_SWEEP_SPAN_M = 0.03
MAX_FRONT_HEADING_DEG = 10
PLACEMENT_TOLERANCE_M = 0.2
MIN_GAIN_RATIO = 1.15


class Placement(NamedTuple):
    text: str
    distance_m: float  # from the robot's centre, square to the wall
    angle_deg: float  # anticlockwise from facing the wall


# Square to a wall, a turn changes no range and the two wheels look alike. Turned to the left, the left wheel
# shortens the front range both by advancing and by turning. The right wheel lengthens it, and by less, since
# its turn works against its advance. So an answer's size names the wheel, and its sign gives the direction.
PLACEMENT = Placement(
    "Put the robot on the floor facing a flat wall, with its centre 40 cm from the wall and nothing else "
    "within a metre. Then turn it 35 degrees to its left, so that the wall is ahead and to its right. "
    "It will twitch there for about four minutes.",
    distance_m=0.4,
    angle_deg=35,
)
FORWARD_SIGNS = {"left": -1, "right": 1}


class Pair(NamedTuple):
    motor: str
    sensor: str
    bits: float  # at most 1, since a twitch is either forward or back
    sign: int  # 1 if a positive command raises the reading
    gain: float  # the reading's change for a command of 1


def check_wiring(profile: Profile, body: Body, seed: int, ticks: int = TICKS) -> tuple[list[Pair], list[str]]:
    """Scan a robot that stands at PLACEMENT, and diagnose it. Its motors are named left and right."""
    pairs = scan(body, seed, ticks, strength=min(1, MAX_TWITCH_RAD * profile.body.track_m / TWITCH_M))
    return pairs, diagnose(profile, body, pairs)


def scan(body: Body, seed: int, ticks: int = TICKS, strength: float = 1.0) -> list[Pair]:
    """The sensors that answer to each motor. Each twitch is undone at once, so the body stays where it is."""
    motors = len(body.motor_names)
    probes = ticks // (2 * motors)
    if not MIN_PROBES <= probes <= MAX_SAMPLES:
        least, most = 2 * motors * MIN_PROBES, 2 * motors * MAX_SAMPLES
        raise UsageError(f"A scan of {motors} motors cannot take {ticks} ticks. Give it {least} to {most}.")
    rng = np.random.default_rng(seed)
    commands = rng.permuted(np.resize([-strength, strength], (motors, probes)), axis=1)
    responses = np.empty((motors, len(body.sensor_names), probes))
    home = move_one(body, 0, 0)
    for probe, motor in np.ndindex(probes, motors):
        command = float(commands[motor, probe])
        away, back = move_one(body, motor, command), move_one(body, motor, -command)
        responses[motor, :, probe] = away - (home + back) / 2
        home = back

    pairs = []
    for motor, sensor in np.ndindex(responses.shape[:2]):
        sent, response = commands[motor], responses[motor, sensor]
        for shuffles in SHUFFLES:
            found = coupling(sent, response, rng, shuffles=shuffles)
            if not found.significant:
                break
        else:
            # Medians, because one stray far echo would swamp a mean.
            gain = float(np.nanmedian(response[sent > 0]) - np.nanmedian(response[sent < 0])) / (2 * strength)
            names = body.motor_names[motor], body.sensor_names[sensor]
            pairs.append(Pair(*names, found.bits, 1 if gain > 0 else -1, gain))
    return pairs


def diagnose(profile: Profile, body: Body, pairs: list[Pair]) -> list[str]:
    """What is wrong, if anything, with a robot that was scanned at PLACEMENT and still stands there.

    This moves the robot again: it pivots on one wheel to show the wall to every sonar.
    """
    front = min(profile.ranges, key=lambda sonar: abs(sonar.heading_deg))
    column = body.sensor_names.index(front.name)
    ahead_m = np.array([move_one(body, 0, 0)[column] for _ in range(STILL_TICKS)])
    ahead_m = ahead_m[np.isfinite(ahead_m)]
    if not pairs:
        if len(ahead_m):
            return [
                "No sonar answers to either motor. If the wheels did not turn, check the motor battery, the "
                "leads, and the pins and dead_band under [motors]. If they did, check the robot's angle to "
                f"the wall and retry; failing that, sonar {front.name!r} is stuck."
            ]
        return [f"{_dead(profile, column)} If it is sound, check the placement. The motors are untested."]

    dead = _silent_sonars(body, max(pairs, key=lambda pair: pair.bits).motor, profile.body.track_m)
    findings = [_dead(profile, sonar) for sonar in dead]
    if abs(front.heading_deg) > MAX_FRONT_HEADING_DEG or column in dead:
        return [*findings, "The wheels are untested: that takes a working sonar that faces forward."]
    expected_m = PLACEMENT.distance_m / math.cos(math.radians(PLACEMENT.angle_deg)) - front.x_m
    if not len(ahead_m) or abs(np.median(ahead_m) - expected_m) > PLACEMENT_TOLERANCE_M:
        return [
            *findings,
            f"Sonar {front.name!r} does not see the wall about {expected_m:.1f} m away, so the wheels are "
            "untested. Place the robot again and retry; if it stood right, check that sonar's pins.",
        ]
    return findings + _wheel_findings(profile, {pair.motor: pair for pair in pairs if pair.sensor == front.name})


def _silent_sonars(body: Body, motor_name: str, track_m: float) -> list[int]:
    """Pivoting on one wheel keeps clear of the wall however the motors are wired."""
    motor = body.motor_names.index(motor_name)
    commands = np.repeat([1, -1, -1, 1], math.ceil(SWEEP_RAD * track_m / TWITCH_M))
    sweep = np.array([move_one(body, motor, command) for command in commands])
    echoes = [readings[np.isfinite(readings)] for readings in sweep.T]
    return [i for i, seen in enumerate(echoes) if len(seen) < MIN_ECHOES or np.ptp(seen) < MIN_SWEEP_SPAN_M]


def _dead(profile: Profile, index: int) -> str:
    sonar = profile.ranges[index]
    wires = "its wires"
    if isinstance(sonar, Sonar):
        wires = f"that its trigger is on pin {sonar.trigger} and its echo on pin {sonar.echo}"
    return f"Sonar {sonar.name!r} seems dead: it did not see the wall. Check its power, and {wires}."


def _wheel_findings(profile: Profile, answers: dict[str, Pair]) -> list[str]:
    if silent := [side for side in FORWARD_SIGNS if side not in answers]:
        return [
            f"The front sonar does not answer to motors.{side}. If that wheel did not turn, check its leads "
            "and pins. If it did, check the robot's angle to the wall and retry."
            for side in silent
        ]
    weak, strong = sorted(answers.values(), key=lambda pair: abs(pair.gain))
    if abs(strong.gain) < MIN_GAIN_RATIO * abs(weak.gain):
        return ["The two wheels answer too much alike. Check the robot's angle to the wall and retry."]
    findings = []
    if strong.motor != "left":
        findings.append(
            "The motors are swapped, provided that the robot was turned to its left. Under [motors], "
            "exchange the names left and right."
        )
    for wheel, pair in ("left", strong), ("right", weak):
        if pair.sign != FORWARD_SIGNS[wheel]:
            findings.append(f"The {wheel} wheel runs backwards. {_inversion(profile, pair.motor)}")
    return findings


def _inversion(profile: Profile, side: str) -> str:
    if profile.motors is None:
        return f"Reverse the {side} motor."
    # Named by its pins, which stay true whether or not the sides have been exchanged first.
    motor = getattr(profile.motors, side)
    return f"Under [motors], set invert = {str(not motor.invert).lower()} beside pins = {motor.pins}."
