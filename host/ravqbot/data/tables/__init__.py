"""Tables of ranges: decide which columns are ranges, label and targets, and check what they hold."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Literal

import numpy as np

from ravqbot.data.tables.delimited import LABEL_HEADINGS, NUMBER, Chunk, Column, TableFile
from ravqbot.data.tables.units import check_units
from ravqbot.errors import RavqbotError, UsageError, unknown
from ravqbot.hardware import MAX_SONARS
from ravqbot.learner import MAX_OUTPUTS

Purpose = Literal["train", "predict", "categorize"]

MAX_RANGES = {"train": MAX_SONARS, "predict": MAX_SONARS, "categorize": 64}
MAX_LABEL_CHARS = 64
RUN_COLUMNS = ["ping_steps", "teacher_remembers", "own_teacher"]
DARK_SUFFIX = "_percent_dark"  # of a line sensor's column in an export
EXPORT_MARKS = ("mode", "learned", "max_range_mm", "teacher_forward")
COUNTER_NAME = re.compile(r"(step|index|time|timestamp)s?([ _]*[(\[]?(s|ms|us|sec|secs|seconds|min)[)\]]?)?")
NOTE_NAMES = {"note", "notes", "comment", "comments", "remark", "remarks"}


@dataclass(frozen=True)
class Run:
    """What our own export says beyond its rows of teaching."""

    ranges: np.ndarray  # of every step
    kept: np.ndarray  # which of those the table has
    by_person: np.ndarray
    ping_steps: int
    teacher_remembers: bool
    own_teacher: bool


@dataclass(frozen=True)
class Table:
    path: Path
    names: list[str]  # of the range columns; their numbers if there is no header
    ranges: np.ndarray  # a row per step, in the table's units, not clipped
    max_range: float
    labels: list[str] | None  # the distinct labels, in alphabetical order
    label_index: np.ndarray | None  # for each row, an index into `labels`
    targets: np.ndarray | None
    target_names: list[str]
    run: Run | None

    @property
    def from_export(self) -> bool:
        return self.run is not None


@dataclass(frozen=True)
class TableChoice:
    """What the user has said about a table: the arguments of `read_table`."""

    max_range: float | None = None
    columns: str | None = None
    label: str | None = None
    targets: int = 0


@dataclass(frozen=True)
class _Roles:
    ranges: list[Column]
    label: Column | None = None
    targets: list[Column] = field(default_factory=list)
    export: list[Column] = field(default_factory=list)  # our own export's `learned`, `max_range_mm` and RUN_COLUMNS


def read_table(
    path: str | Path,
    *,
    max_range: float | None,
    purpose: Purpose,
    targets: int = 0,
    columns: str | None = None,
    label: str | None = None,
    expect_columns: int | None = None,
    expect_names: list[str] | None = None,
) -> Table:
    """Read a table. `columns` and `label` pick by name or number; `expect_*` describe a model's ranges."""
    if max_range is not None and not 0 < max_range < np.inf:
        raise UsageError(f"--max-range is {max_range:g}, but it must be a number above 0.")
    if not 0 <= targets <= MAX_OUTPUTS:
        raise UsageError(f"--targets is {targets}, but it must be from 0 to the limit of {MAX_OUTPUTS}.")
    file = TableFile(Path(path))
    chosen = _pick_many(file, columns) if columns else _named(file, expect_names or [])
    label_column = _pick(file, label) if label else None
    if _named(file, list(EXPORT_MARKS)):
        roles = _export_roles(file, purpose, chosen, label_column)
    else:
        roles = _roles(file, purpose, chosen, label_column, targets, expect_columns)
    _check_roles(file, roles, purpose, expect_columns)
    if expect_names and not columns:
        _check_order(file, roles.ranges, expect_names)

    table = _load(file, roles, purpose)
    if table.from_export:
        return table
    if max_range is None:
        raise UsageError(
            f'Give --max-range: the reading in {path} that means "nothing seen", in the table\'s units. '
            f"Its largest reading is {table.ranges.max():g}, so try --max-range {table.ranges.max():g}."
        )
    check_units(table.ranges, max_range, str(path), [str(column) for column in roles.ranges])
    return replace(table, max_range=float(max_range))


def is_counter(name: str) -> bool:
    """Whether a column's name says that it holds the step or the time, as `Time (s)` does."""
    return bool(COUNTER_NAME.fullmatch(name.strip().lower()))


def _key(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split())).casefold()


def _name(column: Column) -> str:
    return column.name or str(column.index + 1)


def _pick(file: TableFile, name: str) -> Column:
    found = [column for column in file.columns if column.name and _key(column.name) == _key(name)]
    found = found or [column for column in file.columns if str(column.index + 1) == name.strip()]
    if not found:
        advice = f"; or give a number up to {file.columns[-1].index + 1}"
        raise unknown(f"column in {file.path} called", name, map(_name, file.columns), advice)
    if len(found) > 1:
        raise UsageError(f"{file.path} has {len(found)} columns called {name!r}. Pick by number.")
    return found[0]


def _pick_many(file: TableFile, names: str) -> list[Column]:
    picked = []
    for name in names.split(","):
        span = re.fullmatch(r"\s*(\d{1,9})\s*-\s*(\d{1,9})\s*", name)
        if span and not _named(file, [name]):
            first, last = int(span[1]), int(span[2])
            step = 1 if first <= last else -1
            picked += [_pick(file, str(number)) for number in range(first, last + step, step)]
        else:
            picked.append(_pick(file, name))
    return picked


def _named(file: TableFile, names: list[str]) -> list[Column]:
    """The columns with these names, if the header has each exactly once; otherwise none."""
    found = [[column for column in file.columns if _key(column.name) == _key(name)] for name in names]
    return [matches[0] for matches in found] if all(len(matches) == 1 for matches in found) else []


def _export_roles(file: TableFile, purpose: Purpose, chosen: list[Column], label: Column | None) -> _Roles:
    learned, limit = _named(file, ["learned", "max_range_mm"])
    ranges = chosen or [column for column in file.columns if learned.index < column.index < limit.index]
    taught = ["teacher_forward", "teacher_turn"] if purpose == "train" and not label else []
    return _Roles(
        ranges,
        label,
        [_pick(file, name) for name in taught],
        [learned, limit, *_named(file, [*RUN_COLUMNS, "by_person"])],
    )


def _roles(
    file: TableFile,
    purpose: Purpose,
    chosen: list[Column],
    label: Column | None,
    targets: int,
    expect_columns: int | None,
) -> _Roles:
    rest = [column for column in file.columns if column != label]
    rest = [column for column in rest if _key(column.name) not in NOTE_NAMES]
    if not label:
        headed = [column for column in rest if _key(column.name) in LABEL_HEADINGS]
        label = next((column for column in rest[-1:] + headed if column.words), None)
        rest = [column for column in rest if column != label]
    if len(rest) > 1 and not rest[0].name and all(column.name for column in rest[1:]):
        del rest[0]  # the row numbers that pandas and R write
    if purpose == "categorize":
        return _Roles(chosen or [column for column in rest if not column.words], label)

    rest = [column for column in rest if column in chosen or not is_counter(column.name)]
    if purpose == "predict":
        count = len(chosen) or expect_columns or len(rest) - targets
        if len(rest) != count + targets or set(chosen) & set(rest[count:]):
            targets = 0
    elif label and targets:
        raise UsageError(f"{file.path} has labels in {label}, so --targets does not apply. Leave it out.")
    elif not label and not targets:
        raise UsageError(
            f"{file.path} does not end in a column of words, so there is nothing to learn. Say how many last "
            "columns are targets with --targets N, or name the column of labels with --label."
        )
    split = max(len(rest) - targets, 0)
    return _Roles(chosen or rest[:split], label, rest[split:])


def _check_roles(file: TableFile, roles: _Roles, purpose: Purpose, expect_columns: int | None) -> None:
    count = len(roles.ranges)
    if not count:
        raise UsageError(f"{file.path} has no column left for ranges. Check --targets, --label and --columns.")
    if expect_columns not in (None, count):
        raise RavqbotError(
            f"{file.path} has {count} range columns, but the model takes {expect_columns}. "
            "Choose them with --columns, or use a table like the one it learned from."
        )
    if count > MAX_RANGES[purpose]:
        raise RavqbotError(
            f"{file.path} has {count} range columns, but the limit is {MAX_RANGES[purpose]}. "
            "Choose some with --columns."
        )
    used = [*roles.ranges, *roles.targets, roles.label]
    if twice := next((column for column in used if used.count(column) > 1), None):
        raise UsageError(f"{file.path}: {twice} is used twice. Check --columns, --label and --targets.")


def _check_order(file: TableFile, ranges: list[Column], expect_names: list[str]) -> None:
    """Columns taken by position must not carry the name of another of the model's ranges."""
    expected = [_key(name) for name in expect_names]
    for column, name in zip(ranges, expected, strict=False):
        if _key(column.name) != name and _key(column.name) in expected and not name.isdigit():
            raise RavqbotError(
                f"{file.path} has {column} where the model takes {name!r}; its ranges are "
                f"{', '.join(expect_names)}. Give the columns in that order with --columns."
            )


def _load(file: TableFile, roles: _Roles, purpose: Purpose) -> Table:
    """The table's contents. Its `max_range` is 0 unless the table states one itself."""
    count, outputs = len(roles.ranges), len(roles.targets)
    wanted = roles.ranges + roles.targets + roles.export
    optional = (roles.ranges if roles.export else []) + (roles.targets if purpose == "predict" else [])
    optional += roles.targets if roles.export else []
    labels = _Labels(file, roles.label, required=purpose != "predict")
    ranges, targets = bytearray(), bytearray()  # these grow in place, where joining arrays would copy
    every_step, kept, by_person = bytearray(), bytearray(), bytearray()  # of an export
    facts: list[float] = []  # its maximum range and RUN_COLUMNS
    for chunk in file.read(wanted, roles.label, optional):
        negative = chunk.numbers[:, :count] < 0
        advice = 'the range is negative. Enter the maximum range for "nothing seen", or pick with --columns'
        _refuse(file, chunk, negative, roles.ranges, advice)
        if roles.export and len(chunk.lines):
            facts = facts or chunk.numbers[0, count + outputs + 1 :].tolist()
            keep = _checked_export(file, roles, chunk, facts[0]) | (purpose != "train")
            every_step += chunk.numbers[:, :count].astype(np.float32).tobytes()
            kept += keep.tobytes()
            by_person += ((chunk.numbers[:, -1] == 1) & (len(roles.export) > 2)).tobytes()
            chunk = Chunk(chunk.lines[keep], chunk.numbers[keep], list(compress(chunk.words, keep)))
        ranges += chunk.numbers[:, :count].astype(np.float32).tobytes()
        targets += chunk.numbers[:, count : count + outputs].tobytes()
        labels.add(chunk)
    if not ranges:
        wanted_rows = "rows with learned = 1" if roles.export else "rows of numbers"
        raise RavqbotError(f"{file.path} has no {wanted_rows}. Use a recording of the teacher driving.")
    values = np.frombuffer(targets).reshape(-1, outputs) if outputs else None
    complete = values is not None and not np.isnan(values).any()
    max_range, ping_steps, remembers, own, *_ = facts + [0, 1, 0, 0][len(facts) :]
    steps = np.frombuffer(every_step, np.float32).reshape(-1, count)
    return Table(
        file.path,
        [_name(column) for column in roles.ranges],
        np.frombuffer(ranges, np.float32).reshape(-1, count),
        max_range,
        *labels.result(),
        values if complete else None,
        [_name(column) for column in roles.targets if complete],
        Run(
            steps,
            np.frombuffer(kept, bool),
            np.frombuffer(by_person, bool),
            int(np.clip(ping_steps, 1, 64)),
            remembers == 1,
            own == 1,
        )
        if facts
        else None,
    )


def _refuse(file: TableFile, chunk: Chunk, bad: np.ndarray, columns: list[Column], problem: str) -> None:
    if bad.any():
        row, column = np.argwhere(bad)[0]
        raise file.fault(chunk.lines[row], columns[column], problem)


def _checked_export(file: TableFile, roles: _Roles, chunk: Chunk, max_range: float) -> np.ndarray:
    """Which rows were learned."""
    count = len(roles.ranges)
    ranges, targets, learned, limit, _ = np.hsplit(chunk.numbers, np.cumsum([count, len(roles.targets), 1, 1]))
    problem = "the maximum range must be above 0 and the same in every row. Keep each robot's runs apart"
    _refuse(file, chunk, (limit != max_range) | (limit <= 0), roles.export[1:2], problem)
    problem = "the teacher's command must be a number from -1 to 1. Correct it, or set learned to 0"
    _refuse(file, chunk, (learned == 1) & ~(np.abs(targets) <= 1), roles.targets, problem)
    ranges[np.isnan(ranges)] = max_range  # a faulty sonar
    return np.asarray(learned[:, 0] == 1)


class _Labels:
    """Collects a label column. Unless it is `required`, a column with gaps or too many words is dropped."""

    def __init__(self, file: TableFile, column: Column | None, required: bool) -> None:
        self._file, self._column, self._required = file, column, required
        self._spellings: dict[str, str] = {}  # the first seen, by key
        self._codes = bytearray()  # each row's position in `_spellings`

    def add(self, chunk: Chunk) -> None:
        if not self._column:
            return
        codes = {}
        for word in dict.fromkeys(chunk.words):
            is_number = NUMBER.fullmatch(word)
            key = repr(float(word.replace(",", "."))) if is_number else _key(word)
            self._spellings.setdefault(key, word)
            if problem := self._problem(word, wrong_kind=not is_number and not self._column.words):
                if self._required:
                    raise self._file.fault(chunk.lines[chunk.words.index(word)], self._column, problem)
                self._column = None
                return
            codes[word] = list(self._spellings).index(key)
        self._codes.extend(codes[word] for word in chunk.words)

    def _problem(self, word: str, wrong_kind: bool) -> str | None:
        if not word or word.lower() == "nan":
            return "the label is missing. Enter one, or remove the row"
        if wrong_kind:
            return f"found {word[:40]!r} among numeric class codes. Enter a number, or remove the row"
        if len(word) > MAX_LABEL_CHARS or any(unicodedata.category(char) == "Cc" for char in word):
            return f"{word[:40]!r} is not one line of at most {MAX_LABEL_CHARS} plain characters. Retype it"
        if len(self._spellings) > MAX_OUTPUTS:
            return f"{word!r} is one label more than the limit of {MAX_OUTPUTS}. Merge some, or check --label"
        return None

    def result(self) -> tuple[list[str] | None, np.ndarray | None]:
        if not self._column:
            return None, None
        seen = list(self._spellings.values())
        labels = sorted(seen, key=_key)
        return labels, np.array([labels.index(word) for word in seen])[np.frombuffer(self._codes, np.uint8)]
