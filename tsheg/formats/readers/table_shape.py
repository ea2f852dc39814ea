"""The delimiter and the columns of a table, from its first lines. It may have no header."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import median

from tsheg.formats.readers.fields import candidates, has_text

_DELIMITERS = "\t;|,"
# For a table of one column, whose commas are part of the text.
_NO_DELIMITER = "\x1f"
# Spreadsheets put titles, notes and `sep=;` above the header.
_HEADER_SEARCH = 10
_MOST = 0.8
LONGEST_LABEL = 40
_CODE = re.compile(r"[!-~]{1,300}")
NUMBERED_CODE = re.compile(rf"(?=\D{{0,300}}\d){_CODE.pattern}")
_NAME = re.compile(r"[A-Za-z_][\w.-]{0,60}(?: [\w.-]{1,30}){0,2}|", re.ASCII)
# What stands before a tab in a list or a dialogue.
_ITEM_MARK = re.compile(r"\W{0,4}|[(（༼]?\w{1,4}(?:\.\d+)*[.)）༽]|.{0,60}[:：]")

Rows = list[list[str]]


@dataclass(frozen=True)
class Shape:
    delimiter: str
    names: list[str]
    header_lines: int
    """How many lines come before the first row. A table without a header has none."""
    text_column: int | None
    is_numbered: bool
    """Whether rows begin with an id, a date or the like, which tells them from the lines of a text."""


def find_shape(lines: Sequence[str], text_field: str | None) -> Shape:
    return _named_shape(lines, text_field) or _unnamed_shape(lines, text_field)


def _named_shape(lines: Sequence[str], text_field: str | None) -> Shape | None:
    """The header is the first line that names a text column."""
    for number, line in enumerate(lines[:_HEADER_SEARCH], start=1):
        delimiter = _commonest_delimiter(line)
        for names in _split([line], delimiter):
            if has_text(dict.fromkeys(names), text_field) and not _is_a_row(names, _split(lines[number:], delimiter)):
                return _shape(delimiter, names, lines, number, text_field)
    return None


def _is_a_row(cells: list[str], below: Rows) -> bool:
    """A row may have the label `article`. Its text is then as long as those below it, and is no name."""
    rows = [row for row in below if len(row) == len(cells)] or [cells]
    sizes = _column_sizes(rows)
    text = cells[sizes.index(max(sizes))]
    return len(text) > LONGEST_LABEL or (_size(text) > LONGEST_LABEL and 3 * _size(text) > max(sizes))


def _unnamed_shape(lines: Sequence[str], text_field: str | None) -> Shape:
    """Without a header, the longest column is the text. With one, the user must say which is."""
    delimiter = _commonest_delimiter(lines[0])
    first_row = [cell for row in _split(lines[:1], delimiter) for cell in row]
    if all(_NAME.fullmatch(cell.strip()) for cell in first_row):
        return _shape(delimiter, first_row, lines, 1, text_field)
    widths = ((delimiter, _width(_split(lines, delimiter), delimiter)) for delimiter in _DELIMITERS)
    delimiter, width = next(((delimiter, width) for delimiter, width in widths if width > 1), (_NO_DELIMITER, 1))
    names = [f"column_{number}" for number in range(1, width + 1)]
    sizes = _column_sizes([row[:width] for row in _split(lines, delimiter) if len(row) >= width] or [names])
    return _shape(delimiter, names, lines, 0, text_field if text_field in names else names[sizes.index(max(sizes))])


def _width(rows: Rows, delimiter: str) -> int:
    """How many columns the delimiter parts, or 1 if it is only punctuation."""
    parted = [row for row in rows if len(row) > 1]
    if not parted:
        return 1
    width, count = Counter(map(len, parted)).most_common(1)[0]
    *labels, text = sorted(_column_sizes([row for row in parted if len(row) == width]))
    if delimiter == "\t":
        return width if len(rows[0]) > 1 or 2 * len(parted) > len(rows) else 1
    if count >= _MOST * len(parted) and 2 * labels[-1] < text and (count >= _MOST * len(rows) or _are_numbered(parted)):
        return width
    # After an id, further commas are the text's own.
    return 2 if _are_numbered(parted) else 1


def _shape(delimiter: str, names: list[str], lines: Sequence[str], header_lines: int, text_field: str | None) -> Shape:
    rows = _split(lines[header_lines:], delimiter)
    if header_lines and rows and all(len(row) == len(names) + 1 and row[0].isdigit() for row in rows):
        # R numbers the rows, but gives that column no name.
        names = ["row_name", *names]
    # As in pandas, the second of two columns named `text` is `text.1`.
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        distinct.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    ranks = candidates(tuple((name,) for name in distinct), text_field).text
    text_column = distinct.index(min(ranks, key=ranks.__getitem__)[0]) if ranks else None
    is_numbered = text_column != 0 and _are_numbered([row for row in rows if len(row) == len(names)])
    return Shape(delimiter, distinct, header_lines, text_column, is_numbered)


def _commonest_delimiter(line: str) -> str:
    return max(_NO_DELIMITER + _DELIMITERS, key=line.count)


def _split(lines: Sequence[str], delimiter: str) -> Rows:
    rows = []
    with suppress(csv.Error):
        # The csv module refuses a carriage return inside a cell.
        plain_lines = (line.replace("\r", "") for line in lines)
        for cells in csv.reader(plain_lines, delimiter=delimiter, skipinitialspace=delimiter != "\t"):
            if any(map(str.strip, cells)):
                rows.append(cells)
    return rows


def _are_numbered(rows: Rows) -> bool:
    return bool(rows) and sum(bool(NUMBERED_CODE.fullmatch(row[0])) for row in rows) >= _MOST * len(rows)


def _size(cell: str) -> int:
    """A URL or a hash may be long, but is no text."""
    return 0 if _CODE.fullmatch(cell) else len(cell.encode("utf-8", "replace"))


def _column_sizes(rows: Rows) -> list[float]:
    return [median(map(_size, column)) for column in zip(*rows, strict=True)]


def is_table(lines: Sequence[str], text_field: str | None) -> bool:
    """Whether a text file has a record on each line, and is not an article with indents, a list or a dialogue."""
    if not lines:
        return False
    header = [name.rstrip().strip('"') for name in lines[0].rstrip("\r\n").split(_commonest_delimiter(lines[0]))]
    is_header = "\t" in lines[0] or all(map(_NAME.fullmatch, header))
    if len(header) > 1 and is_header and has_text(dict.fromkeys(header), text_field):
        return True
    tabbed = [line.rstrip("\r\n").split("\t") for line in lines if "\t" in line]
    if len(tabbed) < max(2, _MOST * len(lines)):
        return False
    width = Counter(map(len, tabbed)).most_common(1)[0][0]
    rows = [row for row in tabbed if len(row) == width]
    sizes = _column_sizes(rows)
    text_column = sizes.index(max(sizes))
    labels = (row[:text_column] + row[text_column + 1 :] for row in rows)
    labelled = sum(not all(_ITEM_MARK.fullmatch(label.strip()) for label in row) for row in labels)
    return 2 * sorted(sizes)[-2] < max(sizes) and labelled >= _MOST * len(rows)
