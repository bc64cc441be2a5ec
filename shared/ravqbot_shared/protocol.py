"""The console's wire format: one line of text each way, ending in its CRC-32.

docs/formats.md has the requests and replies.
"""

from binascii import crc32

MAX_REQUEST_BYTES = 64
QUICK_STATUS = 128  # on a serial link, a byte from this up between lines asks for the status, and is its sequence
FOREVER = -1  # as a number of steps


def seal(text: str) -> bytes:
    body = text.encode()
    # The first newline ends whatever noise came before.
    return b"\n" + body + f"*{crc32(body):08x}\n".encode()


def unseal(line: bytes) -> "str | None":
    """The text of an intact line, or None."""
    line = line.strip()
    body = line[:-9]
    if line[-9:] != f"*{crc32(body):08x}".encode():
        return None
    try:
        return body.decode()
    except UnicodeError:
        return None
