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
        count = len(self.names)
        self._fired_ms = [ticks_add(ticks_ms(), -SONAR_REST_MS - 1)] * count
        self._faults = [0] * count  # turns in a row without a reading
        self._dead_turns = config["dead_turns"]
        self._heard = [NO_ECHO] * count  # the latest distance, until a second ping has missed it
        self._pinged = [NO_ECHO] * count
        self._fired_us = ticks_us()
        self.skips = False  # this turn gives no reading
        self._index = 0
        self._listening: Pin | None = None
        self._edges = self._rose_us = self._fell_us = 0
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
        index = self._index
        echo = self._echoes[index]
        self.skips = 0 <= ticks_diff(ticks_ms(), self._fired_ms[index]) <= SONAR_REST_MS
        if self.skips or echo.value():
            return  # the tail of the last pulse would be timed as a near obstacle
        early_us = 1000 * MIN_PING_MS - ticks_diff(ticks_us(), self._fired_us)
        if 0 < early_us <= 1000 * MIN_PING_MS:
            sleep_us(early_us)
        self._fired_ms[index] = ticks_ms()
        trigger = self._triggers[index]
        if trigger is echo:  # a sonar with three pins
            trigger.init(Pin.OUT, value=0)
        trigger.value(1)
        sleep_us(10)
        trigger.value(0)
        if trigger is echo:
            trigger.init(Pin.IN, Pin.PULL_DOWN)
        self._edges = 0
        self._listening = echo
        self._fired_us = ticks_us()

    def awaits_echo(self) -> bool:
        return self._listening is not None and self._edges < 2

    def collect(self) -> None:
        index = self._index
        if self.skips:
            self._listening = None
            return
        if not self._listening:
            # A clone still holds the echo line after a lost ping. That is no second sign that the way is clear.
            held = ticks_diff(ticks_ms(), self._fired_ms[index]) > _LONGEST_HOLD_MS
            reading = STUCK if held or self._readings[index] == STUCK else self._heard[index]
        elif self._edges < 2:
            reading = NO_ECHO if self._edges else UNPLUGGED
        else:
            reading = ticks_diff(self._fell_us, self._rose_us) * 343 // 2000
            if not 0 <= reading < self._max_range_mm:
                reading = NO_ECHO
        if self._listening:
            self._heard[index] = reading if reading < UNPLUGGED else self._pinged[index]
            self._pinged[index] = reading if reading < UNPLUGGED else NO_ECHO
        self._listening = None
        self._readings[index] = reading
        if self.unread:
            self.unread -= 1
        self._faults[index] = min(self._faults[index] + 1, self._dead_turns) if UNPLUGGED <= reading < NO_ECHO else 0
        self._index = (index + 1) % len(self.names)

    def dead(self) -> int:
        """The first sonar that has given nothing for about a second, or -1."""
        return self._faults.index(self._dead_turns) if self._dead_turns in self._faults else -1

    def close(self) -> None:
        for echo in self._echoes:
            echo.irq(None)

    def _on_edge(self, pin: Pin) -> None:
        now_us = ticks_us()
        if pin is self._listening:
            if self._edges == 0:
                self._rose_us = now_us
            elif self._edges == 1:
                self._fell_us = now_us
            self._edges += 1
