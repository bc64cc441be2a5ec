"""Model and log files: a signature, then checksummed chunks. docs/formats.md has the details."""

import struct
from binascii import crc32
from typing import Any, BinaryIO

from .config import ModelFault
from .records import Block

VERSION = 2  # of models, logs, profiles, a board's files and its console
MODEL = b"RVQM"
LOG = b"RVQL"
SIGNATURE = "<4sI"  # MODEL or LOG, and the version
CHUNK_HEAD = "<4sI"  # tag and payload bytes; the payload and a CRC-32 of all three follow
BLOCK_HEAD = "<IHH"  # first step, PACKED plus the sensors, and records
PACKED = 0x8000

PLAN = b"PLAN"
STATE = b"STAT"
INFO = b"INFO"
STEPS = b"STEP"

# Where a board keeps its configuration, logs and models.
FOLDER = "/ravqbot"
MODEL_FILE = FOLDER + "/model.rvq"  # the first skill's
UNDO_SUFFIX = ".undo"  # of a skill's model from before its last lesson. The file is empty if it had none
SKILLS_FILE = FOLDER + "/skills"
FIRST_SKILLS = '[[0, "", "first"]]'  # until there is such a file
PARTS_FOLDER = "/lib/ravqbot_parts"  # drivers, the hook, and the libraries that they import
WIFI_FILE = FOLDER + "/wifi.json"  # the only place that has the password
PAGE_FILE = FOLDER + "/page.html"
JOURNAL_FILE = FOLDER + "/journal"
OPEN_SUFFIX = ".open"  # of an empty file that stands for as long as its run lasts
RELEASE_FILE = FOLDER + "/release"  # VERSION and the release of the firmware


def skill_stem(number: int) -> str:
    """The path of a skill's files, less their suffixes."""
    return FOLDER + (f"/skill{number}" if number else "/model")


def write_chunk(stream: BinaryIO, tag: bytes, payload: Any, size: int, prefix: bytes = b"") -> None:
    """`size` is the payload's, in bytes: MicroPython cannot tell that from a view of an array."""
    head = struct.pack(CHUNK_HEAD, tag, len(prefix) + size) + prefix
    stream.write(head)
    stream.write(payload)
    stream.write(struct.pack("<I", crc32(payload, crc32(head))))


def write_learner(stream: BinaryIO, kind: bytes, plan: bytes, state: Any, info: bytes) -> None:
    """Write a whole model, or the start of a log."""
    stream.write(struct.pack(SIGNATURE, kind, VERSION))
    write_chunk(stream, PLAN, plan, len(plan))
    write_chunk(stream, STATE, state, 4 * len(state))
    write_chunk(stream, INFO, info, len(info))


def write_block(stream: BinaryIO, block: Block) -> None:
    length = block.bits + 31 >> 5
    head = struct.pack(BLOCK_HEAD, block.first_step, PACKED + block.sensors, block.count)
    write_chunk(stream, STEPS, block.words[:length], 4 * length, head)


def read_state(stream: Any, plan: bytes, state: Any) -> ModelFault:
    """Read a model straight into `state`. Returns "", or why it cannot be used and `state` is void."""
    if stream.read(4) != MODEL:
        return "model-damaged"
    if not 0 < int.from_bytes(stream.read(4), "little") <= VERSION:
        return "model-newer"
    head = struct.pack(CHUNK_HEAD, PLAN, len(plan))
    if stream.read(8) != head or stream.read(len(plan)) != plan:
        return "model-mismatched"
    stream.read(4)
    head = stream.read(8)
    stream.readinto(state)
    if stream.read(4) != struct.pack("<I", crc32(state, crc32(head))):
        return "model-damaged"
    return ""
