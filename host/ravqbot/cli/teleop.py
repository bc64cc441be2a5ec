"""`ravqbot teleop`"""

import sys

import click
from prompt_toolkit.input import create_input

from ravqbot.board import Console, Status, skills
from ravqbot.board.teleop import HELP, teleop
from ravqbot.cli.dispatch import Result
from ravqbot.connect import PortChoice, connect
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.progress import warn
from ravqbot.robot import RobotChoice
from ravqbot_shared import records


def run(port: PortChoice, robot: RobotChoice, skill: str | None) -> Result:
    if not sys.stdin.isatty():
        raise UsageError("teleop reads the keyboard, and its input is not a terminal. Run it in one.")
    keys = create_input()

    def read_keys() -> list[str]:
        return [getattr(press.key, "value", press.key) for press in keys.read_keys() + keys.flush_keys()]

    with connect(port, robot, flashed=True) as link:
        console = Console(link)
        console.attach()
        skills.use(console, skill, may_start=True)
        link.keep_to_wall_clock()
        warn(HELP)
        try:
            with keys.raw_mode():
                status = teleop(console, read_keys, _show)
        finally:
            warn("")
    if status.message:
        raise RavqbotError(f"The robot has stopped, but {status.message}.")
    return Result({"status": status}, [f"Saved. The model has been taught {status.taught_steps} steps."])


def _show(status: Status, note: str) -> None:
    ranges = " ".join(f"{mm / 1000:.2f}" if mm < records.UNPLUGGED else "  - " for mm in status.ranges)
    doing = "guard " if status.flags & records.BLOCKED else "taught" if status.flags & records.LEARNED else "      "
    line = f"{records.MODE_NAMES[status.mode]}  {doing}  {status.taught_steps} steps taught  {ranges} m  {note}"
    click.echo(f"\r{line[:79]:79}", nl=False, err=True)
