"""Kernels that every learner needs: cleaning and scaling the readings, random numbers, the digest and the log."""

import micropython

from . import after, at, clipped, plan, ptr8, ptr32, random_below, unroll

UNPLUGGED = 0xFFFD
NO_ECHO = 0xFFFF
LINE_SCALE = 160
TAUGHT = 4
SENSORS = plan.sonars + plan.lines


@micropython.viper
def clean() -> None:
    """From `raw` to `readings`. A ping far from the one before gives way to the median of the last three.

    `pings` has three words for each sonar: those two pings, and the steps since the last, or 0 before the first.
    Sonars take turns, so a value that repeats is the same ping until `ping_steps` have passed.
    """
    raw: ptr32
    pings: ptr32
    raw = ptr32(at.raw)
    pings = ptr32(at.pings)
    while int(raw) < at.raw + 4 * plan.sonars:
        cleaned = ptr32(int(raw) + (at.readings - at.raw))
        reading = raw[0]
        if plan.cleans:
            if reading >= UNPLUGGED:
                reading = NO_ECHO
            last = pings[0]
            if not pings[2]:
                last = reading
            elif reading == last and pings[2] < ptr32(at.ping_steps)[0]:
                last = -1
            if last >= 0:
                pings[0] = reading
                pings[2] = 0
                gap = reading - last if reading > last else last - reading
                if gap > 60 + (reading >> 3):
                    low = last if reading > last else reading
                    reading = clipped(pings[1], low, low + gap)
                pings[1] = last
                cleaned[0] = reading
            pings[2] += 1
            pings = after(pings, 3)
        else:
            cleaned[0] = reading
        raw = after(raw, 1)
    for i in unroll(plan.lines):
        ptr32(at.readings)[plan.sonars + i] = raw[i]


@micropython.viper
def scale() -> None:
    """Readings to Q15: r / (r + knee), which spends the resolution on what is near, or else r / range.

    A reading is first limited to the horizon, at most 2**15, so the dividend stays below 2**31.
    A line sensor's percentage spans half of Q15, about as much as a sonar's readings do.
    """
    readings: ptr32
    row: ptr32
    readings = ptr32(at.readings)
    row = ptr32(at.row)
    while int(readings) < at.readings + 4 * plan.ranges_used:
        reading = readings[0]
        if reading > plan.horizon:
            reading = plan.horizon
        if plan.knee:
            row[0] = (reading << 15) // (reading + plan.knee)
        else:
            row[0] = ((reading << 15) + plan.range // 2) // plan.range
        readings = after(readings, 1)
        row = after(row, 1)
    for i in unroll(plan.lines):
        row[i] = ptr32(at.readings)[plan.sonars + i] * LINE_SCALE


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


@micropython.viper
def pack(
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
    """Add a record to the log's block at this bit, and give the next one. Bits fill each byte from its lowest.

    A field's change since the last record, modulo 2**16, is numbered 1, 2, 3... for 0, -1, 1... That number's n bits
    below its highest are written after n zeros and a one. So no change takes one bit. The digest follows, as it is.
    """
    field: ptr32
    value: int
    field = ptr32(at.last)
    while not position and int(field) != at.packed + 4 * plan.packed_words:  # `packed` follows `last`
        field[0] = 0
        field = after(field, 1)
    field = ptr32(at.raw + 4 * SENSORS)  # the record goes on from the raw readings
    field[0] = teacher_forward + 128
    field[1] = teacher_turn + 128
    field[2] = forward + 128
    field[3] = turn + 128
    field[4] = motor_forward - (teacher_forward if flags & TAUGHT else forward)
    field[5] = motor_turn - (teacher_turn if flags & TAUGHT else turn)
    field[6] = flags
    field[7] = situation + 1
    field[8] = category + 1
    field[9] = 0xFFFF if interval_ms >> 16 else interval_ms
    field[10] = busy_us // 100 if busy_us < 25500 else 255
    field = ptr32(at.raw)
    end = at.raw + 4 * (SENSORS + 11)
    while True:
        if int(field) - end:
            last = ptr32(int(field) + (at.last - at.raw))
            value = (field[0] - last[0]) << 16 >> 16
            last[0] = field[0]
            value = (value << 1 ^ value >> 31) + 1
            width = 0
            while value >> width + 1:
                width += 1
            position += width
            value = (value ^ 1 << width) << 1 | 1
        else:
            value = (digest ^ digest >> 8) & 0xFFFF
            width = 15
        out = ptr8(at.packed + (position >> 3))
        value = value << (position & 7) | out[0]
        out[0] = value
        out[1] = value >> 8
        out[2] = value >> 16
        position += width + 1
        if int(field) == end:
            return position
        field = after(field, 1)
