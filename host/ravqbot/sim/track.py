"""Where a robot went, as a picture or as a run that plays."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Literal, Self

import numpy as np
from matplotlib.animation import FuncAnimation, PillowWriter
from matplotlib.patches import Circle
from numpy.typing import ArrayLike

from ravqbot.data.log import Log
from ravqbot.errors import UsageError
from ravqbot.files import write_whole
from ravqbot.robot import Robot
from ravqbot.sim.plots import (
    DRIVER_COLOURS,
    MAX_NUMBERED,
    WALL_COLOUR,
    Picture,
    colours_of,
    draw_paths,
    draw_world,
    saved,
)
from ravqbot.sim.simulated import CONTROLLER, NETWORK, TEACHER, SimulatedRobot
from ravqbot.worlds import World
from ravqbot_shared.records import TAUGHT

DRIVERS = {"teacher": TEACHER, "network": NETWORK, "controller": CONTROLLER}
MAX_FRAMES, FRAMES_PER_S = 1000, 10
_BUTTONS = {
    "minus": "Slower",
    "fast-backward": "Start",
    "step-backward": "-1",
    "play fa-flip-horizontal": "Back",
    "pause": "Pause",
    "play": "Play",
    "step-forward": "+1",
    "fast-forward": "End",
    "plus": "Faster",
}

Winners = ArrayLike | Literal["situations"] | None


class Movie(FuncAnimation):
    """It plays when it is the value of a notebook's cell."""

    def __del__(self) -> None:
        """Matplotlib warns of an animation that was never shown."""

    def _repr_html_(self) -> str:
        # Matplotlib's player fetches its icons from the internet, and its buttons are blank without that.
        html = re.sub(
            r"<link [^>]*>",
            "<style>.anim-buttons button { min-width: fit-content }</style>",
            self.to_jshtml(default_mode="once"),
        )
        return re.sub(r'<i class="fa fa-([^"]*)"></i>', lambda icon: _BUTTONS.get(icon[1], icon[1]), html)


@dataclass(frozen=True)
class Track:
    world: World
    radius_m: float
    poses: np.ndarray  # x_m, y_m and heading_rad at each step
    drivers: np.ndarray
    situations: np.ndarray

    @classmethod
    def of(cls, robot: SimulatedRobot) -> Self:
        trail = np.array(robot.trail).reshape(-1, 5)
        return cls(robot.body.world, robot.robot.profile.body.radius_m, trail[:, :3], *trail[:, 3:].astype(int).T)

    @classmethod
    def of_log(cls, log: Log) -> Self:
        """One that `has_map`."""
        assert log.world and log.poses is not None
        radius_m, drivers = (
            Robot.of(log.model.info).profile.body.radius_m,
            np.where(log.flagged(TAUGHT), TEACHER, NETWORK),
        )
        return cls(log.world, radius_m, log.poses, drivers, log.winners("situation"))

    def plot(self, path: str | PathLike[str] | None = None, categories: Winners = None) -> Picture:
        if categories is None:
            paths = {
                name: np.where(self.drivers[:, None] == driver, self.poses, np.nan)
                for name, driver in DRIVERS.items()
                if driver in self.drivers
            }
            return saved(draw_paths(self.world, paths), path)
        winners, figure = self._winners(categories), Picture(figsize=(8, 5.6), layout="constrained")
        axes = figure.add_subplot()
        draw_world(axes, self.world)
        points = self.poses[:, :2]
        axes.scatter(points[:, 0], points[:, 1], s=14, c=colours_of(winners), linewidths=0)
        # Each number stands in the middle of its category's longest stretch that no other number covers.
        starts = np.flatnonzero(np.diff(winners, prepend=-2))
        lengths, middles = np.diff(starts, append=len(winners)), dict[int, int]()
        for apart_m in 0.04 * np.ptp(np.nan_to_num(points), axis=0).max() if len(points) else 0, 0:
            for step in (starts + lengths // 2)[np.argsort(-lengths, kind="stable")].tolist():
                if winners[step] >= 0 and winners[step] not in middles:
                    gaps_m = np.linalg.norm(points[list(middles.values())] - points[step], axis=1)
                    middles |= {} if (gaps_m < apart_m).any() else {winners[step]: step}
        for winner, step in middles.items() if len(middles) <= MAX_NUMBERED else ():
            box = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "edgecolor": colours_of(winner), "linewidth": 2}
            axes.annotate(str(winner), points[step], ha="center", va="center", fontsize=8, bbox=box)
        axes.set_title(f"Categories along the path: {len(middles)}")
        return saved(figure, path)

    def play(self, path: str | PathLike[str] | None = None, categories: Winners = None, frames: int = 60) -> Movie:
        if not len(self.poses):
            raise UsageError("The robot has taken no step, so there is nothing to play. Teach or drive it first.")
        if not (isinstance(frames, int | np.integer) and 2 <= frames <= MAX_FRAMES):
            raise UsageError(f"Got frames={frames!r:.40}. Give a whole number from 2 to {MAX_FRAMES}.")
        if path and Path(path).suffix.lower() not in (".gif", ".html"):
            raise UsageError(f"Got {path} for a run that plays. Give a name that ends in .gif or .html.")
        names = {driver: name for name, driver in DRIVERS.items()}
        if categories is None:
            colours = np.array([DRIVER_COLOURS[names[driver]] for driver in sorted(names)])[self.drivers]
        else:
            colours = colours_of(self._winners(categories))
        figure = Picture(figsize=(6.4, 4.8), dpi=80)
        axes = figure.add_subplot()
        draw_world(axes, self.world)
        axes.set_axis_off()
        figure.subplots_adjust(0.02, 0.02, 0.98, 0.92)
        dots = axes.scatter(self.poses[:, 0], self.poses[:, 1], s=8, c=colours, linewidths=0)
        body = Circle((0, 0), self.radius_m, facecolor="white", edgecolor=WALL_COLOUR, zorder=3)
        axes.autoscale(False)
        axes.add_patch(body)
        (nose,) = axes.plot([], [], color=WALL_COLOUR, zorder=4)
        caption = figure.suptitle("")

        def show(step: int) -> tuple[()]:
            x, y, heading = self.poses[step]
            dots.set_offsets(self.poses[: step + 1, :2])
            body.set_center((x, y))
            nose.set_data([x, x + 2 * self.radius_m * np.cos(heading)], [y, y + 2 * self.radius_m * np.sin(heading)])
            caption.set_text(f"Step {step + 1}: the {names[self.drivers[step]]} drives")
            return ()

        steps = np.unique(np.linspace(0, len(self.poses) - 1, frames).astype(int)).tolist()
        movie = Movie(figure, show, steps, interval=1000 // FRAMES_PER_S)
        if path and Path(path).suffix.lower() == ".gif":
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            movie.save(Path(path), PillowWriter(FRAMES_PER_S))
        elif path:
            write_whole(Path(path), movie._repr_html_().encode())
        return movie

    def _winners(self, categories: Winners) -> np.ndarray:
        if isinstance(categories, str) and categories == "situations":
            return self.situations
        winners = np.asarray(categories)
        if winners.shape != (len(self.poses),) or (winners.size and winners.dtype.kind not in "iub"):
            raise UsageError(
                f"The categories are {winners.dtype} of the shape {winners.shape}, and the robot took "
                f'{len(self.poses)} steps. Give a whole number for each step, or "situations".'
            )
        return winners.astype(int)
