"""CSV and TSV as people write them: with stray quotes, line breaks in unquoted cells, or no header."""

import ast
import csv
import itertools
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from tsheg.formats.damage import Damage
from tsheg.formats.readers.fields import to_record, with_own_text_field
from tsheg.formats.readers.lines import NumberedLine, OverlongLine, bounded_lines, has_ended
from tsheg.formats.readers.record import Record, too_large
from tsheg.formats.readers.table_shape import NUMBERED_CODE, Shape, find_shape
from tsheg.formats.streams import Stream
from tsheg.settings import InputSettings

_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 1 << 20
_STRING = r"""'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+\""""
_PRINTED_LIST = re.compile(rf"\[(?:(?:{_STRING}|None|nan|\.\.\.)[,\s]*+)++\]")
_LIST_ITEM = re.compile(rf"{_STRING}|\.\.\.")


@dataclass
class _Row:
    position: int
    cells: list[str]
    lines: list[str]
    """As written."""

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.cells))

    @property
    def is_overlong(self) -> bool:
        return isinstance(self.lines[-1], OverlongLine)


def read_delimited(stream: Stream, settings: InputSettings) -> Iterator[Record]:
    limit = settings.max_record_bytes
    csv.field_size_limit(max(csv.field_size_limit(), 4 * limit))
    lines = itertools.dropwhile(lambda line: not line[1].strip(), bounded_lines(stream, limit))
    if not (sample := _sample(lines)):
        return
    shape = find_shape([line for _, line in sample], settings.text_field)
    if not shape.header_lines and shape.text_column is not None:
        settings = with_own_text_field(settings, shape.names[shape.text_column])
    parser = _Parser(stream, itertools.chain(sample[shape.header_lines :], lines), shape, limit)
    for row in parser.mended_rows():
        if row.is_overlong:
            yield too_large(row.position, limit, row.lines[0])
        elif not row.is_blank and row.cells != shape.names:
            yield _to_record(row, shape, settings)


def _sample(lines: Iterator[NumberedLine]) -> list[NumberedLine]:
    sample, size = [], 0
    for line in itertools.islice(lines, _SAMPLE_LINES):
        sample.append(line)
        size += len(line[1])
        if size > _SAMPLE_CHARACTERS:
            break
    return sample


def _to_record(row: _Row, shape: Shape, settings: InputSettings) -> Record:
    width, problem = len(shape.names), None
    if not shape.header_lines and shape.text_column == width - 1:
        # With no header to say otherwise, the text is the rest of the line.
        row.cells[width - 1 :] = [shape.delimiter.join(row.cells[width - 1 :])] if row.cells[width - 1 :] else []
    if any(map(str.strip, row.cells[width:])) or len(row.cells) <= (shape.text_column or 0):
        problem = f"{len(row.cells)} cells under {width} columns"
    else:
        values = list(map(_cell_value, row.cells[:width]))
        text = values[shape.text_column or 0]
        if isinstance(text, list) and ... in text:
            problem = "numpy left the middle of this list out"
    if problem:
        return Record(row.position, "".join(row.lines), reason="invalid_record", detail=problem)
    return to_record(row.position, dict(itertools.zip_longest(shape.names, values)), settings)


def _cell_value(cell: str) -> object:
    """pandas writes a list of paragraphs as Python prints it, or as numpy does: without commas."""
    if cell.startswith("[") and _PRINTED_LIST.fullmatch(cell):
        with suppress(ValueError, SyntaxError):
            return [ast.literal_eval(item) for item in _LIST_ITEM.findall(cell)] or cell
    return cell


class _Parser:
    def __init__(self, stream: Stream, lines: Iterator[NumberedLine], shape: Shape, limit: int) -> None:
        self._stream, self._lines, self._shape, self._limit = stream, lines, shape, limit
        self._width, self._key = len(shape.names), shape.key_pattern()
        self._returned: deque[NumberedLine] = deque()
        """Lines that a stray quote swallowed, to be read again."""

    def mended_rows(self) -> Iterator[_Row]:
        """A line break in a cell that has no quotes cuts its row in pieces, which are put together again."""
        group: list[_Row] = []
        width = size = 0
        try:
            for row in self._rows():
                if group and not (size <= self._limit and self._goes_on(group[0], width, row)):
                    yield self._joined(group)
                    group = []
                width, size = (width - 1, size) if group else (0, 0)
                width, size = width + max(1, len(row.cells)), size + sum(map(len, row.lines))
                group.append(row)
        except Damage:
            yield from [self._joined(group)] if group else []
            raise
        yield from [self._joined(group)] if group else []

    def _goes_on(self, first: _Row, width: int, row: _Row) -> bool:
        """Whether `row` is more of the row that begins with `first` and has `width` cells so far."""
        if first.is_overlong or row.is_overlong or first.is_blank or self._width == 1 or row.cells == self._shape.names:
            return False
        if len(row.cells) > 1 and (row.is_blank or (self._key and self._key.fullmatch(row.cells[0]))):
            # A text's last line may be short enough to pass for a key, but then it completes the row exactly.
            is_cut_in_text = width - 1 == self._shape.text_column and not row.cells[0].isascii()
            return is_cut_in_text and width + len(row.cells) - 1 == self._width
        if width < self._width:
            return width + len(row.cells) - 1 <= self._width
        is_prose = len(row.cells) <= 1 or (self._key is not None and self._shape.delimiter != "\t")
        return is_prose and self._shape.text_column == self._width - 1 == len(first.cells) - 1

    def _joined(self, group: list[_Row]) -> _Row:
        first, *others = group
        if not others:
            return first
        cells = [[cell] for cell in first.cells]
        for row in others:
            is_all_text = len(cells) == self._width
            start, *more = [row.lines[0].rstrip("\r\n")] if is_all_text and not row.lines[1:] else row.cells or [""]
            cells[-1].append(start)
            cells += [[cell] for cell in more]
        lines = [line for row in group for line in row.lines]
        return _Row(first.position, ["\n".join(pieces).rstrip("\n") for pieces in cells], lines)

    def _next_line(self) -> NumberedLine | None:
        return self._returned.popleft() if self._returned else next(self._lines, None)

    def _rows(self) -> Iterator[_Row]:
        while numbered := self._next_line():
            position, line = numbered
            # The last of the returned lines may truly open a quoted cell. If the others could, time would be quadratic.
            row = self._quoted_row(numbered, may_go_on=not self._returned) if '"' in line else None
            yield row or _Row(position, line.rstrip("\r\n").split(self._shape.delimiter), [line])

    def _quoted_row(self, first: NumberedLine, may_go_on: bool) -> _Row | None:
        """None if the quote is part of the text. The lines that it swallowed are then read again."""
        used, delimiter = [first], self._shape.delimiter
        has_run_out = False

        def feed() -> Iterator[str]:
            nonlocal has_run_out
            yield first[1]
            size = 0
            while may_go_on and size <= self._limit:
                if not (numbered := self._next_line()):
                    has_run_out = True
                    return
                used.append(numbered)
                size += len(numbered[1])
                yield numbered[1]
                if isinstance(numbered[1], OverlongLine):
                    return

        with suppress(csv.Error):
            cells = next(csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t"))
            if not self._are_rows(used):
                return _Row(first[0], cells, [line for _, line in used])
        is_cut = self._stream.cut or (delimiter != "\t" and not has_ended(used[-1][1]))
        if has_run_out and is_cut and not self._are_rows(used):
            text = "".join(line for _, line in used)
            raise Damage("truncated", f"the file ends inside the row at line {first[0]}", text)
        self._returned.extendleft(reversed(used[1:]))
        return None

    def _are_rows(self, lines: list[NumberedLine]) -> bool:
        """Whether each of several lines is a whole row, which two stray quotes only seem to make one."""
        rows = [line.split(self._shape.delimiter) for _, line in lines if line.strip()]
        if len(rows) < 2 or self._width == 1:
            return False
        if self._shape.delimiter == "\t":
            return all(len(row) == self._width for row in rows)
        # Lines of prose have commas too, but do not each begin with a number.
        return all(len(row) >= self._width and NUMBERED_CODE.fullmatch(row[0]) for row in rows)
