"""A robot's own network: its name and password, and the console over it."""

import io
import json
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Self

from segno.helpers import make_wifi
from serial import SerialException
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, connect

from ravqbot.board.connection import Connection
from ravqbot.errors import RavqbotError

ADDRESS = "192.168.4.1"  # MicroPython's, for an access point on any chip
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none looks like another
_RESTART_S = 4


@dataclass(frozen=True)
class Network:
    name: str
    password: str

    @classmethod
    def new(cls) -> Self:
        def word() -> str:
            return "".join(secrets.choice(_LETTERS) for _ in range(4))

        return cls(f"ravqbot-{word()}", f"{word()}-{word()}-{word()}")

    def encode(self) -> bytes:
        return json.dumps(vars(self)).encode()

    def invitation(self) -> list[str]:
        code = io.StringIO()
        make_wifi(self.name, self.password, "WPA").terminal(code, border=2)  # in colours, so on any background
        return [
            *code.getvalue().splitlines(),
            f"Scan this with a phone, or join the network {self.name} with the password {self.password}",
            f"Then open http://{ADDRESS}",
        ]


class WifiPort(Connection):
    """It is also the little of `serial.Serial` that the console writes to."""

    has_repl = False

    def __init__(self, name: str, address: str) -> None:
        super().__init__(name, "loop://")
        self.serial = self
        self._url, self._received = f"ws://{address}/console", bytearray()
        self.socket = self._open()

    def write(self, line: bytes) -> None:
        try:
            self.socket.send(line, text=True)
        except ConnectionClosed:  # as when the robot restarts for another skill. The console will ask again
            end_s = time.monotonic() + _RESTART_S
            while time.monotonic() < end_s:
                with suppress(SerialException):
                    self.socket = self._open()
                    return
                time.sleep(0.2)
            raise SerialException("it has closed the link") from None

    def read_byte(self, within_s: float) -> bytes:
        if not self._received:
            try:
                self._received += self.socket.recv(within_s, decode=False)
            except ConnectionClosed:
                time.sleep(within_s)
            except TimeoutError:
                pass
        byte, self._received[:1] = bytes(self._received[:1]), b""
        return byte

    def _open(self) -> ClientConnection:
        try:
            return connect(
                self._url,
                legacy=True,
                proxy=None,
                compression=None,
                ping_interval=None,
                open_timeout=5,
                close_timeout=1,
            )
        except (OSError, ValueError, WebSocketException) as error:
            raise SerialException(str(error)) from None


@contextmanager
def open_wifi(name: str) -> Iterator[Connection]:
    """`name` is wifi, or wifi:ADDRESS."""
    address = name.partition(":")[2] or ADDRESS
    if not re.fullmatch(r"[\d.]+(:\d+)?", address):
        raise RavqbotError(f"Got --port {name}. Give wifi alone, or with the robot's address, as in wifi:{ADDRESS}.")
    try:
        link = WifiPort(name, address)
        try:
            yield link
        finally:
            link.socket.close()
    except SerialException as error:
        raise RavqbotError(
            f"No robot answers at {address} ({error}). Switch it on, and join the network that `ravqbot flash --wifi` "
            "shows."
        ) from None
