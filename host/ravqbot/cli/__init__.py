"""The command line. `commands` declares each command, whose module is loaded only to run it."""

import errno
import os
import sys
import traceback
from typing import Any

import click

from ravqbot.cli.commands import COMMANDS
from ravqbot.errors import RavqbotError, UsageError


class _WrongUsage(click.ClickException):
    exit_code = 2


class _Group(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)  # in the order in which a user meets them

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except (RavqbotError, MemoryError, OSError) as error:
            if isinstance(error, BrokenPipeError):
                raise  # as with `| head`; click exits quietly
            if context.params["show_traceback"]:
                error.__suppress_context__ = False
                traceback.print_exception(error)
            raise (_WrongUsage if isinstance(error, UsageError) else click.ClickException)(_words(error)) from None


def _words(error: Exception) -> str:
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        advice = "Free some space" if error.errno == errno.ENOSPC else "Check the path and its permissions"
        return f"{place}{error.strerror or error}. {advice}, and try again."
    return "This computer ran out of memory. Give it a smaller input." if isinstance(error, MemoryError) else str(error)


@click.group(
    cls=_Group, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="ravqbot")
@click.option(
    "--traceback", "show_traceback", is_flag=True, envvar="RAVQBOT_TRACEBACK", help="Show where an error arose."
)
def cli(show_traceback: bool) -> None:
    """Teach a sonar robot a behaviour, which it learns on its own microcontroller without forgetting.

    \b
    Example:
      ravqbot teach --sim
    """


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here is big enough to repay starting threads
    if hasattr(sys.stdout, "reconfigure"):  # a notebook's has no such method
        sys.stdout.reconfigure(errors="backslashreplace")
    cli(prog_name="ravqbot")
