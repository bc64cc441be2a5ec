"""The LED. A pattern has a bit for each 128 ms of two seconds."""

from machine import Pin, bitstream

BEAT_BITS = 7
MODE_PATTERNS = (0x0001, 0x0F0F, 0xFFFF)  # idle blips, teach blinks, drive is lit
HOLD_PATTERNS = (0, 0, 0x0F0F, 0x3333)  # by what the button is asking for
FAULT_PATTERN = 0x5555
DISK_FULL_PATTERN = 0x5400  # three flickers, on top of the mode's pattern
_WS2812_TIMING_NS = (400, 850, 800, 450)


class Led:
    def __init__(self, config: tuple[int | str, bool, bool] | None) -> None:
        pin, self._neopixel, self._low_lights = config or (None, False, False)
        self._pin = None if pin is None else Pin(pin, Pin.OUT)

    def show(self, lit: int) -> None:
        if not self._pin:
            return
        if self._neopixel:
            bitstream(self._pin, 0, _WS2812_TIMING_NS, b"\x20\x20\x20" if lit else b"\0\0\0")
        else:
            self._pin.value(lit ^ self._low_lights)
