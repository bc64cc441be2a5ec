"""The console's wire format: one line of text each way, ending in its CRC-32.

A request is `SEQUENCE VERB NUMBER...`. The reply is `SEQUENCE NUMBER... ;MESSAGE`: the `STATUS` fields, a
reading for each sonar, and why the robot last stopped or refused. Sequence 0 asks for no reply. A repeated
sequence is answered but not carried out again, so a host can safely resend.
"""

from binascii import crc32

MAX_REQUEST_BYTES = 64
FOREVER = -1  # as a number of steps

STATUS = (
    "mode",
    "flags",
    "steps",  # in this run
    "taught_steps",  # in the model's life
    "situation",
    "category",
    "teacher_forward",
    "teacher_turn",
    "network_forward",
    "network_turn",
    "blocked_steps",
    "busy_us",
    "free_kib",
    "disk_full",
    "twitching",
    "interval_ms",  # between the last two steps, in any mode
)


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
