"""HC-SR04 sonars, fired one at a time, with their echoes timed by pin interrupts."""

from time import sleep_us, ticks_add, ticks_diff, ticks_ms, ticks_us

from machine import Pin

from ravqbot_shared.config import BoardConfig
from ravqbot_shared.records import MIN_PING_MS, NO_ECHO, SONAR_REST_MS, STUCK, UNPLUGGED

_LONGEST_HOLD_MS = 250  # with nothing in range, some healthy clones keep the echo line high for 200 ms


class Sonars:
    """Call `fire`, wait out the longest echo, then call `collect`."""

    def __init__(self, config: BoardConfig, readings: memoryview) -> None:
        self._readings = readings[: len(config["sonars"])]
        self._max_range_mm = config["max_range_mm"]
        self.names = [name for name, _, _ in config["sonars"]]
        self._triggers = [Pin(trigger, Pin.OUT, value=0) for _, trigger, _ in config["sonars"]]
        self._echoes = [Pin(echo, Pin.IN, Pin.PULL_DOWN) for _, _, echo in config["sonars"]]
        self._count = count = len(self.names)
        self._fired_ms = [ticks_add(ticks_ms(), -SONAR_REST_MS - 1)] * count
        self._faults = [0] * count  # turns in a row without a reading
        self._dead_turns = config["dead_turns"]
        self._heard = [NO_ECHO] * count  # the latest distance, until a second ping has missed it
        self._pinged = [NO_ECHO] * count
        self._fired_us = ticks_us()
        self.skips = False  # this turn gives no reading
        self._index = 0
        self._listening: Pin | None = None
        self._rose_us: int | None = None
        self._width_us: int | None = None
        self.forget()
        # Soft interrupts wait for viper code, so none runs during a ping.
        options = {"hard": True} if config["hard_irq"] else {}
        for echo in self._echoes:
            echo.irq(self._on_edge, Pin.IRQ_RISING | Pin.IRQ_FALLING, **options)

    def forget(self) -> None:
        """Something else has written over the readings."""
        self.unread = len(self._readings)
        for index in range(len(self._readings)):
            self._readings[index] = UNPLUGGED

    def fire(self) -> None:
        index, now_ms = self._index, ticks_ms()
        echo = self._echoes[index]
        self.skips = skips = 0 <= ticks_diff(now_ms, self._fired_ms[index]) <= SONAR_REST_MS
        if skips or echo():
            return  # the tail of the last pulse would be timed as a near obstacle
        since_us = ticks_diff(ticks_us(), self._fired_us)
        if 0 <= since_us < 1000 * MIN_PING_MS:
            sleep_us(1000 * MIN_PING_MS - since_us)
        self._fired_us = ticks_us()
        self._fired_ms[index] = now_ms
        trigger = self._triggers[index]
        if trigger is echo:  # a sonar with three pins
            trigger.init(Pin.OUT, value=0)
        trigger(1)
        sleep_us(10)
        trigger(0)
        if trigger is echo:
            trigger.init(Pin.IN, Pin.PULL_DOWN)
        self._rose_us = self._width_us = None
        self._listening = echo

    def awaits_echo(self) -> bool:
        return self._listening is not None and self._width_us is None

    def collect(self) -> None:
        index, listened, width_us = self._index, self._listening, self._width_us
        self._listening = None
        if self.skips:
            return
        faults = 0
        if not listened:
            # A clone still holds the echo line after a lost ping. That is no second sign that the way is clear.
            held = ticks_diff(ticks_ms(), self._fired_ms[index]) > _LONGEST_HOLD_MS
            reading = STUCK if held or self._readings[index] == STUCK else self._heard[index]
        elif width_us is not None and 0 <= (reading := width_us * 343 // 2000) < self._max_range_mm:
            self._heard[index] = self._pinged[index] = reading
        else:
            reading = UNPLUGGED if self._rose_us is None else NO_ECHO
            self._heard[index], self._pinged[index] = self._pinged[index], NO_ECHO
        if UNPLUGGED <= reading < NO_ECHO:
            faults = min(self._faults[index] + 1, self._dead_turns)
        self._readings[index], self._faults[index] = reading, faults
        if self.unread:
            self.unread -= 1
        self._index = (index + 1) % self._count

    def dead(self) -> int:
        """The first sonar that has given nothing for about a second, or -1."""
        return self._faults.index(self._dead_turns) if self._dead_turns in self._faults else -1

    def close(self) -> None:
        for echo in self._echoes:
            echo.irq(None)

    def _on_edge(self, pin: Pin) -> None:
        now_us = ticks_us()
        if pin is self._listening:
            if self._rose_us is None:
                self._rose_us = now_us
            elif self._width_us is None:
                self._width_us = ticks_diff(now_us, self._rose_us)
