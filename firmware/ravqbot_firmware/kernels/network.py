"""A network with one hidden layer: leaky or sigmoid units, with optional momentum and Elman context.

Each hidden unit has one row of weights: incoming, bias, outgoing. The output biases come last. `x` holds the
inputs and context, and in the outgoing places first the outputs' sums and then their steps. So one pointer
to each, both in registers, serves every inner loop.

                  leaky                     sigmoid
    activations   Q8, within +-1023         Q8, 0-255
    weights       Q20, clamped to +-4       Q24, clamped to +-16
    steps         Q12, within +-255         Q16, within +-8191

Weights are clamped every 16 updates, and `plan.max_step` keeps them within twice the clamp meanwhile, with
any momentum. A leaky sum then has at most 64 terms below 2**15 * 2**10, and a sigmoid one 128 below
2**16 * 2**8. Back-propagated sums have terms below 2**15 * max_step, which the plan lowers past 8 outputs.
A velocity times the friction is at most 1024 times a step times an activation: below 2**31.
"""

import micropython

from . import after, as_byte, at, clipped, inline, limited, plan, ptr8, ptr32, rounded, status, unroll

BIAS = plan.fan_in
OUT = plan.fan_in + 1
ROW = plan.fan_in + 1 + plan.outputs
SUM_SHIFT = 13 if plan.sigmoid else 8
OPENS_EPISODE = 2


@inline
def logistic(total: int, table: ptr8) -> int:
    index = (total >> 13) + 512
    if index >> 10:
        index = 0 if index < 0 else 1023
    return table[index]


@inline
def slope(activation: int) -> int:
    """The sigmoid's, in Q16, with the offset that keeps a saturated unit learning. At most 2**15."""
    return (256 - activation) * activation + plan.offset


@inline
def centred(offset: int) -> int:
    """An input's Q16 offset from its running mean, magnified 8 times."""
    value = limited(offset >> 13, 1023)
    return value


@inline
def weighted(w: ptr32, x: ptr32) -> int:
    return sum((w[i] >> SUM_SHIFT) * x[i] for i in unroll(plan.fan_in)) + (w[BIAS] >> SUM_SHIFT << 8)


@inline
def forward(x: ptr32, weights_at: int, hidden_at: int, table: ptr8) -> None:
    """Fill the hidden layer from `x`, and leave the outputs' sums in `x`."""
    h = ptr32(hidden_at)
    if plan.recurrent:
        for i in unroll(plan.hidden):
            x[plan.inputs + i] = h[i]
    w = ptr32(weights_at + 4 * ROW * plan.hidden)
    for k in unroll(plan.outputs):
        x[OUT + k] = w[k] >> SUM_SHIFT << 8
    end = int(w)
    w = ptr32(weights_at)
    while int(w) != end:
        if plan.sigmoid:
            activation = logistic(weighted(w, x), table)
        else:
            total = weighted(w, x)
            activation = limited(total >> 15 if total >> 31 else total >> 12, 1023)
        h[0] = activation
        for k in unroll(plan.outputs):
            x[OUT + k] += (w[OUT + k] >> SUM_SHIFT) * activation
        w = after(w, ROW)
        h = after(h, 1)


@inline
def output(total: int, table: ptr8) -> int:
    if plan.sigmoid:
        value = logistic(total, table)
    else:
        value = clipped(rounded(total, 12) + 128, 0, 255)
    return value


@inline
def nudge(w: ptr32, v: ptr32, i: int, change: int) -> None:
    if plan.momentum:
        velocity = change - (v[i] * plan.friction >> 10) + v[i]
        v[i] = velocity
        w[i] += velocity
    else:
        w[i] += change


@inline
def blame(w: ptr32, x: ptr32, shift: int) -> int:
    return sum((w[OUT + k] >> shift) * x[OUT + k] for k in unroll(plan.outputs))


@inline
def backward(x: ptr32) -> None:
    """Update every weight, given the outputs' steps in `x`."""
    w = ptr32(at.weights)
    v = ptr32(at.velocity)
    h = ptr32(at.hidden)
    end = at.weights + 4 * ROW * plan.hidden
    while int(w) != end:
        activation = h[0]
        if plan.sigmoid:
            total = rounded(rounded(blame(w, x, 14), 12) * (slope(activation) >> 4), 10)
        else:
            total = blame(w, x, 8)
            total = rounded(total, 12) if activation > 0 else rounded(total, 15)
        step = limited(total, plan.max_step)
        for k in unroll(plan.outputs):
            nudge(w, v, OUT + k, x[OUT + k] * activation)
        for i in unroll(plan.fan_in):
            nudge(w, v, i, x[i] * step)
        nudge(w, v, BIAS, step << 8)
        w = after(w, ROW)
        h = after(h, 1)
        if plan.momentum:
            v = after(v, ROW)
    for k in unroll(plan.outputs):
        nudge(w, v, k, x[OUT + k] << 8)


@inline
def tidy() -> None:
    """Decay and clamp the weights, and move the driving weights toward them."""
    w = ptr32(at.weights)
    x = ptr32(at.driving)
    if plan.quick_start:  # the average spans no more than the later half of the updates
        shift = status.mean_shift - 5 if status.mean_shift > 5 else 0
    end = at.weights + 4 * (ROW * plan.hidden + plan.outputs)
    while int(w) != end:
        weight = w[0] - (w[0] >> plan.decay_bits) if plan.decay_bits else w[0]
        weight = limited(weight, plan.max_weight)
        w[0] = weight
        w = after(w, 1)
        if plan.average:
            x[0] += (weight - x[0]) >> (shift if plan.quick_start else 5)
            x = after(x, 1)


@inline
def load_inputs(slot: ptr8, x: ptr32) -> None:
    if plan.sigmoid:
        for i in unroll(plan.inputs):
            x[i] = slot[i]
    else:
        # The running mean starts as a plain average, and ends up spanning about 1024 updates.
        if status.mean_shift < 10 and (status.updates + 2) >> status.mean_shift > 1:
            status.mean_shift += 1
        shift = status.mean_shift
        w = ptr32(at.mean)
        for i in unroll(plan.inputs):
            w[i] += ((slot[i] << 16) - w[i]) >> shift
            value = centred((slot[i] << 16) - w[i])
            x[i] = value


@micropython.viper
def train() -> None:
    """One update on each slot in `picks`."""
    w: ptr32  # noqa: F842 - the inline functions use it
    x: ptr32
    table = ptr8(plan.table)
    pick = ptr32(at.picks)
    while int(pick) < at.picks + 4 * plan.updates and pick[0] >= 0:
        slot = ptr8(at.pool + plan.stride * pick[0])
        x = ptr32(at.x)
        load_inputs(slot, x)
        if plan.context and slot[plan.inputs + plan.outputs] == OPENS_EPISODE:
            saved = ptr32(int(slot) + plan.stride - 4 * plan.context)
            context = ptr32(at.hidden)
            for i in unroll(plan.context):
                context[i] = saved[i]
        forward(x, at.weights, at.hidden, table)
        for k in unroll(plan.outputs):
            value = output(x[OUT + k], table)
            error = slot[plan.inputs + k] - value
            if plan.sigmoid:
                error = rounded(rounded(error * slope(value), 6) * plan.rate, 14)
            else:
                error = rounded(error * plan.rate, 8)
            step = limited(error, plan.max_step)
            x[OUT + k] = step
        backward(x)

        status.updates += 1
        if status.updates & 15 == 0:
            tidy()
            if status.updates == 2048:
                status.updates = 1024  # past 1024, only the phase matters
        pick = after(pick, 1)


@micropython.viper
def predict() -> None:
    """The driving weights' outputs for the current row."""
    w: ptr32
    x: ptr32
    table = ptr8(plan.table)
    x = ptr32(at.x)
    w = ptr32(at.row)
    mean = ptr32(at.mean)
    for i in unroll(plan.inputs):
        value = as_byte(w[i])
        if not plan.sigmoid:
            value = centred((value << 16) - mean[i])
        x[i] = value
    if plan.context:
        w = ptr32(at.live_hidden)
        context = ptr32(at.live_context)
        for i in unroll(plan.context):
            context[i] = w[i]
    forward(x, at.driving, at.live_hidden, table)
    w = ptr32(at.outputs)
    for k in unroll(plan.outputs):
        value = output(x[OUT + k], table)
        w[k] = value
