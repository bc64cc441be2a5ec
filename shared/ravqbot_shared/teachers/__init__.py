"""Teachers turn readings into a command. Each module here holds one, as its class `Teacher`."""

from .. import TYPE_CHECKING
from ..records import NO_ECHO

if TYPE_CHECKING:
    from typing import Any


class TeacherBase:
    """`config` has the settings in millimetres, and in `groups` which sonars face which way."""

    def __init__(self, config: "dict[str, Any]") -> None:
        self.forward = self.turn = 0

    def decide(self, readings: memoryview) -> None:
        """Set `forward` and `turn`."""
        raise NotImplementedError


def nearest_mm(readings: memoryview, group: "list[int]") -> int:
    """The least reading of a group of sonars. Anything but a distance counts as far."""
    nearest = NO_ECHO
    for index in group:
        reading = readings[index]
        if reading < nearest:
            nearest = reading
    return nearest
