"""Commands in which a person and a running board take turns."""

import click

COMMANDS: list[click.Command] = []
