"""Requests and replies over USB, and over a UART if the profile names one. Nothing here ever waits."""

import select
import sys
from time import ticks_diff, ticks_ms
from typing import Any

from machine import UART, Pin, mem32

from ravqbot_shared.protocol import MAX_REQUEST_BYTES, QUICK_STATUS, seal, unseal

_CTRL_C = 3
_NEWLINE = 10
_PIECE_BYTES = 63  # less than a USB packet


class Serial:
    def __init__(self, source: Any, sink: Any, is_repl: bool, usb_register: int) -> None:
        self._read = source.readinto
        self._sink = sink
        self._is_repl = is_repl
        self._usb_register = usb_register
        self._endpoint = usb_register and mem32[usb_register] & 0xFFFF
        readable, writable = select.poll(), select.poll()
        readable.register(source, select.POLLIN)
        writable.register(sink, select.POLLOUT)
        self.readable, self._writable = readable.ipoll, writable.ipoll  # unlike `poll`, these allocate nothing
        self._byte = bytearray(1)
        self._line = bytearray(MAX_REQUEST_BYTES)
        self._length = 0
        self._reply = b""
        self.unsent = 0

    def reply(self, text: str) -> None:
        """Queue a reply, in place of any that the host has left unread."""
        self._reply = seal(text)
        self.unsent = len(self._reply)

    def pump(self, until_ms: int) -> str | int | None:
        """Move bytes for a moment. Gives a request, "" for a damaged one, a quick status's sequence, or None."""
        poll = self.readable
        for _ in poll(0):
            read, cell = self._read, self._byte
            line, length = self._line, self._length
            while True:
                read(cell)
                byte = cell[0]
                if byte >= QUICK_STATUS and not length:
                    self._length = 0
                    return byte
                if byte > _NEWLINE and length < MAX_REQUEST_BYTES:
                    line[length] = byte
                    length += 1
                elif byte == _CTRL_C and self._is_repl:
                    raise KeyboardInterrupt
                elif byte == _NEWLINE and length:
                    self._length = 0
                    return unseal(bytes(line[:length])) or ""
                elif ticks_diff(until_ms, ticks_ms()) <= 0:
                    break
                for _ in poll(0):
                    break
                else:
                    break
            self._length = length
        # A write that does not fit blocks for half a second, and a poll promises room for only one byte.
        # But if the endpoint has moved since our last write began, then a packet's worth has left the buffer.
        while self.unsent and next(self._writable(0), None) and ticks_diff(until_ms, ticks_ms()) > 0:
            endpoint = self._usb_register and mem32[self._usb_register] & 0xFFFF
            size = 1 if endpoint == self._endpoint else min(self.unsent, _PIECE_BYTES)
            self._endpoint = endpoint
            self._sink.write(self._reply, len(self._reply) - self.unsent, size)
            self.unsent -= size
        return None


def open_channels(uart: tuple[int, int, int, int] | None, usb_register: int) -> list[Any]:
    channels = [Serial(sys.stdin.buffer, sys.stdout.buffer, True, usb_register)]
    if uart:
        port = UART(uart[0], uart[1], tx=Pin(uart[2]), rx=Pin(uart[3]))
        channels.append(Serial(port, port, False, 0))
    return channels
