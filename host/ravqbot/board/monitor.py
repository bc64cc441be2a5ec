"""Watch a board, asking only for its status."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from rich.bar import Bar
from rich.console import Group
from rich.table import Table
from rich.text import Text

from ravqbot.board.console import Console, Status
from ravqbot.errors import UsageError
from ravqbot.hardware import Profile
from ravqbot_shared import records

POLL_S = 0.25
ERROR_SAMPLES = 20
BAR_MM = 2000  # what matters to a small robot is nearer than this
_NOT_RANGES = {records.NO_ECHO: "no echo", records.STUCK: "stuck", records.UNPLUGGED: "unplugged"}
ALERTS = {
    records.BLOCKED: "the guard is turning it aside",
    records.RECOVERING: "recovering",
    records.STALLED: "stalled",
    records.UNPOWERED: "no motor power",
    records.BUMP_LEFT: "left bumper",
    records.BUMP_RIGHT: "right bumper",
    records.OFF_LINE: "it cannot see the line",
    records.MODELS_FULL: "no room for more categories",
}


@dataclass(frozen=True)
class Sample:
    time_s: float
    status: Status
    sonars: list[str]
    error: float | None  # the mean gap between the two commands over the latest samples; None with no teacher

    @property
    def mode(self) -> str:
        return records.MODE_NAMES[self.status.mode]

    @property
    def ranges(self) -> list[str]:
        units = [" mm"] * len(self.status.ranges) + ["% dark"] * self.status.lines
        return [
            _NOT_RANGES.get(value, f"{value}{unit}") for value, unit in zip(self.status.readings, units, strict=True)
        ]

    @property
    def alerts(self) -> list[str]:
        status = self.status
        raised = [text for flag, text in ALERTS.items() if status.flags & flag]
        return raised + ["the flash is full"] * status.disk_full + [status.message] * bool(status.message)

    @property
    def facts(self) -> dict[str, str]:
        status, is_running = self.status, self.status.mode != records.IDLE
        return {
            "mode": self.mode,
            "step": str(status.steps),
            "taught": str(status.taught_steps),
            "situation": str(status.situation) if is_running and status.situation >= 0 else "-",
            "category": str(status.category) if is_running and status.category >= 0 else "-",
            "error": "-" if self.error is None else f"{self.error:.2f}",
            "guard": str(status.blocked_steps),
            "loop": f"{status.busy_us / 1000:.1f} ms of {status.interval_ms} ms",
            "free flash": f"{status.free_kib} KiB",
        }


def watch(console: Console, profile: Profile | None, seconds: float) -> Iterator[Sample]:
    """At least one sample, and more until `seconds` of the robot's time have passed."""
    status = console.attach()
    link, errors = console.link, deque[float](maxlen=ERROR_SAMPLES)
    start_s = link.time_s
    while True:
        if _is_taught(status):
            gap = abs(status.teacher_forward - status.network_forward) + abs(status.teacher_turn - status.network_turn)
            errors.append(gap / (2 * records.FULL))
        else:
            errors.clear()
        error = round(sum(errors) / len(errors), 3) if errors else None
        yield Sample(round(link.time_s - start_s, 2), status, _names(status, profile), error)
        if link.time_s - start_s >= seconds:
            return
        link.wait(POLL_S)
        status = console.request("status")


def _names(status: Status, profile: Profile | None) -> list[str]:
    count = len(status.ranges)
    if not profile:
        return [f"sonar{n + 1}" for n in range(count)] + [f"line{n + 1}" for n in range(status.lines)]
    for what, found, listed in (("sonars", count, profile.ranges), ("line sensors", status.lines, profile.lines)):
        if found not in (0, len(listed)):
            raise UsageError(
                f"The robot has {found} {what}, and the profile {len(listed)}. Correct or leave out --board."
            )
    return [mount.name for mount in profile.ranges + profile.lines[: status.lines]]


def _is_taught(status: Status) -> bool:
    return status.mode != records.IDLE and bool(status.flags & records.TAUGHT)


def as_line(sample: Sample) -> str:
    pairs = [*sample.facts.items(), *zip(sample.sonars, sample.ranges, strict=True)]
    return ", ".join([f"{sample.time_s:.1f} s", *map(" ".join, pairs), *sample.alerts])


def as_screen(sample: Sample) -> Group:
    status, facts = sample.status, sample.facts
    for source, shown in (("teacher", _is_taught(status)), ("network", status.mode != records.IDLE)):
        forward, turn = (getattr(status, f"{source}_{axis}") / records.FULL for axis in ("forward", "turn"))
        facts[source] = f"forward {forward:+.2f}  turn {turn:+.2f}" if shown else "-"
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    for name, value in facts.items():
        table.add_row(name, value)
    table.add_row()
    for name, reading, text in zip(sample.sonars, status.readings, sample.ranges, strict=True):
        row = Table.grid(padding=(0, 1))
        is_fault = reading in (records.STUCK, records.UNPLUGGED)
        bar = Bar(
            records.DARK if text.endswith("dark") else BAR_MM,
            0,
            0 if reading in _NOT_RANGES else reading,
            width=30,
            color="cyan",
        )
        row.add_row(Text(text.rjust(9), "bold red" if is_fault else ""), bar)
        table.add_row(Text(name), row)
    alerts = Text("; ".join(sample.alerts), "bold red")
    return Group(table, alerts, Text("Ctrl-C leaves, and the robot carries on.", "dim"))
