"""Feed recorded rows to a learner's memory."""

import re
from collections.abc import Collection, Iterator
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ravqbot.errors import RavqbotError, UsageError
from ravqbot.learner import Info, Model
from ravqbot.progress import Advance, no_progress, warn
from ravqbot.robot import Robot

ROWS_PER_BATCH = 4096
UNNAMED = re.compile(r"(input|output|sector)?\d+")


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


def listed(given: int | Collection[Any], what: str, limit: int) -> list[Any]:
    """Names or labels as plain Python values; or for a count, that many names."""
    if isinstance(given, str) or not isinstance(given, Integral | Collection):
        raise UsageError(f"Got {given!r} for the {what}s. Give how many there are, or a list of different words.")
    count = int(given) if isinstance(given, Integral | int) else len(given)
    if not 1 <= count <= limit:
        raise UsageError(f"Got {count} {what}s. Give from 1 to {limit}.")
    if isinstance(given, Integral | int):
        return [f"{what}{n + 1}" for n in range(count)]
    values = [value.item() if isinstance(value, np.generic) else value for value in given]
    if len(set(map(str, values))) < count:
        raise UsageError(f"Got {values!r} for the {what}s. Give a list of different words.")
    return sorted(values, key=str) if isinstance(given, set | frozenset) else values


def warn_of_lost_digits(values: np.ndarray, names: list[str]) -> None:
    """A learner has single precision, which a large offset can use up."""
    if len(values) < 20:
        return
    spans, sizes = np.ptp(values, axis=0), np.abs(values).max(axis=0)
    for index in np.flatnonzero((spans > 0) & (spans < 4e-6 * sizes))[:1]:
        warn(f"{names[index]} varies by {spans[index]:g} about {sizes[index]:g}, too little to see. Subtract its mean.")


def by_name(rows: Any, names: list[str], required: bool = True) -> Any:
    """A DataFrame's columns, or one named row, in the model's order, if the model knows them by name."""
    # A Series is one row if it has the names, and otherwise it may be one column.
    if not (hasattr(rows, "columns") or (hasattr(rows, "keys") and any(name in rows for name in names))):
        return rows
    theirs = {str(column): column for column in (rows.columns if hasattr(rows, "columns") else rows.keys())}
    if not (missing := [name for name in names if name not in theirs]):
        ordered = [theirs[name] for name in names]
        return rows[ordered] if hasattr(rows, "columns") else [[rows[name] for name in ordered]]
    if required and not all(map(UNNAMED.fullmatch, names)) and not all(map(UNNAMED.fullmatch, theirs)):
        raise RavqbotError(
            f"The rows have the columns {', '.join(theirs)}, and lack {', '.join(missing)}. Add or rename those."
        )
    return rows
