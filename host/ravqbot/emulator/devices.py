"""Sonars, motors and switches between the emulated chip's pins and a simulated body."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from ravqbot.board.calibrate import FINGER_M
from ravqbot.discovery.wiring import Placement
from ravqbot.emulator.chip import Rp2040
from ravqbot.emulator.motor import INERTIA_S, Bridge, GearMotor
from ravqbot.emulator.parts import COUNTERPARTS
from ravqbot.errors import UsageError, unknown
from ravqbot.hardware import Motor, Profile, Sensors, Switch
from ravqbot.hardware.profile import SIDES
from ravqbot.sim.body import Body
from ravqbot.sim.conditions import IDEAL, Conditions
from ravqbot.worlds import World
from ravqbot_shared.records import BUMP_LEFT, BUMP_RIGHT, NO_ECHO

TICK_S = 0.01
TICKS_PER_TRACK_POINT = 10
ECHO_DELAY_S = 0.0005
SOUND_S_PER_MM = 2 / 343_000
NO_ECHO_PULSE_S = 0.038
CLONE_PULSE_S = 0.2  # how long some healthy clones hold the echo line when they hear nothing
HAND_MM = 150
ENCODER_TICKS_PER_M = 780  # as on an XRP
NOTICED_RAD = math.radians(2)  # a person takes less of a turn than this for straight
PLAIN_FAULTS = (
    "swapped-motors",
    "unpowered",
    "jammed",
    "l298n",
    "grey-floor",
    *(f"{a}-{b}" for a in ("reversed", "jammed") for b in SIDES),
)


class Devices:
    """It is also the witness whom `check` would ask."""

    def __init__(self, chip: Rp2040, profile: Profile, world: World, seed: int, conditions: Conditions = IDEAL) -> None:
        if profile.chip != "rp2040" or profile.motors is None:
            raise UsageError(
                f"The virtual robot is an RP2040, and the profile {profile.name} is for "
                f"{profile.chip or 'simulation only'}. Use `sim`, or a profile such as pico-5 or xrp-beta."
            )
        self.chip = chip
        self.profile = profile
        self.motors = profile.motors
        self.body = Body(profile, world, seed, conditions)
        self._seed = seed
        # These may change while the robot runs.
        self.faults: set[str] = set()
        self.sonar_faults: dict[int, str] = {}
        self.covered_sonar: int | None = None  # by a hand
        self.wheel_travel_m = np.zeros(2)
        self.track: list[tuple[float, float]] = []  # x_m, y_m
        self._wheels = [
            GearMotor(band, gain * profile.body.wheel_speed_m_s, max(INERTIA_S, conditions.lag_s))
            for gain, band in conditions.wheels(profile, seed)
        ]
        self._edges = [0.0, 0.0]
        self._ticks = 0
        self._line_indexes = {mount.name: index for index, mount in enumerate(profile.lines)}
        self._echo_high = [False] * len(profile.sonars)
        for index, sonar in enumerate(profile.sonars):
            assert sonar.trigger is not None
            chip.on_fall(sonar.trigger, partial(self._ping, index))
        self.shaded: list[str] | None = None  # line sensors with a line held under them, and none under the others
        self.own_motors = [0.0, 0.0]  # duties, for a model of the chip behind a user's driver to set
        for sensors in profile.sensors:
            if not sensors.driver:
                COUNTERPARTS[sensors.traits.driver](chip, sensors, partial(self._level, sensors))
        self._tick()

    def add_faults(self, names: Iterable[str]) -> None:
        """Faults as `--fault` spells them."""
        sonars = {
            f"{kind}:{sonar.name}": (index, kind)
            for index, sonar in enumerate(self.profile.sonars)
            for kind in ("unplugged", "stuck", "clone")
        }
        amounts = {}
        for name in names:
            if name in sonars:
                self.sonar_faults[sonars[name][0]] = sonars[name][1]
            elif name in PLAIN_FAULTS:
                self.faults.add(name)
            elif found := re.fullmatch(r"(weak-left|weak-right|dead-band):(0?\.\d+|0)", name):
                amounts[found[1]] = float(found[2])
            else:
                raise unknown(
                    "fault", name, [*PLAIN_FAULTS, *sonars, "weak-left:0.15", "weak-right:0.15", "dead-band:0.3"]
                )
        if amounts:  # these say how the wheels really are, whatever the profile has measured
            friction, top_m_s = amounts.get("dead-band", self.motors.dead_band), self.profile.body.wheel_speed_m_s
            self._wheels = [
                replace(wheel, friction=friction, top_speed_m_s=top_m_s * (1 - amounts.get(f"weak-{side}", 0)))
                for side, wheel in zip(SIDES, self._wheels, strict=True)
            ]

    def cover(self, sonar: int | None) -> None:
        self.covered_sonar = sonar

    def shade(self, sensors: list[str] | None) -> bool:
        self.shaded = sensors
        return True

    def _level(self, sensors: Sensors, index: int) -> float:
        """Without the fault `grey-floor`, a line sensor is just as its kind is expected to be."""
        channel, (floor, line) = sensors.channels[index], sensors.traits.levels
        if self.shaded is None:
            darkness = self.body.darkness(self._line_indexes[channel.name])
        else:
            darkness = channel.name in self.shaded
        if "grey-floor" in self.faults:
            darkness = 0.4 + 0.4 * darkness
        return floor + (line - floor) * darkness

    def place(self, placement: Placement) -> None:
        start = (-placement.distance_m, 0, placement.angle_deg)
        self.body = Body(
            self.profile, World(name="a wall", start=start, walls=[(0, -3, 0, 3)]), self._seed, self.body.conditions
        )

    def watch(self, spin: Callable[[], None]) -> tuple[int, int]:
        before_m = self.wheel_travel_m.copy()
        spin()
        left, right = np.sign(np.round(self.wheel_travel_m - before_m, 3)).astype(int).tolist()
        return left, right

    def rolled(self, wheel: int, pulse: Callable[[], None]) -> bool:
        before_m = self.wheel_travel_m.copy()
        pulse()
        return bool(np.abs(self.wheel_travel_m - before_m).max() > FINGER_M)

    def veered(self, drive: Callable[[], None]) -> int:
        before_rad = self.body.pose[2]
        drive()
        turn_rad = self.body.pose[2] - before_rad
        return int(np.sign(turn_rad)) if abs(turn_rad) > NOTICED_RAD else 0

    def put_back(self) -> None:
        for wheel in self._wheels:
            wheel.speed = 0
        self.body = Body(self.profile, self.body.world, self._seed, self.body.conditions)

    def wheel_duties(self) -> tuple[float, float]:
        """What the driver puts across the left and right motors, from -1 to 1, going by the pins alone."""
        return self._bridge(0).duty, self._bridge(1).duty

    def _bridge(self, side: int) -> Bridge:
        motor = self.motors.wheels[side]
        levels, scheme = [self.chip.duty(pin) for pin in motor.pins], self.motors.scheme
        if self.motors.enable_pin is not None and not self.chip.duty(self.motors.enable_pin):
            return Bridge()
        if scheme in ("servo", "driver"):
            duty = self._servo_duty(motor) if motor.pins else self.own_motors[side]
            return Bridge(-duty if motor.invert else duty, True)
        if scheme == "two-pwm":
            duty, brakes = levels[0] - levels[1], max(levels) == 1
        elif scheme == "dir-pwm":
            duty, brakes = levels[1] * (1 - 2 * levels[0]), True
        else:
            duty, brakes = (levels[0] - levels[1]) * levels[2], "l298n" not in self.faults and any(levels[:2])
        return Bridge(-duty if motor.invert else duty, brakes, self.chip.frequency_hz(motor.pins[-1]))

    def _servo_duty(self, motor: Motor) -> float:
        """It ignores pulses that are missing, or come at the wrong rate."""
        rate_hz = self.chip.frequency_hz(motor.pins[0])
        pulse_us = 1e6 * self.chip.duty(motor.pins[0]) / rate_hz
        return max(-1, min(1, (pulse_us - motor.stop_us) / 500)) if 40 < rate_hz < 60 and 500 < pulse_us < 2500 else 0

    def _travel_m(self) -> list[float]:
        """Of each wheel, in this tick."""
        faults, travel_m = self.faults, []
        motors = (1, 0) if "swapped-motors" in faults else (0, 1)
        for side, wheel, motor in zip(SIDES, self._wheels, motors, strict=True):
            if faults & {"unpowered", "jammed", f"jammed-{side}"}:
                wheel.speed = 0
                travel_m.append(0.0)
            else:
                direction = -1 if f"reversed-{side}" in faults else 1
                travel_m.append(wheel.run(self._bridge(motor), TICK_S) * direction * self.body.battery)
        return travel_m

    def _tick(self) -> None:
        profile, body = self.profile, self.body
        self.chip.after(TICK_S, self._tick)
        left, right = self._travel_m()
        bumps = body.bumps
        if left or right:
            self.wheel_travel_m += (left, right)
            body.move((left + right) / 2, (right - left) / profile.body.track_m)
        if profile.bumpers and body.bumps != bumps:
            self.set_switch(profile.bumpers.left, bool(body.bumps & BUMP_LEFT))
            self.set_switch(profile.bumpers.right, bool(body.bumps & BUMP_RIGHT))
        if profile.encoders and not body.blocked:
            for wheel, (pin, metres) in enumerate(((profile.encoders.left, left), (profile.encoders.right, right))):
                edges, self._edges[wheel] = divmod(self._edges[wheel] + abs(metres) * ENCODER_TICKS_PER_M, 1)
                for tick in range(int(edges)):
                    self.chip.after(TICK_S * tick / edges, partial(self.chip.drive, pin, False))
                    self.chip.after(TICK_S * (tick + 0.5) / edges, partial(self.chip.drive, pin, True))
        if profile.battery:
            self.chip.set_analogue(profile.battery.pin, 0 if "unpowered" in self.faults else 65535)
        if self._ticks % TICKS_PER_TRACK_POINT == 0 and (left or right):
            self.track.append((body.pose[0], body.pose[1]))
        self._ticks += 1

    def set_switch(self, switch: Switch, pressed: bool) -> None:
        self.chip.drive(switch.pin, pressed == (switch.active == "high"))

    def _ping(self, index: int) -> None:
        fault = self.sonar_faults.get(index)
        if fault == "unplugged" or self._echo_high[index]:
            return
        reading_mm = HAND_MM if index == self.covered_sonar else self.body.ping(index)
        if fault == "clone" and reading_mm == NO_ECHO:
            pulse_s = CLONE_PULSE_S
        else:
            pulse_s = NO_ECHO_PULSE_S if reading_mm == NO_ECHO else reading_mm * SOUND_S_PER_MM
        self.chip.after(ECHO_DELAY_S, partial(self._set_echo, index, True))
        if fault != "stuck":
            self.chip.after(ECHO_DELAY_S + pulse_s, partial(self._set_echo, index, False))

    def _set_echo(self, index: int, high: bool) -> None:
        pin = self.profile.sonars[index].echo
        assert pin is not None
        self._echo_high[index] = high
        self.chip.drive(pin, high)
