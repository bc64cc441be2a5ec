"""Decide which of a table's columns are inputs, which are taught, and why the others are left out."""

import re
import unicodedata
from dataclasses import dataclass, field

import numpy as np

from ravqbot.data.tables.delimited import LABEL_HEADINGS, Column, TableFile
from ravqbot.errors import RavqbotError, UsageError, unknown
from ravqbot.progress import warn

RUN_COLUMNS = ["ping_steps", "teacher_remembers", "own_teacher"]
COUNTER_NAME = re.compile(r"(step|index|time|timestamp)s?([ _]*[(\[]?(s|ms|us|sec|secs|seconds|min)[)\]]?)?")
NOTE_NAME = re.compile("(note|comment|remark)s?")
MIN_CLOCK_ROWS = 20


@dataclass
class Roles:
    inputs: list[Column]
    label: Column | None
    targets: list[Column]
    export: list[Column] = field(default_factory=list)  # `learned`, `max_range_mm`, RUN_COLUMNS and `by_person`
    reasons: dict[Column, str] = field(default_factory=dict)  # for leaving a column out


def key(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split())).casefold()


def pick(file: TableFile, names: str | None) -> list[Column]:
    """By a list of names, numbers and spans of numbers."""
    picked: list[Column] = []
    for name in [] if not names else [names] if _named(file, [names]) else names.split(","):
        found = [column for column in file.columns if column.name and key(column.name) == key(name)]
        if not found and (span := re.fullmatch(r"\s*(\d{1,4})\s*-\s*(\d{1,4})\s*", name)):
            first, last = int(span[1]), int(span[2])
            numbers = range(first, last + 1) if first <= last else range(first, last - 1, -1)
            picked += pick(file, ",".join(map(str, numbers)))
            continue
        if not (found := found or [column for column in file.columns if str(column.index + 1) == name.strip()]):
            advice = f"; or give a number up to {file.columns[-1].index + 1}"
            raise unknown(f"column in {file.path} called", name, (each.title for each in file.columns), advice)
        if len(found) > 1:
            raise UsageError(f"{file.path} has {len(found)} columns called {name!r}. Pick by number.")
        picked += found
    return picked


def _named(file: TableFile, names: list[str]) -> list[Column]:
    """The columns with these titles, if there is exactly one of each; otherwise none."""
    found = [[column for column in file.columns if key(column.title) == key(name)] for name in names]
    return [matches[0] for matches in found] if all(len(matches) == 1 for matches in found) else []


def choose_roles(
    file: TableFile, purpose: str, columns: str | None, label: str | None, targets: int | str, expected: list[str]
) -> Roles:
    """`expected` are a model's inputs."""
    own = _named(file, expected)
    chosen = pick(file, columns) or ([] if any(column.words for column in own) else own)
    count, taught = (targets, []) if isinstance(targets, int) else (0, pick(file, targets))
    roles = Roles(chosen, next(iter(pick(file, label)), None), taught)
    if marks := _named(file, ["learned", "max_range_mm", "mode", "teacher_forward"]):
        roles.inputs = chosen or [column for column in file.columns if marks[0].index < column.index < marks[1].index]
        roles.targets = taught or pick(file, "teacher_forward,teacher_turn" * (purpose == "train" and not label))
        roles.export = marks[:2] + _named(file, [*RUN_COLUMNS, "by_person"])
        return roles

    rest = [column for column in file.columns if column not in (roles.label, *taught)]
    roles.reasons = reasons = {column: "a note" for column in rest if NOTE_NAME.fullmatch(key(column.name))}
    reasons |= {column: "a clock" for column in rest if column.times or COUNTER_NAME.fullmatch(key(column.name))}
    if len(rest) > 1 and not rest[0].name and all(column.name for column in rest[1:]):
        reasons[rest[0]] = "row numbers"
    rest = [column for column in rest if column not in reasons or column in chosen]
    if not (label or taught):
        headed = [column for column in rest if key(column.name) in LABEL_HEADINGS]
        roles.label = next((c for c in [c for c in rest if c not in own][-1:] + headed if c.words), None)
    if label or taught or purpose != "train":
        reasons |= {column: "no numbers" for column in rest if column.words}
    rest = [column for column in rest if column != roles.label and (column not in reasons or column in chosen)]
    if not chosen and len(rest) not in (len(expected), len(expected) and len(expected) + count):
        clocks = _clocks(file, numeric) if (numeric := [column for column in rest if not column.words]) else []
        if len(rest) - len(clocks) > count:
            reasons |= dict.fromkeys(clocks, "a clock")
            rest = [column for column in rest if column not in clocks]

    if purpose == "predict" and (len(rest) != len(chosen or expected) + count or set(chosen) & set(rest[-count:])):
        count = 0
    elif purpose == "train" and bool(roles.label) == bool(count or taught):
        raise UsageError(
            f"{file.path} has labels in {roles.label}, so --targets N does not apply. Leave it out, or name targets."
            if roles.label
            else f"{file.path} does not end in a column of words, so there is nothing to learn. Say how many last "
            "columns are targets with --targets N, name them with --targets A,B, or name the labels with --label."
        )
    split = max(len(rest) - count, 0)
    roles.inputs, roles.targets = chosen or rest[:split], taught or rest[split:]
    return roles


def _clocks(file: TableFile, columns: list[Column]) -> list[Column]:
    """Those that rise by a steady step, but for a restart or two."""
    sample, found = next(file.read(columns, None, columns)).numbers, []
    for index, column in enumerate(columns):
        step = np.diff(sample[:, index])
        if len(rises := step[step > 0]) >= MIN_CLOCK_ROWS and np.sum(step < 0) <= min(2, len(rises) // 50):
            if np.mean(abs(rises / np.median(rises) - 1) < 0.25) > 0.5:
                found.append(column)
            else:
                warn(f"{file.path}: {column} only rises, as a count does. To leave it out, use --columns.")
    return found


def check_roles(file: TableFile, roles: Roles, limit: int, expected: list[str], picked: bool) -> None:
    count, used = len(roles.inputs), [*roles.inputs, *roles.targets, roles.label]
    if not count:
        raise UsageError(f"{file.path} has no column left for inputs. Check --targets, --label and --columns.")
    if count > limit or len(expected) not in (0, count):
        wanted = f"the model takes {len(expected)}: {', '.join(expected):.200}" if expected else f"the limit is {limit}"
        advice = "Choose them with --columns" + ", or merge a scan's with --sectors" * (not expected)
        raise RavqbotError(f"{file.path} has {count} columns of inputs, but {wanted}. {advice}.")
    if len(set(used)) < len(used):
        twice = next(column for column in used if used.count(column) > 1)
        raise UsageError(f"{file.path}: {twice} is used twice. Check --columns, --label and --targets.")
    pairs = zip(roles.inputs, expected, strict=False)
    if renamed := [(c, n) for c, n in pairs if c.name and key(c.name) != key(n) and not n.isdigit() and not picked]:
        found = f"{file.path} has " + ", ".join(f"{column} where the model takes {name!r}" for column, name in renamed)
        if {key(column.name) for column, _ in renamed} & set(map(key, expected)):
            raise RavqbotError(f"{found}. Give the columns in the order {', '.join(expected)} with --columns.")
        warn(f"{found}. They are taken in that order; for another, use --columns.")
