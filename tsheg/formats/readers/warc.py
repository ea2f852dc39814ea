"""WARC and WET archives, saved pages and plain text."""

from collections.abc import Iterator
from typing import IO, Any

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
    if size > settings.max_record_bytes:
        raise _file_too_large(settings)


def _file_too_large(settings: InputSettings) -> UnreadableFile:
    return UnreadableFile("too_large", f"it is one record, over input.max_record_bytes ({settings.max_record_bytes:,})")


def read_html(stream: IO[bytes], settings: InputSettings) -> Iterator[Record]:
    content = stream.read(settings.max_record_bytes + 1)
    if len(content) > settings.max_record_bytes:
        yield too_large(1, settings.max_record_bytes)
        raise _file_too_large(settings)
    yield Record(1, decode_page(content), is_html=True)


class _Watched:
    """fastwarc ends quietly at a cut header, so the stream's last bytes must be seen."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.head, self.tail = stream, b"", b""

    def read(self, size: int = -1) -> bytes:
        # One step of decompression at a time, so that a cut loses nothing before it.
        content = getattr(self._stream, "read1", self._stream.read)(size)
        self.head, self.tail = self.head or content[:4], (self.tail + content[-4:])[-4:]
        return content

    def __getattr__(self, name: str) -> Any:
        if name.startswith("read"):
            raise AttributeError(name)
        return getattr(self._stream, name)


def read_warc(stream: IO[bytes], settings: InputSettings) -> Iterator[Record]:
    watched = _Watched(stream)
    for position, entry in enumerate(ArchiveIterator(watched, parse_http=False, fsspec_args=False), start=1):  # type: ignore[arg-type]
        if "Content-Length" not in entry.headers:
            raise UnreadableFile("truncated", f"record {position} has no length")
        if entry.record_type in _CONTENT_RECORDS:
            record = _payload(entry, position, settings.max_record_bytes)
            record.source_id = entry.record_id
            record.url = (entry.headers.get("WARC-Target-URI") or "").strip("<>") or None
            yield record
    if watched.head.startswith(b"WARC") and not watched.tail.endswith((b"\r\n\r\n", b"\n\n")):
        raise UnreadableFile("truncated", "the file ends inside a record")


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
        # Some crawlers save the decoded page under the headers of the encoded one.
        if (body := block.partition(b"\r\n\r\n")[2]).lstrip().startswith(b"<"):
            return Record(position, decode_page(body, charset), is_html=True)
        return Record(position, reason="invalid_record", detail=str(error))
    if len(content) > limit:
        return too_large(position, limit)
    charset = charset or ("utf-8" if entry.record_type == WarcRecordType.conversion else None)
    return Record(position, decode_page(content, charset), is_html=media_type in _PAGE_TYPES)
