"""Logs and tables, as the rows that a learner takes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import numpy as np

from ravqbot.data.log import Log, find_logs, is_log, load_log
from ravqbot.data.tables import DARK_SUFFIX, Table, TableChoice, read_table
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.learner import Info, Model, Outputs, Settings, SettingsChoice, load_model
from ravqbot.offline.rows import cleaned
from ravqbot.progress import warn
from ravqbot.robot import Robot, chosen_seed
from ravqbot_shared.records import LEARNED, NO_ECHO, PERSON


@dataclass(frozen=True)
class Lesson:
    info: Info
    readings: np.ndarray  # a row per step
    targets: np.ndarray  # 0-255
    by_person: np.ndarray | None = None  # for each row; none of them, if this is not given

    @property
    def persons_rows(self) -> np.ndarray:
        return np.zeros(len(self.readings), bool) if self.by_person is None else self.by_person


def load_lesson(sources: Sequence[Path], table: TableChoice, settings: SettingsChoice, seed: int | None) -> Lesson:
    """From one table, or from any number of logs, which bring their own settings and seed."""
    if all(map(is_log, sources)):
        if table != TableChoice():
            raise UsageError("--max-range, --targets, --columns and --label are for tables. A log needs none of them.")
        logs = [load_log(path) for path in find_logs(sources)]
        if len(sources) == 1 and sources[0].is_dir():
            logs = _one_models_logs(logs, sources[0])
        info = logs[0].model.info
        return lesson_from_logs(logs, settings.load(info.settings), chosen_seed(seed, info.seed))
    if len(sources) > 1:
        raise UsageError(f"Got {len(sources)} files, not all of them logs. Give one table, or any number of logs.")
    chosen = settings.load()
    return lesson_from_table(read_table(sources[0], purpose="train", **vars(table)), chosen, chosen_seed(seed))


def _one_models_logs(logs: list[Log], folder: Path) -> list[Log]:
    """Those that led to the folder's model, or else to its last log: not other skills', nor undone lessons."""

    def leading_to(model: Model, earlier: list[Log]) -> list[Log]:
        chain: list[Log] = []
        digest = model.learner().digest()
        for log in reversed(earlier):
            taught_steps = log.model.taught_steps + np.cumsum(log.flagged(LEARNED))
            if ((log.digests == digest) & (taught_steps == model.taught_steps)).any():
                chain, model, digest = [log, *chain], log.model, log.model.learner().digest()
        return chain

    latest = load_model(folder) if len(logs) > 1 and (folder / "model.rvq").exists() else None
    kept = (latest and leading_to(latest, logs)) or [*leading_to(logs[-1].model, logs[:-1]), logs[-1]]
    paths = {log.path for log in kept}
    if others := [log.path.name for log in logs if log.path not in paths and log.flagged(LEARNED).any()]:
        warn(f"Left out {', '.join(others)}, which taught other models. To use them too, name each file.")
    return kept


def lesson_from_table(table: Table, settings: Settings, seed: int) -> Lesson:
    if table.labels is not None:
        outputs, values = Outputs(kind="labels", names=table.labels), table.label_index
    elif table.from_export:
        outputs, values = Outputs(), table.targets
    else:
        assert table.targets is not None
        low, high = zip(*map(_span, table.targets.T), strict=True)
        outputs, values = (
            Outputs(kind="numbers", names=table.target_names, low=list(low), high=list(high)),
            table.targets,
        )
    assert values is not None
    if settings.inputs.previous_command in ("coarse", "exact") and outputs.kind == "labels":
        raise UsageError("inputs.previous_command needs commands, and this table has labels. Set it to none.")
    names = [re.sub(f"(_mm|{DARK_SUFFIX})$", "", name) for name in table.names] if table.from_export else table.names
    run = table.run if outputs.kind == "command" else None
    lines = len(list(takewhile(lambda name: name.endswith(DARK_SUFFIX), table.names[::-1]))) if run else 0
    settings = (
        settings.decided(True, run.teacher_remembers, run.own_teacher, bool(lines)) if run else settings.decided()
    )
    info = Info(settings=settings, seed=seed, sensors=names, max_range=table.max_range, outputs=outputs, lines=lines)
    return Lesson(info, _readings(info, table), outputs.encode(values), run.by_person[run.kept] if run else None)


def _readings(info: Info, table: Table, max_range: float | None = None) -> np.ndarray:
    """Only our own export is known to be a robot's pings, step by step, so only that is cleaned."""
    if not (run := table.run):
        return info.readings(table.ranges, max_range)
    readings = info.readings(run.ranges, max_range)
    readings[readings == info.shape.range] = NO_ECHO
    return cleaned(info, readings, run.ping_steps)[run.kept]


def _span(values: np.ndarray) -> tuple[float, float]:
    """What 0 and 1 stand for. Targets that are already scaled, as Pyro's are, keep their scale."""
    low, high = float(values.min()), float(values.max())
    if low >= -1 and high <= 1 and (high - low >= 0.1 or high == low):
        return (0 if low >= 0 else -1), 1
    return low, high if high > low else low + 1


def lesson_from_logs(logs: list[Log], settings: Settings, seed: int) -> Lesson:
    """The steps on which the robot learned, in order."""
    first = logs[0].model.info
    for log in logs:
        log.model.imitator(log.path)
        if log.model.info.shape != first.shape:
            raise RavqbotError(
                f"{log.path} and {logs[0].path} are from robots or skills with different sensors. Replay them apart."
            )
    info = first.changed(settings, seed)
    readings = np.concatenate(
        [cleaned(info, log.readings, Robot.of(log.model.info).ping_steps)[log.flagged(LEARNED)] for log in logs]
    )
    commands = np.concatenate([log.commands("teacher")[log.flagged(LEARNED)] for log in logs])
    if not len(readings):
        raise RavqbotError(f"{logs[0].path} has no step on which the robot was taught. Give a log of teaching.")
    by_person = np.concatenate([log.flagged(PERSON)[log.flagged(LEARNED)] for log in logs])
    return Lesson(info, readings, (commands + 128).astype(np.uint8), by_person)


def table_readings(info: Info, path: Path, choice: TableChoice) -> np.ndarray:
    """A table's rows as a model takes them. A `max_range` that is given is the model's, in the table's units."""
    table = read_table(
        path,
        max_range=info.max_range if choice.max_range is None else choice.max_range,
        purpose="predict",
        targets=1 if info.outputs.kind == "labels" else len(info.outputs.names),
        columns=choice.columns,
        label=choice.label,
        expect_columns=len(info.sensors),
        expect_names=info.sensors,
    )
    if table.from_export and choice.max_range is None and table.max_range != info.max_range:
        raise RavqbotError(
            f"{path} has a maximum range of {table.max_range:g} mm, and the model's is {info.max_range:g}. "
            "If that is only a matter of units, give the model's in millimetres with --max-range."
        )
    return _readings(info, table, choice.max_range)
