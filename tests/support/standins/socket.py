"""Scripted callers for the emulated Pico, which has no sockets. /callers.json describes them.

As in extmod/modlwip.c, a write waits for 10 s once 8000 bytes lie unread.
"""

import io
import json
import time
from binascii import unhexlify

SOL_SOCKET = SO_REUSEADDR = 1
unread = [0]


def getaddrinfo(address, port):
    return [((address, port),)]


class Caller:
    """Sends `head`, and once that is answered `first`, and then `again` every so often."""

    def __init__(self, head, first, again, every_ms, reads):
        self.pending, self.first, self.again, self.every_ms, self.reads = head, first, again, every_ms, reads
        self.due_ms, self.unread = None, 0

    def setblocking(self, blocking):
        assert not blocking

    def read(self, most):
        if not self.pending and self.due_ms is not None and time.ticks_ms() >= self.due_ms:
            self.pending, self.due_ms = self.again, time.ticks_ms() + self.every_ms
        data, self.pending = self.pending[:most], self.pending[most:]
        return data or None

    def write(self, data):
        if self.due_ms is None:
            self.pending, self.due_ms = self.first, time.ticks_ms() + self.every_ms
        if self.reads:
            ping = data[data.rfind(b"\x89") + 2 :]
            self.pending += bytes((0x8A, 0x80 + len(ping), 0, 0, 0, 0)) + ping
        else:
            self.unread += len(data)
            unread[0] += len(data)
            if unread[0] > 8000:
                time.sleep(10)
        return len(data)

    def close(self):
        unread[0] -= self.unread


class socket(io.IOBase):
    """The first two callers call once, and the others in turn for ever."""

    def __init__(self):
        with open("/callers.json") as stream:
            self.callers = [list(map(unhexlify, caller[:3])) + caller[3:] for caller in json.load(stream)]
        self.calls = 0

    def ioctl(self, request, flags):
        return flags & 1 if request == 3 and self.callers else 0

    def accept(self):
        caller = self.callers.pop(0)
        if self.calls >= 2:
            self.callers.append(caller)
        self.calls += 1
        return Caller(*caller), None

    def setsockopt(self, *arguments):
        pass

    bind = listen = setblocking = setsockopt
