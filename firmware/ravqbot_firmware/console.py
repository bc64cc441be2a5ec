"""Requests and replies over USB, and over a UART if the profile names one. Nothing here ever waits."""

import select
import sys
from time import ticks_diff, ticks_ms
from typing import Any

from machine import UART, Pin

from ravqbot_shared.protocol import MAX_REQUEST_BYTES, seal, unseal

_CTRL_C = 3
_NEWLINE = 10


class Serial:
    def __init__(self, source: Any, sink: Any, is_repl: bool) -> None:
        self._source = source
        self._sink = sink
        self._is_repl = is_repl
        self._readable = select.poll()
        self._readable.register(source, select.POLLIN)
        self._writable = select.poll()
        self._writable.register(sink, select.POLLOUT)
        self._byte = bytearray(1)
        self._line = bytearray(MAX_REQUEST_BYTES)
        self._length = 0
        self._reply = b""
        self._unsent = 0

    def reply(self, text: str) -> None:
        """Queue a reply, in place of any that the host has left unread."""
        self._reply = seal(text)
        self._unsent = len(self._reply)

    def pump(self, until_ms: int) -> str | None:
        """Move bytes until a line ends, or the deadline. Gives a request, "" for a damaged one, or None."""
        while _ready(self._readable) and ticks_diff(until_ms, ticks_ms()) > 0:
            self._source.readinto(self._byte)
            byte, length = self._byte[0], self._length
            if byte == _CTRL_C and self._is_repl:
                raise KeyboardInterrupt
            if byte == _NEWLINE and length:
                self._length = 0
                return unseal(bytes(self._line[:length])) or ""
            if byte != _NEWLINE and length < MAX_REQUEST_BYTES:
                self._line[length] = byte
                self._length += 1
        # A poll promises room for only one byte, and a write that does not fit blocks for half a second.
        while self._unsent and _ready(self._writable) and ticks_diff(until_ms, ticks_ms()) > 0:
            self._sink.write(self._reply, len(self._reply) - self._unsent, 1)
            self._unsent -= 1
        return None


def open_channels(uart: tuple[int, int, int, int] | None) -> list[Any]:
    channels = [Serial(sys.stdin.buffer, sys.stdout.buffer, True)]
    if uart:
        port = UART(uart[0], uart[1], tx=Pin(uart[2]), rx=Pin(uart[3]))
        channels.append(Serial(port, port, False))
    return channels


def _ready(poller: Any) -> bool:
    for _ in poller.ipoll(0):  # unlike `poll`, this allocates nothing
        return True
    return False
