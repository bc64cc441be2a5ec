"""The kinds of distribution that the neural gas lab uses. It names them; their geometry, but for `planes`, is ours.

Each draws `count` points within -1 to 1.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator


def shell(rng: Generator, count: int, radius: float, dimensions: int) -> np.ndarray:
    points = rng.standard_normal((count, dimensions))
    return radius * points / np.linalg.norm(points, axis=1, keepdims=True)


def rectangle(rng: Generator, count: int) -> np.ndarray:
    return rng.uniform((-0.9, -0.45), (0.9, 0.45), (count, 2))


def galaxy(rng: Generator, count: int) -> np.ndarray:
    """Two spiral arms."""
    along = rng.random(count)
    arms = _polar(0.85 * along, 1.5 * np.pi * along + np.pi * rng.integers(2, size=count))
    return arms + rng.uniform(-0.06, 0.06, (count, 2))


def blobs(rng: Generator, count: int) -> np.ndarray:
    centres = np.array([(-0.55, 0.5), (0.55, 0.55), (0.45, -0.5), (-0.5, -0.6)])
    return rng.choice(centres, count) + _polar(0.27 * np.sqrt(rng.random(count)), rng.uniform(0, 2 * np.pi, count))


def clover(rng: Generator, count: int) -> np.ndarray:
    """The outline of three leaves."""
    angles = rng.uniform(0, np.pi, count)
    return _polar(0.95 * np.cos(3 * angles), angles)


def planes(rng: Generator, count: int) -> np.ndarray:
    """The three coordinate planes."""
    return rng.uniform(-1, 1, (count, 3)) * (1 - np.eye(3))[rng.integers(3, size=count)]


def lattice(rng: Generator, count: int) -> np.ndarray:
    return rng.choice(np.linspace(-0.8, 0.8, 5), (count, 2))


def discrete_planes(rng: Generator, count: int) -> np.ndarray:
    return np.rint(2.49 * planes(rng, count)) / 2.2


def mixed(rng: Generator, count: int) -> np.ndarray:
    """An area, a curve and separate points."""
    parts = [rectangle(rng, count) * (1, 0.7) - (0, 0.6), shell(rng, count, 0.4, 2) + np.array([-0.5, 0.45])]
    parts.append(rng.choice((0.2, 0.8), (count, 2)))
    return np.array(parts)[rng.choice(3, count, p=(0.5, 0.3, 0.2)), np.arange(count)]


def _polar(radii: np.ndarray, angles: np.ndarray) -> np.ndarray:
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


SHAPES: dict[str, Callable[[Generator, int], np.ndarray]] = {
    "large sphere": partial(shell, radius=1, dimensions=3),
    "small sphere": partial(shell, radius=0.5, dimensions=3),
    "large circle": partial(shell, radius=0.9, dimensions=2),
    "small circle": partial(shell, radius=0.45, dimensions=2),
    "rectangle": rectangle,
    "galaxy": galaxy,
    "blobs": blobs,
    "clover": clover,
    "planes": planes,
    "lattice": lattice,
    "discrete planes": discrete_planes,
    "mixed": mixed,
}
