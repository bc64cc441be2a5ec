"""Requests and replies over USB, and over a UART if the profile names one. Nothing here ever waits."""

import select
import sys

from machine import UART, Pin

from ravqbot_shared import TYPE_CHECKING, protocol

if TYPE_CHECKING:
    from typing import Any

_CTRL_C = 3
_NEWLINE = 10
_MAX_BYTES_PER_POLL = 256


class Channel:
    def __init__(self, source: "Any", sink: "Any", is_repl: bool) -> None:
        self._source = source
        self._sink = sink
        self._is_repl = is_repl
        self._readable = select.poll()
        self._readable.register(source, select.POLLIN)
        self._writable = select.poll()
        self._writable.register(sink, select.POLLOUT)
        self._byte = bytearray(1)
        self._line = bytearray(protocol.MAX_REQUEST_BYTES)
        self._length = 0
        self._reply = b""
        self._sent = 0

    def receive(self) -> "str | None":
        """The next intact request, if one has arrived."""
        for _ in range(_MAX_BYTES_PER_POLL):
            if not _ready(self._readable):
                break
            self._source.readinto(self._byte)
            byte = self._byte[0]
            if byte == _CTRL_C and self._is_repl:
                raise KeyboardInterrupt
            if byte == _NEWLINE:
                length, self._length = self._length, 0
                request = protocol.unseal(bytes(self._line[:length])) if length else None
                if request:
                    return request
            elif self._length < len(self._line):
                self._line[self._length] = byte
                self._length += 1
        return None

    def reply(self, text: str) -> None:
        """Queue a reply, in place of any that the host has left unread."""
        self._reply = protocol.seal(text)
        self._sent = 0

    def send(self) -> None:
        # A poll promises room for only one byte, and a write that does not fit blocks for half a second.
        while self._sent < len(self._reply) and _ready(self._writable):
            self._sink.write(self._reply, self._sent, 1)
            self._sent += 1


def open_channels(uart: "dict[str, int] | None") -> "list[Channel]":
    channels = [Channel(sys.stdin.buffer, sys.stdout.buffer, True)]
    if uart:
        port = UART(uart["id"], uart["baud"], tx=Pin(uart["tx"]), rx=Pin(uart["rx"]))
        channels.append(Channel(port, port, False))
    return channels


def _ready(poller: "Any") -> bool:
    for _ in poller.ipoll(0):  # unlike `poll`, this allocates nothing
        return True
    return False
