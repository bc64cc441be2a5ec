"""Logs, models and console lines: damage is found, what is whole is kept, and nothing crashes a parser."""

import io
import random
import tracemalloc
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from ravqbot.board.console import parse_status
from ravqbot.data.export import write_csv
from ravqbot.data.log import decode_log
from ravqbot.errors import RavqbotError
from ravqbot.learner import Model, chunks, encode
from ravqbot.offline.verify import verify
from ravqbot.sim.simulated import SimulatedRobot
from ravqbot.worlds import load_world
from ravqbot_shared import formats, protocol
from ravqbot_shared.records import TEACH
from support.robots import robot, taught_model

PATH = Path("test.rvlog")


@cache
def log_bytes():
    simulation, stream = SimulatedRobot(robot(), load_world("box")), io.BytesIO()
    simulation.record(stream)
    simulation.run(TEACH, 500)
    return stream.getvalue()


def parse_reply(line):
    return parse_status((protocol.unseal(line) or "").partition(" ")[2])


def flipped(data, position):
    return data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]


def block_starts():
    return [index for index in range(len(log_bytes())) if log_bytes()[index : index + 4] == formats.STEPS]


def first_step(block):
    return int.from_bytes(log_bytes()[block_starts()[block] + 8 :][:4], "little")


def test_a_damaged_block_costs_only_itself():
    log = decode_log(flipped(log_bytes(), block_starts()[1] + 100), PATH)
    lost, found = first_step(1), first_step(2)
    assert (
        log.steps.tolist() == [*range(lost), *range(found, 500)]
        and f"steps {lost} to {found - 1} are lost" in log.damage
    )
    assert np.array_equal(log.poses[-1], decode_log(log_bytes(), PATH).poses[-1])
    assert verify(log).verified_steps == lost > 90


def test_a_log_cut_short_keeps_its_whole_blocks():
    log = decode_log(log_bytes()[: block_starts()[2] + 99], PATH)
    assert len(log) == first_step(2) and log.damage == [
        f"99 bytes are unreadable; the last intact step is {len(log) - 1}"
    ]


def test_a_log_without_its_header_still_exports():
    log, text = decode_log(flipped(log_bytes(), 3000), PATH), io.BytesIO()
    write_csv(log, text)
    assert len(text.getvalue().splitlines()) == 501
    with pytest.raises(RavqbotError, match="lost its header"):
        verify(log)


def test_any_flipped_bit_in_a_model_is_found_on_the_host_and_any_that_matters_on_the_board():
    model = taught_model()
    data, state = model.encode(), model.learner().memory.state
    assert Model.decode(data, "m") == model and formats.read_state(io.BytesIO(data), encode(model.plan), state) == ""
    state_start, info_start = data.index(formats.STATE), data.index(formats.INFO)
    for position in random.Random(1).sample(range(len(data)), 300):
        with pytest.raises(RavqbotError):
            Model.decode(flipped(data, position), "m")
        if position < state_start - 4 or state_start <= position < info_start:
            assert formats.read_state(io.BytesIO(flipped(data, position)), encode(model.plan), state)


def test_a_newer_format_says_to_upgrade():
    with pytest.raises(RavqbotError, match=r"format version 3.*Upgrade"):
        Model.decode(b"RVQM\x03\0\0\0" + taught_model().encode()[8:], "m")


def mutate(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at, size = rng.randrange(len(data) + 1), rng.choice([1, 4, 50, 5000])
        splice = rng.choice([b"", rng.randbytes(size), b"\xff" * size, data[:size], b"STEP\xff\xff\x3f\0"])
        data[at : at + rng.choice([0, size])] = splice
    return bytes(data)


def with_valid_checksums(rng, data):
    """One chunk's contents are mutated and resealed, as a faulty program might write them."""
    found, stream = list(chunks.read(data, data[:4], "")), io.BytesIO()
    stream.write(data[:8])
    victim = rng.randrange(len(found))
    for index, (tag, payload) in enumerate(found):
        payload = mutate(rng, payload) if index == victim else payload
        formats.write_chunk(stream, tag, payload, len(payload))
    return stream.getvalue()


@pytest.mark.parametrize("rounds", [200, pytest.param(5000, marks=pytest.mark.long)])
def test_fuzzed_files_and_lines_neither_crash_a_parser_nor_make_it_allocate_much(rounds):
    rng, model, log = random.Random(rounds), taught_model().encode(), log_bytes()
    reply = protocol.seal("5 " + "1 " * 22 + "2 ;exception note")
    assert parse_reply(reply).message == "note"
    tracemalloc.start()
    for _ in range(rounds):
        for spoil in (mutate, with_valid_checksums):
            with suppress(RavqbotError):
                assert len(decode_log(spoil(rng, log), PATH)) < 2000
            with suppress(RavqbotError):
                Model.decode(spoil(rng, model), "m")
        assert parse_reply(mutate(rng, reply)) in (None, parse_reply(reply))
        parse_reply(protocol.seal(mutate(rng, reply[1:-10]).decode("latin-1")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 << 20


def test_a_file_of_nothing_but_false_chunk_heads_is_given_up_on():
    with pytest.raises(RavqbotError, match="too damaged"):
        decode_log(log_bytes()[:8] + b"STEP\0\0\x20\0" * 500_000, PATH)
