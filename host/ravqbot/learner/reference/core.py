"""Cleaning and scaling, random numbers and the digest."""

import numpy as np

from ravqbot.learner.reference.arithmetic import Ints, Record, kernel, random_below
from ravqbot_shared.records import NO_ECHO, UNPLUGGED

__all__ = ["clean", "digest", "draw", "scale"]


@kernel
def clean(plan: Record, raw: Ints, pings: Ints, ping_steps: Ints, readings: Ints) -> None:
    readings[plan.sonars :] = raw[plan.sonars :]
    for i in range(plan.sonars):
        last, before, age = pings[3 * i], pings[3 * i + 1], pings[3 * i + 2]
        reading = NO_ECHO if raw[i] >= UNPLUGGED else np.int64(raw[i])
        if not plan.cleans:
            readings[i] = raw[i]
        elif not age:
            readings[i] = pings[3 * i] = pings[3 * i + 1] = reading
            pings[3 * i + 2] = 1
        elif reading == last and age < ping_steps[0]:
            pings[3 * i + 2] = age + 1
        else:
            median = reading + last + before - min(reading, last, before) - max(reading, last, before)
            readings[i] = reading if abs(reading - last) <= 60 + reading // 8 else median
            pings[3 * i], pings[3 * i + 1], pings[3 * i + 2] = reading, last, 1


@kernel
def scale(plan: Record, readings: Ints, row: Ints) -> None:
    for i in range(plan.lines):
        row[plan.ranges_used + i] = 160 * readings[plan.sonars + i]
    for i in range(plan.ranges_used):
        reading = min(readings[i], plan.horizon)
        if plan.knee:
            row[i] = 32768 * reading // (reading + plan.knee)
        else:
            row[i] = (32768 * reading + plan.range // 2) // plan.range


@kernel
def draw(generator: Ints, bound: int) -> int:
    return random_below(generator, bound)


@kernel
def digest(state: Ints) -> int:
    total = 0
    for word in state:
        total = total * 251 + word  # only the low 32 bits count
    signed = (total + 2**31) % 2**32 - 2**31
    return (signed ^ signed >> 12) % 2**24
