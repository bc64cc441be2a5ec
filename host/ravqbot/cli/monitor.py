"""The monitor command."""

import click

COMMANDS: list[click.Command] = []
