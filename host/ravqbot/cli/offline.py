"""Commands that work on logs and tables: verify, replay and predict."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ravqbot.cli import options
from ravqbot.errors import RavqbotError, UsageError

if TYPE_CHECKING:
    from ravqbot.log import Log
    from ravqbot.replay import Lesson


def read_log(path: Path) -> "Log":
    """A log, with a warning for anything that is missing from it."""
    from ravqbot.log import load_log

    log = load_log(path)
    for damage in log.damage:
        options.warn(f"{log.path} is damaged: {damage}.")
    return log


@click.command()
@click.argument("logs", nargs=-1, required=True, type=options.EXISTING)
@options.as_json
def verify(logs: tuple[Path, ...], as_json: bool) -> None:
    """Re-run logs through the reference, and name the first step and value that differ.

    \b
    Example:
      ravqbot verify logs/*.rvlog
    """
    from ravqbot import verify as verifying
    from ravqbot.log import find_logs
    from ravqbot.progress import progress

    results, lines = [], []
    for path in find_logs(logs):
        log = read_log(path)
        with progress(f"Verifying {path.name}", len(log)) as advance:
            verdict = verifying.verify(log, advance)
        ok = verdict.difference is None and not log.damage
        results.append({"log": path, "ok": ok, "steps": len(log), "damage": log.damage} | vars(verdict))
        if found := verdict.difference:
            lines.append(
                f"{path}: differs at step {found.step}: {found.field} is {found.logged} in the log and "
                f"{found.reference} in the reference."
            )
        else:
            extent = "all" if ok else "damaged, but the first"
            lines.append(f"{path}: {extent} {verdict.verified_steps} steps match the reference bit for bit.")
    passed = all(result["ok"] for result in results)
    options.show(as_json, {"ok": passed, "logs": results}, *lines)
    if not passed:
        sys.exit(1)


@click.command()
@click.argument("sources", nargs=-1, required=True, type=options.EXISTING)
@options.table
@click.option("--targets", type=int, default=0, help="How many last columns are targets, where there is no label.")
@options.together(options.settings, options.seed)
@click.option("--balanced", is_flag=True, help="Also write the rows that the governor rehearsed, as balanced.dat.")
@click.option("--port", help="Train on this board, or on emu, instead of the host.")
@options.together(options.image, options.out, options.force, options.as_json)
def replay(
    sources: tuple[Path, ...], balanced: bool, out: Path | None, force: bool, as_json: bool, **choices: Any
) -> None:
    """Train a fresh model offline, from logs or a table, with any settings.

    Logs bring their own settings and seed, which the options adjust.

    \b
    Example:
      ravqbot replay train.csv --max-range 5 --seed 1 --out run2
    """
    import numpy as np

    from ravqbot import replay as replaying
    from ravqbot.model import Model
    from ravqbot.output import output_folder
    from ravqbot.progress import progress
    from ravqbot.pyro import write_dat

    if balanced and choices["port"]:
        raise UsageError("--balanced is written by the host alone. Leave out --port; the model is the same.")
    lesson = read_lesson(sources, choices)
    model, rows = Model.fresh(lesson.info), len(lesson.readings)
    if not model.learner().needs_teacher:
        raise UsageError("These settings are for a behaviour with no teacher, which cannot be replayed. Use `sim`.")
    folder = output_folder(out, "replay", ["model.rvq", *["balanced.dat"] * balanced], force)
    result: dict[str, Any] = {"model": folder / "model.rvq", "rows": rows}
    lines = [f"Taught {rows} rows of {len(lesson.info.sensors)} ranges. Wrote {result['model']}."]
    with progress("Teaching", rows) as advance:
        if choices["port"]:
            from ravqbot.board.repl import paused
            from ravqbot.board.workbench import Workbench
            from ravqbot.cli.connect import connect

            with connect({"port": choices["port"], "image": choices["image"]}) as link, paused(link) as repl:
                model = Workbench(repl).teach(model, lesson.readings, lesson.targets, advance)
        else:
            replayed = replaying.replay(lesson, model, balanced, advance)
            model, meaning, late = replayed.model, lesson.info.outputs, slice(rows * 3 // 4, None)
            truth, guesses = meaning.decode(lesson.targets[late]), meaning.decode(replayed.outputs[late])
            if meaning.kind == "labels":
                score = result["balanced_accuracy"] = replaying.balanced_accuracy(truth, guesses)
                lines.append(f"Balanced accuracy on the last quarter, each row before it was taught: {score:.1%}")
            else:
                score = result["mean_error"] = float(np.abs(truth - guesses).mean())
                lines.append(f"Mean error on the last quarter, each row before it was taught: {score:.3g}")
            if replayed.rehearsed is not None:
                with (folder / "balanced.dat").open("w") as stream:
                    for first in range(0, len(replayed.rehearsed), 65536):
                        write_dat(stream, replayed.rehearsed[first : first + 65536] / 256)
    model.save(folder / "model.rvq")
    options.show(as_json, result, *lines)


def read_lesson(sources: tuple[Path, ...], choices: dict[str, Any]) -> "Lesson":
    from ravqbot.log import find_logs, is_log
    from ravqbot.replay import lesson_from_logs, lesson_from_table
    from ravqbot.tables import read_table

    table_options = {name: choices[name] for name in ("max_range", "targets", "columns", "label")}
    if all(map(is_log, sources)):
        if any(table_options.values()):
            raise UsageError("--max-range, --targets, --columns and --label are for tables. A log needs none of them.")
        logs = [read_log(path) for path in find_logs(sources)]
        info = logs[0].model.info
        return lesson_from_logs(
            logs, options.make_settings(choices, info.settings), options.chosen_seed(choices["seed"], info.seed)
        )
    if len(sources) > 1:
        raise UsageError(f"Got {len(sources)} files, not all of them logs. Give one table, or any number of logs.")
    settings = options.make_settings(choices)
    table = read_table(sources[0], purpose="train", **table_options)
    return lesson_from_table(table, settings, options.chosen_seed(choices["seed"]))


@click.command()
@click.argument("model_path", metavar="MODEL", type=options.EXISTING)
@click.argument("table_path", metavar="TABLE", type=options.EXISTING_FILE)
@options.together(options.table, options.as_json)
def predict(model_path: Path, table_path: Path, max_range: float | None, as_json: bool, **picks: Any) -> None:
    """Run a model over a table, and print each row's label or targets.

    The table is in the units that the model was taught in (millimetres, for a robot's), unless --max-range
    gives the model's maximum range in others.

    \b
    Example:
      ravqbot predict run2/model.rvq test.csv
    """
    import csv

    import numpy as np

    from ravqbot import replay as replaying
    from ravqbot.export import as_text
    from ravqbot.model import load_model
    from ravqbot.progress import progress
    from ravqbot.tables import read_table

    model = load_model(model_path)
    info, meaning = model.info, model.info.outputs
    if not model.learner().needs_teacher:
        raise RavqbotError(
            f"{model_path} is a behaviour with no teacher, which predicts nothing. Try it with `sim --model`."
        )
    table = read_table(
        table_path,
        max_range=info.max_range if max_range is None else max_range,
        purpose="predict",
        targets=1 if meaning.kind == "labels" else len(meaning.names),
        expect_columns=len(info.sensors),
        expect_names=info.sensors,
        **picks,
    )
    if table.from_export and max_range is None and table.max_range != info.max_range:
        raise RavqbotError(
            f"{table_path} has a maximum range of {table.max_range:g} mm, and the model's is {info.max_range:g}. "
            "If that is only a matter of units, give the model's in millimetres with --max-range."
        )
    with progress("Predicting", len(table.ranges)) as advance:
        values = meaning.decode(replaying.predict(model, info.readings(table.ranges, max_range), advance))
    if as_json:
        predictions = np.array(meaning.names)[values] if meaning.kind == "labels" else values
        options.show(True, {"predictions": predictions})
    elif meaning.kind == "labels":
        rows = [[as_text(name)] for name in meaning.names]
        csv.writer(sys.stdout, lineterminator="\n").writerows(rows[index] for index in values.tolist())
    else:
        np.savetxt(sys.stdout, values, fmt="%.6g", delimiter=",")


COMMANDS = [verify, replay, predict]
