"""Open the serial port that `--port` names."""

import errno
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import serial
from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport

from ravqbot.errors import RavqbotError
from ravqbot.profile import Profile
from ravqbot.worlds import World

if TYPE_CHECKING:
    from ravqbot.emulator.port import VirtualPort

TIMEOUT_S = 10


class Link:
    """A real or virtual port. `transport` is mpremote's, whose use is confined to here and `repl`."""

    def __init__(self, name: str, virtual: "VirtualPort | None" = None) -> None:
        self.name = name
        self.virtual = virtual
        try:
            # On Windows mpremote takes the name for a pattern, and pyserial adds the prefix itself.
            self.transport = SerialTransport("loop://" if virtual else name.removeprefix("\\\\.\\"), timeout=TIMEOUT_S)
        except (TransportError, ValueError):
            raise _why_not(name) from None
        if virtual:
            self.transport.serial = virtual
        self.serial: Any = self.transport.serial

    def wait(self, seconds: float) -> None:
        """Let the robot's time pass."""
        if self.virtual:
            self.virtual.run(seconds)
        else:
            time.sleep(seconds)

    @property
    def time_s(self) -> float:
        return self.virtual.robot.chip.time_s if self.virtual else time.monotonic()


def is_virtual(port: str | None) -> bool:
    return port is not None and port.partition(":")[0] == "emu"


@contextmanager
def open_link(
    port: str | None,
    profile: Profile | None = None,
    world: World | None = None,
    seed: int = 1,
    image: Path | None = None,
) -> Iterator[Link]:
    """With no `port`, the one attached board. The other arguments describe a virtual robot."""
    if port and is_virtual(port):
        with open_virtual_port(port.partition(":")[2], profile, world, seed, image) as virtual:
            yield Link(port, virtual)
        return
    from ravqbot.board.ports import find_port

    link = Link(port or find_port())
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


def open_virtual_port(file: str, profile: Profile | None, world: World | None, seed: int, image: Path | None) -> Any:
    try:
        from ravqbot.emulator.session import virtual_port
    except ModuleNotFoundError as error:
        raise RavqbotError(
            f"The virtual robot needs {error.name}. Install ravqbot with the extra `emu`, such as pip install '.[emu]'."
        ) from None
    return virtual_port(Path(file).expanduser() if file else None, profile, world, seed, image)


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
