"""CSV, TSV and Parquet."""

import ast
import csv
import itertools
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from tsheg.formats.readers.fields import has_text, to_record
from tsheg.formats.readers.record import OverlongLine, Record, UnreadableFile, bounded_lines, too_large
from tsheg.formats.streams import text_stream
from tsheg.settings import InputSettings

_DELIMITERS = ",\t;|"
# Spreadsheets put titles, notes and `sep=;` above the header.
_HEADER_SEARCH = 10

NumberedLine = tuple[int, str]


def read_parquet(stream: IO[bytes], settings: InputSettings) -> Iterator[Record]:
    batches = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False).iter_batches(32, use_threads=False)
    rows = (batch.slice(row, 1) for batch in map(_dates_as_text, batches) for row in range(len(batch)))
    for position, row in enumerate(rows, start=1):
        try:
            (fields,) = row.to_pylist()
        except (ValueError, OverflowError) as error:
            yield Record(position, reason="invalid_record", detail=str(error))
        else:
            yield to_record(position, fields, settings.text_field)


def _dates_as_text(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Python's datetime cannot hold every timestamp."""
    is_date = (pa.types.is_timestamp, pa.types.is_date)
    return batch.cast(
        pa.schema(
            field.with_type(pa.string()) if any(test(field.type) for test in is_date) else field
            for field in batch.schema
        )
    )


def read_delimited(stream: IO[bytes], settings: InputSettings) -> Iterator[Record]:
    limit = settings.max_record_bytes
    csv.field_size_limit(max(csv.field_size_limit(), 4 * limit))
    lines = enumerate(bounded_lines(text_stream(stream, "surrogateescape"), limit), start=1)
    ahead = deque(itertools.islice(itertools.dropwhile(lambda line: not line[1].strip(), lines), _HEADER_SEARCH))
    if not ahead:
        return
    delimiter, header = _take_header(ahead, settings.text_field)
    used: list[NumberedLine] = []

    def feed() -> Iterator[str]:
        while line := (ahead.popleft() if ahead else next(lines, None)):
            used.append(line)
            yield line[1]

    while True:
        used.clear()
        try:
            cells = next(csv.reader(feed(), delimiter=delimiter, strict=True), None)
            if delimiter == "\t" and used[1:] and all(line.count("\t") == len(header) - 1 > 0 for _, line in used):
                raise csv.Error("each of these lines is a whole row")
        except csv.Error as error:
            if "end of data" in str(error) and not used[-1][1].endswith(("\n", "\r")) and delimiter != "\t":
                raise UnreadableFile("truncated", f"the file ends inside the row at line {used[0][0]}") from error
            # The quote was part of the text. The lines that it swallowed are rows of their own.
            ahead.extendleft(reversed(used[1:]))
            del used[1:]
            cells = used[0][1].rstrip("\r\n").split(delimiter)
        if cells is None:
            return
        position, start = used[0]
        if any(isinstance(line, OverlongLine) for _, line in used):
            yield too_large(position, limit, start)
        elif any(cells[len(header) :]):
            detail = f"{len(cells)} cells under {len(header)} columns"
            yield Record(position, "".join(line for _, line in used), reason="invalid_record", detail=detail)
        elif any(map(str.strip, cells)) and cells != header:
            values = map(_cell_value, cells[: len(header)])
            yield to_record(position, dict(itertools.zip_longest(header, values)), settings.text_field)


def _cell_value(cell: str) -> object:
    """pandas writes a list of paragraphs as Python prints it."""
    if cell.startswith(("['", '["')) and cell.endswith(("']", '"]')):
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return ast.literal_eval(cell)
    return cell


def is_tabbed_header(line: str, text_field: str | None) -> bool:
    return "\t" in line.strip() and has_text(dict.fromkeys(line.strip().split("\t")), text_field)


def _take_header(ahead: deque[NumberedLine], text_field: str | None) -> tuple[str, list[str]]:
    """The first line that names a text column, or else the first line, cut at its commonest delimiter."""
    headers = []
    for _, line in ahead:
        delimiter = max(_DELIMITERS, key=line.count)
        headers.append((delimiter, next(csv.reader([line.rstrip("\r\n")], delimiter=delimiter), [])))
    found = next((at for at, (_, names) in enumerate(headers) if has_text(dict.fromkeys(names), text_field)), 0)
    for _ in range(found + 1):
        ahead.popleft()
    return headers[found]
