"""The safety guard, which stands between every controller and the motors."""

from .config import GuardConfig
from .records import BLOCKED, FULL, LIMITED


class Guard:
    """Limits speed and acceleration, and turns away from a near obstacle instead of driving into it."""

    def __init__(self, config: GuardConfig, avoids_obstacles: bool = True) -> None:
        self.forward = self.turn = 0
        self.halted = False  # the pilot logs and clears it
        self._enabled = config["enabled"]
        self._max_forward = config["max_forward"]
        self._max_gain = config["max_gain"]
        self._hold_steps = config["hold_steps"]
        self._ahead = config["ahead"] if avoids_obstacles else []
        self._facing = config["facing"] if avoids_obstacles else []
        self._behind = config["behind"]
        self._clear_mm = max([0] + [entry[1] for entry in self._ahead + self._behind])
        self.hold = 0  # steps for which the way ahead still counts as blocked
        self._away = 0

    def limit(self, readings: memoryview, raw: memoryview, forward: int, turn: int) -> int:
        """Set `forward` and `turn` to as much of a command as is safe. Returns the flags for the log."""
        flags = 0
        if self._enabled:
            if not self.hold and min(readings) >= self._clear_mm <= min(raw):
                pass  # as in most steps
            elif self._blocked_ahead(readings) and forward > 0:
                # Stopping alone would leave a network facing the same readings for ever.
                forward, turn, flags = 0, self._away, BLOCKED
            elif forward < 0 and _too_near(readings, self._behind):
                forward, flags = 0, BLOCKED
            elif forward and _too_near(raw, self._facing if forward > 0 else self._behind):
                # One ping proves nothing, so the robot is not turned aside; but it waits for the next.
                forward, flags = 0, LIMITED
            # Braking is immediate; a change of direction starts from rest.
            sign = 1 if forward > 0 else -1
            speed = self.forward * sign
            allowed = self._max_gain + (speed if speed > 0 else 0)
            if allowed > self._max_forward:
                allowed = self._max_forward
            if forward * sign > allowed:
                forward = allowed * sign
                flags |= LIMITED
        self.forward = forward
        self.turn = turn
        return flags

    def halt(self) -> None:
        """The motors have been stopped behind the guard's back."""
        self.halted = True
        self.forward = self.turn = 0

    def _blocked_ahead(self, readings: memoryview) -> bool:
        for index, too_near_mm, away in self._ahead:
            if readings[index] < too_near_mm:
                if not self.hold:
                    self._away = away * FULL
                # An echo that vanishes as the robot turns is no proof that the obstacle has.
                self.hold = self._hold_steps
                return True
        if self.hold:
            self.hold -= 1
        return self.hold > 0


def _too_near(readings: memoryview, sonars: list[tuple[int, int, int]]) -> bool:
    for index, too_near_mm, _ in sonars:  # noqa: SIM110 - a generator would allocate
        if readings[index] < too_near_mm:
            return True
    return False
