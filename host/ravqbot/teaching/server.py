"""The local web server. Each tab has threads of its own, so the robot's thread never waits for a browser."""

import logging
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from queue import Empty, Full, Queue
from threading import Thread

from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from ravqbot.errors import RavqbotError
from ravqbot.files import to_json
from ravqbot.sim.body import Body
from ravqbot_shared.protocol import MAX_REQUEST_BYTES, seal, unseal

# Only this reaches a board, where a control character would open the REPL.
_REQUEST = re.compile(
    r"\d+ (status|steer|teleop|stop|skills|skill|rename|remove|forget|undo)( [-\w \xc0-\U0010ffff]*)?"
)
_MAX_WAITING = 32
_PATIENCE_S = 2

_log = logging.getLogger(__name__)
_log.addHandler(logging.NullHandler())  # a refused or dropped connection is no news to the person teaching


class Tab:
    """A channel to one page."""

    def __init__(self, connection: ServerConnection) -> None:
        self._connection = connection
        self._requests: Queue[str] = Queue(_MAX_WAITING)
        self._messages: Queue[str] = Queue(_MAX_WAITING)

    def take(self, most: int = _MAX_WAITING) -> list[str]:
        return [self._requests.get() for _ in range(min(most, self._requests.qsize()))]

    def reply(self, text: str) -> None:
        self.send(seal(text).decode())

    def send(self, message: str) -> None:
        with suppress(Full):
            self._messages.put_nowait(message)

    def listen(self) -> None:
        """Until the page closes, sends rubbish, or is left waiting."""
        with suppress(ConnectionClosed, Full):
            while _REQUEST.fullmatch(request := unseal(self._connection.recv(decode=False)) or ""):
                self._requests.put(request, timeout=_PATIENCE_S)

    def talk(self) -> None:
        with suppress(ConnectionClosed):
            while self._connection.close_code is None:
                with suppress(Empty):
                    self._connection.send(self._messages.get(timeout=0.2))


class Site:
    def __init__(self, page: bytes, port: int) -> None:
        self.url = f"http://127.0.0.1:{port}/"
        self._page = page.decode()
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self._tabs: list[Tab] = []

    @property
    def tabs(self) -> list[Tab]:
        return self._tabs.copy()

    def show(self, body: Body) -> None:
        """Tell each page where the robot is."""
        message = to_json({"pose": body.pose, "laps": body.laps, "collisions": body.collisions})
        for tab in self.tabs:
            tab.send(message)

    def respond(self, connection: ServerConnection, request: Request) -> Response | None:
        """None lets a WebSocket open. Another site gives itself away by its origin, or by a name of its own."""
        host, origin = (", ".join(request.headers.get_all(name)) for name in ("Host", "Origin"))
        if host in self._hosts and request.path == "/console" and origin == f"http://{host}":
            return None
        if host not in self._hosts or request.path != "/":
            return connection.respond(HTTPStatus.FORBIDDEN, f"Open {self.url}\n")
        response = connection.respond(HTTPStatus.OK, self._page)
        del response.headers["Content-Type"]
        response.headers.update({"Content-Type": "text/html; charset=utf-8", "X-Frame-Options": "DENY"})
        return response

    def attend(self, connection: ServerConnection) -> None:
        tab = Tab(connection)
        Thread(target=tab.talk, daemon=True).start()
        self._tabs.append(tab)
        try:
            tab.listen()
        finally:
            self._tabs.remove(tab)


@contextmanager
def serving(page: bytes, port: int = 0) -> Iterator[Site]:
    """On this computer alone."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise RavqbotError(f"Cannot listen on port {port}: {error.strerror}. Choose another with --listen.") from None
    site = Site(page, listener.getsockname()[1])
    with serve(
        site.attend,
        sock=listener,
        process_request=site.respond,
        compression=None,
        max_size=MAX_REQUEST_BYTES + 2,
        open_timeout=_PATIENCE_S,
        close_timeout=0.2,
        logger=_log,
    ) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield site
