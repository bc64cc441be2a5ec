"""Two DC motors behind any of the three common kinds of bridge, or behind a driver in a module of its own."""

from typing import Any

from machine import PWM, Pin

from ravqbot_shared.config import MotorsConfig, WheelConfig

_HIGH = 65535
_REVERSING_KICKS = 3


class Wheel:
    def __init__(self, config: MotorsConfig, wheel: WheelConfig) -> None:
        self.pins = wheel["pins"]
        self.forward_duty, self.turn_duty = wheel["forward_duty"], wheel["turn_duty"]
        self.effort = 0  # the duty beyond the dead band; positive drives the robot forward
        self.duty = 0  # the whole of it, as it is wired
        self._kicks, self._forward = 0, True
        self._invert, self._min_duty, self._max_duty = wheel["invert"], wheel["min_duty"], config["max_duty"]
        pins = [Pin(number, Pin.OUT, value=0) for number in self.pins]
        count = 2 if config["scheme"] == "two-pwm" else 1
        self._pwms = [PWM(pin, freq=config["pwm_hz"], duty_u16=0) for pin in pins[-count:]]
        self._directions = pins[:-count]

    def turn(self, effort: int, raw: bool, may_kick: bool) -> bool:
        """True if that took a kick, which lasts until the next call. A wheel at rest needs more than one that rolls."""
        if effort > 0 >= self.effort or effort < 0 <= self.effort:
            # One that is reversed may still be rolling, and come to rest only after the first kick.
            self._kicks = 1 if raw or self._forward == (effort > 0) else _REVERSING_KICKS
            self._forward = effort > 0
        kick = may_kick and effort != 0 and self._kicks > 0
        self._kicks -= kick
        self.effort = effort
        duty = abs(effort) + (0 if raw or not effort else self._min_duty)
        duty = min(duty << 1 if kick and raw else duty + self._min_duty * kick, self._max_duty)
        backward = (effort < 0) != self._invert
        self.duty = -duty if backward else duty
        if self._directions:
            self._directions[-1].value(backward)
            if len(self._directions) == 2:
                self._directions[0].value(not backward)
            self._pwms[0].duty_u16(duty)
        elif self._pwms:
            # Slow decay. Between pulses both inputs are high, which keeps the current flowing; both low would end it.
            self._pwms[not backward].duty_u16(_HIGH - duty)
            self._pwms[backward].duty_u16(_HIGH)
        return kick

    def coast(self) -> None:
        self.effort = self.duty = 0
        for pwm in self._pwms:
            pwm.duty_u16(0)


class Motors:
    def __init__(self, config: MotorsConfig) -> None:
        self.wheels = [Wheel(config, wheel) for wheel in config["wheels"]]
        self.kicking = False  # the loop soon calls `end_kick`
        self.driver: Any = None  # called after each change of the wheels' duties
        self._raw = False
        self._enable = [Pin(number, Pin.OUT, value=0) for number in config["enable_pins"]]

    def drive(self, forward: int, turn: int) -> None:
        """A wheel that is to stand still is braked."""
        left, right = self.wheels
        self.apply(
            forward * left.forward_duty - turn * left.turn_duty, forward * right.forward_duty + turn * right.turn_duty
        )

    def apply(self, left_effort: int, right_effort: int, raw: bool = False, may_kick: bool = True) -> None:
        """With `raw`, the efforts are the whole duties."""
        self._raw = raw
        self.kicking = self.wheels[0].turn(left_effort, raw, may_kick) | self.wheels[1].turn(
            right_effort, raw, may_kick
        )
        for pin in self._enable:
            pin.value(1)
        if self.driver:
            self.driver()

    def end_kick(self) -> None:
        self.apply(self.wheels[0].effort, self.wheels[1].effort, self._raw, False)

    def coast(self) -> None:
        self.kicking = False
        for pin in self._enable:
            pin.value(0)
        for wheel in self.wheels:
            wheel.coast()
        if self.driver:
            self.driver()

    def release(self) -> None:
        """Stop for good. PWM hardware outlives a program, and can freeze high, so take the pins back from it."""
        self.coast()
        for number in self.wheels[0].pins + self.wheels[1].pins:
            Pin(number, Pin.OUT, value=0)
