"""A log as arrays in ordinary units: `ravqbot.read_log`."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ravqbot.data.log import Log, load_log
from ravqbot.errors import UsageError
from ravqbot_shared.records import DARK, FULL, LEARNED, TAUGHT

if TYPE_CHECKING:
    from ravqbot.sim.plots import Picture
    from ravqbot.sim.track import Movie, Track, Winners


class Run:
    """Each array has a row for each step. Commands are forward and turn, from -1 to 1."""

    def __init__(self, log: Log) -> None:
        info, self._log = log.model.info, log
        self.sensors, self.line_sensors = info.ranges, info.sensors[len(info.ranges) :]
        self.steps, self.times_s = log.steps, log.times_s
        self.ranges = np.minimum(log.ranges, info.max_range) / 1000  # in metres, before cleaning; no echo is the most
        self.lines = log.darkness / DARK
        self.taught, self.learned = log.flagged(TAUGHT), log.flagged(LEARNED)
        self.teacher = np.where(self.taught[:, None], log.commands("teacher") / FULL, np.nan)
        self.network, self.motor = log.commands("network") / FULL, log.commands("motor") / FULL
        self.situations, self.categories = log.winners("situation"), log.winners("category")
        self.poses: np.ndarray | None = None  # as `Simulation.pose`. A board does not know them
        if log.poses is not None:
            self.poses = np.column_stack(
                [log.poses[:, :2], (np.degrees(log.poses[:, 2], dtype=float) + 180) % 360 - 180]
            )

    def __len__(self) -> int:
        return len(self.steps)

    def plot(self, path: str | PathLike[str] | None = None, categories: "Winners" = None) -> "Picture":
        """As `Simulation.plot`."""
        return self._track().plot(path, categories)

    def play(self, path: str | PathLike[str] | None = None, categories: "Winners" = None, frames: int = 60) -> "Movie":
        """As `Simulation.play`."""
        return self._track().play(path, categories, frames)

    def __repr__(self) -> str:
        return f"<Run: {len(self)} steps, {self.learned.sum()} of them learned, from {self._log.path}>"

    def _repr_png_(self) -> bytes | None:
        return self.plot()._repr_png_() if self._log.has_map else None

    def _track(self) -> "Track":
        from ravqbot.sim.track import Track  # matplotlib takes half a second

        if not self._log.has_map:
            raise UsageError(
                f"{self._log.path} has no map, since only a simulated robot knows where it is. Plot its arrays, or "
                "use `ravqbot report`."
            )
        return Track.of_log(self._log)


def read_log(path: str | PathLike[str]) -> Run:
    """A .rvlog file from a board or from `sim`, or the folder that holds one."""
    return Run(load_log(Path(path)))
