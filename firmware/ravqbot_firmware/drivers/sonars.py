"""HC-SR04 sonars, fired one at a time, with their echoes timed by pin interrupts."""

from collections.abc import Callable, Generator
from time import sleep_us, ticks_diff, ticks_ms, ticks_us

from machine import Pin

from ravqbot_shared.config import BoardConfig
from ravqbot_shared.records import NO_ECHO, STUCK, UNPLUGGED

_LONGEST_HOLD_MS = 220  # after a miss. With nothing in range, some healthy clones keep the echo line high for 200 ms


class Sonars:
    def __init__(self, config: BoardConfig, readings: memoryview) -> None:
        self._readings = readings[: len(config["sonars"])]
        self._max_range_mm = config["max_range_mm"]
        self.names = [name for name, _, _ in config["sonars"]]
        self._pins = [
            (Pin(trigger, Pin.OUT, value=0), Pin(echo, Pin.IN, Pin.PULL_DOWN), (index + 1) % len(self.names))
            for index, (_, trigger, echo) in enumerate(config["sonars"])
        ]
        self._pings, self._rests = config["pings"], config["sonar_rests"]
        self._faults = [0] * len(self.names)  # turns in a row without a reading
        self._dead_turns = config["dead_turns"]
        # Soft interrupts wait for viper code, so none runs during a ping.
        self._irq_options = {"hard": True} if config["hard_irq"] else {}
        self.awaits_echo: Callable[[], bool] = bool  # `sweep` replaces it
        self.forget()

    def forget(self) -> None:
        """Something else has written over the readings."""
        self.unread = len(self._readings)  # the pings that it takes to read them all again
        for index in range(len(self._readings)):
            self._readings[index] = UNPLUGGED

    def sweep(self) -> Generator[None, bool | None, None]:
        """Yields after firing each sonar, to have its echo waited out; and after a step's pings, once with all quiet.

        Send it True if the chip has frozen meanwhile. It is a generator so that its state is in locals, which a board
        reaches several times as fast as attributes.
        """
        listening = rose_us = width_us = None

        def on_edge(pin: Pin) -> None:
            nonlocal rose_us, width_us
            if pin is listening:
                if rose_us is None:
                    rose_us = ticks_us()
                elif width_us is None:
                    width_us = ticks_diff(ticks_us(), rose_us)

        pins, readings, faults, max_range_mm = self._pins, self._readings, self._faults, self._max_range_mm
        for _, echo, _ in pins:
            echo.irq(on_edge, Pin.IRQ_RISING | Pin.IRQ_FALLING, **self._irq_options)
        self.awaits_echo = lambda: listening is not None and width_us is None
        # Each one's last ping, the ping before its last miss, and the time of that miss.
        pinged, heard, missed_ms = [NO_ECHO] * len(pins), [NO_ECHO] * len(pins), [ticks_ms()] * len(pins)
        following, turns, rests = 0, tuple(range(self._pings)), self._rests
        while True:
            for _ in turns:
                index = following
                trigger, echo, following = pins[index]
                rose_us = width_us = None
                busy = echo()  # then the tail of the last pulse would be timed as a near obstacle
                if not busy:
                    if trigger is echo:  # a sonar with three pins
                        trigger.init(Pin.OUT, value=0)
                    trigger(1)
                    sleep_us(10)
                    trigger(0)
                    if trigger is echo:
                        trigger.init(Pin.IN, Pin.PULL_DOWN)
                    listening = echo
                spoilt = yield
                listening = None
                if spoilt:  # so it goes again, after a rest
                    following, heard[index], missed_ms[index] = index, pinged[index], ticks_ms()
                    continue
                if width_us and 0 <= (reading := width_us * 343 // 2000) < max_range_mm:
                    readings[index] = pinged[index] = reading
                    faults[index] = 0
                    continue
                if busy:
                    # A clone still holds the line after a lost ping. That is no second sign that the way is clear.
                    held = not 0 <= ticks_diff(ticks_ms(), missed_ms[index]) <= _LONGEST_HOLD_MS
                    reading = STUCK if held or readings[index] == STUCK else heard[index]
                else:
                    reading = UNPLUGGED if rose_us is None else NO_ECHO
                    heard[index], pinged[index], missed_ms[index] = pinged[index], NO_ECHO, ticks_ms()
                readings[index] = reading
                faults[index] = min(faults[index] + 1, self._dead_turns) if UNPLUGGED <= reading < NO_ECHO else 0
            if self.unread and not spoilt:
                self.unread = max(0, self.unread - len(turns))
            yield
            if rests or spoilt:
                yield
                yield

    def dead(self) -> int:
        """The first sonar that has given nothing for about a second, or -1."""
        return self._faults.index(self._dead_turns) if self._dead_turns in self._faults else -1

    def close(self) -> None:
        for _, echo, _ in self._pins:
            echo.irq(None)
