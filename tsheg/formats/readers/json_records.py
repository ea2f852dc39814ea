"""JSON Lines, JSON arrays, and objects that hold their records under keys."""

import itertools
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from typing import Any, cast

from tsheg.formats.damage import Damage
from tsheg.formats.decoding import opening_text, text_stream
from tsheg.formats.limits import DEEPEST_JSON, LARGEST_JSON_VALUE
from tsheg.formats.readers.fields import (
    DEEPEST_FIELD,
    NO_TEXT_FIELD,
    TEXT_NAMES,
    has_text,
    is_too_deep,
    plain_name,
    to_record,
    too_deep,
)
from tsheg.formats.readers.json_cursor import BETWEEN_VALUES, DECODER, Broken, Cursor, problem_of
from tsheg.formats.readers.lines import OverlongLine, bounded_lines, has_ended
from tsheg.formats.readers.record import Record, file_record, too_large
from tsheg.formats.streams import CHUNK, Stream
from tsheg.settings import InputSettings

_OPENS_ARRAY = re.compile(r'\[\s*[{"\[]')
_HOLDS_OBJECTS = re.compile(r'\{.*?[\[:]\s*\{\s*"', re.DOTALL)
_HOLDS_LIST_OF_OBJECTS = re.compile(r'\{.*?\[\s*\{\s*"', re.DOTALL)
_NEXT_TOP_LEVEL = re.compile(r"\n(?=[\[{])")
_FIRST_LINES = 5
# An inner object of more characters, or an object of more keys, is taken for a collection and not parsed whole.
_LARGEST_WRAPPED, _MOST_FIELDS = 1 << 20, 1000

Entry = tuple[str | None, Any]
"""A record's name in a keyed file, and its value."""


def read_json(stream: Stream, settings: InputSettings) -> Iterator[Record]:
    """The content says which form a file has, as .json and .jsonl are often mixed up."""
    reader = _read_lines if _holds_lines(stream, settings.max_record_bytes) else _read_values
    return reader(stream, settings)


def _holds_lines(stream: Stream, limit: int) -> bool:
    size = CHUNK
    while size <= limit and len(opening := stream.peek(size)) == size and opening.count(b"\n") < _FIRST_LINES:
        size *= 4
    lines = list(itertools.islice(filter(str.strip, re.split("[\r\n]+", opening_text(stream, size))), _FIRST_LINES))
    if len(lines) < 2 or _OPENS_ARRAY.match(lines[0].lstrip() + lines[1]):
        return False
    is_indented = lines[0].rstrip().endswith(("{", "["))
    return not is_indented and any(line.startswith("{") and _values_in_line(line) for line in lines)


def _read_lines(stream: Stream, settings: InputSettings) -> Iterator[Record]:
    number = 0
    for number, line in bounded_lines(stream, settings.max_record_bytes):
        if isinstance(line, OverlongLine):
            yield too_large(number, settings.max_record_bytes, line)
            continue
        try:
            values = [DECODER.decode(line)]
        except (ValueError, RecursionError) as error:
            if not line.strip("\ufeff\0 \t\r\n"):
                continue
            values = _values_in_line(line) or _after_a_crash(line, error)
            if isinstance(values[-1], Broken) and line.startswith("{") and not has_ended(line) and line[-1] != "}":
                raise Damage("truncated", f"the file ends inside line {number}", line) from error
        for value in values:
            yield from _records_of(itertools.repeat(number), None, value, settings)
    # A line that is whole but for its line feed is still a record.
    if stream.cut and (values := _values_in_line(stream.cut.text)):
        stream.cut.text = ""
        for value in values:
            yield from _records_of(itertools.repeat(number + 1), None, value, settings)


def _values_in_line(line: str) -> list[Any]:
    """Objects with a comma after them, or with no line feed between them. Empty unless all are sound."""
    values, at = [], 0
    with suppress(ValueError, RecursionError):
        while (at := BETWEEN_VALUES.match(line, at).end()) < len(line):  # type: ignore[union-attr]
            value, at = DECODER.raw_decode(line, at)
            values.append(value)
        return values if all(isinstance(value, dict) for value in values) else []
    return []


def _after_a_crash(line: str, error: Exception) -> list[Any]:
    """A scraper that is started again appends a whole record to the cut one."""
    first_key = line[: line.find(":") + 1]
    start = line.rfind(first_key) if first_key.startswith('{"') else 0
    whole = _values_in_line(line[start:]) if start else []
    return [Broken(line[:start] if whole else line, error), *whole]


def _read_values(stream: Stream, settings: InputSettings) -> Iterator[Record]:
    limit = settings.max_record_bytes
    cursor, positions = Cursor(text_stream(stream), LARGEST_JSON_VALUE * limit), itertools.count(1)
    while opening := cursor.peek():
        try:
            entries: Iterable[Entry] = (
                _entries_of_object(cursor, settings)
                if opening == "{"
                else ((None, cursor.value()) for _ in cursor.items("[]"))
            )
            for key, value in entries:
                yield from _records_of(positions, key, value, settings)
        except Damage as damage:
            if damage.reason != "corrupt":
                raise
            damage.text += cursor.skip_to(_NEXT_TOP_LEVEL, keep=limit // 4)
            if not cursor.peek():
                raise
            yield file_record(damage)


def _records_of(positions: Iterator[int], key: str | None, value: Any, settings: InputSettings) -> Iterator[Record]:
    """A value is one record, or an API's wrapper around several."""
    position = next(positions)
    if is_too_deep(value) or (isinstance(value, Broken) and _is_too_deep_to_parse(value)):
        yield too_deep(position)
    elif isinstance(value, Broken):
        yield Record(position, value.text, key, reason="invalid_json", detail=problem_of(value.error))
    else:
        record = to_record(position, value, settings, key)
        may_wrap = record.reason == NO_TEXT_FIELD or isinstance(value, list)
        inner = _inner_records(value, settings.text_field) if may_wrap else []
        if not inner:
            yield record
        for fields, place in zip(inner, itertools.chain([position], positions), strict=False):
            yield to_record(place, fields, settings)


def _is_too_deep_to_parse(value: Broken) -> bool:
    return isinstance(value.error, RecursionError) and value.text.count("[") + value.text.count("{") > DEEPEST_JSON


def _inner_records(value: Any, text_field: str | None) -> list[Any]:
    if isinstance(value, dict):
        inners = (inner for name, inner in value.items() if plain_name(name) != "comments")
        return [record for inner in inners for record in _inner_records(inner, text_field)]
    return value if isinstance(value, list) and any(has_text(item, text_field) for item in value) else []


def _entries_of_object(cursor: Cursor, settings: InputSettings, depth: int = 1) -> Iterator[Entry]:
    """The object may be one record, a wrapper around a list of them, or have a record under each key."""
    text_field = settings.text_field
    rest: dict[str, Any] = {}
    is_container = is_record = has_url_or_title = False
    for _ in cursor.items("{}"):
        if isinstance(key := cursor.key(), Broken):
            yield None, key
            continue
        # Beside a text, a URL or a title, an inner object is the rest of the same article.
        is_part = not is_container and (is_record or has_url_or_title or plain_name(key) in TEXT_NAMES)
        if cursor.peek() == "[" and not is_record and plain_name(key) != "comments":
            is_container |= yield from _entries_of_list(cursor, settings, rest, key)
        elif not (is_part or is_container) and depth < DEEPEST_FIELD and _is_large_wrapper(cursor):
            is_container = True
            yield from _entries_of_object(cursor, settings, depth + 1)
        elif has_text(value := cursor.value(), text_field) and not is_part:
            is_container = True
            yield key, value
        else:
            rest[key] = value
            is_record |= not is_container and isinstance(value, str) and has_text({key: value}, text_field)
            has_url_or_title |= plain_name(key) in ("url", "title")
        if len(rest) > _MOST_FIELDS and not is_record:
            is_container = True
            yield from rest.items()
            rest.clear()
    yield from _entries_of_rest(rest, is_container, text_field)


def _is_large_wrapper(cursor: Cursor) -> bool:
    """Whether the object ahead holds others, and is too large or too damaged to parse whole."""
    if cursor.peek() != "{" or (state := cursor.probe(_LARGEST_WRAPPED)) == "sound":
        return False
    # A damaged record with an object inside must stay in one piece.
    return bool((_HOLDS_LIST_OF_OBJECTS if state == "broken" else _HOLDS_OBJECTS).match(cursor.ahead(1000)))


def _entries_of_list(
    cursor: Cursor, settings: InputSettings, rest: dict[str, Any], key: str
) -> Generator[Entry, None, bool]:
    """Yield the items if they are records, and return True. Otherwise the list is a field, and goes into `rest`."""
    held: list[Any] = []
    start, holds_records = cursor.consumed, False
    for _ in cursor.items("[]"):
        held.append(item := cursor.value())
        is_too_long_for_a_field = isinstance(item, dict) and cursor.consumed - start > settings.max_record_bytes
        if holds_records := holds_records or is_too_long_for_a_field or has_text(item, settings.text_field):
            yield from ((None, each) for each in held)
            held.clear()
    if not holds_records:
        rest[key] = held
    return holds_records


def _entries_of_rest(rest: dict[str, Any], is_container: bool, text_field: str | None) -> Iterable[Entry]:
    """What is left of an object once the records in it have been taken."""
    if rows := _rows_of_table(rest, text_field):
        return rows
    broken = [(key, value) for key, value in rest.items() if isinstance(value, Broken)]
    sound = {key: value for key, value in rest.items() if not isinstance(value, Broken)}
    objects = [(key, value) for key, value in sound.items() if isinstance(value, dict)]
    if not has_text(sound, text_field) and (is_container or len(objects) == len(sound) != 1):
        return [*objects, *broken]
    return [(None, sound), *broken]


def _rows_of_table(table: dict[str, Any], text_field: str | None) -> list[Entry]:
    """The rows of a data frame that was saved by column, or with pandas' orient="split"."""
    names, rows = table.get("columns"), table.get("data")
    if isinstance(names, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return [(None, dict(zip(map(str, names), row, strict=False))) for row in rows]
    if not has_text(dict.fromkeys(table), text_field):
        return []
    first, *others = columns = list(table.values())
    if all(isinstance(column, dict) and column.keys() == cast(dict, first).keys() for column in columns):
        is_numbered = all(map(str.isdigit, first))
        return [(key, {name: column[key] for name, column in table.items()}) for key in first if is_numbered]
    if others and all(isinstance(column, list) and len(column) == len(first) for column in columns):
        return [(None, dict(zip(table, row, strict=True))) for row in zip(*columns, strict=True)]
    return []
