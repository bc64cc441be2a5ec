"""The compare and experiment commands."""

import click

COMMANDS: list[click.Command] = []
