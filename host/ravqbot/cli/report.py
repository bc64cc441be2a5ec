"""The report command."""

from pathlib import Path

import click

from ravqbot.cli import options
from ravqbot.cli.offline import read_log
from ravqbot.errors import RavqbotError, UsageError

PAGE, ANIMATION = "report.html", "run.gif"


@click.command()
@click.argument("source", metavar="RUN|LOG|COMPARISON", type=options.EXISTING)
@click.option("--gif", is_flag=True, help=f"Also write the run as an animation, {ANIMATION}.")
@options.together(options.out, options.force, options.as_json)
def report(source: Path, gif: bool, out: Path | None, force: bool, as_json: bool) -> None:
    """Write one HTML page that shows what the robot learned, and whether it is ready to drive.

    \b
    Example:
      ravqbot report run1 --out page
    """
    from ravqbot.output import output_folder, whole_file, write_whole
    from ravqbot.progress import progress
    from ravqbot.report.animation import write_gif
    from ravqbot.report.comparison import SUMMARY, comparison_page, load_summary
    from ravqbot.report.page import run_page
    from ravqbot.report.rerun import rerun
    from ravqbot.report.scene import Scene
    from ravqbot.report.verdict import judge

    summary = source if source.name == SUMMARY else source / SUMMARY
    if summary.exists():
        if gif:
            raise UsageError(f"{source} is a comparison, which has no one run to animate. Leave out --gif.")
        page = comparison_page(load_summary(summary))
        folder = output_folder(out, "report", [PAGE], force)
        write_whole(folder / PAGE, page)
        options.show(as_json, {"page": folder / PAGE}, f"Wrote {folder / PAGE}.")
        return

    log = read_log(source)
    if not len(log):
        raise RavqbotError(f"{log.path} holds no step, so there is nothing to show. Give the log of a longer run.")
    names = [PAGE, *[ANIMATION] * gif]
    folder = output_folder(out, "report", names, force)
    with progress("Rebuilding the model", len(log)) as advance:
        scene = Scene(log, rerun(log, advance) if log.start else None)
    verdict = judge(scene)
    write_whole(folder / PAGE, run_page(scene, verdict, source.resolve().name))
    if gif:
        with whole_file(folder / ANIMATION) as stream:
            write_gif(scene, stream)
    options.show(
        as_json,
        {"page": folder / PAGE, "gif": folder / ANIMATION if gif else None, "verdict": verdict},
        f"{verdict.headline}.",
        *(f"  {line}" for line in [finding.text for finding in verdict.findings] + verdict.advice),
        f"Wrote {' and '.join(str(folder / name) for name in names)}.",
    )


COMMANDS = [report]
