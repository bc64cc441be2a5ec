"""A log's block as an array of records."""

import struct

import numpy as np
from numba import njit
from numba.extending import register_jitable

from ravqbot import upgrade
from ravqbot_shared import formats, records

_HEAD = struct.Struct(formats.BLOCK_HEAD)
_MOST_RECORD_BYTES = 256

register_jitable(records.unpack)


def record_type(sensors: int) -> np.dtype:
    fields = [(name, "<u4" if name == "digest" else f"<u{size}") for name, size in records.FIELDS]
    return np.dtype([("readings", "<u2", (sensors,)), *fields])


def sensors_in(block: memoryview) -> int:
    width = int.from_bytes(block[4:6], "little")
    return width - (formats.PACKED if width & formats.PACKED else upgrade.PLAIN_FIELD_WORDS)


def decode_block(block: memoryview, dtype: np.dtype) -> np.ndarray:
    """Raises ValueError for one that is not laid out as a block of such records."""
    sensors = sensors_in(block)
    if (sensors,) != dtype["readings"].shape or sensors > 31:
        raise ValueError
    if not block[5] << 8 & formats.PACKED:
        plain = np.frombuffer(block[6:], [("readings", "<u2", (sensors,)), *upgrade.PLAIN_FIELDS])
        fields = {name: plain[name] for name in plain.dtype.names or ()}
        fields["digest"] = plain["digest_low"] | plain["digest_high"].astype(np.uint32) << 16
    else:
        data = np.frombuffer(bytes(block[_HEAD.size :]) + bytes(_MOST_RECORD_BYTES), np.uint8)
        values = _unpack_all(data, _HEAD.unpack_from(block)[2], sensors + records.FIELD_COUNT)
        fields = {"readings": values[:, :sensors]} | dict(zip(dict(records.FIELDS), values.T[sensors:], strict=True))
        for part in ("forward", "turn"):
            fields[f"motor_{part}"] += np.where(
                fields["flags"] & records.TAUGHT, fields[f"teacher_{part}"], fields[f"network_{part}"]
            )
    table = np.empty(len(fields["flags"]), dtype)
    for name in dtype.names or ():
        table[name] = fields[name]
    return table


@njit(cache=True)
def _unpack_all(data: np.ndarray, count: int, width: int) -> np.ndarray:
    values, record, position = np.empty((min(count, len(data)), width), np.int32), np.zeros(width, np.int64), 0
    for row in range(count):
        position = records.unpack(data, position, record)
        if position > 8 * (len(data) - _MOST_RECORD_BYTES):
            raise ValueError
        values[row] = record
    return values
