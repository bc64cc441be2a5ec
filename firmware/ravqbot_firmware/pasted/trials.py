"""Run kernels and learners on data from the host, to time them and to check them. No pin or file is touched.

The host sends this source to the raw REPL, after `transfer`.
"""

import gc
import io
import json
import os
import sys
from array import array
from binascii import b2a_base64, crc32
from time import ticks_diff, ticks_us
from typing import TYPE_CHECKING, Any

import micropython

if TYPE_CHECKING:
    from .transfer import receive

files: "dict[str, Any]" = {}


class RamDisk:
    """Just enough of a filesystem to import from `files`. A file can be opened once."""

    def mount(self, read_only: bool, format_first: bool) -> None:
        pass

    def stat(self, path: str) -> "tuple[int, ...]":
        if path in files:
            return (0x8000,) * 10
        if any(name.startswith(path + "/") for name in files):
            return (0x4000,) * 10
        raise OSError(2)

    def open(self, path: str, mode: str) -> io.BytesIO:
        return io.BytesIO(files.pop(path))


def mount() -> None:
    os.mount(RamDisk(), "/ram")
    sys.path[:] = ["/ram"]


def unload() -> None:
    files.clear()
    for name in list(sys.modules):
        if name.startswith("ravqbot"):
            del sys.modules[name]


def load(sizes: "list[tuple[str, int]]") -> None:
    """Receive files, one after another, in place of any modules of the same names."""
    pieces = receive()
    for name, size in sizes:
        sys.modules.pop(name[:-4].replace("/", "."), None)
        gc.collect()
        data = bytearray(size)
        at = 0
        while at < size:
            piece = next(pieces)
            data[at : at + len(piece)] = piece
            at += len(piece)
        files["/" + name] = data
    next(pieces, None)


def words_of(name: str) -> "array[int]":
    return array("i", files.pop("/" + name))


def time_kernel(part: str, function: str, arguments: "tuple[int, ...]", feed_at: int, feed_words: int) -> "Any":
    """Call a kernel once for each row of `feed`, which is first copied into `memory` at `feed_at`."""
    kernels = getattr(__import__("ravqbot_kernels." + part), part)
    kernels.memory = memory = words_of("memory")
    kernel, feed = getattr(kernels, function), memoryview(words_of("feed"))
    times_us, results = [], []
    for start in range(0, len(feed), feed_words):
        memoryview(memory)[feed_at : feed_at + feed_words] = feed[start : start + feed_words]
        began_us = ticks_us()
        result = kernel(*arguments) if arguments else kernel()
        times_us.append(ticks_diff(ticks_us(), began_us))
        results.append(result)
    began_us = ticks_us()
    idle_us = ticks_diff(ticks_us(), began_us)
    files["/result"] = memory
    return [time_us - idle_us for time_us in times_us], results


def result_checksum(start: int, end: int) -> int:
    return crc32(memoryview(files["/result"])[start:end])


def load_learner() -> "Any":
    from ravqbot_code import load_kernels, make_learner

    learner = make_learner(json.loads(files.pop("/plan")), load_kernels)
    learner.memory.state[:] = words_of("state")
    files["/result"] = learner.memory.state
    return learner


def time_steps(mode: int) -> "tuple[list[int], int]":
    """Each step's time, from readings to log record, and the bytes that all of them allocated."""
    from ravqbot_code import Block, Pilot

    learner, feed = load_learner(), words_of("feed")
    readings = learner.raw
    pilot, block = Pilot(json.loads(files.pop("/pilot")), learner), Block(learner, 100)
    times_us = [0] * (len(feed) // len(readings))
    gc.collect()
    allocated = gc.mem_alloc()
    micropython.heap_lock()
    try:
        for step in range(len(times_us)):
            for index in range(len(readings)):
                readings[index] = feed[step * len(readings) + index]
            began_us = ticks_us()
            learner.clean()
            pilot.step(mode)
            if block.add(pilot, 100, 0):
                block.advance()
            times_us[step] = ticks_diff(ticks_us(), began_us)
    finally:
        micropython.heap_unlock()
    allocated = gc.mem_alloc() - allocated
    return times_us, allocated


def teach(row_words: int) -> None:
    """Teach a learner each row that arrives, as 16-bit readings and targets, and whether it is a person's."""
    learner = load_learner()
    readings = learner.readings
    sonars = len(readings)
    for piece in receive():
        rows = memoryview(array("H", piece))
        for start in range(0, len(rows), row_words):
            for index in range(sonars):
                readings[index] = rows[start + index]
            learner.observe()
            learner.learn(rows[start + sonars : start + row_words - 1], rows[start + row_words - 1])


def teach_fitted(row_words: int, numbers: bool) -> None:
    """The same with fitted scales. A row is floats: inputs, then numbers or each label's level."""
    from ravqbot_code import scaler_of

    scaler = scaler_of(load_learner())
    inputs = len(scaler.learner.readings)
    for piece in receive():
        rows = array("f", piece)
        for start in range(0, len(rows), row_words):
            for index in range(row_words):
                scaler.values[index] = rows[start + index]
            levels = None if numbers else [int(level) for level in rows[start + inputs : start + row_words]]
            scaler.learn(levels, levels.index(255) if levels else -1)


def result_text(start: int, end: int) -> bytes:
    return b2a_base64(bytes(memoryview(files["/result"])[start:end]))


def time_floats(inputs: int, hidden: int, outputs: int, steps: int) -> int:
    """For comparison: microseconds for a training step of a sigmoid network in plain MicroPython floats."""
    from math import exp
    from random import random

    first = [[random() / 5 - 0.1 for _ in range(inputs + 1)] for _ in range(hidden)]
    second = [[random() / 5 - 0.1 for _ in range(hidden + 1)] for _ in range(outputs)]
    samples = [([random() for _ in range(inputs)] + [1.0], [random() for _ in range(outputs)]) for _ in range(steps)]

    def layer(weights: "list[list[float]]", x: "list[float]") -> "list[float]":
        return [1 / (1 + exp(-sum(w * value for w, value in zip(row, x)))) for row in weights]

    began_us = ticks_us()
    for x, targets in samples:
        h = layer(first, x) + [1.0]
        errors = [(target - y) * y * (1 - y) for target, y in zip(targets, layer(second, h))]
        blames = [h[j] * (1 - h[j]) * sum(row[j] * e for row, e in zip(second, errors)) for j in range(hidden)]
        for weights, sources, deltas in ((second, h, errors), (first, x, blames)):
            for row, delta in zip(weights, deltas):
                delta *= 0.2
                for i in range(len(row)):
                    row[i] += delta * sources[i]
    return ticks_diff(ticks_us(), began_us) // steps
