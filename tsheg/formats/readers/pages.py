"""WARC and WET archives, saved pages and plain text."""

from collections.abc import Iterator
from typing import IO

from fastwarc.warc import ArchiveIterator, WarcRecord, WarcRecordType

from tsheg.formats.html import decode_page
from tsheg.formats.readers.record import Record, UnreadableFile, too_large
from tsheg.formats.streams import text_stream
from tsheg.settings import InputSettings

_CONTENT_RECORDS = (WarcRecordType.response, WarcRecordType.resource, WarcRecordType.conversion)
_PAGE_TYPES = ("text/html", "application/xhtml+xml", "")


def read_text(stream: IO[bytes], settings: InputSettings) -> Iterator[Record]:
    text = text_stream(stream, "surrogateescape")
    pieces, size = [], 0
    try:
        while size <= settings.max_record_bytes and (piece := text.read(1024)):
            pieces.append(piece)
            size += len(piece)
    finally:
        # Also after a read error: what was readable is kept.
        if pieces:
            yield Record(1, "".join(pieces))


def read_html(stream: IO[bytes], settings: InputSettings) -> Iterator[Record]:
    content = stream.read(settings.max_record_bytes + 1)
    if len(content) > settings.max_record_bytes:
        yield too_large(1, settings.max_record_bytes)
    else:
        yield Record(1, decode_page(content), is_html=True)


def read_warc(stream: IO[bytes], settings: InputSettings) -> Iterator[Record]:
    entries = ArchiveIterator(stream, parse_http=False, fsspec_args=False)
    for position, entry in enumerate(entries, start=1):
        if entry.record_type in _CONTENT_RECORDS:
            record = _payload(entry, position, settings.max_record_bytes)
            record.source_id = entry.record_id
            record.url = (entry.headers.get("WARC-Target-URI") or "").strip("<>") or None
            yield record


def _payload(entry: WarcRecord, position: int, limit: int) -> Record:
    if entry.content_length > limit:
        return too_large(position, limit)
    # Reading the block first tells a cut archive from a bad response, and leaves the stream at the next record.
    block = entry.reader.read()
    if len(block) < entry.content_length:
        raise UnreadableFile("truncated", f"the file ends inside record {position}")
    entry.set_bytes_content(block)
    media_type, charset = entry.headers.get("Content-Type") or "", None
    try:
        if entry.is_http:
            entry.parse_http(auto_decode="all", quirks_mode=True)
            media_type, charset = entry.http_content_type or "", entry.http_charset
            if (status := entry.http_headers.status_code or 0) // 100 != 2:  # type: ignore[union-attr]
                return Record(position, reason="http_status", detail=f"status {status}")
        media_type = media_type.partition(";")[0].strip().lower()
        if media_type not in (*_PAGE_TYPES, "text/plain"):
            return Record(position, reason="not_text", detail=media_type)
        content = entry.reader.read(limit + 1)
    except OSError as error:
        return Record(position, reason="invalid_record", detail=str(error))
    if len(content) > limit:
        return too_large(position, limit)
    charset = charset or ("utf-8" if entry.record_type == WarcRecordType.conversion else None)
    return Record(position, decode_page(content, charset), is_html=media_type in _PAGE_TYPES)
