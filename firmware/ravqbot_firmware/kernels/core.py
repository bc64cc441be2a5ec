"""Kernels that every learner needs: scaling the readings, random numbers and the state's digest."""

import micropython

from . import after, at, plan, ptr32, random_below, unroll


@micropython.viper
def scale() -> None:
    """Readings to Q15: r / (r + knee), which spends the resolution on what is near, or else r / range.

    A reading is first limited to the range, at most 2**15, so the dividend stays below 2**31.
    """
    readings: ptr32
    row: ptr32
    readings = ptr32(at.readings)
    row = ptr32(at.row)
    while int(readings) < at.readings + 4 * plan.sonars:
        reading = readings[0]
        if reading > plan.range:
            reading = plan.range
        if plan.knee:
            row[0] = (reading << 15) // (reading + plan.knee)
        else:
            row[0] = ((reading << 15) + plan.range // 2) // plan.range
        readings = after(readings, 1)
        row = after(row, 1)


@micropython.viper
def draw(bound: int) -> int:
    """A random number from 0 to `bound` - 1."""
    number = random_below(bound)
    return number


@micropython.viper
def digest() -> int:
    """A 24-bit hash of the whole state, whose length is a multiple of 32 words. It wraps by design."""
    total: int
    words: ptr32
    total = 0
    words = ptr32(at.state)
    end = at.state + 4 * plan.state_words
    while int(words) != end:
        for i in unroll(32):
            total = total * 251 + words[i]
        words = after(words, 32)
    return (total ^ total >> 12) & 0xFFFFFF
