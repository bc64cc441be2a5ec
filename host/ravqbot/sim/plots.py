"""Drawing that several commands share."""

import io
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib import color_sequences
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ravqbot.errors import UsageError
from ravqbot.files import whole_file
from ravqbot.worlds import World

if TYPE_CHECKING:
    from ravqbot.offline.categorize import Categories

TEACH_COLOUR, DRIVE_COLOUR, WALL_COLOUR = "#0072b2", "#d55e00", "#333333"
LINE_COLOUR = "#c4c8cc"  # paler than tape, so that a path shows on it
DRIVER_COLOURS = {"teacher": TEACH_COLOUR, "network": DRIVE_COLOUR, "controller": "#009e73"}
MAX_NUMBERED = 40  # the numbers of more categories than this would hide the picture
MAX_DOTS = 20_000
_HUES = [colour for colour in color_sequences["tab20"] if len(set(colour)) > 1]  # all but its greys
_PALETTE = to_rgba_array([*_HUES[::2], *_HUES[1::2], LINE_COLOUR])


class Picture(Figure):
    """A figure that a notebook shows, whether or not pyplot was imported."""

    def _repr_png_(self) -> bytes:
        stream = io.BytesIO()
        self.savefig(stream, format="png", dpi=80)
        return stream.getvalue()


def draw_world(axes: Axes, world: World) -> None:
    axes.add_collection(LineCollection(list(np.reshape(world.walls, (-1, 2, 2))), colors=WALL_COLOUR, linewidths=2))
    for line in world.lines:
        axes.plot(*np.transpose(line), color=LINE_COLOUR, linewidth=5, zorder=1)
    axes.autoscale()
    axes.set(aspect="equal", xlabel="x (m)", ylabel="y (m)")
    axes.spines[:].set_visible(False)


def draw_paths(world: World, paths: Mapping[str, np.ndarray]) -> Picture:
    """Rows of x and y, by who drove them."""
    figure = Picture(figsize=(8, 5.6), layout="constrained")
    axes = figure.add_subplot()
    draw_world(axes, world)
    for driver, points in paths.items():
        if len(points):
            axes.plot(points[:, 0], points[:, 1], color=DRIVER_COLOURS[driver], linewidth=1.5, label=driver)
    axes.plot(*world.start[:2], "o", color=WALL_COLOUR, label="start")
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    return figure


def colours_of(winners: ArrayLike) -> np.ndarray:
    """Each category's RGBA, and grey for -1."""
    return _PALETTE[np.where(np.less(winners, 0), -1, np.remainder(winners, len(_PALETTE) - 1))]


def draw_categories(rows: np.ndarray, found: "Categories", names: Sequence[str], spans: np.ndarray) -> Picture:
    """Rows and models in the two columns that vary most, and each step's winner. `spans` are what 0 and 1 mean."""
    figure = Picture(figsize=(10, 4.4), layout="constrained")
    space, timeline = figure.subplots(1, 2, width_ratios=(1, 1.3))
    steps = np.arange(len(rows))[:: 1 + len(rows) // MAX_DOTS]
    points, models = (spans[:, 0] + values * np.ptp(spans, axis=1) for values in (rows[steps], found.models))
    shown = sorted(np.argsort(-rows.var(axis=0), kind="stable")[:2]) if len(rows) else list(range(len(names))[:2])
    points, models, titles = points[:, shown], models[:, shown], [literal(names[column]) for column in shown]
    if len(shown) == 1:
        points, titles = np.column_stack([points, steps]), [*titles, "step"]
        models = np.column_stack([models, found.births or np.zeros(len(models))])
    colours = colours_of(found.winners[steps])
    space.scatter(*points.T, s=6, c=colours, alpha=0.5, linewidths=0)
    space.add_collection(LineCollection([models[list(edge)] for edge in found.edges], colors=WALL_COLOUR, linewidths=1))
    numbered = len(models) <= MAX_NUMBERED
    rims = colours_of(np.arange(len(models)))
    space.scatter(*models.T, s=170 if numbered else 25, c="white", edgecolors=rims, linewidths=1.5, zorder=3)
    for number, model in enumerate(models if numbered else []):
        space.annotate(str(number), model, ha="center", va="center", fontsize=7)
    space.set(title=f"Models: {len(models)}", xlabel=titles[0], ylabel=titles[1])
    timeline.scatter(steps, found.winners[steps], s=10, c=colours, marker="s", linewidths=0)
    timeline.set(title=f"Changes of winner: {len(found.changes)}", xlabel="step", ylabel="winner")
    timeline.yaxis.get_major_locator().set_params(integer=True)
    for axes in space, timeline:
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def literal(text: str) -> str:
    """Matplotlib takes dollar signs for mathematics."""
    return text.replace("$", r"\$")


def saved(figure: Picture, path: str | PathLike[str] | None) -> Picture:
    """Also written, if there is a `path`."""
    if path:
        if Path(path).suffix[1:].lower() not in ("", *figure.canvas.get_supported_filetypes()):
            raise UsageError(f"Got {path} for a picture. Give a name that ends in .png, .svg or .pdf.")
        save_figure(Path(path), figure)
    return figure


def save_figure(path: Path, figure: Figure) -> None:
    with whole_file(path) as stream:
        figure.savefig(stream, format=path.suffix[1:].lower() or "png", dpi=110)
