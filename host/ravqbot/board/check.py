"""The first power-on: test each part of a robot, with a witness to see what it does."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ravqbot.board.calibrate import pulse
from ravqbot.board.connection import Connection, Witness
from ravqbot.board.console import Console, Status
from ravqbot.board.flash import flashed_robot
from ravqbot.board.repl import paused
from ravqbot.discovery.wiring import PLACEMENT, TWITCH_M, Pair, check_wiring
from ravqbot.hardware import Sonar
from ravqbot.hardware.profile import SIDES
from ravqbot.progress import progress
from ravqbot.robot import Robot
from ravqbot_shared.records import BUMP_LEFT, BUMP_RIGHT, FULL, STUCK, UNPLUGGED, UNPOWERED

HAND_MM = 300
SAMPLES = 5
TWITCH_S = 0.2
SURE_DUTY = 0.6  # turns a wheel whose dead band is still unknown


@dataclass(frozen=True)
class Finding:
    part: str
    ok: bool
    text: str


class WheeledBody:
    """A robot as `ravqbot.discovery` drives it: one twitch of the wheels, then fresh readings in metres."""

    def __init__(self, console: Console, robot: Robot, on_move: Callable[[int], None]) -> None:
        self.motor_names = list(SIDES)
        self.sensor_names = robot.info.ranges
        self._console = console
        self._on_move = on_move
        self._steps = max(1, round(TWITCH_S / robot.period_s))
        self._full = min(FULL, FULL * TWITCH_M / (self._steps * robot.period_s) / robot.profile.body.top_speed_m_s)
        self._settle_s = (self._steps + robot.ping_steps) * robot.period_s

    def move(self, commands: np.ndarray) -> np.ndarray:
        self._console.send("twitch", *np.rint(commands * self._full).astype(int).tolist(), self._steps)
        self._console.link.wait(self._settle_s)
        readings = np.array(self._console.request("status").ranges)
        self._on_move(1)
        return np.where(readings < UNPLUGGED, readings / 1000, np.nan)


def attach_flashed(link: Connection) -> tuple[Console, Robot]:
    """The console, and what the board was flashed with."""
    with paused(link) as repl:
        robot = flashed_robot(repl)
    console = Console(link)
    console.attach()
    return console, robot


def scan_wiring(console: Console, robot: Robot, witness: Witness | None, seed: int) -> tuple[list[Pair], list[str]]:
    """With no witness, the robot is taken to stand in its place already."""
    if witness:
        witness.place(PLACEMENT)
    with progress("Twitching", None) as advance:
        return check_wiring(robot.profile, WheeledBody(console, robot, advance), seed)


def check_all(
    console: Console,
    robot: Robot,
    witness: Witness | None,
    scan: bool,
    seed: int,
    calibrate: Callable[[], Iterator[Finding]],
) -> Iterator[Finding]:
    """It calibrates once the rest is sound; but before a scan, which needs the wheels to answer a light touch."""
    sound = True
    for finding in chain(
        check_at_rest(console, robot, witness), check_wheels(console, robot, witness) if witness and not scan else ()
    ):
        sound &= finding.ok
        yield finding
    if sound:
        yield from calibrate()
    if scan:
        problems = scan_wiring(console, robot, witness, seed)[1]
        for problem in problems or ["both turn the right way"]:
            yield Finding("wheels", not problems, problem.rstrip("."))
    elif not witness:
        yield Finding("wheels", False, "untested, with nobody to watch. Use a terminal, or add --scan")


def check_at_rest(console: Console, robot: Robot, witness: Witness | None) -> Iterator[Finding]:
    """Everything but the wheels. With no witness, a sonar's place on the robot goes unchecked."""
    console.request("stop")
    samples = _sample(console)
    period_ms, measured = robot.period_ms, [status.interval_ms for status in samples]
    if abs(np.median(measured) - period_ms) <= 2:
        yield Finding("timing", True, f"a step every {np.median(measured):g} ms")
    else:
        yield Finding("timing", False, f"a step every {np.median(measured):g} ms, not {period_ms}. Lower loop.rate_hz")
    if robot.profile.battery:
        powered = not samples[-1].flags & UNPOWERED
        yield Finding("battery", powered, "on" if powered else "the motors have no power. Switch on, or charge it")
    if robot.profile.bumpers and all(status.flags & (BUMP_LEFT | BUMP_RIGHT) for status in samples):
        yield Finding("bumpers", False, "one reads as pressed. Free it, or change `active` under [bumpers]")

    for index, sonar in enumerate(robot.profile.ranges):
        part, readings = f"sonar {sonar.name}", [status.readings[index] for status in samples]
        if not isinstance(sonar, Sonar) and readings[-1] == UNPLUGGED:
            yield Finding(part, False, samples[-1].message or "its driver gives nothing. Check its power and wires")
        elif isinstance(sonar, Sonar) and readings[-1] == STUCK:
            yield Finding(part, False, f"its echo (pin {sonar.echo}) stays high. Power it off and on, or replace it")
        elif isinstance(sonar, Sonar) and readings.count(UNPLUGGED) > 1:
            pins = f"trigger (pin {sonar.trigger}) and echo (pin {sonar.echo})"
            yield Finding(part, False, f"it does not answer. Check its power, and that {pins} are not swapped")
        elif witness:
            yield Finding(part, *_find_hand(console, robot.info.ranges, index, samples, witness))
        else:
            yield Finding(part, True, "it answers")


def check_wheels(console: Console, robot: Robot, witness: Witness) -> Iterator[Finding]:
    assert robot.profile.motors
    for index, side in enumerate(SIDES):

        def spin(index: int = index) -> None:
            pulse(console, robot, index, SURE_DUTY)

        seen, part = witness.watch(spin), f"{side} wheel"
        ours, other, motor = seen[index], seen[1 - index], getattr(robot.profile.motors, side)
        flip = f"set invert = {str(not motor.invert).lower()} on the motor with pins {motor.pins}"
        if ours and other:
            yield Finding(part, False, f"both wheels turned. Look for a short or a wrong pin among {motor.pins}")
        elif other:
            also = f", and {flip}" if other < 0 else ""
            yield Finding(part, False, f"the wheels are swapped. Exchange left and right under [motors]{also}")
        elif ours:
            yield Finding(part, ours > 0, "turns forward" if ours > 0 else f"it is reversed. In the profile, {flip}")
        else:
            yield Finding(part, False, f"it did not turn. Check the battery and pins {motor.pins}")


def _sample(console: Console) -> list[Status]:
    console.link.wait(0.6)  # until every sonar has had a turn
    return [console.request("status") for _ in range(SAMPLES)]


def _find_hand(
    console: Console, names: list[str], index: int, before: list[Status], witness: Witness
) -> tuple[bool, str]:
    witness.cover(index)
    now_mm, before_mm = (
        np.median([status.ranges for status in samples], axis=0) for samples in (_sample(console), before)
    )
    witness.cover(None)
    if now_mm[index] < HAND_MM:
        return True, f"it sees the hand at {now_mm[index]:.0f} mm"
    for other in np.flatnonzero((now_mm < HAND_MM) & (before_mm >= HAND_MM)):
        return False, f"{names[other]} saw the hand instead. Exchange the two sonars' pins in the profile"
    return False, "it answers, but did not see the hand. Check which way it faces, and its 5 V supply"
