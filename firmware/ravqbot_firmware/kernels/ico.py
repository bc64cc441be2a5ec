"""ICO learning: each weight follows its filtered predictor times the slope of the filtered reflex.

Inputs are Q15 from -1 to 1, the reflex first. Each filter has two words: its Q28 level, and either a resonator's
speed or a boxcar's sum. Within the limits of the settings, a level stays within 1.45, and so a slope within 2.9.
Weights are Q24, within 16. The output is Q15.
"""

import micropython

from . import after, at, clipped, inline, plan, ptr32, rounded, status, unroll

MAX_WEIGHT = 16 << 24


@inline
def scaled(value: int, factor: int, shift: int) -> int:
    """`value` times a Q15 `factor` of at most 2, less `shift` bits. The product is taken in halves, to fit."""
    return ((value >> 15) * factor + rounded((value & 32767) * factor, 15) + (1 << shift >> 1)) >> shift


@inline
def resonate(a: ptr32, x: int, k: int) -> None:
    """Advance the filter at `a`, with coefficients number `k`."""
    gap = (x << 13) - a[0]
    speed = a[1]
    speed += scaled(gap, plan.pull[k], plan.pull_shift[k]) - scaled(speed, plan.drag[k], plan.drag_shift[k])
    a[1] = speed
    a[0] += speed


@inline
def average(a: ptr32, x: int, past: ptr32, length: int) -> None:
    """Advance the boxcar at `a`. `past` is a ring that does not hold `x` yet."""
    oldest = status.head - length
    if oldest < 0:
        oldest += plan.taps
    a[1] += x - past[oldest]
    a[0] = (a[1] + length // 2) // length << 13


@micropython.viper
def step() -> int:
    """Take in the inputs, and return the filtered reflex plus the weighted predictors."""
    a: ptr32
    b: ptr32
    status.head += 1
    if status.head == plan.taps:
        status.head = 0
    inputs = ptr32(at.inputs)
    a = ptr32(at.filters)
    before = rounded(a[0], 13)
    resonate(a, inputs[0], 0)
    output = rounded(a[0], 13)
    # The slope is a difference of rounded levels, so it is exactly 0 at rest and no weight can creep.
    slope = output - before << 13 if status.learning else 0
    gain = scaled(slope, plan.rate, plan.rate_shift)

    b = ptr32(at.weights)
    past = ptr32(at.history)
    while int(b) < at.weights + 4 * plan.channels * plan.bank_size:
        inputs = after(inputs, 1)
        x = inputs[0]
        for k in unroll(plan.bank_size):
            a = after(a, 2)
            if plan.boxcar:
                average(a, x, past, plan.lengths[k])
            else:
                resonate(a, x, k + 1)
            level = rounded(a[0], 13)
            weight = b[k]
            output += scaled(weight, level, 9)
            b[k] = clipped(weight + scaled(gain, level, 0), 0 - MAX_WEIGHT, MAX_WEIGHT)
        b = after(b, plan.bank_size)
        if plan.boxcar:
            past[status.head] = x
            past = after(past, plan.taps)
    status.output = output
    return output
