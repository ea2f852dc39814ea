"""Any file of a crawl as records. A bad record or file becomes a record with a reason, never an exception."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO

import pyarrow as pa

from tsheg.formats.corpus import HIDDEN_FILE
from tsheg.formats.listing import InputFile
from tsheg.formats.readers.fields import AMBIGUOUS, NO_TEXT_FIELD
from tsheg.formats.readers.json_records import holds_json_lines, read_json, read_json_lines
from tsheg.formats.readers.pages import read_html, read_text, read_warc
from tsheg.formats.readers.record import Record, UnreadableFile, printable, too_large
from tsheg.formats.readers.tables import is_tabbed_header, read_delimited, read_parquet
from tsheg.formats.streams import READ_ERRORS, open_binary, plain_suffix, text_stream
from tsheg.formats.urls import redact, redact_record, redact_secrets
from tsheg.settings import InputSettings

LONGEST_FIELD = 4096

Reader = Callable[[IO[bytes], InputSettings], Iterator[Record]]
_BY_SUFFIX: dict[str, Reader] = {
    **dict.fromkeys([".jsonl", ".ndjson", ".jl"], read_json_lines),
    ".json": read_json,
    **dict.fromkeys([".csv", ".tsv"], read_delimited),
    ".parquet": read_parquet,
    **dict.fromkeys([".warc", ".wet"], read_warc),
    **dict.fromkeys([".html", ".htm", ".xhtml", ".shtml"], read_html),
    **dict.fromkeys([".txt", ".text"], read_text),
}
# wget saves pages under names such as `news.php?id=7`, and shards often have no suffix.
_BY_OPENING: dict[bytes, Reader] = {
    rb"WARC/": read_warc,
    rb"(?is)(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(?:!doctype html|html)": read_html,
    rb'\[?\s*\{\s*"': read_json,
}


def read_records(file: InputFile, settings: InputSettings) -> Iterator[Record]:
    if file.is_hidden:
        yield Record(None, unit="file", reason=HIDDEN_FILE, detail="hidden or special, or a built corpus")
        return
    try:
        reader = _choose_reader(file.path, settings)
        with open_binary(file.path) as stream:
            yield from _checked(reader(stream, settings), settings.max_record_bytes)
    except (UnreadableFile, UnicodeError, pa.ArrowException, *READ_ERRORS) as error:
        yield Record(None, unit="file", reason=_reason_for(error), detail=printable(redact(str(error))))


def _reason_for(error: Exception) -> str:
    if isinstance(error, UnreadableFile):
        return error.reason
    if isinstance(error, EOFError):
        return "truncated"
    return "unreadable" if isinstance(error, OSError) and error.errno else "corrupt"


def _choose_reader(path: str, settings: InputSettings) -> Reader:
    reader = _BY_SUFFIX.get(plain_suffix(path))
    if reader is None:
        with open_binary(path) as stream:
            opening = stream.read(2048).removeprefix(b"\xef\xbb\xbf").lstrip()
        reader = next((reader for pattern, reader in _BY_OPENING.items() if re.match(pattern, opening)), None)
    if reader is None:
        raise UnreadableFile("unknown_type", f"its type is unknown; tsheg reads {' '.join(_BY_SUFFIX)}")
    if reader is read_text:
        reader = _reader_of_text_file(path, settings)
    if reader is read_json:
        with open_binary(path) as stream:
            return read_json_lines if holds_json_lines(stream, settings) else read_json
    return reader


def _reader_of_text_file(path: str, settings: InputSettings) -> Reader:
    """Excel saves a table as .txt, and scrapers do so with JSON."""
    with suppress(*READ_ERRORS), open_binary(path) as stream:
        line = text_stream(stream, "replace").readline(2048)
        if re.match(r'\[?\s*\{\s*"[^"]*"\s*:', line):
            return read_json
        if is_tabbed_header(line, settings.text_field):
            return read_delimited
    return read_text


def _checked(records: Iterator[Record], limit: int) -> Iterator[Record]:
    """Make each record fit to store. A file in which no record could be read is a fault of the file."""
    first_fault: Record | None = None
    any_sound = False
    for record in records:
        try:
            size = len(record.text.encode())
        except UnicodeEncodeError:
            record.text, size = printable(record.text), len(record.text)
            if record.reason is None:
                record.reason, record.detail = "invalid_encoding", "not valid UTF-8 or UTF-16"
        if size > limit:
            refused = too_large(record.position or 0, limit, record.text)
            record.text, record.reason, record.detail = refused.text, refused.reason, refused.detail
        if record.reason:
            record.text = redact_record(record.text)
        for name in ("source_id", "url", "title", "date", "detail"):
            if value := (getattr(record, name) or "")[:LONGEST_FIELD]:
                setattr(record, name, printable(redact_secrets(value)))
        if record.reason in (NO_TEXT_FIELD, AMBIGUOUS, "invalid_json", "invalid_encoding"):
            first_fault = first_fault or record
        else:
            any_sound = True
        yield record
    if first_fault and not any_sound:
        raise UnreadableFile(str(first_fault.reason), str(first_fault.detail))
