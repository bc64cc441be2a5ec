"""Scale any numbers for a learner, by a rule that is fitted to each column as the rows arrive.

An input d away from its column's centre becomes gain * d / (|d| + knee): nearly straight where the values crowd, and
finite however far they stray. The three are fitted to a sample of the rows in which each kind of target has an equal
share, so no flood takes it over. The pool would not do: what it keeps depends on the scale, and confirms a bad one.
Numeric targets are scaled evenly, over a span that widens to hold them. When a scale changes, the pool is rewritten.

The host compiles these functions, so they use only numbers and arrays. It gets a board's results to the bit.
"""

from collections.abc import Callable, Sequence
from typing import Any

from .learner import Imitator

LARGEST = 1e30  # so that no sum or knee overflows single precision

# `scales` has these for each input,
_CENTRE = 0
_KNEE = 1  # 0 until the column has had two values
_GAIN = 2  # in Q15
# and then these for each target.
_LOW = 0  # at the level 0
_SPAN = 1  # of 256 levels
_LEAST = 2  # that was taught
_MOST = 3
SCALE_WORDS = 4
# The sample follows, row by row.

SAMPLE_ROWS = 96
KINDS = 16  # of target

# `layout` has these. `table` has a word for each level.
_INPUTS = 0
_COLUMNS = 1
_STRIDE = 2
_POOL_BYTES = 3
_LABELS = 4  # 1 if the targets are those
_TAUGHT = 5

_MIDDLE = 16384
_REFIT_SAMPLES = 16  # new ones between two fits
# By a column's skew, in 64ths of the span of its middle three quarters.
_KNEES = (96, 68, 48, 34, 24, 17, 12, 8, 6)


def single(value: float) -> float:
    """A board's floats have single precision. Where the host compiles this, it rounds to that."""
    return value


def _share(away: float, knee: float) -> int:
    """In Q14."""
    return int(away / (abs(away) + knee) * _MIDDLE) if away else 0


def _level(scales: Any, at: int, value: float) -> int:
    return _MIDDLE + _share(value - scales[at + _CENTRE], scales[at + _KNEE]) * int(scales[at + _GAIN]) // _MIDDLE


def _value(scales: Any, at: int, byte: int) -> float:
    """The inverse, from a level of 0-255."""
    offset = (byte << 7) - _MIDDLE
    room = max(int(scales[at + _GAIN]) - abs(offset), 32)
    return single(scales[at + _CENTRE] + single(single(scales[at + _KNEE] / room) * offset))


def _target_level(scales: Any, at: int, value: float) -> int:
    span = scales[at + _SPAN]
    return max(0, min(255, int((value - scales[at + _LOW]) / span * 512) + 1 >> 1)) if span else 128


def _target_value(scales: Any, at: int, byte: int) -> float:
    value = single(scales[at + _LOW] + single(single(scales[at + _SPAN] / 256) * byte))
    return min(max(value, scales[at + _LEAST]), scales[at + _MOST])


def _levels_in(pool: Any, table: Any, column: int, layout: Sequence[int]) -> list[int]:
    """Those that a column of the pool holds. A board takes half a millisecond to work out each one's new level."""
    for byte in range(256):
        table[byte] = 0
    for at in range(column, layout[_POOL_BYTES], layout[_STRIDE]):
        table[pool[at]] = 1
    return [byte for byte in range(256) if table[byte]]


def _rewrite(pool: Any, table: Any, column: int, layout: Sequence[int]) -> None:
    """Pass a column of the pool through `table`."""
    for at in range(column, layout[_POOL_BYTES], layout[_STRIDE]):
        pool[at] = table[pool[at]]


def _skew(values: list[float], low: float, high: float) -> int:
    """From -8, where the values crowd at the low end of that span, to 8."""
    lean = 0
    for value in values:
        lean += int((min(max(value, low), high) - low) / (high - low) * 256) - 128
    skew = max(0, min(8, abs(lean) // (3 * len(values)) - 1))
    return skew if lean > 0 else -skew


def _relevance(values: list[float], tally: Any, centre: float, knee: float) -> int:
    """How much of a scaled column's variance lies between the kinds of target, in 256ths."""
    sums, total, squares = [0] * KINDS, 0, 0
    for row in range(len(values)):
        level = _share(values[row] - centre, knee) >> 7
        sums[tally[2 * KINDS + row]] += level
        total += level
        squares += level * level
    between = 0
    for kind in range(KINDS):
        between += sums[kind] * sums[kind] // max(1, tally[KINDS + kind])
    overall = total * total // len(values)
    return max(0, (between - overall << 8) // max(1, squares - overall))


def _better_scale(
    scales: Any, column: int, layout: Sequence[int], values: list[float], tally: Any
) -> tuple[float, float, int]:
    """A centre, knee and gain; or a gain of 0, if the scale should stay."""
    at, ranked = SCALE_WORDS * column, sorted(values)
    low, median, high = ranked[len(values) // 8], ranked[len(values) // 2], ranked[-1 - len(values) // 8]
    if low == high:
        low, high = ranked[0], ranked[-1]
    if not single((high - low) / 64):
        return low, low, 0
    # A label turns at some threshold, most likely where the values crowd. A number varies all along.
    skew = _skew(values, low, high) if layout[_LABELS] else 0
    centre = single(median + single(single(((low if skew < 0 else high) - median) / 8) * abs(skew)))
    knee = single(single((high - low) / 64) * _KNEES[abs(skew)])
    below, amid, above = _share(low - centre, knee), _share(median - centre, knee), _share(high - centre, knee)
    # Among many columns, those that seem to say nothing are kept quiet, or the network would learn their noise.
    least = max(24, min(64, 256 // layout[_INPUTS])) if layout[_LABELS] else 64
    levels = least + ((128 - least) * _relevance(values, tally, centre, knee) >> 8)
    gain = min(_MIDDLE, (levels << 21) // max(1, above - below))
    was = _level(scales, at, median)
    change = abs((amid - below) * gain // _MIDDLE - was + _level(scales, at, low))
    change += abs((above - amid) * gain // _MIDDLE + was - _level(scales, at, high))
    # A change unsettles the network, so once that has learned much, only a bad scale gives way.
    if change * (5 if layout[_TAUGHT] < 1024 else 2) <= (above - below) * gain // _MIDDLE:
        gain = 0
    return centre, knee, gain


def place_in_sample(tally: Any, kind: int, chance: int) -> int:
    """Where a row goes, or -1. `tally` has each kind's rows seen, then its rows in the sample, then each row's kind."""
    tally[kind] = min(tally[kind] + 1, 1 << 15)
    donor = kind
    filled = 0
    for other in range(KINDS):
        filled += tally[KINDS + other]
        if tally[KINDS + other] > tally[KINDS + donor] + (donor == kind):
            donor = other
    place = filled
    if filled == SAMPLE_ROWS:
        rank = chance * (tally[kind] if donor == kind else tally[KINDS + donor]) >> 15
        if rank >= tally[KINDS + donor]:
            return -1
        place = [row for row in range(filled) if tally[2 * KINDS + row] == donor][rank]
        tally[KINDS + donor] -= 1
    tally[KINDS + kind] += 1
    tally[2 * KINDS + place] = kind
    return place


def refit(scales: Any, pool: Any, table: Any, layout: Sequence[int], tally: Any, means: Any) -> None:
    """Fit each input's scale afresh."""
    inputs, sample = layout[_INPUTS], SCALE_WORDS * layout[_COLUMNS]
    for column in range(inputs):
        values = [scales[sample + row * inputs + column] for row in range(min(layout[_TAUGHT] + 1, SAMPLE_ROWS))]
        centre, knee, gain = _better_scale(scales, column, layout, values, tally)
        if gain:
            at = SCALE_WORDS * column
            for byte in _levels_in(pool, table, column, layout):
                share = _share(_value(scales, at, byte) - centre, knee)
                table[byte] = min(255, _MIDDLE + 64 + share * gain // _MIDDLE >> 7)
            _rewrite(pool, table, column, layout)
            scales[at + _CENTRE], scales[at + _KNEE], scales[at + _GAIN] = centre, knee, gain
            share = sum([_share(value - centre, knee) for value in values]) // len(values)
            means[column] = _MIDDLE + share * gain // _MIDDLE << 9


def fit_targets(scales: Any, pool: Any, table: Any, levels: Any, layout: Sequence[int], values: Any) -> bool:
    """Fill `levels`. True if a span has more than doubled."""
    doubled = False
    for column in range(layout[_INPUTS], layout[_COLUMNS]):
        at, value = SCALE_WORDS * column, values[column]
        if not layout[_TAUGHT]:
            scales[at + _LOW] = scales[at + _LEAST] = scales[at + _MOST] = value
        least, most = min(value, scales[at + _LEAST]), max(value, scales[at + _MOST])
        low, span = scales[at + _LOW], scales[at + _SPAN]
        if value < low or value - low > span:
            # With some room to spare, or a steady rise would round the pool afresh in every row.
            spare = single((most - least) / 16) if span else span
            low, span = least - spare if value < low else least, most - least + spare
            doubled |= span > 2 * scales[at + _SPAN]
            for byte in _levels_in(pool, table, column, layout):
                table[byte] = min(255, int((_target_value(scales, at, byte) - low) / span * 512) + 1 >> 1)
            scales[at + _LOW], scales[at + _SPAN] = low, span
            _rewrite(pool, table, column, layout)
        scales[at + _LEAST], scales[at + _MOST] = least, most
        levels[column - layout[_INPUTS]] = _target_level(scales, at, value)
    return doubled


def scale_inputs(scales: Any, values: Any, readings: Any, taught: int) -> None:
    """`taught` is how many rows came before this one, or -1 if it is only asked about."""
    for column in range(len(readings)):
        at = SCALE_WORDS * column
        if taught >= 0 and not scales[at + _KNEE]:
            if not taught:
                scales[at + _CENTRE], scales[at + _GAIN] = values[column], _MIDDLE
            scales[at + _KNEE] = abs(values[column] - scales[at + _CENTRE])
        readings[column] = _level(scales, at, values[column])


def unscale_outputs(scales: Any, outputs: Any, values: Any, inputs: int) -> None:
    for index in range(len(outputs)):
        values[inputs + index] = _target_value(scales, SCALE_WORDS * (inputs + index), outputs[index])


class Scaler:
    """Put a row in `values`, its inputs first. After `observe` or `learn`, `answer` turns outputs into numbers there.

    `typed` views a region as floats, bytes or words, and `compiled` may give a faster form of a function.
    """

    def __init__(
        self, learner: Imitator, typed: Callable[[memoryview, str], Any], compiled: Callable[..., Any]
    ) -> None:
        memory, plan = learner.memory, learner.memory.plan
        self.learner = learner
        self.values = typed(memory.view("core", "values"), "f")
        self._scales = typed(memory.view("core", "scales"), "f")
        self._pool = typed(memory.view("governor", "pool"), "B")
        self._table = typed(memory.view("core", "table"), "i")
        self._readings, self._outputs = typed(learner.readings, "i"), typed(learner.outputs, "i")
        self._levels = memory.view("core", "levels")
        self._typed_levels = typed(self._levels, "i")
        self._inputs = inputs = len(learner.readings)
        self._layout = (
            inputs,
            inputs + len(learner.outputs),
            plan["governor"]["stride"],
            4 * len(memory.view("governor", "pool")),
        )
        self._categories = memory.view("quantiser", "count") if plan["quantiser"]["kernel"] == "ravq" else None
        self._means, self._tally = typed(memory.view("network", "mean"), "i"), typed(memory.view("core", "tally"), "i")
        self._admitted, self._draw = memory.view("core", "admitted"), memory.core.draw
        self._place, self._refit, self._fit_targets = compiled(place_in_sample), compiled(refit), compiled(fit_targets)
        self._scale, self._unscale = compiled(scale_inputs), compiled(unscale_outputs)

    def observe(self, taught: int = -1) -> None:
        self._scale(self._scales, self.values, self._readings, taught)
        self.learner.observe()

    def learn(self, levels: Sequence[int] | None, label: int) -> None:
        """Teach the row. Its targets are `levels`, or else the numbers after its inputs. A `label` of -1 is none."""
        scales, pool, table, values = self._scales, self._pool, self._table, self.values
        taught = self.learner.taught_steps[0]
        layout = self._layout + (int(label >= 0), taught)
        if levels is None:
            levels = self._levels
            if self._fit_targets(scales, pool, table, self._typed_levels, layout, values) and self._categories:
                self._categories[0] = 0  # they were found on a scale that is gone
        kind = label if label >= 0 else (levels[0] >> 6) + 4 * (levels[-1] >> 6)
        if (place := self._place(self._tally, kind, self._draw(32768))) >= 0:
            at = SCALE_WORDS * layout[_COLUMNS] + place * self._inputs
            for column in range(self._inputs):
                scales[at + column] = values[column]
            self._admitted[0] = (self._admitted[0] + 1) % _REFIT_SAMPLES
            if not self._admitted[0]:
                self._refit(scales, pool, table, layout, self._tally, self._means)
        self.observe(taught)
        self.learner.learn(levels)

    def answer(self) -> None:
        self._unscale(self._scales, self._outputs, self.values, self._inputs)
