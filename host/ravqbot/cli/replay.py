"""`ravqbot replay`"""

from pathlib import Path
from typing import Any

import numpy as np

from ravqbot.bench.workbench import Workbench
from ravqbot.board import paused
from ravqbot.cli.dispatch import Result
from ravqbot.connect import PortChoice, connect
from ravqbot.data.pyro import write_levels
from ravqbot.errors import UsageError
from ravqbot.files import Destination, write_whole
from ravqbot.learner import Model, SettingsChoice
from ravqbot.offline.lessons import Lesson, TableChoice, load_lesson
from ravqbot.offline.train import predict, train
from ravqbot.progress import progress
from ravqbot.report.scores import SCORES, Scores


def run(
    sources: tuple[Path, ...],
    table: TableChoice,
    test: Path | None,
    settings: SettingsChoice,
    seed: int | None,
    balanced: bool,
    governor: Path | None,
    port: PortChoice,
    to: Destination,
) -> Result:
    if balanced and port.port:
        raise UsageError("--balanced is written by the host alone. Leave out --port; the model is the same.")
    if governor and port.port:
        raise UsageError("A governor of your own runs on the host alone. Leave out --port.")
    whole, test_rows = load_lesson(sources, table, settings, seed, test)
    rows = len(whole.readings) - test_rows
    lesson, model = whole.rows(slice(rows)), Model.fresh(whole.info)
    model.imitator()
    folder = to.folder("replay", ["model.rvq", SCORES, *["balanced.dat"] * balanced])
    values: dict[str, Any] = {
        "model": folder / "model.rvq",
        "rows": rows,
        "inputs": lesson.info.sensors,
        "outputs": lesson.info.outputs.names,
    }
    lines = [f"Taught {rows} rows of {len(lesson.info.sensors)} inputs. Wrote {values['model']}."]
    scored = None
    with progress("Teaching", rows) as advance:
        if port.port:
            with connect(port) as link, paused(link) as repl:
                model = Workbench(repl).teach(model, lesson, advance)
            scores = Scores.of(sources[0].name, lesson, None)
        else:
            trained, quarter = train(lesson, model, balanced, advance, governor), slice(rows * 3 // 4, None)
            model, scores = trained.model, Scores.of(sources[0].name, lesson, trained.outputs)
            scored = _score(
                lesson.rows(quarter),
                trained.outputs[quarter],
                "the last quarter, each row before it was taught",
                scores,
            )
    model.save(values["model"])
    if balanced:
        write_levels(folder / "balanced.dat", trained.rehearsed)
    if test:
        tested = whole.rows(slice(rows, None))
        scored = _score(tested, predict(model, tested.readings), str(test), scores)
    write_whole(folder / SCORES, scores.model_dump_json().encode())
    return Result(values | scored.values, [*lines, *scored.lines]) if scored else Result(values, lines)


def _score(lesson: Lesson, outputs: np.ndarray, rows: str, scores: Scores) -> Result:
    meaning = lesson.info.outputs
    scores.add_test(meaning, lesson.targets, outputs, rows)
    score, truth, guesses = (
        meaning.score(lesson.targets, outputs),
        meaning.decode(lesson.targets),
        meaning.decode(outputs),
    )
    if meaning.kind != "labels":
        return Result({"mean_error": score}, [f"Mean error on {rows}: {score:.3g}"])
    right = {meaning.names[label]: float(np.mean(guesses[truth == label] == label)) for label in np.unique(truth)}
    each = ", ".join(f"{name} {right[name]:.0%}" if name in right else f"{name} (no rows)" for name in meaning.names)
    return Result(
        {"balanced_accuracy": score, "accuracy_by_label": right},
        [f"Balanced accuracy on {rows}: {score:.1%}", f"By label: {each}"],
    )
