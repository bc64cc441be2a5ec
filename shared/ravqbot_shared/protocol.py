"""The console's wire format: one line of text each way, ending in its CRC-32.

docs/formats.md has the requests and replies.
"""

from binascii import crc32, hexlify

MAX_REQUEST_BYTES = 64
QUICK_STATUS = 128  # on a serial link, a byte from this up between lines asks for the status, and is its sequence
FOREVER = -1  # as a number of steps


def _checksum(body: bytes) -> bytes:
    return hexlify(crc32(body).to_bytes(4, "big"))


def seal(text: str) -> bytes:
    body = text.encode()
    # The first newline ends whatever noise came before.
    return b"".join((b"\n", body, b"*", _checksum(body), b"\n"))


def unseal(line: bytes) -> "str | None":
    """The text of an intact line, or None."""
    line = line.strip()
    body = line[:-9]
    if line[-9:] != b"*" + _checksum(body):
        return None
    try:
        return body.decode()
    except UnicodeError:
        return None
