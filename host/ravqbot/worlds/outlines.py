"""Trace a picture of a floor plan into wall segments."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import contourpy
import numpy as np

from ravqbot.errors import UsageError

MAX_PIXEL_EDGES = 400_000
# A drawn diagonal is a staircase up to 1.42 pixels deep, whose steps a sonar would meet square on.
TOLERANCE_PIXELS = 1.5

Wall = tuple[float, float, float, float]


def trace_walls(solid: np.ndarray, path: Path) -> Iterator[Wall]:
    """The outlines of the free space, in pixels. The picture's edge is a wall."""
    solid = np.pad(solid, 1, constant_values=True)
    if sum(np.count_nonzero(np.diff(solid, axis=axis)) for axis in (0, 1)) > MAX_PIXEL_EDGES:
        raise UsageError(
            f"{path} has more than the limit of {MAX_PIXEL_EDGES:,} pixel edges between wall and floor. "
            "Remove speckle and shading, or scale it down."
        )
    # Just under one half, so that pixels which touch at a corner make one wall.
    for outline in contourpy.contour_generator(z=solid.astype(float), line_type="Separate").lines(0.49):
        points = _simplify(_corners(np.asarray(outline))).tolist()
        for (x1, y1), (x2, y2) in pairwise(points):
            yield x1, y1, x2, y2


def _corners(outline: np.ndarray) -> np.ndarray:
    """A closed contour runs through the middles of pixel edges; return the pixel corners where it turns."""
    middles = np.round(outline * 2) / 2 - 0.5
    before, after = middles[:-1], middles[1:]
    turns = (before != after).all(axis=1)
    corners = np.where(before % 1 == 0, before, after)[turns]
    # The corner furthest from the centre is a true one, so it is safe to keep as both ends.
    corners = np.roll(corners, -np.linalg.norm(corners - corners.mean(axis=0), axis=1).argmax(), axis=0)
    return np.vstack([corners, corners[:1]])


def _simplify(points: np.ndarray) -> np.ndarray:
    """Douglas and Peucker's method, on a closed outline."""
    far = int(np.linalg.norm(points - points[0], axis=1).argmax())
    spans = [(0, far), (far, len(points) - 1)]
    kept = {0, far, len(points) - 1}
    while spans:
        first, last = spans.pop()
        chord, offsets = points[last] - points[first], points[first:last] - points[first]
        along = np.clip(offsets @ chord / max(chord @ chord, 1), 0, 1)
        distances = np.linalg.norm(offsets - along[:, None] * chord, axis=1)
        if distances.max() > TOLERANCE_PIXELS:
            # Among ties, the middle one keeps the splits even along a regular pattern.
            furthest = np.flatnonzero(distances == distances.max())
            split = first + int(furthest[len(furthest) // 2])
            kept.add(split)
            spans += [(first, split), (split, last)]
    return points[sorted(kept)]
