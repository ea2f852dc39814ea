"""Finding the records in JSON that wraps them: an API's reply, a keyed file, a saved data frame."""

import re
from collections.abc import Iterator
from typing import Any

from tsheg.formats.readers.fields import DEEPEST_FIELD, TEXT_NAMES, has_text, is_paragraph, plain_name
from tsheg.formats.readers.json_cursor import Broken, Cursor
from tsheg.settings import InputSettings

Entry = tuple[str | None, Any]
"""A record's name in a keyed file, and its value."""

SHORTEST_ARTICLE = 100
"""A text field of fewer characters may be only a wrapper's label, such as "content": "ok"."""
LARGEST_PARSED = 1 << 20
"""An object of more characters may be a collection, and is then not parsed whole."""
_MOST_FIELDS = 1000
_HOLDS_OBJECTS = re.compile(r'\{.*?[\[:]\s*\{\s*"', re.DOTALL)
_HOLDS_LIST_OF_OBJECTS = re.compile(r'\{.*?\[\s*\{\s*"', re.DOTALL)
_RECORD_NAME = re.compile(r"[\d/]")


def inner_entries(value: Any, text_field: str | None, name: str = "") -> list[Entry]:
    """The records anywhere inside a parsed value."""
    if isinstance(value, list):
        return [(None, item) for item in value] if any(_is_record(name, item, text_field) for item in value) else []
    if not isinstance(value, dict):
        return []
    if len(value) > 1 and all(has_text(inner, text_field) for inner in value.values()):
        return list(value.items())
    return [entry for key, inner in value.items() for entry in inner_entries(inner, text_field, key)]


def _is_record(list_name: str, item: Any, text_field: str | None) -> bool:
    return plain_name(list_name) != "comments" and has_text(item, text_field) and not is_paragraph(list_name, item)


class ObjectReader:
    """Streams one object, which may be a record, a wrapper around records, or have a record under each key."""

    def __init__(self, cursor: Cursor, settings: InputSettings, depth: int = 1) -> None:
        self._cursor, self._settings, self._depth = cursor, settings, depth
        self._fields: dict[str, Any] = {}
        """The members that have not been given out as records."""
        self._holds_records = False
        self._is_keyed = False
        """It has too many members to be a record, so each of them is one."""
        self._has_article = self._has_url_or_title = False

    def entries(self) -> Iterator[Entry]:
        for _ in self._cursor.items("{}"):
            key = self._cursor.key()
            yield from [(None, key)] if isinstance(key, Broken) else self._member(key)
            self._is_keyed |= len(self._fields) > _MOST_FIELDS and not self._has_article
            if self._is_keyed:
                yield from self._fields.items()
                self._fields.clear()
        yield from self._rest()

    def _member(self, key: str) -> Iterator[Entry]:
        cursor, text_field = self._cursor, self._settings.text_field
        is_container = self._holds_records or self._is_keyed
        # Beside a text, a URL or a title, an inner object is the rest of the same article.
        is_part = not is_container and (self._has_article or self._has_url_or_title or plain_name(key) in TEXT_NAMES)
        if cursor.peek() == "[" and not self._has_article:
            yield from self._list(key)
        elif not is_part and not is_container and self._is_at_large_wrapper():
            self._holds_records = True
            yield from ObjectReader(cursor, self._settings, self._depth + 1).entries()
        elif has_text(value := cursor.value(), text_field) and not is_part:
            self._holds_records = True
            yield key, value
        else:
            self._fields[key] = value
            is_long = isinstance(value, str) and len(value) >= SHORTEST_ARTICLE
            self._has_article |= is_long and not is_container and has_text({key: value}, text_field)
            self._has_url_or_title |= plain_name(key) in ("url", "title")

    def _is_at_large_wrapper(self) -> bool:
        """Whether the object ahead holds others, and is too large or too damaged to parse whole."""
        cursor = self._cursor
        if self._depth == DEEPEST_FIELD or cursor.peek() != "{" or (state := cursor.probe(LARGEST_PARSED)) == "sound":
            return False
        # A damaged record with an object inside must stay in one piece.
        return bool((_HOLDS_LIST_OF_OBJECTS if state == "broken" else _HOLDS_OBJECTS).match(cursor.ahead(1000)))

    def _list(self, key: str) -> Iterator[Entry]:
        """Its items if they are records. Otherwise the list is a field."""
        cursor, settings = self._cursor, self._settings
        held: list[Any] = []
        start, has_records = cursor.consumed, False
        for _ in cursor.items("[]"):
            held.append(item := cursor.value())
            is_too_long_for_a_field = isinstance(item, dict) and cursor.consumed - start > settings.max_record_bytes
            has_records = has_records or is_too_long_for_a_field or _is_record(key, item, settings.text_field)
            if has_records:
                self._holds_records = True
                yield from ((None, each) for each in held)
                held.clear()
        if not has_records:
            self._fields[key] = held

    def _rest(self) -> list[Entry]:
        """What is left at the object's end."""
        text_field = self._settings.text_field
        broken: list[Entry] = [(key, value) for key, value in self._fields.items() if isinstance(value, Broken)]
        fields = {key: value for key, value in self._fields.items() if not isinstance(value, Broken)}
        if rows := _rows_of_table(fields, text_field):
            return rows + broken
        if has_text(fields, text_field):
            return [(None, fields), *broken]
        if self._holds_records:
            # A wrapper's status and page number are no records. What could be text is listed.
            texts = [(key, value) for key, value in fields.items() if len(str(value)) >= SHORTEST_ARTICLE]
            return [(key, value if isinstance(value, dict) else {key: value}) for key, value in texts] + broken
        are_objects = len(fields) != 1 and all(isinstance(value, dict) for value in fields.values())
        are_texts = all(isinstance(value, str) and _RECORD_NAME.search(key) for key, value in fields.items())
        return [*(fields.items() if are_objects or are_texts else [(None, fields)]), *broken]


def _rows_of_table(table: dict[str, Any], text_field: str | None) -> list[Entry]:
    """The rows of a data frame that was saved by column, or with pandas' orient="split"."""
    names, rows = table.get("columns"), table.get("data")
    if isinstance(names, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return [(None, dict(zip(map(str, names), row, strict=False))) for row in rows]
    if not has_text(dict.fromkeys(table), text_field):
        return []
    first, *others = columns = list(table.values())
    if all(isinstance(column, dict) and column.keys() == first.keys() for column in columns):
        is_indexed = all(map(_RECORD_NAME.search, first))
        return [(key, {name: column[key] for name, column in table.items()}) for key in first if is_indexed]
    if others and all(isinstance(column, list) and len(column) == len(first) for column in columns):
        return [(None, dict(zip(table, row, strict=True))) for row in zip(*columns, strict=True)]
    return []
