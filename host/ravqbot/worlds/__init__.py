"""Worlds: walls, and lines on the floor, in metres with y up. The built-in ones are the TOML files beside this."""

import math
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from ravqbot import tomlfile
from ravqbot.tomlfile import Section
from ravqbot.worlds.limits import MAX_WALLS, PICTURE_SUFFIXES, ROS_SUFFIXES, Metres

FOLDER = Path(__file__).parent
_LEG_ANGLES = [math.tau * side / 12 for side in range(12)]  # one side is always within 15 degrees of square on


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


class _Shapes(Section):
    """The keys of a world file that become walls."""

    walls: list[Any] = Field(default_factory=list)
    boxes: list[tuple[Metres, Metres, Metres, Metres]] = Field(default_factory=list)  # two opposite corners
    legs: list[tuple[Metres, Metres, Annotated[float, Field(gt=0, le=100)]]] = Field(
        default_factory=list
    )  # and a radius

    def outlines(self) -> Iterator[list[tuple[float, float]]]:
        for x1, y1, x2, y2 in self.boxes:
            yield [(x1, y1), (x1, y2), (x2, y2), (x2, y1)]
        for x, y, radius in self.legs:
            yield [
                (round(x + radius * math.cos(angle), 6), round(y + radius * math.sin(angle), 6))
                for angle in _LEG_ANGLES
            ]


def load_world(name: str | Path) -> World:
    """A built-in world by name, the user's own TOML file, or a ROS map."""
    path = tomlfile.locate("world", name, FOLDER)
    is_map = path.suffix.lower() in ROS_SUFFIXES + PICTURE_SUFFIXES
    values: dict[str, Any] = {"name": path.stem} | ({"bitmap": path.name} if is_map else tomlfile.read(path))
    shapes = tomlfile.check(_Shapes, {key: values.pop(key) for key in _Shapes.model_fields if key in values}, path)
    walls = shapes.walls + [(*a, *b) for corners in shapes.outlines() for a, b in pairwise([*corners, corners[0]])]
    if "bitmap" in values:
        from ravqbot.worlds.maps import read_map  # only these worlds need the imaging libraries

        values["start"], traced = read_map(values, path)
        walls += traced
    return tomlfile.check(World, values | {"walls": walls}, path)
