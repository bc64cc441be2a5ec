"""Start a run on a board, and follow it to its end."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from serial import SerialException

from ravqbot.board.console import Console, Status
from ravqbot.errors import RavqbotError
from ravqbot_shared.records import IDLE

_RESTART_CAUSES = "its power dipped, or the teacher hung. Check the battery and the teacher"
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
    while status.mode != IDLE:
        console.link.wait(min(longest_s, on_status(status) or longest_s))
        steps, status = status.steps, console.request("status")
        if status.steps < steps:
            raise RavqbotError(f"The board restarted after step {steps}, and the motors are off: {_RESTART_CAUSES}.")
    on_status(status)
    if status.message:
        raise RavqbotError(f"The robot stopped after {status.steps} steps: {status.message}.")
    return status


@contextmanager
def stopping_on_ctrl_c(console: Console) -> Iterator[None]:
    """Wrap all that starts or follows a run, so that nobody is left believing that the robot has stopped."""
    try:
        yield
    except KeyboardInterrupt:
        status = console.request("stop")
        raise RavqbotError(
            f"Interrupted. The robot stopped after {status.steps} steps, and {status.message or 'saved its work'}."
        ) from None
    except SerialException:
        raise RavqbotError(
            f"The connection to {console.link.name} was lost. If the cable was pulled, the robot is still running: "
            f"press its button, or use `ravqbot run --stop`. If not, the board restarted: {_RESTART_CAUSES}."
        ) from None
