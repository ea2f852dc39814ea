"""A large file in ranges that workers read apart. Joined, the records of the ranges are those of the whole file."""

import io
import itertools
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Literal, NamedTuple

from tsheg.errors import TshegError
from tsheg.formats import remote
from tsheg.formats.damage import Damage
from tsheg.formats.decoding import has_line_feeds_in_utf8
from tsheg.formats.listing import InputFile
from tsheg.formats.opening import unpacked
from tsheg.formats.readers.checks import UNREAD, damage_records, make_fit, noting_damage, unreadable
from tsheg.formats.readers.json_records import holds_lines, read_json, read_json_lines
from tsheg.formats.readers.kinds import kind_of
from tsheg.formats.readers.parquet import read_parquet, row_groups
from tsheg.formats.readers.record import Record
from tsheg.formats.readers.text import Prose, judge_prose, read_prose, read_text
from tsheg.formats.storage import is_local
from tsheg.formats.streams import Stream
from tsheg.settings import InputSettings

# Each block of a remote file is a request.
_BLOCK_BYTES = 4 << 20
_FIRST_RECORDS = 100
_LINE_END = re.compile(rb"\n")
_BLANK_LINE = re.compile(rb"\n[ \t\r]*+\n")

Form = Literal["json_lines", "parquet"] | Prose


@dataclass(frozen=True)
class FileRange:
    text_bytes: int
    """About how much text it holds."""
    form: Form
    """Judged once, from the file's start. The middle of a file may look like something else."""
    start: int
    """The first byte, or in Parquet the first row group."""
    end: int
    """The first byte or row group after it."""
    first_line: int = 1
    """The number of its first line in the whole file. Parquet has no use for it."""


class _Cut(NamedTuple):
    """A place between two lines."""

    offset: int
    lines_before: int


def cut_into_ranges(file: InputFile, settings: InputSettings, size: int) -> list[FileRange]:
    """Two or more ranges of about `size` bytes of text, in order. Empty if the file must be read in one go."""
    # What is read from a pipe here would be lost.
    if file.is_hidden or (is_local(file.path) and not os.path.isfile(file.path)):
        return []
    try:
        with _open_seekable(file.path) as source:
            ranges = _cut(source, file.path, settings, size) if source else []
    except TshegError:
        raise
    except Exception:  # whatever is wrong with the file is reported when it is read in one go
        return []
    return ranges if len(ranges) > 1 else []


def read_range(file: InputFile, settings: InputSettings, file_range: FileRange) -> Iterator[Record]:
    """`settings` must be those with which the file was cut."""
    try:
        with _open_seekable(file.path) as source:
            if source is None:
                raise TshegError(f"{file.source}: ranges of it are no longer served")
            yield from _records(source, file.path, settings, file_range)
    except OSError as error:
        yield unreadable(error, settings.max_record_bytes)


@contextmanager
def _open_seekable(path: str) -> Iterator[IO[bytes] | None]:
    if is_local(path):
        with open(path, "rb") as source:
            yield source
    else:
        yield remote.open_seekable(path, reads_ahead=False)


def _blocks(source: IO[bytes], start: int, end: int) -> Iterator[bytes]:
    offset = start
    while offset < end:
        source.seek(offset)
        if not (block := source.read(min(_BLOCK_BYTES, end - offset))):
            raise Damage("truncated", "the file became shorter while it was read")
        offset += len(block)
        yield block


def _parquet_stream(source: IO[bytes], path: str) -> Stream:
    """The Parquet reader takes no bytes in order. It asks the stream for a file that can seek."""
    return Stream([], path, reopen=lambda: source)


def _records(source: IO[bytes], path: str, settings: InputSettings, file_range: FileRange) -> Iterator[Record]:
    form, start, end = file_range.form, file_range.start, file_range.end
    stream = _parquet_stream(source, path) if form == "parquet" else Stream(_blocks(source, start, end), path)
    with noting_damage(stream):
        if isinstance(form, Prose):
            records = read_prose(stream, settings, form, file_range.first_line)
        elif form == "json_lines":
            records = read_json_lines(stream, settings, file_range.first_line)
        else:
            records = read_parquet(stream, settings, slice(start, end))
        for record in records:
            yield make_fit(record, settings.max_record_bytes)
    yield from damage_records(stream, settings.max_record_bytes)


def _cut(source: IO[bytes], path: str, settings: InputSettings, size: int) -> list[FileRange]:
    file_size = source.seek(0, io.SEEK_END)
    form = _form_of(Stream(_blocks(source, 0, file_size), path), settings)
    if form is None:
        return []
    if form == "parquet":
        return _cut_between_row_groups(source, path, settings, size)
    return _cut_between_lines(source, path, settings, size, FileRange(file_size, form, 0, file_size))


def _form_of(stream: Stream, settings: InputSettings) -> Form | None:
    """None for a file that has no safe cut."""
    is_compressed = unpacked(stream) is not stream
    if is_compressed:
        return None
    kind = kind_of(stream, settings)
    if kind is read_parquet:
        return "parquet"
    if not has_line_feeds_in_utf8(stream):
        return None
    if kind is read_json and holds_lines(stream, settings.max_record_bytes):
        return "json_lines"
    prose = judge_prose(stream, settings) if kind is read_text else None
    return prose if prose and prose.layout != "file" else None


def _first_readable(source: IO[bytes], path: str, settings: InputSettings, whole: FileRange) -> int | None:
    """The position of the first record that can be read, if it is among the first records.

    A file with no such record is itself at fault, which no single range could tell. So it is not cut.
    """
    records = itertools.islice(_records(source, path, settings, whole), _FIRST_RECORDS)
    return next((record.position for record in records if record.position and record.reason not in UNREAD), None)


def _cut_between_lines(
    source: IO[bytes], path: str, settings: InputSettings, size: int, whole: FileRange
) -> list[FileRange]:
    if (first_readable := _first_readable(source, path, settings, whole)) is None:
        return []
    seam = _BLANK_LINE if isinstance(whole.form, Prose) and whole.form.layout == "block" else _LINE_END
    cuts = _find_cuts(_blocks(source, 0, whole.end), seam, size)
    # The first range names the text layout on its first record, so it must have one.
    inner_cuts = [cut for cut in cuts if cut.lines_before >= first_readable and cut.offset < whole.end]
    starts = [_Cut(offset=0, lines_before=0), *inner_cuts]
    ends = [*(cut.offset for cut in inner_cuts), whole.end]
    return [
        FileRange(end - start.offset, whole.form, start.offset, end, first_line=start.lines_before + 1)
        for start, end in zip(starts, ends, strict=True)
    ]


def _find_cuts(blocks: Iterator[bytes], seam: re.Pattern[bytes], size: int) -> Iterator[_Cut]:
    """A cut after the first seam beyond every `size` bytes. One that lies across two blocks is passed over."""
    block_offset = lines_counted = 0
    earliest_offset = size - 1
    for block in blocks:
        counted_to = 0
        while found := seam.search(block, max(counted_to, earliest_offset - block_offset)):
            lines_counted += block.count(b"\n", counted_to, found.end())
            counted_to = found.end()
            cut_offset = block_offset + found.end()
            yield _Cut(cut_offset, lines_counted)
            earliest_offset = cut_offset + size - 1
        lines_counted += block.count(b"\n", counted_to)
        block_offset += len(block)


def _cut_between_row_groups(source: IO[bytes], path: str, settings: InputSettings, size: int) -> list[FileRange]:
    """Every group is unpacked once here, as the footer does not tell how far repeated values expand.

    So the expansion limit holds for the file as a whole. A file that exceeds it raises `Damage`, and is not cut.
    """
    groups, _ = row_groups(_parquet_stream(source, path), settings)
    whole = FileRange(0, "parquet", 0, len(groups))
    if len(groups) < 2 or _first_readable(source, path, settings, whole) is None:
        return []
    ranges: list[FileRange] = []
    start = text_bytes = 0
    for end, group in enumerate(groups, start=1):
        text_bytes += group.measure()
        if text_bytes >= size or end == len(groups):
            ranges.append(FileRange(text_bytes, "parquet", start, end))
            start, text_bytes = end, 0
    return ranges
