"""Worlds: wall segments in metres, with y up. The built-in ones are the TOML files beside this one."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from ravqbot import tomlfile
from ravqbot.tomlfile import Section

FOLDER = Path(__file__).parent
MAX_WALLS = 20000

Metres = Annotated[float, Field(ge=-1000, le=1000)]


class World(Section):
    name: str
    description: str = ""
    start: tuple[Metres, Metres, float]  # x, y, heading in degrees
    walls: list[tuple[Metres, Metres, Metres, Metres]] = Field(min_length=1, max_length=MAX_WALLS)
    # A lap passes within `checkpoint_radius_m` of each checkpoint in turn, in either direction of travel.
    checkpoints: list[tuple[Metres, Metres]] = Field(default_factory=list)
    checkpoint_radius_m: float = Field(0.7, gt=0)


def load_world(name: str | Path) -> World:
    """A built-in world by name, or the user's own TOML file."""
    path = tomlfile.locate("world", name, FOLDER)
    return tomlfile.check(World, {"name": path.stem} | tomlfile.read(path), path)
