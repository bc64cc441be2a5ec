"""Pololu's line sensors: each charges a capacitor, which reflected light drains. A value is the microseconds taken."""

from time import sleep_us
from typing import Any

from machine import Pin, time_pulse_us

_CHARGE_US = 32
_LONGEST_US = 1024
_STILL_HIGH = -1


class Sensors:
    def __init__(self, options: dict[str, Any]) -> None:
        self._emitters = Pin(options["pins"][0], Pin.IN)
        self._inputs = [Pin(pin, Pin.IN) for pin in options["channels"]]

    def read(self, values: list[int]) -> None:
        self._emitters.init(Pin.OUT, value=1)
        for index in range(len(values)):
            pin = self._inputs[index]
            pin.init(Pin.OUT, value=1)
            sleep_us(_CHARGE_US)
            pin.init(Pin.IN)
            took_us = time_pulse_us(pin, 1, _LONGEST_US)
            values[index] = _LONGEST_US if took_us == _STILL_HIGH else max(0, took_us)
        self._emitters.init(Pin.IN)  # the battery is read through the same pin
