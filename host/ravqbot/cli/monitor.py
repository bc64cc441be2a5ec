"""The monitor command."""

import math
import sys
from contextlib import suppress
from typing import Any

import click

from ravqbot.cli import options


@click.command()
@options.port
@click.option("--board", metavar="NAME|FILE", help="Take the sonars' names from this profile.")
@click.option("--seconds", type=click.FloatRange(0), help="Leave after this long. With --json, 0 by default.")
@options.as_json
def monitor(board: str | None, seconds: float | None, as_json: bool, **choices: Any) -> None:
    """Watch a running board. Ctrl-C leaves, and the robot carries on.

    \b
    Example:
      ravqbot monitor --port emu --seconds 2
    """
    from rich.live import Live

    from ravqbot.board.console import Console
    from ravqbot.board.monitor import as_line, as_screen, watch
    from ravqbot.cli.connect import connect
    from ravqbot.profile import load_profile

    if seconds is None:
        seconds = 0 if as_json else math.inf
    profile = load_profile(board) if board else None
    gathered = []
    with connect(choices, flashed=True) as link, suppress(KeyboardInterrupt):
        if link.virtual:
            link.virtual.keep_to_wall_clock()
            profile = profile or link.virtual.robot.profile
        samples = watch(Console(link), profile, seconds)
        if as_json:
            for sample in samples:
                gathered.append(vars(sample) | {"mode": sample.mode, "alerts": sample.alerts})
        elif sys.stdout.isatty():
            with Live(auto_refresh=False) as live:
                for sample in samples:
                    live.update(as_screen(sample), refresh=True)
        else:
            for sample in samples:
                click.echo(as_line(sample))
    if as_json:
        options.show(True, {"samples": gathered})


COMMANDS = [monitor]
