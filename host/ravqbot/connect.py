"""Open what `--port` names: a serial port, a robot's Wi-Fi, or the virtual robot."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ravqbot.board import Connection, open_serial, paused
from ravqbot.board.flash import flash, robot_to_flash
from ravqbot.board.wifi import open_wifi
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.progress import warn
from ravqbot.robot import RobotChoice
from ravqbot.sim.conditions import load_conditions
from ravqbot.worlds import load_world


@dataclass(frozen=True)
class PortChoice:
    port: str | None = None
    image: Path | None = None  # the rest describe a virtual robot
    world: str | None = None
    conditions: str | None = None
    faults: tuple[str, ...] = ()

    @property
    def is_virtual(self) -> bool:
        return (self.port or "").partition(":")[0] == "emu"

    @property
    def is_wifi(self) -> bool:
        return (self.port or "").partition(":")[0] == "wifi"


@contextmanager
def connect(
    choice: PortChoice, robot: RobotChoice | None = None, flashed: bool = False, existing: bool = False
) -> Iterator[Connection]:
    """With `flashed`, a virtual robot gets the firmware, if it is new or if `robot` names anything.

    With `existing`, its file must be there already.
    """
    robot = robot or RobotChoice()
    named = flashed and replace(robot, seed=None) != RobotChoice()
    if not choice.is_virtual:
        if choice != PortChoice(choice.port):
            raise UsageError(
                "--world, --conditions, --image and --fault are for a virtual robot. Leave them out, or use --port emu."
            )
        if named:
            raise UsageError("A board takes --board, --teacher and settings when it is flashed. Use `ravqbot flash`.")
        with open_wifi(str(choice.port)) if choice.is_wifi else open_serial(choice.port) as link:
            yield link
        return

    try:
        from ravqbot.emulator import imagefile, prepared
    except ModuleNotFoundError as error:
        raise RavqbotError(
            f"The virtual robot needs {error.name}. Install ravqbot with the extra `emu`, such as pip install '.[emu]'."
        ) from None
    name = str(choice.port).partition(":")[2]
    file = Path(name).expanduser() if name else None
    if existing and file and not file.exists():
        raise RavqbotError(f"There is no virtual robot {name}. Check the name, or make it with `ravqbot flash`.")
    chosen, world = robot.load(), load_world(choice.world) if choice.world else None
    if chosen.profile.has_own_drivers:
        raise UsageError(
            f"The virtual robot lacks the hardware behind the drivers of {chosen.profile.name}. Use `sim`."
        )
    conditions = load_conditions(choice.conditions) if choice.conditions else None
    with imagefile.virtual_port(
        file, chosen.profile if robot.board else None, world, chosen.seed, choice.image, conditions
    ) as port:
        port.robot.add_faults(choice.faults)
        if flashed and port.is_new:
            prepared.install(port, replace(chosen, profile=port.robot.profile))
        elif named:
            with paused(port, any_release=True) as repl:
                for note in flash(repl, robot_to_flash(repl, robot)).notes:
                    warn(note)
        yield port
