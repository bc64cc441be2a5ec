"""Options that several commands share. Each list fills one dataclass, such as `RobotChoice`."""

from pathlib import Path
from typing import Any

import click

from ravqbot.teachers import TEACHERS

EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)
STEPS = click.IntRange(0, 10_000_000)


def option(names: str, kind: Any, text: str, **more: Any) -> click.Option:
    """A `kind` that is text is a placeholder, and `bool` makes a flag."""
    more |= {"metavar": kind} if isinstance(kind, str) else {"is_flag": True} if kind is bool else {"type": kind}
    return click.Option(names.split(), help=text, show_default=bool(more.get("default")), **more)


def argument(name: str, metavar: str, kind: Any = EXISTING) -> click.Argument:
    """As in its `metavar`, [X] is optional and X... is any number."""
    nargs = -1 if metavar.endswith("...") else 1
    return click.Argument([name], metavar=metavar, type=kind, required=metavar[0] != "[", nargs=nargs)


def _picture(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise click.BadParameter(f"{path} does not end in .png, .svg or .pdf.")
    return path


def _code(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    return text and (text.lower() if text.lower() == "none" else f"{click.FLOAT(text, parameter, context):.9g}")


FORCE = option("--force", bool, "Replace earlier results.")
OUT = [option("--out", NEW_FOLDER, "Folder for the results."), FORCE]
SEED = option("--seed", click.IntRange(0, 2**30 - 1), "Seed of every random choice.", metavar="N")
BOARD = option("--board", "NAME|FILE", "Robot profile; `ravqbot boards` lists them.")
WORLD = [
    option(
        "--world", "NAME|FILE", "two-rooms (default), box, cave, cluttered, office, or the lines peanut and clover."
    ),
    option("--conditions", "NAME|FILE", "The simulated body's flaws: typical (default) or ideal."),
]
TEACHER = option("--teacher", "NAME|FILE", f"{', '.join(TEACHERS)}, or a Python file.")
GOVERNOR = option("--governor", EXISTING_FILE, "A governor of your own, as a Python file.")
PLOT = option("--plot", NEW_FILE, "Draw the teacher's and the network's paths in this picture.", callback=_picture)
CATEGORY_PLOT = option("--plot", NEW_FILE, "Draw the categories; for a simulated run, on its map.", callback=_picture)
ADJUSTMENTS = [
    option("--config", EXISTING_FILE, "TOML file of settings."),
    option("--set assignments", "SECTION.KEY=VALUE", "One setting; repeatable.", multiple=True),
]
SETTINGS = [option("--preset", "NAME", "Start from a named set of settings."), *ADJUSTMENTS]
ROBOT = [BOARD, TEACHER, *SETTINGS, SEED]
IMAGE = option("--image", EXISTING_FILE, "MicroPython UF2 for a virtual robot.")
PORT = [
    option("--port", str, "Device, pyserial URL, wifi, emu or emu:FILE. By default, the one attached board."),
    IMAGE,
]
SKILL = option("--skill", "NAME", "One of the robot's named models; by default the one in use.")
LISTEN = option("--listen", click.IntRange(0, 65535), "TCP port; by default, any free one.", default=0)
FAULTS = option(
    "--fault faults",
    "FAULT",
    "Miswire a virtual robot: swapped-motors, reversed-left, reversed-right, unpowered, jammed, jammed-left, "
    "jammed-right, l298n, grey-floor, weak-left:SHARE, weak-right:SHARE, dead-band:DUTY, "
    "unplugged:SONAR, stuck:SONAR or clone:SONAR.",
    multiple=True,
)
YES = option("--yes", bool, "The robot is in place and may move; ask nothing.")
TABLE = [
    option("--max-range", float, 'The reading that means "nothing seen", if the inputs are ranges.'),
    option("--columns", str, "The inputs, by name or number, such as 1-4 or left,front."),
    option("--label", str, "The column of labels, by name or number."),
    option(
        "--no-echo",
        "VALUE",
        'Another reading that means "nothing seen", such as 0, -1 or inf; or none.',
        callback=_code,
    ),
    option("--sectors", click.IntRange(1, 64), "Merge the inputs into this many, each the least of its part."),
]
TAUGHT = [
    option(
        "--targets",
        "NAMES|COUNT",
        "The columns of numbers to learn, or how many last columns they are.",
        callback=lambda _, __, text: text or 0,
    ),
    option("--test", EXISTING, "Score on this table or log, and not on the last quarter."),
]
