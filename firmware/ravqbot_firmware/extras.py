"""Run the drivers and the hook that a profile names. This is installed apart, as `ravqbot_extras`."""

import sys
from time import ticks_diff, ticks_ms
from typing import TYPE_CHECKING, Any

from machine import mem32

from ravqbot_shared.config import BoardConfig, ExtrasConfig, PartConfig, SensorsConfig
from ravqbot_shared.formats import PARTS_FOLDER
from ravqbot_shared.records import DARK, FULL, IDLE, MODE_NAMES, NO_ECHO, UNPLUGGED

if TYPE_CHECKING:
    from .drivers.motors import Motors
    from .session import Session

_BLIND_MS = 150  # one call that takes this long stops the robot
_SCRATCH = 0x0C  # the watchdog's register that outlives its reset
_NOTHING_NEW = -1

_parts: "list[Part]" = []


def load_part(config: PartConfig) -> Any:
    if PARTS_FOLDER not in sys.path:
        sys.path.append(PARTS_FOLDER)
    return __import__(config["module"])


class Part:
    """Times the calls into one module, and leaves word of which is running, in case it never returns."""

    def __init__(self, config: PartConfig, watchdog_register: int) -> None:
        self.place = config["place"]
        self.took_ms = self._began_ms = 0
        self.was_slow = False  # in the step before, which is what makes this one late
        self._scratch = watchdog_register and watchdog_register + _SCRATCH
        _parts.append(self)
        self._number = len(_parts)
        self.hung = bool(self._scratch) and mem32[self._scratch] == self._number

    def __enter__(self) -> None:
        if self._scratch:
            mem32[self._scratch] = self._number
        self._began_ms = ticks_ms()

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        self.took_ms += ticks_diff(ticks_ms(), self._began_ms)
        if self._scratch:
            mem32[self._scratch] = 0


def attach_driver(config: BoardConfig, motors: "Motors") -> None:
    own = config["extras"] and config["extras"]["motors"]
    if not own:
        return
    part, drive = Part(own, config["watchdog_register"]), load_part(own).Motors(own["options"]).drive
    left, right = motors.wheels

    def send() -> None:
        try:
            with part:
                drive(left.duty, right.duty)
        except Exception:
            if left.duty or right.duty:
                raise
            motors.kicking = True  # every way out comes through here, so the loop must live to try again

    motors.driver = send


class SensorPart(Part):
    def __init__(self, config: SensorsConfig, board: BoardConfig) -> None:
        super().__init__(config, board["watchdog_register"])
        self._read = load_part(config).Sensors(config["options"]).read
        self._first, self._levels, self._dead_steps = config["first"], config["levels"], config["dead_steps"]
        self._max_range_mm = board["max_range_mm"]
        self._values: list[Any] = [_NOTHING_NEW] * config["count"]
        self._latest = [UNPLUGGED] * config["count"]
        self._ages = [0] * config["count"]

    def fill(self, readings: memoryview) -> int:
        """Returns the index of a reading that has stopped coming, or -1."""
        values, latest, ages, dead = self._values, self._latest, self._ages, -1
        with self:
            self._read(values)
        for index in range(len(values)):
            value, values[index] = values[index], _NOTHING_NEW
            ages[index] = min(ages[index] + 1, self._dead_steps) if value == _NOTHING_NEW else 0
            # A line sensor that has yet to give a value has none that the network could be shown.
            is_blank = ages[index] and self._levels and latest[index] == UNPLUGGED
            if ages[index] == self._dead_steps or is_blank:
                latest[index], dead = UNPLUGGED, self._first + index
            elif ages[index]:
                pass
            elif self._levels:
                floor, line = self._levels[index]
                latest[index] = max(0, min(DARK, (int(value) - floor) * DARK // (line - floor)))
            else:
                latest[index] = int(value) if value is not None and 0 <= value < self._max_range_mm else NO_ECHO
            readings[self._first + index] = latest[index]
        return dead


class Extras:
    def __init__(self, board: BoardConfig, session: "Session") -> None:
        config: ExtrasConfig = board["extras"]  # type: ignore[assignment]
        self._session, self._names = session, config["names"]
        self._ranges, self._max_range_mm, self._period_ms = board["ranges"], board["max_range_mm"], board["period_ms"]
        self._sensors = [SensorPart(each, board) for each in config["sensors"]]
        hook = config["hook"]
        self._hook = hook and (Part(hook, board["watchdog_register"]), load_part(hook).step)
        for part in _parts:
            if part.hung and not session.fault:
                session.stop("slow", part.place)

    def sense(self) -> None:
        session = self._session
        for sensors in self._sensors:
            if (dead := sensors.fill(session.pilot.learner.raw)) >= 0 and session.mode != IDLE:
                session.stop("unplugged", self._names[dead])

    def finish(self) -> None:
        """Call the hook, and name whichever part is to blame if the step was too slow."""
        session = self._session
        if self._hook:
            guard, readings = session.pilot.guard, {}
            for index, reading in enumerate(session.pilot.learner.raw):
                is_range = index < self._ranges
                readings[self._names[index]] = min(reading, self._max_range_mm) / 1000 if is_range else reading / DARK
            with self._hook[0]:
                self._hook[1](MODE_NAMES[session.mode], readings, (guard.forward / FULL, guard.turn / FULL))
        for part in _parts:
            took_ms, was_slow = part.took_ms, part.was_slow
            part.took_ms, part.was_slow = 0, 4 * took_ms > self._period_ms
            if (took_ms >= _BLIND_MS and session.mode != IDLE) or (session.fault == "late" and was_slow):
                session.stop("slow", part.place)


def raw_values(config: SensorsConfig) -> list[Any]:
    """For `check`, from the REPL: what a driver gives, several times over."""
    sensors, rows = load_part(config).Sensors(config["options"]), []
    for _ in range(9):
        rows.append([_NOTHING_NEW] * config["count"])
        sensors.read(rows[-1])
    return rows
