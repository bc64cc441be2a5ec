"""Start a run on a board, and follow it to its end."""

from collections.abc import Callable
from contextlib import suppress

from ravqbot.board.console import Console, Status
from ravqbot.errors import RavqbotError
from ravqbot_shared.records import IDLE

POLL_S = 0.5
VIRTUAL_POLL_S = 5  # answering costs an emulated chip as much as several steps


def start(console: Console, teach_steps: int, drive_steps: int, verb: str = "run") -> Status:
    status = console.request(verb, teach_steps, drive_steps)
    if status.mode == IDLE and status.message:
        raise RavqbotError(f"The robot will not start: {status.message}.")
    return status


def follow(console: Console, status: Status, on_status: Callable[[Status], float | None]) -> Status:
    """Poll until the robot is idle. `on_status` may ask to be called again within so many seconds."""
    longest_s = VIRTUAL_POLL_S if console.link.virtual else POLL_S
    try:
        while status.mode != IDLE:
            console.link.wait(min(longest_s, on_status(status) or longest_s))
            steps, status = status.steps, console.request("status")
            if status.steps < steps:
                raise RavqbotError(
                    f"The board restarted after step {steps}: its power dipped, or the teacher hung and the watchdog "
                    "fired. The motors are off. Check the battery and the teacher, then run again."
                )
    except KeyboardInterrupt:
        with suppress(OSError):
            console.try_request("stop", tries=4)
        raise
    on_status(status)
    if status.message:
        raise RavqbotError(f"The robot stopped after {status.steps} steps: {status.message}.")
    return status
