"""A serial port. mpremote's transport is used only here and in `repl`."""

import errno
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Protocol

import serial
from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport

from ravqbot.board.ports import EJECT_ADVICE, SHOW_A_DRIVE, find_port, usb_id
from ravqbot.discovery.wiring import Placement
from ravqbot.errors import RavqbotError
from ravqbot.hardware import Profile
from ravqbot.progress import warn
from ravqbot.sim.tracker import Tracker

TIMEOUT_S = 10


class Witness(Protocol):
    """Someone beside the robot."""

    def cover(self, sonar: int | None) -> None:
        """Hold a hand in front of a sonar, or take it away."""

    def shade(self, sensors: list[str] | None) -> bool:
        """Have a line under just these line sensors; or with None, carry on as before. False if there is no line."""

    def place(self, placement: Placement) -> None:
        """Put the robot there."""

    def rolled(self, wheel: int, pulse: Callable[[], None]) -> bool:
        """Call `pulse`, and tell whether that wheel rolled on the floor by more than a finger's width."""

    def veered(self, drive: Callable[[], None]) -> int:
        """Call `drive`, and tell how the robot went: 1 to its left, -1 to its right, 0 straight."""

    def watch(self, spin: Callable[[], None]) -> tuple[int, int]:
        """Call `spin`, and tell how the left and right wheels turned: 1 forward, -1 backward, 0 not at all."""


class Connection:
    """A serial port with a board behind it. A port that has its own time, or sees the robot, overrides the rest."""

    emulated = False
    has_repl = True
    chance = random.Random()
    patience_s = 5.0  # on the wall clock, for the REPL to answer
    poll_s = 0.5  # between requests for the status
    usb_id: tuple[int, int] | None = None
    profile: Profile | None = None  # the body that the board is known to be in
    witness: Witness | None = None  # who answers `check` in a person's place

    def __init__(self, name: str, url: str | None = None) -> None:
        self.name = name
        try:
            # On Windows mpremote takes the name for a pattern, and pyserial adds the prefix itself.
            self.transport = SerialTransport(url or name.removeprefix("\\\\.\\"), timeout=TIMEOUT_S)
        except (TransportError, ValueError):
            raise _why_not(name) from None
        self.serial: Any = self.transport.serial

    def read_byte(self, within_s: float) -> bytes:
        """The port's own timeout is never changed: on Windows that sets it up anew, and spoils bytes in flight."""
        end_s = self.time_s + within_s
        while not self.serial.in_waiting:
            if self.time_s >= end_s:
                return b""
            self.wait(0.002)
        return bytes(self.serial.read(1))

    def wait(self, seconds: float) -> None:
        """Let the robot's time pass."""
        time.sleep(seconds)

    @property
    def time_s(self) -> float:
        return time.monotonic()

    def keep_to_wall_clock(self) -> None:
        """A person is about to watch or steer."""

    def track(self, teach_steps: int) -> Tracker | None:
        return None


@contextmanager
def open_serial(port: str | None) -> Iterator[Connection]:
    """With no `port`, the one attached board."""
    link = Connection(port or find_port())
    link.usb_id = usb_id(link.name)
    if link.usb_id in SHOW_A_DRIVE:
        warn(EJECT_ADVICE)
    try:
        yield link
    except serial.SerialException as error:
        raise RavqbotError(
            f"The connection to {link.name} was lost ({error}). Another program may have the port, or the cable "
            "was pulled. Run the command again; nothing already copied is lost."
        ) from None
    finally:
        with suppress(OSError):
            link.transport.close()


def _why_not(name: str) -> RavqbotError:
    """mpremote hides the reason that a port will not open, so ask pyserial."""
    try:
        serial.serial_for_url(name, exclusive=True).close()
    except (OSError, ValueError) as error:
        code = getattr(error, "errno", None)
        # Windows reports a port that is in use as "Access is denied".
        if code in (errno.EBUSY, errno.EAGAIN) or "Access is denied" in str(error):
            return RavqbotError(f"{name} is busy. Close the program that has it open, such as Thonny or mpremote.")
        if code == errno.EACCES:
            return RavqbotError(f"You may not open {name}. On Linux, join the group `dialout` and log in again.")
        reason = "There is no such port" if code == errno.ENOENT else str(error).rstrip(".")
        return RavqbotError(
            f"Cannot open {name}. {reason}. Plug the board in and leave out --port to find it, or use --port emu."
        )
    return RavqbotError(f"{name} was busy a moment ago. Run the command again.")
