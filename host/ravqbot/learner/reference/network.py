"""The network: back-propagation through one hidden layer. The viper kernel states the number formats."""

import math

import numpy as np

from ravqbot.learner.reference.arithmetic import Ints, Record, as_byte, clipped, kernel, rounded

__all__ = ["predict", "train"]

BIAS_INPUT = 256
OPENS_EPISODE = 2


@kernel
def layers(plan: Record, flat: Ints) -> tuple[Ints, Ints, Ints]:
    """Incoming weights with biases [unit, input], outgoing weights [unit, output], and output biases."""
    units = flat[: -plan.outputs].reshape(plan.hidden, -1)
    return units[:, : plan.fan_in + 1], units[:, plan.fan_in + 1 :], flat[-plan.outputs :]


@kernel
def input_layer(plan: Record, sample: Ints, mean: Ints, context: Ints) -> Ints:
    x = np.empty(plan.fan_in + 1, np.int64)
    for i in range(plan.inputs):
        x[i] = sample[i] if plan.sigmoid else clipped((65536 * sample[i] - mean[i]) >> 13, -1023, 1023)
    for i in range(plan.inputs, plan.fan_in):
        x[i] = context[i - plan.inputs]
    x[plan.fan_in] = BIAS_INPUT
    return x


@kernel
def propagate(plan: Record, table: Ints, weights: Ints, x: Ints, hidden: Ints) -> Ints:
    """Fill `hidden`, and return the outputs."""
    incoming, outgoing, biases = layers(plan, weights)
    bits = 13 if plan.sigmoid else 8
    for j in range(plan.hidden):
        total = 0
        for i in range(len(x)):
            total += (incoming[j, i] >> bits) * x[i]
        if plan.sigmoid:
            hidden[j] = table[clipped(512 + (total >> 13), 0, 1023)]
        else:
            hidden[j] = clipped(total >> (12 if total > 0 else 15), -1023, 1023)
    y = np.empty(plan.outputs, np.int64)
    for k in range(plan.outputs):
        total = (biases[k] >> bits) * BIAS_INPUT
        for j in range(plan.hidden):
            total += (outgoing[j, k] >> bits) * hidden[j]
        y[k] = (
            table[clipped(512 + (total >> 13), 0, 1023)] if plan.sigmoid else clipped(rounded(total, 12) + 128, 0, 255)
        )
    return y


@kernel
def gradient(plan: Record, weights: Ints, x: Ints, hidden: Ints, y: Ints, targets: Ints) -> Ints:
    """Each weight's change before momentum: its source's activation times its destination's step."""
    change = np.empty(len(weights), np.int64)
    to_incoming, to_outgoing, to_biases = layers(plan, change)
    outgoing = layers(plan, weights)[1]
    steps = np.empty(plan.outputs, np.int64)
    for k in range(plan.outputs):
        error = targets[k] - y[k]
        if plan.sigmoid:
            step = rounded(plan.rate * rounded(error * (y[k] * (256 - y[k]) + plan.offset), 6), 14)
        else:
            step = rounded(plan.rate * error, 8)
        steps[k] = clipped(step, -plan.max_step, plan.max_step)
        to_biases[k] = steps[k] * BIAS_INPUT
    for j in range(plan.hidden):
        blame = 0
        for k in range(plan.outputs):
            blame += (outgoing[j, k] >> (14 if plan.sigmoid else 8)) * steps[k]
            to_outgoing[j, k] = steps[k] * hidden[j]
        if plan.sigmoid:
            step = rounded(rounded(blame, 12) * ((hidden[j] * (256 - hidden[j]) + plan.offset) >> 4), 10)
        else:
            step = rounded(blame, 12 if hidden[j] > 0 else 15)
        step = clipped(step, -plan.max_step, plan.max_step)
        for i in range(len(x)):
            to_incoming[j, i] = step * x[i]
    return change


@kernel
def train(
    plan: Record,
    status: Record,
    table: Ints,
    picks: Ints,
    pool: Ints,
    weights: Ints,
    velocity: Ints,
    driving: Ints,
    mean: Ints,
    hidden: Ints,
) -> None:
    for pick in picks:
        if pick < 0:
            return
        words = pool.reshape(-1, plan.stride // 4)[pick]
        slot = words.view(np.uint8).astype(np.int64)
        if plan.context and slot[plan.inputs + plan.outputs] == OPENS_EPISODE:
            for j in range(plan.context):
                hidden[j] = words[j - plan.context]
        if not plan.sigmoid:
            status.mean_shift = min(10, math.frexp(float(status.updates + 2))[1] - 1)
            for i in range(plan.inputs):
                mean[i] += (65536 * slot[i] - mean[i]) >> status.mean_shift
        x = input_layer(plan, slot, mean, hidden)
        y = propagate(plan, table, weights, x, hidden)
        change = gradient(plan, weights, x, hidden, y, slot[plan.inputs :])
        if plan.momentum:
            for i in range(len(weights)):
                velocity[i] += change[i] - (plan.friction * velocity[i] >> 10)
                change[i] = velocity[i]
        for i in range(len(weights)):
            weights[i] += change[i]

        status.updates = 1024 if status.updates == 2047 else status.updates + 1
        if status.updates % 16 == 0:
            for i in range(len(weights)):
                decayed = weights[i] - (weights[i] >> plan.decay_bits if plan.decay_bits else 0)
                weights[i] = clipped(decayed, -plan.max_weight, plan.max_weight)
                if plan.average:
                    driving[i] += (weights[i] - driving[i]) >> (
                        max(0, status.mean_shift - 5) if plan.quick_start else 5
                    )


@kernel
def predict(
    plan: Record,
    table: Ints,
    row: Ints,
    driving: Ints,
    mean: Ints,
    live_hidden: Ints,
    live_context: Ints,
    outputs: Ints,
) -> None:
    sample = np.empty(plan.inputs, np.int64)
    for i in range(plan.inputs):
        sample[i] = as_byte(row[i])
    for j in range(plan.context):
        live_context[j] = live_hidden[j]
    y = propagate(plan, table, driving, input_layer(plan, sample, mean, live_hidden), live_hidden)
    for k in range(plan.outputs):
        outputs[k] = y[k]
