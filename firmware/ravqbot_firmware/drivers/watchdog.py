"""A watchdog that runs only while the motors may turn, so that it cannot reset the board during a transfer."""

from collections.abc import Callable

import machine

_TIMEOUT_MS = 600  # three of the longest steps
_ATOMIC_CLEAR = 0x3000
_ENABLE = 1 << 30
_DAY_MS = 86_400_000


class Watchdog:
    def __init__(self, control_register: int) -> None:
        self._control = control_register
        self._running = False
        self.feed: Callable[[], None] = self._start  # starts it, or gives it another period

    def _start(self) -> None:
        self._running, self.feed = True, machine.WDT(timeout=_TIMEOUT_MS).feed

    def pause(self) -> None:
        """`machine.WDT` has no way to stop, so clear the chip's enable bit; a chip without one gets a day instead."""
        if not self._running:
            return
        if self._control:
            machine.mem32[self._control + _ATOMIC_CLEAR] = _ENABLE
        else:
            machine.WDT(timeout=_DAY_MS)
        self._running, self.feed = False, self._start
