"""Read the chunks of a model or a log, passing over any that are damaged."""

import re
import struct
from binascii import crc32
from collections.abc import Iterator
from pathlib import Path

from ravqbot import upgrade
from ravqbot.errors import RavqbotError
from ravqbot_shared import formats

# Only a simulation writes these.
WORLD = b"WRLD"
POSES = b"POSE"
GOVERNOR = b"GOVR"
DECISIONS = b"PICK"

MAX_FILE_BYTES = 1 << 30
MAX_PAYLOAD_BYTES = 4 << 20
_KINDS = {formats.MODEL: "model", formats.LOG: "log"}
_TAG = re.compile(
    b"|".join((formats.PLAN, formats.STATE, formats.INFO, formats.STEPS, WORLD, POSES, GOVERNOR, DECISIONS))
)
_HEAD = struct.Struct(formats.CHUNK_HEAD)


def load(path: Path, kind: bytes) -> bytes:
    """A file's bytes, once its first few show that it is worth reading."""
    with path.open("rb") as stream:
        _check_signature(stream.read(8), kind, path)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise RavqbotError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 30} GiB. Record shorter runs.")
    return path.read_bytes()


def read(data: bytes, kind: bytes, source: object) -> Iterator[tuple[bytes, memoryview]]:
    """The tag and payload of every intact chunk."""
    _check_signature(data[:8], kind, source)
    view, position, wasted_bytes = memoryview(data), 8, 0
    while (match := _TAG.search(data, position)) and match.start() + _HEAD.size <= len(data):
        start = match.start()
        tag, size = _HEAD.unpack_from(data, start)
        end = start + _HEAD.size + size
        if size <= MAX_PAYLOAD_BYTES and data[end : end + 4] == struct.pack("<I", crc32(view[start:end])):
            yield tag, view[start + _HEAD.size : end]
            position = end + 4
        else:
            position = start + 1
            wasted_bytes += size if size <= MAX_PAYLOAD_BYTES and end < len(data) else 0
            if wasted_bytes > 4 * len(data) + 16 * MAX_PAYLOAD_BYTES:  # or the time would grow as the square
                raise RavqbotError(f"{source} is too damaged to read. Use another copy.")


def _check_signature(head: bytes, kind: bytes, source: object) -> None:
    if len(head) < 8 or head[:4] != kind:
        found = f"a {_KINDS[head[:4]]}" if len(head) == 8 and head[:4] in _KINDS else "not a ravqbot file"
        suffix = ".rvq" if kind == formats.MODEL else ".rvlog"
        raise RavqbotError(
            f"{source} is {found if head else 'empty'}, where a {_KINDS[kind]} was expected. Give a {suffix} file."
        )
    upgrade.refuse_newer(struct.unpack(formats.SIGNATURE, head)[1], source)
