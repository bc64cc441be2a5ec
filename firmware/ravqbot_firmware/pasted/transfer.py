"""File transfer helpers. The host sends this source to the raw REPL, so it works on a bare board too."""

import io
import os
import sys
from binascii import a2b_base64, b2a_base64, crc32
from collections.abc import Iterator

from deflate import DeflateIO

PIECE_BYTES = 3072
_PARTIAL = "/ravqbot.part"


def sizes(folder: str) -> dict[str, int]:
    """Every file under a folder, with its size."""
    found: dict[str, int] = {}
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


def checksums(paths: list[str]) -> list[int | None]:
    return [read(path, 0, 0x3FFFFFFF, False) for path in paths]


def describe() -> tuple[object, ...]:
    """MicroPython's version, the board's name, and the format of the compiled code that it loads."""
    # Only `uname` always ends in the chip's name. A maker may put anything in `sys.implementation._machine`.
    return sys.implementation.version[:3], os.uname().machine, getattr(sys.implementation, "_mpy", 0)


def missing_pins(pins: list[int | str]) -> list[int | str]:
    """Naming a pin does not change it."""
    from machine import Pin

    missing = []
    for pin in pins:
        try:
            Pin(pin)
        except (ValueError, TypeError):
            missing.append(pin)
    return missing


def has_radio() -> bool:
    try:
        return hasattr(__import__("network"), "WLAN")
    except ImportError:
        return False


def try_teacher(source: str, file: str) -> None:
    exec(compile(source, file, "exec"), {"__name__": "teacher"})


def receive() -> Iterator[bytes]:
    """Ask for each piece with a dot. It comes compressed, in base64, after its length in four hex digits."""
    while True:
        sys.stdout.write(".")
        length = int(sys.stdin.buffer.read(4), 16)
        if not length:
            return
        yield DeflateIO(io.BytesIO(a2b_base64(sys.stdin.buffer.read(length)))).read()


def write(path: str, checksum: int) -> bool:
    """Receive a file, which replaces `path` only if it is whole."""
    names = path.split("/")
    for depth in range(2, len(names)):
        try:
            os.mkdir("/".join(names[:depth]))
        except OSError:
            pass
    with open(_PARTIAL, "wb") as stream:
        for piece in receive():
            stream.write(piece)
    if checksums([_PARTIAL]) != [checksum]:
        return False
    os.rename(_PARTIAL, path)
    return True


def remove(paths: list[str]) -> None:
    for path in paths:
        os.remove(path)
        # An empty folder still takes two sectors.
        try:
            while path := path[: path.rindex("/")]:
                os.rmdir(path)
        except OSError:
            pass
