"""Drawing that several commands share."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ravqbot.files import whole_file
from ravqbot.worlds import World

TEACH_COLOUR, DRIVE_COLOUR, WALL_COLOUR = "#0072b2", "#d55e00", "#333333"
LINE_COLOUR = "#c4c8cc"  # paler than tape, so that a path shows on it


def draw_world(axes: Axes, world: World) -> None:
    axes.add_collection(LineCollection(list(np.reshape(world.walls, (-1, 2, 2))), colors=WALL_COLOUR, linewidths=2))
    for line in world.lines:
        axes.plot(*np.transpose(line), color=LINE_COLOUR, linewidth=5, zorder=1)
    axes.autoscale()
    axes.set(aspect="equal", xlabel="x (m)", ylabel="y (m)")
    axes.spines[:].set_visible(False)


def draw_paths(world: World, paths: Mapping[str, np.ndarray]) -> Figure:
    """The teacher's path and the network's, each as rows of x and y, by their captions."""
    figure = Figure(figsize=(8, 5.6), layout="constrained")
    axes = figure.add_subplot()
    draw_world(axes, world)
    for (caption, points), colour in zip(paths.items(), (TEACH_COLOUR, DRIVE_COLOUR), strict=True):
        if len(points):
            axes.plot(points[:, 0], points[:, 1], color=colour, linewidth=1.5, label=caption)
    axes.plot(*world.start[:2], "o", color=WALL_COLOUR, label="start")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def draw_trail(world: World, trail: Sequence[float]) -> Figure:
    """The same, from a simulated robot's trail."""
    points, taught = np.hsplit(np.reshape(trail, (-1, 3)), [2])
    return draw_paths(world, {"teacher": np.where(taught, points, np.nan), "network": np.where(taught, np.nan, points)})


def save_figure(path: Path, figure: Figure) -> None:
    with whole_file(path) as stream:
        figure.savefig(stream, format=path.suffix[1:].lower() or "png", dpi=110)
