"""Logs and tables, as the rows that a learner takes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from ravqbot.data.log import Log, find_logs, is_log, load_log
from ravqbot.data.tables import DARK_SUFFIX, Table, label_key, read_table
from ravqbot.data.tables.roles import key
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.learner import MAX_OUTPUTS, Info, Model, Outputs, Settings, SettingsChoice, load_model
from ravqbot.offline.rows import cleaned
from ravqbot.progress import warn
from ravqbot.robot import Robot, chosen_seed
from ravqbot_shared.records import LEARNED, NO_ECHO, PERSON


@dataclass(frozen=True)
class TableChoice:
    """What the user has said about a table: the arguments of `read_table`."""

    max_range: float | None = None
    columns: str | None = None
    label: str | None = None
    targets: int | str = 0
    no_echo: str | None = None
    sectors: int | None = None

    def read(self, path: Path, **more: Any) -> Table:
        table = read_table(path, **{name: value for name, value in vars(self).items() if value is not None} | more)
        warn(table.decided)
        return table


@dataclass(frozen=True)
class Lesson:
    info: Info
    readings: np.ndarray  # a row per step, from `info.readings`
    targets: np.ndarray  # from `info.outputs.encode`
    by_person: np.ndarray | None = None  # for each row; none of them, if this is not given

    @property
    def persons_rows(self) -> np.ndarray:
        return np.zeros(len(self.readings), bool) if self.by_person is None else self.by_person

    def rows(self, chosen: np.ndarray | slice) -> "Lesson":
        return Lesson(self.info, self.readings[chosen], self.targets[chosen], self.persons_rows[chosen])

    def changed(self, settings: Settings, seed: int) -> "Lesson":
        """For other settings. A fitted scale takes values as they came, so any other can be made from those."""
        info, targets = self.info.changed(settings, seed), self.targets
        if info.fitted or not self.info.fitted:
            return replace(self, info=info)
        if info.outputs.fitted:
            low, high = zip(*map(_span, targets.T), strict=True)
            info = info.model_copy(
                update={"outputs": info.outputs.model_copy(update={"low": list(low), "high": list(high)})}
            )
            targets = info.outputs.encode(targets)
        return Lesson(info, info.readings(self.readings), targets)


def load_lesson(
    sources: Sequence[Path], table: TableChoice, settings: SettingsChoice, seed: int | None, test: Path | None = None
) -> tuple[Lesson, int]:
    """From tables, or logs with their settings and seed. Also gives how many last rows are from `test`."""
    paths = [*sources, *filter(None, [test])]
    if all(map(is_log, paths)):
        if table != TableChoice():
            raise UsageError("--max-range, --targets, --columns and the like are for tables. A log needs none of them.")
        logs = [load_log(path) for path in find_logs(sources)]
        if len(sources) == 1 and sources[0].is_dir():
            logs = _one_models_logs(logs, sources[0])
        for name in {log.governor for log in logs} - {""}:
            warn(f"The run was governed by {name}. It is taught afresh, by your own only if you name the file again.")
        info, tested = logs[0].model.info, [load_log(test)] if test else []
        lesson = lesson_from_logs(logs + tested, settings.load(info.settings), chosen_seed(seed, info.seed))
        return lesson, sum(int(log.flagged(LEARNED).sum()) for log in tested)
    if any(map(is_log, paths)):
        raise UsageError("Got both logs and tables. Give only one kind; `ravqbot export` makes a table of a log.")
    chosen, first = settings.load(), table.read(paths[0])
    tables = [first, *(table.read(path, expect_names=first.names) for path in paths[1:])]
    lesson = lesson_from_tables(tables, chosen, chosen_seed(seed), table)
    return lesson, len(tables[-1].ranges) if test else 0


def _one_models_logs(logs: list[Log], folder: Path) -> list[Log]:
    """Those that led to the folder's model, or else to its last log: not other skills', nor undone lessons."""

    def leading_to(model: Model, earlier: list[Log]) -> list[Log]:
        chain: list[Log] = []
        learner = model.learner()
        for log in reversed(earlier):
            taught_steps = log.model.taught_steps + np.cumsum(log.flagged(LEARNED))
            if ((log.digests == log.digest_of(learner)) & (taught_steps == model.taught_steps)).any():
                chain, model, learner = [log, *chain], log.model, log.model.learner()
        return chain

    latest = load_model(folder) if len(logs) > 1 and (folder / "model.rvq").exists() else None
    kept = (latest and leading_to(latest, logs)) or [*leading_to(logs[-1].model, logs[:-1]), logs[-1]]
    paths = {log.path for log in kept}
    if others := [log.path.name for log in logs if log.path not in paths and log.flagged(LEARNED).any()]:
        warn(f"Left out {', '.join(others)}, which taught other models. To use them too, name each file.")
    return kept


def lesson_from_tables(tables: list[Table], settings: Settings, seed: int, choice: TableChoice | None = None) -> Lesson:
    """Taught in turn."""
    first, choice = tables[0], choice or TableChoice()
    for table in tables:
        kinds = [(list(map(key, each.target_names)), each.from_export and each.max_range) for each in (first, table)]
        if kinds[0] != kinds[1]:
            raise RavqbotError(
                f"{table.path} does not have the same targets as {first.path}, or is another robot's. Name the targets "
                "with --targets, or replay the files apart."
            )
    outputs, values = _taught(tables)
    if settings.inputs.previous_command in ("coarse", "exact") and outputs.kind == "labels":
        raise UsageError("inputs.previous_command needs commands, and this table has labels. Set it to none.")
    names = [f"sector{n + 1}" for n in range(choice.sectors)] if choice.sectors else first.names
    if first.run:
        names = [re.sub(f"^'(?=[-+=@])|(?i:(?<=^max_range)_)?(_mm|{DARK_SUFFIX})$", "", name) for name in names]
    facts: dict[str, Any] = {
        "seed": seed,
        "sensors": names,
        "max_range": max(table.max_range for table in tables),
        "outputs": outputs,
    }
    if first.run and outputs.kind == "command":
        lines = len(list(takewhile(lambda name: name.endswith(DARK_SUFFIX), first.names[::-1])))
        settings = settings.decided(True, first.run.teacher_remembers, first.run.own_teacher, bool(lines))
        info = Info(settings=settings, lines=lines, **facts)
    else:
        scanned = first.names if choice.sectors else []
        info = Info(settings=Settings(), no_echo=choice.no_echo, scanned=scanned, **facts).changed(Settings(), seed)
    readings = np.concatenate([_readings(info, table) for table in tables])
    if outputs.kind != "command":
        return Lesson(info, readings, outputs.encode(values)).changed(settings, seed)
    return Lesson(
        info, readings, outputs.encode(values), np.concatenate([t.run.by_person[t.run.kept] for t in tables if t.run])
    )


def _taught(tables: list[Table]) -> tuple[Outputs, np.ndarray]:
    first = tables[0]
    if first.labels is None:
        values = np.concatenate([np.asarray(table.targets) for table in tables])
        if first.run and list(map(key, first.target_names)) == ["teacher_forward", "teacher_turn"]:
            return Outputs(), values
        if not np.ptp(values, axis=0).any():
            raise RavqbotError(
                f"{first.path} has only one target, {values[0]}, so there is nothing to learn. Check --targets."
            )
        return Outputs(kind="numbers", names=first.target_names), values
    spellings = {label_key(label): label for table in tables[::-1] for label in table.labels or ()}
    keys = sorted(spellings, key=lambda each: key(spellings[each]))
    if not 2 <= len(keys) <= MAX_OUTPUTS:
        found = (
            f"only one label, {first.labels[0]!r}" if len(keys) == 1 else f"{len(keys)} labels, with the other files'"
        )
        raise RavqbotError(f"{first.path} has {found}, and learning takes from 2 to {MAX_OUTPUTS}. Check --label.")
    indexes = [
        np.array([keys.index(label_key(label)) for label in table.labels or ()])[table.label_index] for table in tables
    ]
    return Outputs(kind="labels", names=[spellings[each] for each in keys]), np.concatenate(indexes)


def _readings(info: Info, table: Table, max_range: float | None = None) -> np.ndarray:
    """Only our own export is known to be a robot's pings, step by step, so only that is cleaned."""
    if not (run := table.run) or not info.shape.millimetres:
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
    table = replace(
        choice,
        max_range=(info.max_range or None) if choice.max_range is None else choice.max_range,
        targets=1 if info.outputs.kind == "labels" else len(info.outputs.names),
        no_echo=choice.no_echo or info.no_echo,
        sectors=len(info.sensors) if info.scanned else choice.sectors,
    ).read(
        path,
        purpose="predict",
        expect_names=[] if choice.sectors and not info.scanned else info.scanned or info.sensors,
    )
    if table.ranges.shape[1] != len(info.sensors):
        raise UsageError(f"--sectors is {choice.sectors}, and the model takes {len(info.sensors)}. Give that many.")
    if table.from_export and choice.max_range is None and info.max_range not in (0, table.max_range):
        raise RavqbotError(
            f"{path} has a maximum range of {table.max_range:g} mm, and the model's is {info.max_range:g}. "
            "If that is only a matter of units, give the model's in millimetres with --max-range."
        )
    return _readings(info, table, choice.max_range)
