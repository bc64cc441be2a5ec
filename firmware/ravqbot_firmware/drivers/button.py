"""The button. An interrupt notes its edges, since the loop cannot look while it writes to flash."""

from array import array
from time import ticks_diff, ticks_ms

from machine import Pin

from ravqbot_shared.config import SwitchConfig

from .switch import Switch

# What a press asks for, by how long it was held on an idle robot. Something that lies on the button asks for nothing.
PRESS = 1
TEACH_HOLD = 2
FORGET_HOLD = 3
_HOLD_MS = (2000, 5000, 10000)
_BOUNCE_MS = 10
_PLACES = 31  # a mask
_WHILE_WRITING = 2


class Button:
    def __init__(self, config: SwitchConfig | None, hard_irq: bool) -> None:
        self.writing = False  # the session sets it
        self.down = 0
        self._down_ms = 0
        self._was_running = False  # during this press
        # A ring of bursts of edges: when each ended, and the level that it left. Only the interrupt moves `head`.
        self._times_ms, self._levels = array("i", range(_PLACES + 1)), bytearray(_PLACES + 1)
        self.head = self.tail = 0
        self._low = config[1] if config else 0
        self._switch = Switch(config) if config else None
        self._ignored = self.down = self._switch.pressed() if self._switch else 0  # held at power-on
        if self._switch:
            self._switch.pin.irq(self._on_edge, Pin.IRQ_RISING | Pin.IRQ_FALLING, **{"hard": True} if hard_irq else {})

    def take(self, running: bool) -> int:
        """What the next finished press asks for, or 0. Call it until it gives 0, in each step with news."""
        self._was_running |= running
        while self.tail != self.head:
            at_ms, level = self._times_ms[self.tail], self._levels[self.tail]
            if 0 <= ticks_diff(ticks_ms(), at_ms) < _BOUNCE_MS:
                return 0
            self.tail = self.tail + 1 & _PLACES
            # Edges that change nothing are noise, unless a write has hidden a whole press or gap between them.
            if level & 1 != self.down or level & _WHILE_WRITING:
                asked = self._asking(at_ms) if self.down else 0 if level & 1 else PRESS
                self.down, self._down_ms, self._was_running, self._ignored = level & 1, at_ms, running, 0
                if asked:
                    return asked
        if self.down and self._switch:
            self._switch.pressed()  # frees a latched input
        return 0

    def asking(self) -> int:
        """What letting go now would ask for."""
        return self._asking(ticks_ms()) if self.down else 0

    def close(self) -> None:
        if self._switch:
            self._switch.pin.irq(None)

    def _asking(self, until_ms: int) -> int:
        if self._ignored or self._was_running:
            return 0 if self._ignored else PRESS
        held_ms = ticks_diff(until_ms, self._down_ms)
        return (
            PRESS
            if held_ms < _HOLD_MS[0]
            else TEACH_HOLD
            if held_ms < _HOLD_MS[1]
            else FORGET_HOLD * (held_ms < _HOLD_MS[2])
        )

    def _on_edge(self, pin: Pin) -> None:
        now_ms, at = ticks_ms(), self.head - 1 & _PLACES
        if self.head == self.tail or not 0 <= ticks_diff(now_ms, self._times_ms[at]) < _BOUNCE_MS:
            at = self.head
            self.head = at + 1 & _PLACES
            self._levels[at] = 0
        # Sit the bounce out, or an erase could cut it in two and make it look like a press. An interrupt may not sleep.
        while self.writing and ticks_diff(ticks_ms(), now_ms) < _BOUNCE_MS:
            pass
        self._times_ms[at] = ticks_ms()
        self._levels[at] = self._levels[at] & _WHILE_WRITING | self.writing << 1 | pin.value() ^ self._low
