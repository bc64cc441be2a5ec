"""The kinds of sensor that a profile may list under [[sensors]]. Sonars take turns, and have a list of their own."""

from typing import Literal, NamedTuple

Role = Literal["output", "pwm", "input", "pulled input", "adc"]


class SensorKind(NamedTuple):
    measures: Literal["range", "line"]  # which decides its scaling, its checks, and whether it feeds the guard
    driver: str = ""  # in the firmware's `parts`, and in the emulator's; without one, the profile names a file
    channel_pin: Role | None = None  # what each channel's `pin` is, if it is a GPIO
    shared_pins: tuple[Role, ...] = ()
    levels: tuple[int, int] = (0, 65535)  # over the floor and over a line, until `check` has measured them
    lends_pin: bool = False  # between readings, the battery can be read through its shared pin


SENSOR_KINDS = {
    "range": SensorKind("range"),
    "line": SensorKind("line"),
    "line-adc": SensorKind("line", "analogue", "adc", levels=(10000, 55000)),
    "line-decay": SensorKind("line", "decay", "output", ("output",), (200, 900), lends_pin=True),
    "line-tlc1543": SensorKind("line", "tlc1543", None, ("output", "output", "input", "output"), (200, 900)),
}
