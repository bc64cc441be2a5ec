"""Delimited text as people and spreadsheets save it: find the layout, then read the columns asked for."""

import csv
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ravqbot.errors import RavqbotError
from ravqbot.progress import warn

MAX_LINE_CHARS = 10_000
MAX_ROWS = 5_000_000
CHUNK_LINES = 4096
SAMPLE_LINES = 200  # these decide the layout
LARGEST_NUMBER = 1e38  # fits float32

NUMBER = re.compile(r"[+-]?(\d+(\.\d*|,\d+)?|[.,]\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
# Meant as a number, though perhaps not readable as one: `1 234`, `(0.5)`, `12 cm`.
NUMBER_LIKE = re.compile(r"[-+(]?\d[\d.,\s]*([-)]|[mc]?m)?")
MISSING = {"nan", "-nan", "inf", "-inf", "na", "n/a", "#n/a", "null"}
LABEL_HEADINGS = {"label", "class", "action", "command", "target"}
TIME = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T].*)?|\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[AP]M)?")
MONITOR_STAMP = re.compile(r"^\d\d:\d\d:\d\d[.:]\d+ -> ")  # the Arduino IDE's, before each line
SWAP_MARKS = str.maketrans(",.", ".,")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Column:
    index: int  # from 0
    name: str  # empty if no header names it
    words: bool  # holds more words than numbers, or nothing
    times: bool  # holds dates or times of day

    @property
    def title(self) -> str:
        return self.name or str(self.index + 1)

    def __str__(self) -> str:
        return f"column {self.index + 1}" + (f" ({self.name:.40})" if self.name else "")


class Chunk(NamedTuple):
    lines: np.ndarray  # each row's line in the file
    numbers: np.ndarray
    words: list[str]


class TableFile:
    """A table's delimiter, decimal mark, header and columns, judged from its first lines."""

    def __init__(self, path: Path) -> None:
        self.path, self.unfinished_line = path, 0
        _, lines = next(self._chunks_of_lines(), (1, []))
        self._delimiter = _find_delimiter([line for line in lines if line.strip()][:SAMPLE_LINES])
        rows = list(islice(self._split(1, lines), SAMPLE_LINES))
        typical = next((row.cells for row in reversed(rows) if any(map(_is_numeric, row.cells))), [])
        spaced = self._delimiter is None
        start = next((i for i, row in enumerate(rows) if _is_data(row.cells, typical, spaced)), None)
        if start is None:
            raise RavqbotError(
                f"{path} has no rows of numbers. Expected a row of readings for each step, separated by "
                "commas, semicolons, tabs or spaces, with no units in the cells."
            )
        # A row is data, though no reading in it is a number, if it has one of the labels, or a time and one filler.
        labels = {cells[-1] for _, cells in rows[start:] if _is_numeric(cells[0])} - {""}
        while start and len(above := rows[start - 1].cells) == len(typical):
            if not (above[-1] in labels or (start > 1 and TIME.fullmatch(above[0]) and len(set(above[1:])) == 1)):
                break
            start -= 1
        start += _is_numbered_header(rows[start:])
        data = [row.cells for row in rows[start:] if not _is_comment(row.cells)]
        # The line above the data only breaks ties, since it may be a title.
        votes = [len(cells) for cells in data] * 2 + [len(row.cells) for row in rows[:start][-1:]]
        self._width = Counter(votes).most_common(1)[0][0]
        self._first_line = rows[start].line
        self._header = self._find_header(rows[:start])
        self.columns = self._find_columns(data)
        marks = Counter(mark for cells in data for cell in cells if NUMBER.fullmatch(cell) for mark in cell)
        self._decimal = "," if marks[","] > marks["."] else "." if marks["."] else ""

    def fault(self, line: int, column: Column, problem: str) -> RavqbotError:
        return RavqbotError(f"{self.path}, line {line}, {column}: {problem}.")

    def refuse(self, bad: np.ndarray, lines: np.ndarray, columns: Sequence[Column], problem: str) -> None:
        for row, column in np.argwhere(bad)[:1]:
            raise self.fault(lines[row], columns[column], problem)

    def read(
        self, numbers: Sequence[Column], words: Column | None, optional: Collection[Column] = ()
    ) -> Iterator[Chunk]:
        """The chosen columns, a chunk at a time. An empty or non-finite cell of an `optional` column reads as NaN."""
        count = 0
        for first, lines in self._chunks_of_lines(self._first_line):
            chunk = self._read_fast(first, lines, numbers, words)
            chunk = chunk or self._read_by_cell(first, lines, numbers, words, optional)
            count += len(chunk.lines)
            if count > MAX_ROWS:
                raise RavqbotError(f"{self.path} has more than the limit of {MAX_ROWS:,} rows. Split it.")
            yield chunk

    def _chunks_of_lines(self, first: int = 1) -> Iterator[tuple[int, list[str]]]:
        try:
            with self.path.open(encoding="utf-8-sig") as file:
                source = islice(iter(partial(file.readline, MAX_LINE_CHARS + 1), ""), first - 1, None)
                while lines := list(islice(source, CHUNK_LINES)):
                    for number in (n for n, line in enumerate(lines, first) if line[-1] != "\n"):
                        self.unfinished_line = number
                        if len(lines[number - first]) > MAX_LINE_CHARS:
                            problem = f"it is over the limit of {MAX_LINE_CHARS:,} characters"
                            raise RavqbotError(f"{self.path}, line {number}: {problem}. Give each step its own line.")
                    if any(map(MONITOR_STAMP.match, lines[-3:])):
                        lines = [MONITOR_STAMP.sub("", line) for line in lines]
                    yield first, [line.replace("\u2212", "-") for line in lines]
                    first += len(lines)
        except UnicodeDecodeError:
            raise RavqbotError(f"{self.path} is not UTF-8 text. Save it again as CSV UTF-8.") from None
        except OSError as error:
            raise RavqbotError(f"Cannot read {self.path}: {error.strerror}. Check the path.") from None

    def _split(self, first: int, lines: list[str]) -> Iterator[Row]:
        """The rows that are not blank."""
        tidied = (line if self._delimiter else " ".join(line.split()) + "\n" for line in lines)
        reader = csv.reader(tidied, delimiter=self._delimiter or " ", skipinitialspace=True, strict=True)
        line = first
        try:
            for cells in reader:
                if any(cells := [cell.strip() for cell in cells]):
                    yield Row(line, cells)
                line = first + reader.line_num
        except csv.Error:
            raise RavqbotError(
                f"{self.path}, line {line}: a quotation mark does not close where its cell ends. Remove it."
            ) from None

    def _find_header(self, above: list[Row]) -> list[str]:
        """The names among the titles, notes and units above the data; none if there is no header."""
        rows = [" ".join(row.cells).split()[1:] if row.cells[0] == "#" else row.cells for row in above]
        headers = [cells for cells in rows if len(cells) >= self._width and not any(cells[self._width :])]
        headers += [cells for cells in rows if len(cells) == self._width - 1 and self._delimiter][-1:]
        # Units repeat and a title fills one cell, so the header has the most distinct cells.
        best = max(reversed(headers), key=lambda cells: len(set(cells) - {""}), default=[])
        if self._width > 2 and sum(map(bool, best)) < 2:
            return []
        return [cell.removeprefix("#").strip() for cell in best]

    def _find_columns(self, data: list[list[str]]) -> list[Column]:
        columns, used = [], []
        for index in range(self._width):
            name = self._header[index] if index < len(self._header) else ""
            cells = [cells[index] for cells in data if index < len(cells) and cells[index]]
            numeric = sum(_is_numeric(cell) or bool(NUMBER_LIKE.fullmatch(cell)) for cell in cells)
            columns.append(
                Column(
                    index,
                    name,
                    2 * numeric < max(1, len(cells)),
                    2 * sum(map(bool, map(TIME.fullmatch, cells))) > len(cells),
                )
            )
            if name or cells:
                used.append(index)
        return columns[used[0] : used[-1] + 1] if used else columns  # without a spreadsheet's empty margins

    def _read_fast(self, first: int, lines: list[str], numbers: Sequence[Column], words: Column | None) -> Chunk | None:
        """Read a regular chunk at numpy's speed; None if any of it needs a closer look."""
        filled = [i for i, line in enumerate(lines) if not line.isspace()]
        if not filled or self._decimal == self._delimiter:
            return None
        swap = SWAP_MARKS if self._decimal == "," else {}
        kinds = {column.index: "f8" for column in numbers} | ({words.index: "O"} if words else {})
        dtype = [(str(index), kinds.get(index, "U1")) for index in range(self._width)]
        texts = [lines[i].translate(swap) if swap else lines[i] for i in filled]
        try:
            cells = np.loadtxt(texts, dtype, comments=None, delimiter=self._delimiter, quotechar='"', ndmin=1)
        except ValueError:
            return None
        values = np.column_stack([cells[str(column.index)] for column in numbers])
        margin = range(self.columns[-1].index + 1, self._width)
        if (
            len(cells) != len(filled)
            or not (np.abs(values) <= LARGEST_NUMBER).all()
            or any((cells[str(index)] != "").any() for index in margin)
        ):
            return None
        found = cells[str(words.index)].tolist() if words else []
        if any(word.lstrip().startswith('"') for word in set(found)):
            return None  # numpy takes a quote after a space for part of the word
        tidy = {word: word.translate(swap).strip() for word in set(found)}
        return Chunk(np.array(filled) + first, values, [tidy[word] for word in found])

    def _read_by_cell(
        self,
        first: int,
        lines: list[str],
        numbers: Sequence[Column],
        words: Column | None,
        optional: Collection[Column],
    ) -> Chunk:
        width = self.columns[-1].index + 1
        wanted = [(column, column in optional) for column in numbers]
        rows, values = [], []
        for row in self._split(first, lines):
            line, cells = row
            if _is_comment(cells) or cells == self._header:
                continue
            if len(cells) < width and line == self.unfinished_line > self._first_line:
                warn(f"{self.path}, line {line} is cut short, and is left out.")
                continue
            if len(cells) < width or any(cells[width:]):
                raise RavqbotError(
                    f"{self.path}, line {line}, column {min(len(cells), width) + 1}: expected {width} cells "
                    f"but found {len(cells)}. Correct or remove the row."
                )
            rows.append(row)
            values.append([self._number(row, column, may_be_empty) for column, may_be_empty in wanted])
        return Chunk(
            np.array([row.line for row in rows], int),
            np.array(values).reshape(-1, len(numbers)),
            [row.cells[words.index] for row in rows] if words else [],
        )

    def _number(self, row: Row, column: Column, may_be_empty: bool) -> float:
        cell = row.cells[column.index]
        if may_be_empty and (not cell or cell.lower() in MISSING):
            return math.nan
        if not NUMBER.fullmatch(cell) or abs(value := float(cell.replace(",", "."))) > LARGEST_NUMBER:
            found = f"{cell[:40]!r} is not a finite number" if cell else "the cell is empty"
            advice = "Choose with --columns and --label" if column.words else "Enter a plain number, or remove the row"
            advice += '. If it means "nothing seen", give --no-echo nan' * (not cell or cell.lower() in MISSING)
            raise self.fault(row.line, column, f"{found}. {advice}")
        if self._decimal and self._decimal.translate(SWAP_MARKS) in cell:
            found = f"found {cell!r}, but the table's decimal mark is {self._decimal!r}"
            raise self.fault(row.line, column, f"{found}. Use one mark throughout, and no thousands separators")
        return value


def _is_numeric(cell: str) -> bool:
    """Whether the cell is meant as a number, so that a NaN is reported and never taken for a name."""
    return bool(NUMBER.fullmatch(cell)) or cell.lower() in MISSING


def _is_comment(cells: list[str]) -> bool:
    return cells[0] == "#" or cells[0].startswith("# ")


def _is_data(cells: list[str], typical: list[str], spaced: bool) -> bool:
    """Whether this is a row of readings, even a damaged one, as opposed to a title or header."""
    numeric = [_is_numeric(cell) for cell in cells if cell]
    if _is_comment(cells) or not any(numeric):
        return False
    mostly_numbers = 2 * sum(numeric) >= len(numeric) and (numeric[0] or sum(numeric) > 1)
    same_pattern = list(map(_is_numeric, cells)) == list(map(_is_numeric, typical))
    # Between spaces, any sentence might be as wide as the table.
    full = not spaced and len(cells) == len(typical) and len(numeric) > max(2, len(cells) / 2)
    return mostly_numbers or same_pattern or full


def _is_numbered_header(rows: list[Row]) -> bool:
    """Whether the first row names its columns by number: `-45,0,45,label`, or pandas' `0,1,2`."""
    if len(rows) < 2:
        return False
    top, below = [cell for cell in rows[0].cells if cell], rows[1].cells
    if top[-1].lower() in LABEL_HEADINGS:
        return all(row.cells[-1].lower() != top[-1].lower() for row in rows[1:])
    counts_up = len(top) > 2 and top == [str(number) for number in range(len(top))]
    return counts_up and not all(cell.isdigit() for cell in below)


def _find_delimiter(lines: list[str]) -> str | None:
    """The delimiter, or None for runs of spaces."""
    lines = lines[len(lines) // 2 :]  # below any title

    def numbers(delimiter: str | None) -> float:
        cells = [cell.strip().strip('"') for line in lines for cell in line.split(delimiter)]
        return sum(map(_is_numeric, cells)) / max(sum(map(bool, cells)), 1)

    for delimiter in "\t;|,":
        if 2 * sum(delimiter in line.strip() for line in lines) >= len(lines) > 0 and numbers(delimiter):
            spaced = delimiter == "," and all(len(line.split()) > 1 for line in lines)
            return None if spaced and numbers(None) > numbers(",") else delimiter
    return None if numbers(None) else ","
