"""Start a run on a board, and follow it to its end."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from serial import SerialException

from ravqbot.board.console import Console, Status
from ravqbot.errors import RavqbotError
from ravqbot.progress import Advance, warn
from ravqbot.sim.tracker import Tracker
from ravqbot_shared.records import IDLE, TEACH

_RESTART_CAUSES = "its power dipped, or the teacher hung. Check the battery and the teacher"


def start(console: Console, teach_steps: int, drive_steps: int, by_hand: bool = False) -> Status:
    if teach_steps and console.request("status").fault.startswith("model-"):
        warn("The saved model does not load, so a fresh one is taught. `ravqbot pull` fetches the old one.")
    status = (
        console.order("teleop", teach_steps, drive_steps, console.number)
        if by_hand
        else console.order("run", teach_steps, drive_steps)
    )
    if status.mode == IDLE and status.message:
        raise RavqbotError(f"The robot will not start: {status.message}.")
    return status


def follow(console: Console, status: Status, teach_steps: int, tracker: Tracker | None, advance: Advance) -> Status:
    """Poll until the robot is idle."""
    while status.mode != IDLE:
        # Look often as the hand-over nears, to tell the teacher's path from the network's.
        soonest_s = max(0.1, (teach_steps - status.steps) / 25) if status.mode == TEACH else math.inf
        console.link.wait(min(console.link.poll_s, soonest_s))
        steps, status = status.steps, console.request("status")
        if status.steps < steps:
            raise RavqbotError(f"The board restarted after step {steps}, and the motors are off: {_RESTART_CAUSES}.")
        advance(status.steps - steps)
        if tracker:
            tracker.note(status.mode == TEACH, status.steps, status.blocked_steps)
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
