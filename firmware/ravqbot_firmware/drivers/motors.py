"""Two DC motors behind any of the three common kinds of bridge, or behind a driver in a module of its own."""

from time import ticks_add, ticks_ms
from typing import Any

from machine import PWM, Pin

from ravqbot_shared.config import MotorsConfig, WheelConfig

_HIGH = 65535
_KICK_MS = 20
_REVERSING_KICKS = 3


class Wheel:
    def __init__(self, config: MotorsConfig, wheel: WheelConfig) -> None:
        self.pins = wheel["pins"]
        self.forward_duty, self.turn_duty = wheel["forward_duty"], wheel["turn_duty"]
        self.effort = 0  # the duty beyond the dead band; positive drives the robot forward
        self.duty = 0  # the whole of it, as it is wired
        self._kicks, self._forward = 0, True
        self._steady_duty = 0  # what follows the kick that is under way
        self._invert, self._min_duty, self._max_duty = wheel["invert"], wheel["min_duty"], config["max_duty"]
        pins = [Pin(number, Pin.OUT, value=0) for number in self.pins]
        count = 2 if config["scheme"] == "two-pwm" else 1
        self._pwms = [PWM(pin, freq=config["pwm_hz"], duty_u16=0).duty_u16 for pin in pins[-count:]]
        self._directions = pins[:-count]

    def turn(self, effort: int, raw: bool) -> bool:
        """True if that took a kick, which lasts until `settle`. A wheel at rest needs more than one that rolls."""
        former, self.effort = self.effort, effort
        duty = boost = -effort if effort < 0 else effort
        if effort:
            if not former or former ^ effort < 0:
                # One that is reversed may still be rolling, and come to rest only after the first kick.
                self._kicks = 1 if raw or self._forward == (effort > 0) else _REVERSING_KICKS
                self._forward = effort > 0
            if not raw:
                boost = self._min_duty
                duty += boost
            if self._kicks:
                self._kicks -= 1
                self._steady_duty = duty
                self._put(duty + boost)
                return True
        self._steady_duty = 0
        self._put(duty)
        return False

    def settle(self) -> None:
        if self._steady_duty:
            self._put(self._steady_duty)

    def _put(self, duty: int) -> None:
        if duty > self._max_duty:
            duty = self._max_duty
        backward = (self.effort < 0) != self._invert
        self.duty = -duty if backward else duty
        pwms, directions = self._pwms, self._directions
        if directions:
            directions[-1](backward)
            if len(directions) == 2:
                directions[0](not backward)
            pwms[0](duty)
        elif pwms:
            # Slow decay. Between pulses both inputs are high, which keeps the current flowing; both low would end it.
            pwms[not backward](_HIGH - duty)
            pwms[backward](_HIGH)

    def coast(self) -> None:
        self.effort = self.duty = self._steady_duty = 0
        for pwm in self._pwms:
            pwm(0)


class Motors:
    def __init__(self, config: MotorsConfig) -> None:
        self.wheels = [Wheel(config, wheel) for wheel in config["wheels"]]
        self.kicking = False  # then the loop calls `end_kick` at `kick_end_ms`
        self.kick_end_ms = ticks_ms()
        self.driver: Any = None  # called after each change of the wheels' duties
        self._held: int | None = None  # the command that the pins already carry out
        self._enable = None if config["enable_pin"] is None else Pin(config["enable_pin"], Pin.OUT, value=0)

    def drive(self, forward: int, turn: int) -> None:
        """A wheel that is to stand still is braked."""
        command = forward << 8 ^ turn & 0xFF
        if command != self._held:
            left, right = self.wheels
            self.apply(
                forward * left.forward_duty - turn * left.turn_duty,
                forward * right.forward_duty + turn * right.turn_duty,
                False,
            )
            if not (self.kicking or self.driver):
                self._held = command

    def apply(self, left_effort: int, right_effort: int, raw: bool) -> None:
        """With `raw`, the efforts are the whole duties."""
        left, right = self.wheels
        self._held = None
        self.kicking = left.turn(left_effort, raw) | right.turn(right_effort, raw)
        self.kick_end_ms = ticks_add(ticks_ms(), _KICK_MS)
        if self._enable:
            self._enable(1)
        if self.driver:
            self.driver()

    def end_kick(self) -> None:
        self.kicking = False
        for wheel in self.wheels:
            wheel.settle()
        if self.driver:
            self.driver()

    def coast(self) -> None:
        self.kicking, self._held = False, None
        if self._enable:
            self._enable(0)
        for wheel in self.wheels:
            wheel.coast()
        if self.driver:
            self.driver()

    def release(self) -> None:
        """Stop for good. PWM hardware outlives a program, and can freeze high, so take the pins back from it."""
        self.coast()
        for number in self.wheels[0].pins + self.wheels[1].pins:
            Pin(number, Pin.OUT, value=0)
