"""Sensors that each give a voltage, as the line sensors of the XRP and the Kitronik do."""

from typing import Any

from machine import ADC, Pin


class Sensors:
    def __init__(self, options: dict[str, Any]) -> None:
        widest = {"atten": ADC.ATTN_11DB} if hasattr(ADC, "ATTN_11DB") else {}  # an ESP32 has several ranges
        self._inputs = [ADC(Pin(pin), **widest) for pin in options["channels"]]

    def read(self, values: list[int]) -> None:
        for index in range(len(values)):
            values[index] = self._inputs[index].read_u16()
