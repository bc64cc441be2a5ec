"""Tables of recordings: read the inputs, and the labels or targets, and check what they hold."""

import unicodedata
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Literal

import numpy as np

from ravqbot.data.tables.delimited import NUMBER, Column, TableFile
from ravqbot.data.tables.roles import Roles, check_roles, choose_roles, key
from ravqbot.data.tables.units import check_outliers, check_separators, check_units, check_zeros
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.hardware import MAX_SONARS
from ravqbot.learner import MAX_OUTPUTS
from ravqbot.progress import warn

MAX_INPUTS = {"train": MAX_SONARS, "predict": MAX_SONARS, "categorize": 64}
MAX_LABEL_CHARS = 64
NO_LABEL = ("", "NA", "#N/A")
DARK_SUFFIX = "_percent_dark"  # of a line sensor's column in an export


@dataclass(frozen=True)
class Run:
    """What our own export says beyond its rows of teaching."""

    ranges: np.ndarray  # of every step
    kept: np.ndarray  # which of those the table has
    ping_steps: int
    teacher_remembers: bool
    own_teacher: bool
    by_person: np.ndarray


@dataclass
class Table:
    path: Path
    names: list[str]  # of the input columns; their numbers if there is no header
    ranges: np.ndarray  # the inputs: a row per step, in the table's units, not clipped
    max_range: float  # 0 if they are any numbers
    targets: np.ndarray | None
    target_names: list[str]
    decided: str  # which columns were used, and which not
    labels: list[str] | None = None  # the distinct labels, in alphabetical order
    label_index: np.ndarray | None = None  # for each row, an index into `labels`
    run: Run | None = None

    @property
    def from_export(self) -> bool:
        return self.run is not None


def read_table(
    path: str | Path,
    *,
    max_range: float | None = None,
    purpose: Literal["train", "predict", "categorize"] = "train",
    targets: int | str = 0,
    columns: str | None = None,
    label: str | None = None,
    no_echo: str | None = None,
    sectors: int | None = None,
    expect_names: list[str] | None = None,
) -> Table:
    """The options are those of `replay`. `expect_names` are the inputs of a model, or of an earlier table."""
    if max_range is not None and not 0 < max_range < np.inf:
        raise UsageError(f"--max-range is {max_range:g}, but it must be a number above 0.")
    file, limit = TableFile(Path(path)), MAX_INPUTS[purpose]
    targets = int(targets) if str(targets).strip().isdecimal() and len(str(targets)) < 9 else targets
    roles = choose_roles(file, purpose, columns, label, targets, expect_names or [])
    check_roles(file, roles, len(file.columns) if sectors else limit, expect_names or [], bool(columns))
    if sectors and sectors > (most := min(limit, len(roles.inputs))):
        raise UsageError(f"--sectors is {sectors}, and {path} allows from 1 to {most}.")
    table = _load(file, roles, purpose, no_echo, sectors, bool(max_range))
    if not table.run:
        echoes = np.isfinite(table.ranges)
        table.max_range = float(
            max_range or (0 if no_echo in (None, "none") else table.ranges.max(initial=1e-9, where=echoes))
        )
        table.ranges[~echoes] = table.max_range
        check_separators(table.ranges, str(path))
        if max_range:
            check_units(table.ranges, max_range, str(path), [] if sectors else roles.inputs)
        if no_echo is None and not sectors:
            check_zeros(table.ranges, str(path), bool(max_range))
    return table


def _load(file: TableFile, roles: Roles, purpose: str, no_echo: str | None, sectors: int | None, ranged: bool) -> Table:
    """No echo reads as infinity."""
    count, outputs, label = len(roles.inputs), len(roles.targets), None if purpose == "predict" else roles.label
    code = None if no_echo in (None, "none") else float(str(no_echo))
    gaps = roles.export or (code is not None and not np.isfinite(code))
    optional = roles.inputs * bool(gaps) + roles.targets * bool(roles.export or purpose == "predict")
    inputs, others, lines, codes = bytearray(), bytearray(), bytearray(), bytearray()  # these grow in place
    words: dict[str, int] = {}
    for chunk in file.read(roles.inputs + roles.targets + roles.export, label, optional):
        block = chunk.numbers[:, :count]
        block[np.isnan(block) | (block == code)] = np.inf
        advice = 'the range is negative. If that means "nothing seen", give it as --no-echo; or leave out --max-range'
        file.refuse((block < 0) & (ranged or code is not None or bool(roles.export)), chunk.lines, roles.inputs, advice)
        block = np.minimum.reduceat(block, np.arange(sectors) * count // sectors, axis=1) if sectors else block
        inputs += block.astype(np.float32).tobytes()
        others += chunk.numbers[:, count:].tobytes()
        lines += chunk.lines.astype(np.int32).tobytes()
        taught = chunk.numbers[:, count + outputs] == 1 if roles.export and purpose == "train" else [True] * len(block)
        codes += np.array([words.setdefault(w, len(words)) for w in compress(chunk.words, taught)], np.uint16).tobytes()
        if len(words) > 1000:
            break  # far more labels than are allowed, in any spelling
    if not lines:
        raise RavqbotError(f"{file.path} has no rows of numbers. Use a recording of the teacher driving.")
    at = np.frombuffer(lines, np.int32)
    ranges, rest = np.frombuffer(inputs, np.float32).reshape(len(at), -1), np.frombuffer(others).reshape(len(at), -1)
    names = [column.title for column in roles.inputs]
    table = Table(file.path, names, ranges, 0, None, [], _describe(file, roles, purpose))
    kept = _take_run(table, file, roles, at, rest, purpose) if roles.export else np.ones(len(at), bool)
    if label:
        table.labels, table.label_index = _labels(file, label, list(words), np.frombuffer(codes, np.uint16), at[kept])
        kept[np.flatnonzero(kept)[len(table.label_index) :]] = False
    if outputs and not np.isnan(values := rest[kept, :outputs]).any():
        table.targets, table.target_names = values, [column.title for column in roles.targets]
        if purpose == "train":
            check_outliers(file, values, at[kept], roles.targets)
    table.ranges = ranges if kept.all() else ranges[kept]
    return table


def _take_run(
    table: Table, file: TableFile, roles: Roles, lines: np.ndarray, rest: np.ndarray, purpose: str
) -> np.ndarray:
    """Note what an export says of its run, and give the rows to keep."""
    targets, learned, limit, facts = np.hsplit(rest, np.cumsum([len(roles.targets), 1, 1]))
    problem = "the maximum range must be above 0 and the same in every row. Keep each robot's runs apart"
    file.refuse((limit != limit[0]) | (limit <= 0), lines, roles.export[1:2], problem)
    problem = "the teacher's command must be a number from -1 to 1. Correct it, or set learned to 0"
    file.refuse((learned == 1) & ~(np.abs(targets) <= 1), lines, roles.targets, problem)
    if not (kept := (learned[:, 0] == 1) | (purpose != "train")).any():
        raise RavqbotError(f"{file.path} has no rows with learned = 1. Use a recording of the teacher driving.")
    table.max_range = table.ranges[np.isinf(table.ranges)] = float(limit[0, 0])
    facts = facts if facts.size else np.zeros((len(lines), 4))
    remembers, own = (facts[0, 1:3] == 1).tolist()
    table.run = Run(table.ranges, kept, int(np.clip(facts[0, 0], 1, 64)), remembers, own, facts[:, 3] == 1)
    return np.asarray(kept)


def label_key(word: str) -> str:
    return repr(float(word.replace(",", "."))) if NUMBER.fullmatch(word) else key(word)


def _labels(
    file: TableFile, column: Column, words: list[str], codes: np.ndarray, lines: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """The distinct labels, and each row's. A last row that was cut off in mid-word is left out."""
    alone = len(codes) > 2 and lines[-1] == file.unfinished_line and codes[-1] not in codes[:-1]
    if alone and any(word.startswith(words[-1]) and key(word) != key(words[-1]) for word in words[:-1]):
        warn(f"{file.path}, line {lines[-1]} is cut short at {words.pop()!r}, and is left out.")
        codes = codes[:-1]
    keys, spellings = list(map(label_key, words)), dict[str, str]()
    for code, word in enumerate(words):
        spellings.setdefault(keys[code], word)
        for wrong, problem in (
            (word in NO_LABEL or word.lower() == "nan", "the label is missing. Enter one, or remove the row"),
            (not (column.words or NUMBER.fullmatch(word)), "{} is among numeric class codes. Enter a number"),
            (len(word) > MAX_LABEL_CHARS, f"{{}} is over the limit of {MAX_LABEL_CHARS} characters. Shorten it"),
            ("Cc" in map(unicodedata.category, word), "{} is not one line of plain characters. Retype it"),
            (len(spellings) > MAX_OUTPUTS, f"{{}} is a label over the limit of {MAX_OUTPUTS}. Check --label"),
        ):
            if wrong:
                raise file.fault(lines[np.argmax(codes == code)], column, problem.format(repr(word[:40])))
    labels = sorted(spellings.values(), key=key)
    return labels, np.array([labels.index(spellings[each]) for each in keys])[codes]


def _describe(file: TableFile, roles: Roles, purpose: str) -> str:
    used = {"inputs": roles.inputs, "label": [roles.label] if roles.label else [], "targets": roles.targets}
    used = {"inputs": roles.inputs} if purpose == "predict" else used
    titles = {role: [column.title for column in columns] for role, columns in used.items()}
    unused = [column for column in file.columns if not roles.export and all(column not in c for c in used.values())]
    titles["left out"] = [c.title + (f" ({roles.reasons[c]})" if c in roles.reasons else "") for c in unused]
    shown = {role: [*names[:30], "...", names[-1]] if len(names) > 32 else names for role, names in titles.items()}
    return f"{file.path}: " + "; ".join(f"{role} {', '.join(names)}" for role, names in shown.items() if names) + "."
