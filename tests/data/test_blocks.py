"""Packing records, and reading them back."""

import io
from types import SimpleNamespace

import numpy as np
import pytest

from ravqbot.data.blocks import decode_block, record_type
from ravqbot_shared import formats
from ravqbot_shared.records import BLOCK_BYTES, Block
from support.robots import taught_model


def packed(seed):
    """A block of records whose fields jump between their extremes, and those records."""
    rng, learner = np.random.default_rng(seed), taught_model().learner()
    block, rows = Block(learner, 100), []
    while not block.full:
        readings = rng.choice([0, 1, 500, 32767, 32768, 65533, 65535], 5)
        commands, (flags, interval_ms) = (
            rng.choice([-127, -1, 0, 127], 6).tolist(),
            rng.integers(65536, size=2).tolist(),
        )
        np.asarray(learner.raw)[:] = readings
        learner.forward, learner.turn = commands[2:4]
        learner.situation, learner.category = rng.choice([-1, 0, 253], 2).tolist()
        guard = SimpleNamespace(forward=commands[4], turn=commands[5])
        pilot = SimpleNamespace(
            learner=learner, guard=guard, flags=flags, teacher_forward=commands[0], teacher_turn=commands[1]
        )
        block.add(pilot, interval_ms, 10**6)
        rows.append(
            [
                *readings,
                *(value + 128 for value in commands),
                flags,
                learner.situation + 1,
                learner.category + 1,
                interval_ms,
                255,
            ]
        )
    stream = io.BytesIO()
    formats.write_block(stream, block)
    return memoryview(stream.getvalue()[8:-4]), rows


@pytest.mark.parametrize("seed", range(10))
def test_any_records_come_back_and_fit_their_block(seed):
    payload, rows = packed(seed)
    assert len(payload) <= 8 + BLOCK_BYTES
    assert [[*readings, *fields[:-1]] for readings, *fields in decode_block(payload, record_type(5)).tolist()] == rows


def test_a_block_that_claims_more_records_than_it_holds_is_refused():
    payload, _ = packed(1)
    with pytest.raises(ValueError):
        decode_block(memoryview(bytes(payload[:6]) + b"\xff\xff" + bytes(payload[8:])), record_type(5))
