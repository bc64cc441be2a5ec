"""Continuous-rotation servos as wheels."""

from typing import Any

from machine import PWM, Pin

_PULSES_HZ = 50
_FULL_SPEED_US = 500  # either side of the pulse at which it stands still


class Motors:
    def __init__(self, options: dict[str, Any]) -> None:
        self._left, self._right = (PWM(Pin(pin), freq=_PULSES_HZ, duty_u16=0) for pin in options["pins"])
        self._left_us, self._right_us = options["stop_us"]

    def drive(self, left: int, right: int) -> None:
        self._left.duty_ns(_pulse_ns(left, self._left_us))
        self._right.duty_ns(_pulse_ns(right, self._right_us))


def _pulse_ns(duty: int, stop_us: int) -> int:
    """No pulse at all is the only sure stop: a servo whose centre is a little off would creep."""
    return 1000 * (stop_us + duty * _FULL_SPEED_US // 65535) if duty else 0
