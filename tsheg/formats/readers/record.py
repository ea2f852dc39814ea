"""What every reader yields, and how it gives up."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

# Past this much of one record, the stream is taken to have no end.
_LONGEST_SKIP = 2**31
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass
class Record:
    position: int | None
    """From 1: the line in JSON Lines and CSV, otherwise the record's number."""
    text: str = ""
    source_id: str | None = None
    url: str | None = None
    title: str | None = None
    date: str | None = None
    is_html: bool = False
    unit: str = "document"
    reason: str | None = None
    detail: str | None = None


class UnreadableFile(Exception):
    """The rest of the file is lost. The records before it stand."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


def too_large(position: int, limit: int, start: str = "") -> Record:
    return Record(position, start[:1000], reason="too_large", detail=f"over input.max_record_bytes ({limit:,})")


def printable(text: str) -> str:
    """Undecodable bytes, which the readers keep as surrogates, become U+FFFD."""
    return _SURROGATE.sub("\ufffd", text)


class OverlongLine(str):
    """The start of a line whose rest was skipped."""


def bounded_lines(text: IO[str], limit: int) -> Iterator[str]:
    while line := text.readline(limit + 1):
        if len(line) <= limit:
            yield line
            continue
        yield OverlongLine(line[:1000])
        skipped = 0
        while line and line[-1] not in "\r\n":
            line = text.readline(1 << 20)
            skipped += len(line)
            if skipped > _LONGEST_SKIP:
                raise UnreadableFile("endless_record", f"a line goes on for over {_LONGEST_SKIP:,} characters")
