"""A log as the report sees it: ranges in metres, commands from -1 to 1, and categories with names."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ravqbot.data.log import Log
from ravqbot.hardware import Mount
from ravqbot.offline.rebuild import Rebuilt
from ravqbot.report import names
from ravqbot.report.driving import HELPED, collided
from ravqbot_shared import records

FAR_M = 2  # beyond this, ranges are shown alike


@dataclass(frozen=True)
class Category:
    """A situation, which the observer found, or a kind of command, which the governor's quantiser found."""

    number: int
    name: str
    ranges_m: np.ndarray  # the median of each sonar
    darkness: list[float]  # the same for each line sensor, in percent
    taught_steps: int  # those that it learned from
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
    def learned(self) -> np.ndarray:
        """The taught steps, less those on which it was stuck or had a fault."""
        return self.taught & self.log.flagged(records.LEARNED)

    @cached_property
    def collided(self) -> np.ndarray:
        return collided(self.log)

    @cached_property
    def helped(self) -> np.ndarray:
        return self.log.flagged(HELPED)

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
        winners = self.log.winners(field)
        numbers = np.unique(winners[winners >= 0]).tolist()
        members = [np.flatnonzero(winners == number) for number in numbers]
        if not members:
            return []
        ranges_m = np.array([np.median(self.ranges_m[steps], axis=0) for steps in members])
        titles = self._place_names(members, ranges_m) if field == "situation" else self._command_names(members)
        found = []
        for number, title, typical_m, steps in zip(numbers, titles, ranges_m, members, strict=True):
            alone, errors = steps[~self.taught[steps]], self.final_errors[steps]
            error = None if np.isnan(errors).all() else float(np.nanmean(errors))
            counts = int(self.learned[steps].sum()), len(alone), int(self.helped[alone].sum())
            darkness = np.median(self.log.darkness[steps], axis=0).tolist() if self.line_sensors else []
            found.append(Category(number, title, typical_m, darkness, *counts, error))
        return found

    def _place_names(self, members: list[np.ndarray], ranges_m: np.ndarray) -> list[str]:
        if self.line_sensors:
            values = np.array([np.median(self.log.darkness[steps], axis=0) for steps in members])
            plain = [names.line_name(row, self.line_sensors) for row in values]
            sensors, words = self.line_sensors, [[f"{percent:.0f}%" for percent in row] for row in values]
        else:
            values, sensors = np.sqrt(np.minimum(ranges_m, FAR_M)), self.sonars
            plain = [names.place_name(row, sensors) for row in ranges_m]
            words = [[f"{metres:.1f} m" if metres < FAR_M else "far" for metres in row] for row in ranges_m]
        labels = [sensor.name.removeprefix("line_").replace("_", " ") for sensor in sensors]
        return names.distinct(plain, values, [list(map("{} {}".format, labels, row)) for row in words])

    def _command_names(self, members: list[np.ndarray]) -> list[str]:
        means = np.array([self.teacher[steps].mean(axis=0) for steps in members])
        details = [[f"speed {abs(forward):.0%}", f"turn {abs(turn):.0%}"] for forward, turn in means]
        return names.distinct([names.command_name(*row) for row in means], means, details)
