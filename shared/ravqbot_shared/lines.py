"""Where a line lies, and what a robot does when it has lost it."""

from .config import SearchConfig
from .records import BUMP_LEFT, BUMP_RIGHT, FULL, OFF_LINE, ON_LINE, PERSON, RECOVERING, STALLED


def line_offset(readings: memoryview, lines: list[tuple[str, int, int]]) -> int | None:
    """How far to the left the line lies, in sixteenths of a millimetre; or None if no sensor sees it."""
    darkest = total = moment = 0
    for _, index, left_mm in lines:
        darkness = readings[index]
        darkest = max(darkest, darkness)
        if darkness > ON_LINE // 2:  # or the floor's noise, far out to the side, would weigh as much as the line
            total += darkness
            moment += darkness * left_mm
    return 16 * moment // total if darkest >= ON_LINE else None


class Search:
    """Carry on for a moment, sweep to the side where the line was last seen and then to the other, and stop."""

    def __init__(self, config: SearchConfig) -> None:
        self.forward = self.turn = 0
        self._lines, self._blind_steps, self._sweep_steps = (
            config["lines"],
            config["blind_steps"],
            config["sweep_steps"],
        )
        self._side = 1
        self._lost_steps = 0

    def step(self, readings: memoryview, flags: int, forward: int, turn: int) -> int:
        """As `Recovery.step`."""
        offset = line_offset(readings, self._lines)
        if flags & (STALLED | BUMP_LEFT | BUMP_RIGHT) and not flags & PERSON:
            self.forward = self.turn = 0
            return RECOVERING | OFF_LINE  # backing away would only lose the line
        if offset is not None or flags & PERSON:
            self._lost_steps = 0
            if offset:
                self._side = 1 if offset > 0 else -1
            return OFF_LINE if offset is None else 0
        searched = self._lost_steps - self._blind_steps
        if searched >= 3 * self._sweep_steps:
            self.forward = self.turn = 0
            return RECOVERING | OFF_LINE
        self._lost_steps += 1
        if searched < 0:
            self.forward, self.turn = forward, turn
        else:
            self.forward, self.turn = 0, FULL * (self._side if searched < self._sweep_steps else -self._side)
        return RECOVERING
