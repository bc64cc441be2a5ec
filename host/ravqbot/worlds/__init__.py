"""Worlds: walls, and lines on the floor, in metres with y up. The built-in ones are the TOML files beside this."""

from itertools import islice, pairwise
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from ravqbot import tomlfile
from ravqbot.errors import UsageError
from ravqbot.tomlfile import Section

FOLDER = Path(__file__).parent
MAX_WALLS = 20000

Metres = Annotated[float, Field(ge=-1000, le=1000)]


class World(Section):
    name: str
    description: str = ""
    start: tuple[Metres, Metres, float]  # x, y, heading in degrees
    walls: list[tuple[Metres, Metres, Metres, Metres]] = Field(default_factory=list, max_length=MAX_WALLS)
    lines: list[Annotated[list[tuple[Metres, Metres]], Field(min_length=2)]] = Field(default_factory=list)
    line_width_m: float = Field(0.019, ge=0.002, le=1)
    # A lap passes within `checkpoint_radius_m` of each checkpoint in turn, in either direction of travel.
    checkpoints: list[tuple[Metres, Metres]] = Field(default_factory=list)
    checkpoint_radius_m: float = Field(0.7, gt=0)

    @model_validator(mode="after")
    def _has_something(self) -> Self:
        if not (self.walls or self.lines):
            raise ValueError("it has neither walls nor lines; give some")
        if sum(map(len, self.lines)) > MAX_WALLS:
            raise ValueError(f"its lines have more than the limit of {MAX_WALLS} points; thin them out")
        return self

    @property
    def line_segments(self) -> list[tuple[float, ...]]:
        return [(*start, *end) for line in self.lines for start, end in pairwise(line)]


class _Bitmap(Section):
    """The keys of a world file that draw walls from a picture."""

    bitmap: str
    resolution_m: float = Field(gt=0, le=1)  # the side of a pixel
    invert: bool = False
    start: tuple[Metres, Metres, float]
    walls: list[Any] = Field(default_factory=list)


def load_world(name: str | Path) -> World:
    """A built-in world by name, or the user's own TOML file."""
    path = tomlfile.locate("world", name, FOLDER)
    values = {"name": path.stem} | tomlfile.read(path)
    if "bitmap" in values:
        own = {key: values.pop(key) for key in _Bitmap.model_fields if key in values}
        plan = tomlfile.check(_Bitmap, own, path)
        values |= {"start": plan.start, "walls": plan.walls + _traced_walls(plan, path.parent)}
    return tomlfile.check(World, values, path)


def _traced_walls(plan: _Bitmap, folder: Path) -> list[Any]:
    from ravqbot.worlds.bitmap import trace_walls  # only these worlds need the imaging libraries

    path = folder / plan.bitmap
    walls = list(islice(trace_walls(path, plan.resolution_m, plan.invert, plan.start[:2]), MAX_WALLS + 1))
    if len(walls) > MAX_WALLS:
        raise UsageError(f"{path} makes more than the limit of {MAX_WALLS} walls. Remove speckle and shading.")
    return walls
