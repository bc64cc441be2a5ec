"""The command line. Each command imports what it needs when it runs, so that `--help` is instant."""

import errno
import os
import sys
from typing import Any

import click

from ravqbot.cli import board, categorize, export, library, live, models, monitor, offline, report, simulate, study
from ravqbot.errors import RavqbotError, UsageError


class _WrongUsage(click.ClickException):
    exit_code = 2


class _Group(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)  # in the order in which a user meets them

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except RavqbotError as error:
            raise (_WrongUsage if isinstance(error, UsageError) else click.ClickException)(str(error)) from None
        except MemoryError:
            raise click.ClickException("This computer ran out of memory. Give it a smaller input.") from None
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise  # as with `| head`; click exits quietly
            place = f"{error.filename}: " if error.filename else ""
            advice = "Free some space" if error.errno == errno.ENOSPC else "Check the path and its permissions"
            raise click.ClickException(f"{place}{error.strerror or error}. {advice}, and try again.") from None


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="ravqbot")
def cli() -> None:
    """Teach a sonar robot a behaviour, which it learns on its own microcontroller without forgetting.

    \b
    Example:
      ravqbot sim --out run1
    """


for module in (simulate, board, live, monitor, offline, categorize, study, report, export, models, library):
    for command in module.COMMANDS:
        cli.add_command(command)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here is big enough to repay starting threads
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    cli(prog_name="ravqbot")
