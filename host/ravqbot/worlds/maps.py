"""Worlds from pictures: a drawn floor plan, or a map that ROS saved."""

import math
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import yaml
from PIL import Image
from pydantic import ConfigDict, Field

from ravqbot import tomlfile
from ravqbot.errors import UsageError
from ravqbot.tomlfile import Section
from ravqbot.worlds.limits import MAX_WALLS, ROS_SUFFIXES, Metres
from ravqbot.worlds.outlines import trace_walls

MAX_PIXELS = 4096 * 4096
MAX_YAML_BYTES = 1 << 16
UNMAPPED = 205  # the grey that ROS saves for it
START_ROOM_M = 0.6  # a start that we choose has this much clear on every side, if any place does

Pose = tuple[Metres, Metres, float]
Resolution = Annotated[float, Field(gt=0, le=1)]  # the side of a pixel


class _Bitmap(Section):
    bitmap: str
    resolution_m: Resolution | None = None
    invert: bool = False
    start: Pose | None = None


class _RosMap(Section):
    model_config = ConfigDict(extra="ignore")

    image: str
    resolution: Resolution
    origin: Pose = (0, 0, 0)  # of the bottom left corner; the angle is in radians
    negate: bool = False
    free_thresh: float = Field(0.196, ge=0, le=1)
    mode: str = "trinary"


def read_map(values: dict[str, Any], source: Path) -> tuple[Pose, list[Any]]:
    """A start and the walls. It takes its own keys out of a world file's `values`."""
    plan = tomlfile.check(_Bitmap, {key: values.pop(key) for key in _Bitmap.model_fields if key in values}, source)
    path = source.parent / plan.bitmap
    if plan.resolution_m is None:
        ros, path = _ros_map(path)
        solid, resolution_m, origin = _not_free(_shades(path), ros), ros.resolution, ros.origin
    else:
        solid, resolution_m, origin = _dark(_shades(path), plan.invert), plan.resolution_m, (0, 0, 0)
    if solid.all():
        raise UsageError(f"{path} has no free floor. Draw dark walls on a light floor.")
    cos, sin = math.cos(origin[2]), math.sin(origin[2])
    to_world = np.array([[cos, sin], [-sin, cos]]) * resolution_m

    def pixel(x: float, y: float) -> np.ndarray:
        return np.floor(np.linalg.solve(to_world.T, np.subtract((x, y), origin[:2])) + 1e-9).astype(int)

    # A mapping program leaves most of its canvas empty.
    rows, columns = np.flatnonzero(~solid.all(axis=1)), np.flatnonzero(~solid.all(axis=0))
    corner, floor = np.array([columns[0], rows[0]]), solid[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    if start := plan.start:
        column, row = pixel(*start[:2])
        if not (0 <= column < solid.shape[1] and 0 <= row < solid.shape[0]):
            size = "{1:g} x {0:g}".format(*np.multiply(solid.shape, resolution_m))
            raise UsageError(
                f"The start {start[:2]} is outside {path}, which covers {size} m. Move it, or check resolution_m."
            )
        if solid[row, column]:
            reverse = f", or set invert = {str(not plan.invert).lower()} if the colours are reversed" * bool(
                plan.resolution_m
            )
            raise UsageError(
                f"The start {start[:2]} is in a wall of {path}, or its unmapped grey. Move or remove it{reverse}."
            )
    else:
        x, y = (
            _roomy_pixel(floor, round(START_ROOM_M / resolution_m), pixel(0, 0) - corner) + corner + 0.5
        ) @ to_world + origin[:2]
        start = (round(x, 3), round(y, 3), 0)
    walls = list(islice(trace_walls(floor, path), MAX_WALLS + 1))
    if len(walls) > MAX_WALLS:
        raise UsageError(f"{path} makes more than the limit of {MAX_WALLS} walls. Remove speckle and shading.")
    return start, ((np.reshape(walls, (-1, 2)) + corner) @ to_world + origin[:2]).round(6).reshape(-1, 4).tolist()


def _ros_map(path: Path) -> tuple[_RosMap, Path]:
    """Its description, which may be found from its picture; and its picture."""
    described = [path] if path.suffix.lower() in ROS_SUFFIXES else [path.with_suffix(each) for each in ROS_SUFFIXES]
    if not (source := next(filter(Path.is_file, described), None)):
        raise UsageError(
            f"There is no {described[0]} to give the scale of a picture. Write a world file with the lines "
            f'bitmap = "{path.name}" and resolution_m = 0.05, or whatever the side of a pixel is.'
        )
    try:
        with source.open("rb") as stream:
            values = yaml.safe_load(stream.read(MAX_YAML_BYTES))
        lowered = {str(name).lower(): value for name, value in values.items()}
    except (yaml.YAMLError, AttributeError, ValueError, RecursionError) as error:
        problem = " ".join(str(error).split()) if isinstance(error, yaml.YAMLError) else "it has no keys"
        raise UsageError(
            f"{source} is not a ROS map: {problem:.200}. Give the .yaml that the map saver wrote."
        ) from None
    ros = tomlfile.check(_RosMap, lowered, source)
    # A map that was saved on a robot often names its picture by a path that is only there.
    named, beside = (
        source.parent / ros.image,
        source.with_name(ros.image.replace("\\", "/").rpartition("/")[2] or "map.pgm"),
    )
    return ros, named if named.is_file() else beside


def _shades(path: Path) -> np.ndarray:
    """From 0 to 255, bottom row first."""
    try:
        with Image.open(path) as file:
            if file.width * file.height > MAX_PIXELS:
                raise ValueError(f"{file.width} x {file.height} is over the limit of {MAX_PIXELS:,} pixels")
            image: Image.Image = file
            if image.has_transparency_data:
                image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
            shades = np.asarray(image.convert("F"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UsageError(
            f"Cannot use the bitmap {path}: {error}. Give a picture within the limit, by its path from the world file."
        ) from None
    if shades.min() == shades.max():
        raise UsageError(f"{path} is all one shade. Draw dark walls on a light floor.")
    return shades[::-1] / 257 if shades.max() > 256 else shades[::-1]


def _unmapped(shades: np.ndarray) -> np.ndarray:
    return np.asarray(abs(shades - UNMAPPED) < 1)


def _dark(shades: np.ndarray, invert: bool) -> np.ndarray:
    """Nearer the darkest shade than the lightest. In a picture of ROS's three shades, the grey is solid too."""
    dark, grey = shades < (shades.min() + shades.max()) / 2, _unmapped(shades)
    from_ros = not invert and np.mean(abs(shades[~grey & ~dark] - 254) < 0.5) > 0.9 if (~grey & ~dark).any() else False
    return np.asarray(dark | grey if from_ros else dark != invert)


def _not_free(shades: np.ndarray, ros: _RosMap) -> np.ndarray:
    if ros.mode.lower() == "raw":
        return np.asarray(shades / 100 >= ros.free_thresh)
    # ROS 2 saves a threshold of 0.25, by which its own grey would be floor.
    return np.asarray(((shades if ros.negate else 255 - shades) / 255 >= ros.free_thresh) | _unmapped(shades))


def _roomy_pixel(solid: np.ndarray, room: int, wanted: np.ndarray) -> np.ndarray:
    """The column and row nearest to `wanted` that has `room` pixels clear all round, or else as many as any has."""
    free = ~solid
    for _ in range(min(room, 100)):
        inner = np.pad(free, 1)
        inner = inner[:-2] & inner[1:-1] & inner[2:]
        if not (inner := inner[:, :-2] & inner[:, 1:-1] & inner[:, 2:]).any():
            break
        free = inner
    places = np.argwhere(free)[:, ::-1]
    return np.asarray(places[abs(places - wanted).sum(axis=1).argmin()])
