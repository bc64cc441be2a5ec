"""Catch values that would be learned wrongly: other units, zeros for no echo, and a wild target."""

import numpy as np

from ravqbot.data.tables.delimited import Column, TableFile
from ravqbot.errors import RavqbotError
from ravqbot.progress import warn

SAMPLE_ROWS = 20_000
MAX_CODES = 8  # distinct values of a dead sonar or a switch


def check_units(ranges: np.ndarray, max_range: float, source: str, columns: list[Column]) -> None:
    sample = ranges[:: 1 + len(ranges) // SAMPLE_ROWS]
    if not (readings := sample[sample > 0]).size:  # zero is the same in any unit
        return
    # The top value may be a code for "nothing seen", such as 9999, however often it occurs.
    echoes = readings[readings < readings.max()] if np.ptp(readings) else readings
    seen, typical = echoes[echoes < max_range], np.median(echoes)
    advice = f"the maximum range of {max_range:g}, so the units differ. Give --max-range in the table's units"
    if typical > 2 * max_range and np.mean(echoes <= max_range) < 0.1:
        raise RavqbotError(f"{source}: a typical reading is {typical:g}, far above {advice}, such as {ranges.max():g}.")
    if 2 * seen.size > echoes.size and seen.max() < max_range / 50:  # metres against centimetres is 1/100
        raise RavqbotError(f"{source}: readings reach only {seen.max():g}, far below {advice}.")
    for column, values in zip(columns, sample.T, strict=False):
        if (distinct := np.unique(values[values > 0])).size > MAX_CODES and distinct[0] > 10 * max_range:
            raise RavqbotError(f"{source}: {column} runs from {distinct[0]:g} up, far above {advice}, or leave it out.")


def check_separators(values: np.ndarray, source: str) -> None:
    """Whole numbers with a thousands separator read as 998, 999, 1.000, 1.001."""
    for column in values[:SAMPLE_ROWS].T:
        fractions, large = column[column % 1 > 0], np.unique(column[column >= 100])
        are_many = np.unique(fractions).size > 2 or (np.rint(1000 * fractions) % 100).any()  # unlike a dose of 2.5
        if are_many and large.size > 2 and large[-1] < 1000 and 1 < fractions.min() <= fractions.max() < 20:
            found = f"{fractions[0]:.3f} among whole numbers looks like {fractions[0] * 1000:.0f}"
            raise RavqbotError(f"{source}: {found} with a thousands separator. Save the table again without those.")


def check_zeros(inputs: np.ndarray, source: str, are_ranges: bool) -> None:
    """A robot that touches a wall was near it just before. A row of nothing but zeros is some other event."""
    sample = inputs[:SAMPLE_ROWS, [np.unique(values).size > MAX_CODES for values in inputs[:SAMPLE_ROWS].T]]
    sample = sample[sample.any(axis=1) | (sample.shape[1] == 1)]
    before = sample[:-1][(sample[1:] == 0) & (sample[:-1] > 0)]
    if sample.size and sample.min() == 0 and before.size > max(10, sample.size / 100):
        near, far = np.quantile(sample[sample > 0], [0.01, 0.1])
        if np.median(before) > far and near > far / 3:  # small values would lead up to a true zero
            message = f"{source} has many zeros among far readings. If 0 means no echo, give --no-echo 0"
            if are_ranges:
                raise RavqbotError(f"{message}; if it means touching, --no-echo none.")
            warn(f"{message}.")


def check_outliers(file: TableFile, targets: np.ndarray, lines: np.ndarray, columns: list[Column]) -> None:
    for values, column in zip(targets.T, columns, strict=True):
        low, high = np.quantile(values, [0.005, 0.995], method="nearest")
        wild = (values > high + 16 * (high - low)) | (values < low - 16 * (high - low))
        if wild.any() and high > low:
            problem = f"{values[wild][0]:g} is far outside the other targets, {low:g} to {high:g}, which would be left "
            file.refuse(wild[:, None], lines, [column], problem + "a few of the 256 levels. Correct or remove the row")
