"""Sensors behind a TLC1543, a serial ADC of 10 bits, as on the PicoGo."""

from time import sleep_us
from typing import Any

from machine import Pin, SoftSPI

_CONVERSION_US = 21


class Sensors:
    def __init__(self, options: dict[str, Any]) -> None:
        clock, address, data, select = options["pins"]
        self._select = Pin(select, Pin.OUT, value=1)
        self._bus = SoftSPI(baudrate=200_000, sck=Pin(clock), mosi=Pin(address), miso=Pin(data))
        self._channels = options["channels"]
        self._word = bytearray(2)

    def read(self, values: list[int]) -> None:
        """Each transfer names a channel, and brings back the one that was named before."""
        word, count = self._word, len(values)
        for index in range(count + 1):
            word[0] = self._channels[index % count] << 4
            self._select.value(0)
            self._bus.write_readinto(word, word)
            self._select.value(1)
            sleep_us(_CONVERSION_US)
            if index:
                values[index - 1] = word[0] << 2 | word[1] >> 6
