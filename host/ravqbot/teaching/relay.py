"""Pass the pages' requests to a board, and its replies to every page."""

from collections.abc import Callable

from ravqbot.board import Console
from ravqbot.teaching.server import Site
from ravqbot_shared.protocol import seal

_POLL_S = 0.003
_REQUEST_S = 0.008  # more than a board takes to read one, so that none goes stale in a queue


def relay(site: Site, console: Console, is_over: Callable[[], bool]) -> None:
    link = console.link
    tracker = link.track(0)

    def listen(seconds: float) -> None:
        end_s = link.time_s + seconds
        while (left_s := end_s - link.time_s) > 0.0005:
            sequence, reply = console.read_reply(left_s)
            if reply:
                for tab in site.tabs:
                    tab.reply(f"{sequence} {reply}")
                if tracker:
                    site.show(tracker.body)

    while not is_over():
        requests = [request for tab in site.tabs for request in tab.take(1)]
        for request in requests:
            link.serial.write(seal(request))
            listen(_REQUEST_S)
        if not requests:
            listen(_POLL_S)
