"""A watchdog that runs only while the motors may turn, so that it cannot reset the board during a transfer."""

import machine

_TIMEOUT_MS = 600  # three of the longest steps
_CONTROL = {"rp2040": 0x40058000, "rp2350a": 0x400D8000, "rp2350b": 0x400D8000}
_ATOMIC_CLEAR = 0x3000
_ENABLE = 1 << 30
_DAY_MS = 86_400_000


class Watchdog:
    def __init__(self, chip: str) -> None:
        self._control = _CONTROL.get(chip)
        self._timer: machine.WDT | None = None

    def feed(self) -> None:
        """Start it, or give it another period."""
        if self._timer:
            self._timer.feed()
        else:
            self._timer = machine.WDT(timeout=_TIMEOUT_MS)

    def pause(self) -> None:
        """`machine.WDT` has no way to stop, so clear the chip's enable bit; an ESP32 gets a day instead."""
        if not self._timer:
            return
        if self._control:
            machine.mem32[self._control + _ATOMIC_CLEAR] = _ENABLE
        else:
            machine.WDT(timeout=_DAY_MS)
        self._timer = None
