"""The rows of a table as people write it: with stray quotes, and with line breaks in cells that have no quotes."""

import csv
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from tsheg.formats.readers.lines import NumberedLine, OverlongLine, has_ended
from tsheg.formats.readers.table_shape import LONGEST_LABEL, NUMBERED_CODE, Shape


@dataclass
class Row:
    position: int
    cells: list[str]
    lines: list[str]
    """As written."""
    is_cut: bool = False
    """The file ends inside one of its quoted cells."""

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.cells))

    @property
    def is_overlong(self) -> bool:
        return isinstance(self.lines[-1], OverlongLine)


def parse_rows(lines: Iterator[NumberedLine], shape: Shape, limit: int) -> Iterator[Row]:
    """A row for each line, or for the lines that a quoted cell spans. `limit` is the most characters in a row."""
    swallowed: deque[NumberedLine] = deque()
    while first := swallowed.popleft() if swallowed else next(lines, None):
        position, line = first
        row = None
        if '"' in line:
            # Of the lines that a stray quote swallowed, only the last may open a long cell: time must stay linear.
            row, used = _quoted_row(first, iter(()) if swallowed else lines, shape, limit)
            if row is None:
                swallowed.extend(used[1:])
        yield row or Row(position, line.rstrip("\r\n").split(shape.delimiter), [line])


def _quoted_row(
    first: NumberedLine, following: Iterator[NumberedLine], shape: Shape, limit: int
) -> tuple[Row | None, list[NumberedLine]]:
    """The row, or None if the quote is part of the text; and the lines that were read for it."""
    used, has_run_out = [first], False

    def feed() -> Iterator[str]:
        nonlocal has_run_out
        yield first[1]
        size = 0
        for numbered in following:
            used.append(numbered)
            size += len(numbered[1])
            if size > limit or isinstance(numbered[1], OverlongLine):
                return
            yield numbered[1]
        has_run_out = True

    delimiter, cells = shape.delimiter, None
    with suppress(csv.Error):
        cells = next(csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t"))
    written = [line for _, line in used]
    is_cut = cells is None and has_run_out and delimiter != "\t" and not has_ended(written[-1])
    if (cells is None and not is_cut) or _are_whole_rows(written, shape):
        return None, used
    return Row(first[0], cells or [], written, is_cut), used


def _are_whole_rows(lines: list[str], shape: Shape) -> bool:
    """Whether each of several lines is a row, which two stray quotes only seem to make one."""
    if len(lines) < 2 or len(shape.names) < 2:
        return False
    rows = [line.split(shape.delimiter) for line in lines if line.strip()]
    if shape.delimiter == "\t":
        return all(len(row) == len(shape.names) for row in rows)
    # Lines of prose have commas too, but do not each begin with a number.
    return all(len(row) >= len(shape.names) and NUMBERED_CODE.fullmatch(row[0]) for row in rows)


def mend_rows(rows: Iterator[Row], shape: Shape, limit: int) -> Iterator[Row]:
    """A line break in a text without quotes cuts its row into pieces. They are joined if they make one whole row."""
    width, text_column = len(shape.names), shape.text_column
    if text_column is None or width == 1:
        yield from rows
        return
    is_text_last = text_column == width - 1
    pieces: list[Row] = []
    size = 0
    for row in rows:
        if pieces and size <= limit and _is_only_text(row, shape):
            pieces.append(row)
            size += len(row.lines[0])
            continue
        if pieces and not is_text_last and _ends_a_row(row, shape, text_column):
            yield _joined(pieces, row.cells, row.lines)
            pieces = []
            continue
        yield from _without_an_end(pieces, is_text_last)
        # A row that stops at its text may go on.
        may_go_on = len(row.cells) == text_column + 1 and not row.is_overlong and not row.is_blank
        pieces, size = ([row] if may_go_on else []), 0
        if not may_go_on:
            yield row
    yield from _without_an_end(pieces, is_text_last)


def _is_only_text(row: Row, shape: Shape) -> bool:
    if row.is_overlong or row.is_cut:
        return False
    if len(row.cells) <= 1:
        return True
    # A paragraph may have commas. It can be told from a row only where rows begin with a number.
    line, start = row.lines[0], row.cells[0]
    is_prose = len(start) > LONGEST_LABEL or line.startswith(f"{start}{shape.delimiter} ")
    may_be_a_row = NUMBERED_CODE.fullmatch(start) or f'{shape.delimiter}"' in line
    is_text_last = shape.text_column == len(shape.names) - 1
    return shape.is_numbered and is_text_last and shape.delimiter != "\t" and is_prose and not may_be_a_row


def _ends_a_row(row: Row, shape: Shape, text_column: int) -> bool:
    """Whether it holds the last line of a text and the columns after that, and is not a short row of its own."""
    if len(row.cells) != len(shape.names) - text_column or row.is_overlong or row.cells == shape.names:
        return False
    has_own_text = 0 < text_column < len(row.cells) and len(row.cells[text_column]) > max(
        LONGEST_LABEL, len(row.cells[0])
    )
    return not has_own_text and not (shape.is_numbered and NUMBERED_CODE.fullmatch(row.cells[0]))


def _without_an_end(pieces: list[Row], is_text_last: bool) -> list[Row]:
    return [_joined(pieces, [""], [])] if is_text_last and len(pieces) > 1 else pieces


def _joined(pieces: list[Row], last_cells: list[str], last_lines: list[str]) -> Row:
    first, *others = pieces
    middle = [line for row in others for line in row.lines]
    text = "\n".join([first.cells[-1], *(line.rstrip("\r\n") for line in middle), last_cells[0]]).rstrip("\n")
    return Row(first.position, [*first.cells[:-1], text, *last_cells[1:]], [*first.lines, *middle, *last_lines])
