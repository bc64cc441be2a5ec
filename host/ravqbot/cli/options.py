"""Options that several commands share, and how results are printed."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from ravqbot.robot import Robot
    from ravqbot.settings import Settings

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

MAX_STEPS = 10_000_000
EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
STEPS = click.IntRange(0, MAX_STEPS)


def together(*options: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _picture(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise click.BadParameter(f"{path} does not end in .png, .svg or .pdf.")
    return path


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else.")
force = click.option("--force", is_flag=True, help="Replace earlier results.")
out = click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Folder for the results.")
seed = click.option("--seed", type=click.IntRange(0, 2**30 - 1), metavar="N", help="Seed of every random choice.")
board = click.option("--board", metavar="NAME|FILE", help="Robot profile; `ravqbot boards` lists them.")
world = click.option("--world", metavar="NAME|FILE", help="two-rooms (default), box, cave, cluttered or office.")
teacher = click.option(
    "--teacher", metavar="NAME|FILE", help="wall-follow, wall-follow-right, avoid, wander, bounce, or a Python file."
)
plot = click.option(
    "--plot", type=NEW_FILE, callback=_picture, help="Draw the teacher's and the network's paths in this picture."
)
settings = together(
    click.option("--preset", metavar="NAME", help="Start from a named set of settings."),
    click.option("--config", type=EXISTING_FILE, help="TOML file of settings."),
    click.option("--set", "assignments", multiple=True, metavar="SECTION.KEY=VALUE", help="One setting; repeatable."),
)
robot = together(board, teacher, settings, seed)
image = click.option("--image", type=EXISTING_FILE, help="MicroPython UF2 for a virtual robot.")
port = together(
    click.option("--port", help="Device, pyserial URL, emu or emu:FILE. By default, the one attached board."), image
)
faults = click.option(
    "--fault",
    "faults",
    multiple=True,
    metavar="FAULT",
    help="Miswire a virtual robot: swapped-motors, reversed-left, reversed-right, unpowered, jammed, "
    "unplugged:SONAR, stuck:SONAR or clone:SONAR.",
)
table = together(
    click.option("--max-range", type=float, help='The reading that means "nothing seen", in the table\'s units.'),
    click.option("--columns", help="Range columns, by name or number, such as 1-4 or left,front."),
    click.option("--label", help="The column of labels, by name or number."),
)


def make_settings(options: dict[str, Any], base: "Settings | None" = None) -> "Settings":
    """A preset replaces `base`; a file and `--set` adjust it."""
    from ravqbot.settings import load_settings

    return load_settings(
        options["preset"], options["config"], options["assignments"], None if options["preset"] else base
    )


def make_robot(options: dict[str, Any]) -> "Robot":
    from ravqbot.profile import load_profile
    from ravqbot.robot import Robot

    profile = load_profile(options["board"] or "pico-5")
    return Robot(profile, make_settings(options), options["teacher"] or "", chosen_seed(options["seed"]))


def chosen_seed(given: int | None, default: int = 1) -> int:
    return default if given is None else given


def plain(value: Any) -> Any:
    """For `json.dumps`: what to write for dataclasses, arrays and paths."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return vars(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def show(as_json: bool, result: dict[str, Any], *lines: str) -> None:
    """Print a command's result, for a program or for a person."""
    import json

    click.echo(json.dumps(result, default=plain) if as_json else "\n".join(lines))


def warn(message: str) -> None:
    click.echo(message, err=True)


def aligned(rows: list[list[Any]]) -> list[str]:
    """Rows as lines, with their columns lined up."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
