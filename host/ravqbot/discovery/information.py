"""Mutual information between two streams, and a test of whether it is more than chance."""

from typing import NamedTuple

import numpy as np

from ravqbot.errors import UsageError

MAX_SAMPLES = 1024  # the most for which n log2 n fits 32 bits in Q16
Q16 = 1 << 16
MIN_SPAN = 1e-3  # a stream that varies less is at rest, and ranking it would only magnify its jitter

_COUNTS = np.arange(MAX_SAMPLES + 1)
_N_LOG_N = np.round(_COUNTS * np.log2(np.maximum(_COUNTS, 1)) * Q16).astype(np.int32)


class Coupling(NamedTuple):
    bits: float  # beyond what the shuffled streams score
    significant: bool  # it beat every shuffle


def equal_count_bins(values: np.ndarray, bins: int) -> np.ndarray:
    """The bin of each value. Ties share one: ordering them by time would make a stuck sensor a ramp."""
    if not bins <= len(values) <= MAX_SAMPLES:
        raise UsageError(f"A trial has {len(values)} samples. Use from {bins} to {MAX_SAMPLES}.")
    size, larger = divmod(len(values), bins)
    edge = np.arange(1, bins)
    return np.searchsorted(np.sort(values)[edge * size + np.minimum(edge, larger)], values, side="right")


def plug_in_bits(x: np.ndarray, y: np.ndarray, bins: int) -> float:
    """The raw estimate. With a bin for each sample, any two tie-free streams score log2(bins)."""
    return float(_bits(equal_count_bins(x, bins)[None], equal_count_bins(y, bins), bins)[0])


def coupling(
    commands: np.ndarray, responses: np.ndarray, rng: np.random.Generator, bins: int = 4, shuffles: int = 99
) -> Coupling:
    """Compare the estimate with those of shuffled commands. Chance passes once in `shuffles` + 1 trials.

    That holds only if the commands were drawn at random, blind to the sensors. NaN responses are left out.
    """
    valid = np.isfinite(responses)
    commands, responses = commands[valid], responses[valid]
    if len(responses) < bins or np.ptp(responses) < MIN_SPAN:
        return Coupling(0.0, False)
    orders = np.tile(equal_count_bins(commands, bins), (shuffles + 1, 1))
    orders[1:] = rng.permuted(orders[1:], axis=1)
    bits = _bits(orders, equal_count_bins(responses, bins), bins)
    return Coupling(float(bits[0] - bits[1:].mean()), bool(bits[0] > bits[1:].max()))


def _bits(x_rows: np.ndarray, y: np.ndarray, bins: int) -> np.ndarray:
    """The information between `y` and each row. The sums are integers, so equal tables tie exactly."""
    rows, samples = x_rows.shape
    cells = (np.arange(rows)[:, None] * bins + x_rows) * bins + y
    joint = np.bincount(cells.ravel(), minlength=rows * bins * bins).reshape(rows, bins, bins)
    marginals = _N_LOG_N[joint.sum(1)].sum(1) + _N_LOG_N[joint.sum(2)].sum(1)
    return (_N_LOG_N[joint].sum((1, 2)) - marginals + _N_LOG_N[samples]) / (samples * Q16)
