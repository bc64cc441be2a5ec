"""The teaching page and the console, over WebSockets. Each `pump` does one small thing, and none waits.

On a Pico W, even a non-blocking write waits for up to 10 s once lwIP's 8000 bytes are used up. So each write is
short and ends in a ping, and a client gets no more until its pong shows that it has read. The page comes the same
way, to a small loader, which also lets a phone fetch it while the robot moves.
"""

import select
import socket
from binascii import b2a_base64
from hashlib import sha1
from time import ticks_diff, ticks_ms, ticks_us
from typing import Any

from ravqbot_shared.protocol import MAX_REQUEST_BYTES, seal, unseal

_MAX_CLIENTS = 4
_MAX_HEAD_BYTES = 1536
_PIECE_BYTES = 768  # with its framing, one TCP segment
_QUIET_MS = 2000  # after which a client may have to make room for another
_TEXT = 0x81
_BINARY = 0x82
_PING = 0x89
_PONG = 0x8A
_MASKED = 0x80
_KEY_SUFFIX = b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11"  # RFC 6455
_UPGRADE = b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: "
_REFUSAL = b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n"
_LOADER = (
    b"HTTP/1.0 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nX-Frame-Options: DENY\r\n\r\n"
    b"<!doctype html><meta name=viewport content='width=device-width'><link rel=icon href=data:,>Loading...<script>{"
    b"const pieces = [], link = new WebSocket(`ws://${location.host}/page`);"
    b"link.onclose = () => setTimeout(() => location.reload(), 1000);"
    b"link.onmessage = async ({data}) => {"
    b"if (data.size) return pieces.push(data);"
    b"link.onclose = null; link.close(); document.write(await new Blob(pieces).text()); document.close() }"
    b"}</script>"
)


class Server:
    """A channel that brings no requests, and adds a channel to the list for each client."""

    def __init__(self, channels: list[Any], address: str, port: int, page_path: str) -> None:
        self._channels = channels
        self._page = open(page_path, "rb")  # noqa: SIM115 - opening takes too long to do on the move
        self._socket = listener = socket.socket()
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(socket.getaddrinfo(address, port)[0][-1])
        listener.listen(_MAX_CLIENTS)
        listener.setblocking(False)
        self._callers = select.poll()
        self._callers.register(listener, select.POLLIN)

    def pump(self, until_ms: int) -> str | None:
        for _ in self._callers.ipoll(0):
            clients = [channel for channel in self._channels if isinstance(channel, Client)]
            if len(clients) >= _MAX_CLIENTS:
                quietest = max(clients, key=Client.quiet_ms)
                if quietest.quiet_ms() < _QUIET_MS:
                    return None
                quietest.close()
            try:
                link = self._socket.accept()[0]
                link.setblocking(False)
                self._channels.append(Client(link, self._channels, self._page))
            except OSError:
                pass
            return ""
        return None


class Client:
    def __init__(self, link: Any, channels: list[Any], page: Any) -> None:
        self._socket = link
        self._channels = channels
        self._page = page
        self._page_at = -1  # the next byte to send, if it has asked for the page
        self._upgraded = False
        self._received = self._reply = b""
        self._pong = b""  # that it owes
        self._heard_ms = ticks_ms()

    def reply(self, text: str) -> None:
        self._reply = _frame(_TEXT, seal(text))

    def quiet_ms(self) -> int:
        return ticks_diff(ticks_ms(), self._heard_ms) & 0x3FFFFFFF

    def close(self) -> None:
        self._channels.remove(self)
        self._socket.close()

    def pump(self, until_ms: int) -> str | None:
        """Gives a request, "" if it did something else, or None. TCP damages nothing, so rubbish ends the link."""
        try:
            if not self._upgraded:
                return self._shake_hands()
            if self._pong or not (self._reply or self._page_at >= 0):
                return self._take_frame()
            self._send(self._reply or self._next_piece())
            self._reply = b""
        except (OSError, ValueError):
            self.close()
        return ""

    def _read(self, most: int) -> bool:
        data = self._socket.read(most)
        if data == b"":
            raise ValueError
        if data:
            self._received += data
        return bool(data)

    def _send(self, data: bytes) -> None:
        self._pong = str(ticks_us()).encode()
        data += _frame(_PING, self._pong)
        if self._socket.write(data) != len(data):
            raise ValueError

    def _next_piece(self) -> bytes:
        """An empty one ends the page."""
        self._page.seek(self._page_at)
        piece = self._page.read(_PIECE_BYTES)
        self._page_at = self._page_at + len(piece) if piece else -1
        return _frame(_BINARY, piece)

    def _shake_hands(self) -> str | None:
        head = self._received
        if not head.endswith(b"\r\n\r\n"):
            if len(head) >= _MAX_HEAD_BYTES:
                raise ValueError
            return "" if self._read(_MAX_HEAD_BYTES // 3) else None
        lower = head.lower()
        host, origin, key = (_header(head, lower, name) for name in (b"host", b"origin", b"sec-websocket-key"))
        # Another site's page gives itself away by its origin, or by a name that it has pointed at this address.
        if host.strip(b"0123456789.:") or origin not in (b"", b"http://" + host):
            self._socket.write(_REFUSAL)
            raise ValueError
        if not key:
            self._socket.write(_LOADER)
            raise ValueError
        self._upgraded, self._received = True, b""
        self._page_at = 0 if head.startswith(b"GET /page ") else -1
        self._send(_UPGRADE + b2a_base64(sha1(key + _KEY_SUFFIX).digest())[:-1] + b"\r\n\r\n")
        return ""

    def _take_frame(self) -> str | None:
        data = self._received
        length = data[1] - _MASKED if len(data) > 1 else 0
        if not 0 <= length <= MAX_REQUEST_BYTES + 2:
            raise ValueError
        if len(data) < 6 + length:
            return "" if self._read(2 * MAX_REQUEST_BYTES) else None
        self._received, payload = data[6 + length :], bytearray(data[6 : 6 + length])
        for index in range(length):
            payload[index] ^= data[2 + (index & 3)]
        if data[0] == _PONG:
            if payload == self._pong:
                self._pong, self._heard_ms = b"", ticks_ms()
            return ""
        request = unseal(bytes(payload)) if data[0] == _TEXT else None
        if not request:
            raise ValueError
        self._heard_ms = ticks_ms()
        return request


def _frame(kind: int, payload: bytes) -> bytes:
    length = len(payload)
    return bytes((kind, length) if length < 126 else (kind, 126, length >> 8, length & 255)) + payload


def _header(head: bytes, lower: bytes, name: bytes) -> bytes:
    start = lower.find(b"\n" + name + b":")
    return b"" if start < 0 else head[start + len(name) + 2 : head.find(b"\r", start)].strip()
