"""Cleaning and scaling, random numbers, the digest and the log."""

import math

import numpy as np

from ravqbot.learner.reference.arithmetic import Ints, Record, kernel, random_below
from ravqbot_shared.records import NO_ECHO, TAUGHT, UNPLUGGED

__all__ = ["clean", "digest", "draw", "pack", "scale"]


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


@kernel
def put_bits(data: Ints, position: int, value: int, width: int) -> int:
    for bit in range(width):
        data[(position + bit) // 8] |= (value >> bit & 1) << (position + bit) % 8
    return position + width


@kernel
def pack(
    raw: Ints,
    last: Ints,
    packed: Ints,
    position: int,
    teacher_forward: int,
    teacher_turn: int,
    forward: int,
    turn: int,
    motor_forward: int,
    motor_turn: int,
    flags: int,
    situation: int,
    category: int,
    interval_ms: int,
    busy_us: int,
    digest: int,
) -> int:
    if not position:
        last[:] = packed[:] = 0
    chosen = (teacher_forward, teacher_turn) if flags & TAUGHT else (forward, turn)
    commands = (teacher_forward + 128, teacher_turn + 128, forward + 128, turn + 128)
    fields = (*commands, motor_forward - chosen[0], motor_turn - chosen[1], flags, situation + 1, category + 1)
    record, data = (*fields, min(interval_ms, 65535), min(busy_us // 100, 255)), packed.view(np.uint8)
    for i in range(len(last)):
        value = raw[i] if i < len(raw) else record[i - len(raw)]
        change = (value - last[i] + 2**15) % 2**16 - 2**15
        last[i] = value
        number = 2 * change + 1 if change >= 0 else -2 * change
        width = math.frexp(float(number))[1] - 1
        position = put_bits(data, put_bits(data, position + width, 1, 1), number, width)
    return put_bits(data, position, digest ^ digest >> 8, 16)
