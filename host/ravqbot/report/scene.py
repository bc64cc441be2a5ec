"""A log as the report sees it: ranges in metres, commands from -1 to 1, and categories with names."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ravqbot.data.log import Log
from ravqbot.hardware import Mount
from ravqbot.offline.rebuild import Rebuilt
from ravqbot_shared import records
from ravqbot_shared.lines import line_offset

# The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
PALETTE = [
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9b800", "#332288"),
    *("#882255", "#44aa99", "#8c564b", "#aa4499", "#6b8e23", "#ff8fa3", "#2f4f4f", "#b39ddb"),
]
NO_COLOUR = "#c4c8cc"
NEAR_M = 0.8
_SIDES = {"ahead": ("front",), "left": ("left", "front_left"), "right": ("right", "front_right"), "behind": ("back",)}


def colour(number: int) -> str:
    return PALETTE[number % len(PALETTE)] if number >= 0 else NO_COLOUR


@dataclass(frozen=True)
class Category:
    """A situation, which the observer found, or a kind of command, which the governor's quantiser found."""

    number: int
    name: str
    ranges_m: np.ndarray  # the median of each sonar
    taught_steps: int
    driven_steps: int
    helped_steps: int  # of those driven, when the guard or the recovery took over
    error: float | None  # of the final network, on the taught steps


@dataclass(frozen=True)
class Scene:
    log: Log
    rebuilt: Rebuilt | None  # None if the header is lost

    @cached_property
    def sonars(self) -> list[Mount]:
        """With no profile, they are taken to be spread evenly from left to right."""
        if self.log.start and self.log.start.info.profile:
            return self.log.start.info.profile.ranges
        names = self.log.sensors
        headings = np.linspace(90, -90, len(names)) if len(names) > 1 else [0]
        return [Mount(name=n, x_m=0, y_m=0, heading_deg=h) for n, h in zip(names, headings, strict=True)]

    @property
    def line_sensors(self) -> list[Mount]:
        info = self.log.start and self.log.start.info
        return info.profile.lines[: info.lines] if info and info.profile else []

    @property
    def radius_m(self) -> float:
        profile = self.log.start and self.log.start.info.profile
        return profile.body.radius_m if profile else 0.09

    @cached_property
    def ranges_m(self) -> np.ndarray:
        """Infinite where a sonar gave no range."""
        return np.where(self.log.ranges < records.UNPLUGGED, self.log.ranges / np.float32(1000), np.inf)

    @cached_property
    def teacher(self) -> np.ndarray:
        return self.log.commands("teacher") / records.FULL

    @cached_property
    def network(self) -> np.ndarray:
        return self.log.commands("network") / records.FULL

    @cached_property
    def taught(self) -> np.ndarray:
        return self.log.flagged(records.TAUGHT)

    @cached_property
    def helped(self) -> np.ndarray:
        return self.log.flagged(records.BLOCKED | records.RECOVERING)

    @cached_property
    def has_network(self) -> bool:
        return self.rebuilt is not None and self.rebuilt.model.learner().needs_teacher

    @cached_property
    def final_errors(self) -> np.ndarray:
        """For each record of the lesson, how far the final network is from the teacher; NaN for the others."""
        errors = np.full(len(self.log), np.nan)
        if self.rebuilt:
            errors[self.rebuilt.lesson] = np.abs(self.rebuilt.answers - self.teacher[self.rebuilt.lesson]).mean(axis=1)
        return errors

    @cached_property
    def situations(self) -> list[Category]:
        return self._categories("situation")

    @cached_property
    def kinds(self) -> list[Category]:
        return self._categories("category")

    def _categories(self, field: str) -> list[Category]:
        winners, found = self.log.winners(field), []
        for number in np.unique(winners[winners >= 0]).tolist():
            steps = np.flatnonzero(winners == number)
            ranges_m, taught, errors = (
                np.median(self.ranges_m[steps], axis=0),
                self.taught[steps],
                self.final_errors[steps],
            )
            found.append(
                Category(
                    number,
                    self._place_name(ranges_m, steps)
                    if field == "situation"
                    else _command_name(*self.teacher[steps].mean(0)),
                    ranges_m,
                    int(taught.sum()),
                    int((~taught).sum()),
                    int(self.helped[steps][~taught].sum()),
                    None if np.isnan(errors).all() else float(np.nanmean(errors)),
                )
            )
        return found

    def _place_name(self, ranges_m: np.ndarray, steps: np.ndarray) -> str:
        if self.line_sensors:
            lines = [(mount.name, index, round(1000 * mount.y_m)) for index, mount in enumerate(self.line_sensors)]
            offset = line_offset(np.median(self.log.darkness[steps], axis=0).astype(int).tolist(), lines)
            if offset is None:
                return "no line"
            left_mm = round(offset / 16)
            return f"line {abs(left_mm)} mm {'left' if left_mm > 0 else 'right'}" if left_mm else "line in the middle"
        if not (self.log.start and self.log.start.info.profile):
            return f"nearest echo {ranges_m.min():.1f} m" if ranges_m.min() < NEAR_M else "open space"
        groups = self.log.start.info.profile.groups
        nearest_m = {
            side: min((ranges_m[index] for name in names for index in groups[name]), default=np.inf)
            for side, names in _SIDES.items()
        }
        near = [f"{metres:.1f} m {side}" for side, metres in nearest_m.items() if metres < NEAR_M]
        for side in ("left", "right"):
            beside, diagonal = ranges_m[groups[side]], ranges_m[groups[f"front_{side}"]]
            if len(diagonal) and beside.min(initial=np.inf) < NEAR_M < diagonal.min() / 2:
                near.append(f"opening {side}")
        return f"wall {', '.join(near)}" if near else "open space"


def _command_name(forward: float, turn: float) -> str:
    side = "left" if turn > 0 else "right"
    if abs(forward) < 0.15:
        return f"turning {side} on the spot" if abs(turn) >= 0.25 else "standing still"
    if forward < 0:
        return f"reversing {side}" if abs(turn) >= 0.25 else "reversing"
    if abs(turn) < 0.25:
        return "going straight"
    return f"turning sharply {side}" if forward < 0.35 else f"steering {side}"
