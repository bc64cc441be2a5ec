"""The export command."""

import sys
from pathlib import Path

import click

from ravqbot.cli import options
from ravqbot.cli.offline import read_log

FILE_NAMES = {"csv": "{}.csv", "mcap": "{}.mcap", "npz": "{}.npz", "pyro": "input_target.dat"}


@click.command()
@click.argument("source", metavar="LOG", type=options.EXISTING)
@click.option(
    "--format", "kind", type=click.Choice(list(FILE_NAMES), case_sensitive=False), default="csv", show_default=True
)
@options.together(options.out, options.force, options.as_json)
def export(source: Path, kind: str, out: Path | None, force: bool, as_json: bool) -> None:
    """Write a log or a run in a format that other tools open.

    It goes to a file in the folder --out. Without that, csv and pyro go to stdout, and the others to runs/.

    \b
    Example:
      ravqbot export run1 --format csv > run1.csv
      ravqbot export run1 --format mcap --out exported
    """
    import io
    from contextlib import nullcontext

    from ravqbot import export as exporting
    from ravqbot.output import output_folder, whole_file
    from ravqbot.pyro import write_dat

    write_binary = {"mcap": exporting.write_mcap, "npz": exporting.write_npz}.get(kind)
    log = read_log(source)
    name = FILE_NAMES[kind].format(log.path.stem)
    path = output_folder(out, "export", [name], force) / name if out or write_binary or as_json else None
    with whole_file(path) if path else nullcontext(sys.stdout.buffer) as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
        if write_binary:
            write_binary(log, stream)
        elif kind == "csv":
            exporting.write_csv(log, text)
        else:
            write_dat(text, exporting.pyro_rows(log))
        text.detach()
    if path:
        options.show(as_json, {"file": path, "steps": len(log)}, f"Wrote {path}.")


COMMANDS = [export]
