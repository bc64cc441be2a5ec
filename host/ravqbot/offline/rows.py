"""Feed recorded rows to a learner's memory."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from ravqbot.errors import RavqbotError
from ravqbot.learner import Info, Model
from ravqbot.progress import Advance, no_progress
from ravqbot.robot import Robot

ROWS_PER_BATCH = 4096


def fill(destination: memoryview, readings: np.ndarray, advance: Advance = no_progress) -> Iterator[int]:
    """Put each row in a learner's `readings` or `raw` in turn, and yield its index."""
    width = readings.shape[1]
    for first in range(0, len(readings), ROWS_PER_BATCH):
        batch = np.ascontiguousarray(readings[first : first + ROWS_PER_BATCH], destination.format).reshape(-1).data
        for index, start in enumerate(range(0, len(batch), width), first):
            destination[:] = batch[start : start + width]
            yield index
        advance(len(batch) // width)


def cleaned(info: Info, raw: np.ndarray, ping_steps: int | None = None) -> np.ndarray:
    """A run's readings, as a learner with these settings is given them."""
    if not (info.settings.inputs.clean and info.shape.millimetres):
        return raw
    learner, rows = Model.fresh(info).learner(), bytearray()
    learner.begin(ping_steps or Robot.of(info).ping_steps)
    for _ in fill(learner.raw, raw):
        learner.clean()
        rows += learner.readings
    return np.frombuffer(rows, np.intc).reshape(raw.shape)


def as_lists(rows: np.ndarray) -> Iterator[list[int]]:
    for first in range(0, len(rows), ROWS_PER_BATCH):
        yield from rows[first : first + ROWS_PER_BATCH].tolist()


def as_table(values: ArrayLike, width: int, what: str) -> np.ndarray:
    """A script's rows of `width` numbers. A flat list is one row, or one column where the width is 1."""
    try:
        table = np.asarray(values, float)
    except (TypeError, ValueError):
        raise RavqbotError(f"The {what} are not a table of numbers. Give rows of {width}.") from None
    if table.ndim < 2:
        table = table.reshape((-1, 1) if width == 1 else (1, -1))
    if table.shape[1:] != (width,) or not table.size:
        raise RavqbotError(f"The {what} have the shape {np.shape(values)}. Give one or more rows of {width}.")
    if np.isnan(table).any():
        raise RavqbotError(f"Row {np.isnan(table).any(axis=1).argmax()} of the {what} holds NaN. Drop or fill it.")
    return table
