"""JSON Lines, JSON arrays, and objects that hold a record under each key."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, cast

from tsheg.formats.readers.fields import TEXT_NAMES, has_text, plain_name, to_record
from tsheg.formats.readers.record import OverlongLine, Record, UnreadableFile, bounded_lines, too_large
from tsheg.formats.streams import READ_ERRORS, text_stream
from tsheg.settings import InputSettings

_DECODER = json.JSONDecoder(strict=False)
_STRUCTURE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[][{}]', re.DOTALL)
_BLANK = re.compile(r"\s*")
# A value cannot be skipped without parsing it, so an oversized one is held, up to this many times the limit.
_LARGEST_VALUE = 8


@dataclass(frozen=True)
class _Broken:
    """A value that does not parse, but whose brackets show where it ends."""

    text: str
    problem: str


def read_json_lines(stream: IO[bytes], settings: InputSettings) -> Iterator[Record]:
    lines = bounded_lines(text_stream(stream, "surrogateescape"), settings.max_record_bytes)
    for number, line in enumerate(lines, start=1):
        if isinstance(line, OverlongLine):
            yield too_large(number, settings.max_record_bytes, line)
        elif line.strip():
            try:
                # Files joined with `cat` carry their byte order marks inside.
                fields = _DECODER.decode(line.lstrip("\ufeff"))
            except (ValueError, RecursionError) as error:
                yield Record(number, line, reason="invalid_json", detail=str(error))
                if line.startswith("{") and not line.endswith(("\n", "\r", "}")):
                    raise UnreadableFile("truncated", f"the file ends inside line {number}") from error
            else:
                yield to_record(number, fields, settings.text_field)


def holds_json_lines(stream: IO[bytes], settings: InputSettings) -> bool:
    """Whether a file named .json has several lines, with a whole object on one of the first."""
    lines: list[str] = []
    with suppress(*READ_ERRORS):
        lines += itertools.islice(
            filter(str.strip, bounded_lines(text_stream(stream, "replace"), settings.max_record_bytes)), 5
        )
    if len(lines) < 2 or lines[0].lstrip().startswith("[") or lines[0].rstrip().endswith(("[", "{", ",")):
        return False
    for line in lines:
        with suppress(ValueError, RecursionError):
            if line.startswith("{") and _DECODER.decode(line):
                return True
    return False


def read_json(stream: IO[bytes], settings: InputSettings) -> Iterator[Record]:
    cursor = _Cursor(text_stream(stream, "surrogateescape"), _LARGEST_VALUE * settings.max_record_bytes)
    positions = itertools.count(1)
    while opening := cursor.peek():
        entries: Iterable[tuple[str | None, Any]] = (
            _records_in_object(cursor, settings.text_field)
            if opening == "{"
            else ((None, cursor.value()) for _ in cursor.items("[]"))
        )
        for key, fields in entries:
            if isinstance(fields, _Broken):
                yield Record(next(positions), fields.text, key, reason="invalid_json", detail=fields.problem)
            else:
                yield to_record(next(positions), fields, settings.text_field, key)


def _records_in_object(cursor: "_Cursor", text_field: str | None) -> Iterator[tuple[str | None, Any]]:
    """The object may be one record, a wrapper around a list of them, or a record under each key."""
    rest: dict[str, Any] = {}
    is_container = is_record = False
    for _ in cursor.items("{}"):
        key = str(cursor.value())
        cursor.take(":")
        if cursor.peek() == "[" and not is_record and plain_name(key) != "comments":
            rest[key], holds_records = [], False
            for _ in cursor.items("[]"):
                item = cursor.value()
                if holds_records := holds_records or has_text(item, text_field):
                    yield from ((None, held) for held in [*rest.pop(key, []), item])
                else:
                    rest[key].append(item)
            is_container |= holds_records
            continue
        value = cursor.value()
        # Beside a URL or a title, an inner object is the rest of the same article.
        is_part = is_record or plain_name(key) in TEXT_NAMES or not {"url", "title"}.isdisjoint(map(plain_name, rest))
        if has_text(value, text_field) and (is_container or not is_part):
            is_container = True
            yield key, value
        else:
            rest[key] = value
            is_record |= not is_container and isinstance(value, str) and has_text({key: value}, text_field)
    if has_text(rest, text_field):
        yield None, rest
    elif is_container:
        yield from ((key, value) for key, value in rest.items() if isinstance(value, dict | _Broken))
    elif _is_by_column(rest, text_field):
        yield from ((key, {name: column[key] for name, column in rest.items()}) for key in next(iter(rest.values())))
    elif rest:
        yield from ((None, record) for record in _inner_records(rest, text_field) or [rest])


def _is_by_column(fields: dict[str, Any], text_field: str | None) -> bool:
    """What pandas writes by default: under each column, the value of each row's number."""
    first = next(iter(fields.values()), None)
    return has_text(dict.fromkeys(fields), text_field) and all(
        isinstance(column, dict) and column.keys() == cast(dict, first).keys() and all(map(str.isdigit, column))
        for column in fields.values()
    )


def _inner_records(value: Any, text_field: str | None) -> list[Any]:
    """The lists of records anywhere inside an API's wrappers."""
    if isinstance(value, dict):
        return [record for inner in value.values() for record in _inner_records(inner, text_field)]
    return value if isinstance(value, list) and any(has_text(item, text_field) for item in value) else []


class _Cursor:
    """Steps through a JSON file's containers and decodes one inner value at a time."""

    def __init__(self, text: IO[str], limit: int) -> None:
        self._text, self._limit = text, limit
        self._buffer, self._at = "", 0
        self._failure: Exception | None = None

    def _fill(self) -> bool:
        """Double what is held. A read error waits until the text before it has been used."""
        if self._failure:
            raise self._failure
        held = len(self._buffer) - self._at
        if held > self._limit:
            raise UnreadableFile("corrupt", f"no valid JSON value ends within {self._limit:,} characters")
        pieces = [self._buffer[self._at :]]
        try:
            for _ in range(held // 1024 + 64):
                pieces.append(self._text.read(1024))
        except READ_ERRORS as error:
            self._failure = error
        self._buffer, self._at = "".join(pieces), 0
        return len(self._buffer) > held or self._failure is not None

    def peek(self) -> str:
        """The next character that is not blank, or an empty string at the end."""
        while True:
            self._at = _BLANK.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._buffer) or not self._fill():
                return self._buffer[self._at : self._at + 1]

    def take(self, character: str) -> None:
        if (found := self.peek()) != character:
            reason = "corrupt" if found else "truncated"
            raise UnreadableFile(reason, f"invalid JSON: expected {character!r}, found {found or 'the end'!r}")
        self._at += 1

    def items(self, brackets: str) -> Iterator[None]:
        """Stop at the start of each item of the container that opens here."""
        self.take(brackets[0])
        while self.peek() != brackets[1]:
            yield
            if self.peek() != brackets[1]:
                self.take(",")
        self.take(brackets[1])

    def _end_of_container(self) -> int | None:
        depth = 0
        for token in _STRUCTURE.finditer(self._buffer, self._at):
            depth += (token[0] in "[{") - (token[0] in "]}")
            if depth <= 0:
                return token.end() if self._buffer[self._at] in "[{" else None
        return None

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except (ValueError, RecursionError) as error:
                if closed := self._end_of_container():
                    broken, self._at = self._buffer[self._at : closed], closed
                    return _Broken(broken, getattr(error, "msg", "nested too deeply"))
                if not self._fill():
                    raise UnreadableFile(
                        "corrupt", f"invalid or truncated JSON: {getattr(error, 'msg', error)}"
                    ) from error
            else:
                # A number at the buffer's edge may go on.
                if end < len(self._buffer) - 2 or not isinstance(value, int | float):
                    self._at = end
                    return value
                length = end - self._at
                if not self._fill():
                    self._at += length
                    return value
