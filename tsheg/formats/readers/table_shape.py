"""The delimiter and the columns of a table, from its first lines. It may have no header."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import median

from tsheg.formats.readers.fields import candidates, has_text

_DELIMITERS = ",\t;|"
# Spreadsheets put titles, notes and `sep=;` above the header.
_HEADER_SEARCH = 10
_LONGEST_NAME = 40
_CODE = re.compile(r"[!-~]{1,300}")
NUMBERED_CODE = re.compile(rf"(?=.*\d){_CODE.pattern}")
_NAME = re.compile(r"[A-Za-z_][\w.-]*(?: [\w.-]+){0,2}|", re.ASCII)
# What stands before a tab in a list or a dialogue.
_ITEM_MARK = re.compile(r"\s*(?:\W*|[(（༼]?\w{1,4}(?:\.\d+)*[.)）༽]|.*[:：])\s*")
_MOST = 0.8


@dataclass(frozen=True)
class Shape:
    delimiter: str
    names: list[str]
    header_lines: int
    """How many lines come before the first row. A table without a header has none."""
    text_column: int | None
    first_cells: list[str]
    """Of the first rows that have every column."""

    def key_pattern(self) -> re.Pattern[str] | None:
        """What the first cell of a row looks like, if that tells a row from a line inside a text."""
        if self.text_column == 0 or not self.first_cells:
            return None
        patterns = (r"\d*", f"{NUMBERED_CODE.pattern}|", rf"{_CODE.pattern}|.{{0,{_LONGEST_NAME}}}")
        for pattern in map(re.compile, patterns):
            if sum(bool(pattern.fullmatch(cell)) for cell in self.first_cells) >= _MOST * len(self.first_cells):
                return pattern
        return None


def split_rows(lines: Sequence[str], delimiter: str) -> list[list[str]]:
    rows = []
    with suppress(csv.Error):
        for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t"):
            if any(map(str.strip, cells)):
                rows.append(cells)
    return rows


def find_shape(lines: Sequence[str], text_field: str | None) -> Shape:
    """The header is the first line that names a text column, or else the first line if that is like a header."""
    for number, line in enumerate(lines[:_HEADER_SEARCH], start=1):
        delimiter = max(_DELIMITERS, key=line.count)
        for names in split_rows([line], delimiter):
            if has_text(dict.fromkeys(names), text_field) and max(map(len, names)) <= 5 * _LONGEST_NAME:
                return _shape(delimiter, names, lines, number, text_field)
    # Prose is full of commas, but has no tabs.
    delimiter = "\t" if "\t" in lines[0] else max(_DELIMITERS, key=lines[0].count)
    first, *others = rows = split_rows(lines, delimiter) or [[""]]
    if _is_header(first, others):
        return _shape(delimiter, first, lines, 1, text_field)
    width = Counter(map(len, rows)).most_common(1)[0][0]
    names = [f"column_{number}" for number in range(1, width + 1)]
    longest = names[_longest_column([row for row in rows if len(row) == width])]
    return _shape(delimiter, names, lines, 0, text_field if text_field in names else longest)


def _shape(delimiter: str, names: list[str], lines: Sequence[str], header_lines: int, text_field: str | None) -> Shape:
    # As in pandas, the second of two columns named `text` is `text.1`.
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        distinct.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    ranks = candidates(tuple((name,) for name in distinct), text_field).text
    text_column = distinct.index(min(ranks, key=ranks.__getitem__)[0]) if ranks else None
    rows = split_rows(lines[header_lines:], delimiter)
    return Shape(delimiter, distinct, header_lines, text_column, [row[0] for row in rows if len(row) == len(names)])


def _sizes(rows: list[list[str]]) -> list[float]:
    """Each column's typical size. A URL or a hash is long, but no text."""
    return [
        median(0 if _CODE.fullmatch(cell) else _size(cell) for cell in column) for column in zip(*rows, strict=True)
    ]


def _size(cell: str) -> int:
    return len(cell.encode("utf-8", "replace"))


def _longest_column(rows: list[list[str]]) -> int:
    sizes = _sizes(rows)
    return sizes.index(max(sizes))


def _is_header(first: list[str], others: list[list[str]]) -> bool:
    if all(_NAME.fullmatch(cell.strip()) for cell in first):
        return True
    rows = [row for row in others if len(row) == len(first)]
    if not rows or any(len(cell) > _LONGEST_NAME or cell.strip().isdigit() for cell in first):
        return False
    column = _longest_column(rows)
    is_a_label_below = any(cell == name for row in rows for cell, name in zip(row, first, strict=True) if name)
    return not is_a_label_below and 3 * _size(first[column]) < _sizes(rows)[column]


def is_tabbed_table(lines: Sequence[str], text_field: str | None) -> bool:
    """Whether a text file has a record on each line, and is not an article with indents, a list or a dialogue."""
    rows = [line.rstrip("\r\n").split("\t") for line in lines if line.strip()]
    if any(row[1:] and has_text(dict.fromkeys(row), text_field) for row in rows[:1]):
        return True
    if len(rows) < 2 or len(rows[0]) < 2:
        return False
    width = Counter(len(row) for row in rows if row[1:]).most_common(1)[0][0]
    full = [row for row in rows if len(row) == width]
    if sum(len(row) >= width for row in rows) < _MOST * len(rows):
        return False
    *labels, text = sorted(_sizes(full))
    column = _longest_column(full)
    labelled = [row for row in full if not all(map(_ITEM_MARK.fullmatch, row[:column] + row[column + 1 :]))]
    return 2 * labels[-1] < text and len(labelled) >= _MOST * len(full)
