"""What `Commands` asks of a link and of a robot. Only annotations use these, so no board loads this module."""

from typing import Protocol

from .config import Fault
from .pilot import Pilot


class Channel(Protocol):
    def reply(self, text: str) -> None:
        """Send this soon, in place of any reply that is still unsent."""


class Controlled(Protocol):
    """A subclass of `Modes`, which has the attributes and `steer`."""

    pilot: Pilot
    mode: int
    flags: int
    steps: int
    steerer: int
    fault: Fault
    detail: str

    def steer(self, who: int, command: tuple[int, int] | None) -> None: ...

    def start(self, teach_steps: int, drive_steps: int, steerer: int) -> None: ...

    def stop(self) -> None: ...

    def twitch(self, left: int, right: int, steps: int, raw: bool) -> None: ...

    def manage(self, verb: str, text: str) -> None:
        """Stop, and change the model or the skills."""

    def greet(self) -> str:
        """The format version, the release, " ;" and the runs that were cut short."""

    def skills(self) -> str:
        """1 if a lesson can be undone or else 0, a space, and the skills as JSON."""

    def gauges(self) -> list[int]:
        """The status's numbers from busy_us to right_ticks."""
