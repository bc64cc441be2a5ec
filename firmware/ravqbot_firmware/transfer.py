"""File transfer helpers. The host sends this source to the raw REPL, so it works on a bare board too."""

import os
import sys
from binascii import a2b_base64, b2a_base64, crc32

PIECE_BYTES = 3072


def sizes(folder: str) -> "dict[str, int]":
    """Every file under a folder, with its size."""
    found = {}
    try:
        for entry in os.ilistdir(folder):
            path = folder.rstrip("/") + "/" + entry[0]
            found.update(sizes(path) if entry[1] == 0x4000 else {path: os.stat(path)[6]})
    except OSError:
        pass
    return found


def read(path: str, offset: int, length: int, send: bool) -> "int | None":
    """The CRC-32 of part of a file, or None if it is missing. With `send`, first print that part in base64."""
    checksum = 0
    try:
        with open(path, "rb") as stream:
            stream.seek(offset)
            while piece := stream.read(min(length, PIECE_BYTES)):
                length -= len(piece)
                checksum = crc32(piece, checksum)
                if send:
                    sys.stdout.buffer.write(b2a_base64(piece)[:-1])
    except OSError:
        return None
    return checksum


def checksums(paths: "list[str]") -> "list[int | None]":
    return [read(path, 0, 0x3FFFFFFF, False) for path in paths]


def describe() -> "tuple[object, ...]":
    """MicroPython's version, the board's name, and the format of the compiled code that it loads."""
    found = sys.implementation
    return found.version[:3], getattr(found, "_machine", ""), getattr(found, "_mpy", 0)


def write(path: str, length: int, checksum: int) -> bool:
    """Take a file in base64, asking for each piece with a dot. It replaces `path` only if it is whole."""
    names = path.split("/")
    for depth in range(2, len(names)):
        try:
            os.mkdir("/".join(names[:depth]))
        except OSError:
            pass
    with open(path + ".part", "wb") as stream:
        for offset in range(0, length, PIECE_BYTES):
            sys.stdout.write(".")
            stream.write(a2b_base64(sys.stdin.buffer.read((min(length - offset, PIECE_BYTES) + 2) // 3 * 4)))
    if read(path + ".part", 0, length, False) != checksum:
        return False
    os.rename(path + ".part", path)
    return True


def remove(paths: "list[str]") -> None:
    for path in paths:
        os.remove(path)
        # An empty folder still takes two sectors.
        try:
            while path := path[: path.rindex("/")]:
                os.rmdir(path)
        except OSError:
            pass
