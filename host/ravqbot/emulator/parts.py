"""What each of our sensor drivers finds at its pins. A function here has the name of its driver."""

from collections.abc import Callable
from functools import partial

from ravqbot.emulator.chip import Rp2040
from ravqbot.hardware import Sensors

Level = Callable[[int], float]  # a channel's value just now, in its driver's units


def analogue(chip: Rp2040, sensors: Sensors, level: Level) -> None:
    for index, channel in enumerate(sensors.channels):
        chip.on_conversion(channel.pin or 0, partial(level, index))


def decay(chip: Rp2040, sensors: Sensors, level: Level) -> None:
    def release(index: int, pin: int) -> None:
        chip.drive(pin, True)
        is_lit = chip.duty(sensors.pins[0])
        chip.after(level(index) / 1e6 if is_lit else 0.002, partial(chip.drive, pin, False))

    for index, channel in enumerate(sensors.channels):
        chip.on_release(channel.pin or 0, partial(release, index, channel.pin or 0))


def tlc1543(chip: Rp2040, sensors: Sensors, level: Level) -> None:
    """It takes an address in the first four clocks, while it gives the last conversion, highest bit first."""
    clock, address, data, select = sensors.pins
    indexes = {channel.pin: index for index, channel in enumerate(sensors.channels)}
    named: list[int] = []
    bits = [0] * 10

    def begin() -> None:
        if len(named) >= 10:
            index = indexes.get(int("".join(map(str, named[:4])), 2))
            bits[:] = map(int, f"{0 if index is None else min(1023, round(level(index))):010b}")
        named.clear()
        chip.drive(data, bool(bits[0]))

    def shift() -> None:
        named.append(int(chip.duty(address)))
        chip.drive(data, len(named) < 10 and bool(bits[len(named)]))

    chip.on_fall(select, begin)
    chip.on_fall(clock, shift)


COUNTERPARTS = {attach.__name__: attach for attach in (analogue, decay, tlc1543)}
