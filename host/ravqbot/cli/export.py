"""The export command."""

import sys
from pathlib import Path

import click

from ravqbot.cli import options
from ravqbot.cli.offline import read_log

FILE_NAMES = {"csv": "{}.csv", "pyro": "input_target.dat"}


@click.command()
@click.argument("source", metavar="LOG", type=options.EXISTING)
@click.option(
    "--format", "kind", type=click.Choice(list(FILE_NAMES), case_sensitive=False), default="csv", show_default=True
)
@options.together(options.out, options.force)
def export(source: Path, kind: str, out: Path | None, force: bool) -> None:
    """Write a log or a run in a format that other tools open: to stdout, or with --out to a file.

    \b
    Example:
      ravqbot export run1 --format csv > run1.csv
    """
    import io
    from contextlib import nullcontext

    from ravqbot import export as exporting
    from ravqbot.output import output_folder, whole_file
    from ravqbot.pyro import write_dat

    log = read_log(source)
    name = FILE_NAMES[kind].format(log.path.stem)
    path = out and output_folder(out, "export", [name], force) / name
    with whole_file(path) if path else nullcontext(sys.stdout.buffer) as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
        if kind == "csv":
            exporting.write_csv(log, text)
        else:
            write_dat(text, exporting.pyro_rows(log))
        text.detach()
    if path:
        click.echo(f"Wrote {path}.")


COMMANDS = [export]
