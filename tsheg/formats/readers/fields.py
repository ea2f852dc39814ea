"""Finding the text, id, URL, title and date among a record's fields."""

import html
import re
from collections.abc import Iterator, Mapping
from html.entities import html5
from typing import Any

from tsheg.formats.readers.record import Record

TEXT_NAMES = ("text", "content", "body", "article", "articlebody", "maintext", "fulltext", "rawcontent", "paragraphs")
HTML_NAMES = ("html", "rawhtml", "contenthtml", "bodyhtml")
_METADATA_NAMES = {
    "source_id": ("sourceid", "id", "docid", "uid"),
    "url": ("url", "link", "uri", "sourceurl"),
    "title": ("title", "headline"),
    "date": ("date", "published", "publishedat", "publishdate", "datepublish", "datepublished", "pubdate", "timestamp"),
}
_MARKUP = re.compile(r"</(?:p|div|body|html|span|article)>|<br\s*/?>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:(\w{2,32};)|#\d{1,7};|#[xX][\da-fA-F]{1,6};)", re.ASCII)
_DEEPEST = 4
NO_TEXT_FIELD, AMBIGUOUS = "no_text_field", "ambiguous_text_field"

Path = tuple[str, ...]


def plain_name(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "").replace(" ", "")


def _leaves(fields: Mapping[str, Any], path: Path = ()) -> Iterator[tuple[Path, Any]]:
    for name, value in fields.items():
        if isinstance(value, dict) and len(path) < _DEEPEST:
            yield from _leaves(value, (*path, name))
        else:
            yield (*path, name), value


def _as_text(value: Any) -> str | None:
    """A list of strings is a text's paragraphs."""
    if isinstance(value, bytes):
        return value.decode("utf-8", "surrogateescape")
    if isinstance(value, list) and all(isinstance(item, str | None) for item in value):
        return "\n".join(filter(None, value))
    return value if isinstance(value, str) else None


def _unescape(text: str) -> str:
    """A scraper that strips tags leaves the entities. Only whole ones are read, so `?a=1&copy=2` stays."""
    return _ENTITY.sub(lambda found: html5.get(found[1], found[0]) if found[1] else html.unescape(found[0]), text)


def _name_of(path: Path) -> str:
    # WordPress's API wraps each field as {"rendered": ...}.
    return plain_name(path[-2] if path[-1] == "rendered" and len(path) > 1 else path[-1])


def _text_paths(leaves: dict[Path, Any], text_field: str | None) -> list[Path]:
    if text_field:
        return [path for path in leaves if ".".join(path).strip().lower() == text_field.lower()]
    named = [path for path in leaves if _name_of(path) in TEXT_NAMES + HTML_NAMES]
    filled = [path for path in named if _as_text(leaves[path])] or named[:1]

    def rank(path: Path) -> tuple[int, bool, bool]:
        return len(path), _name_of(path) != "text", _name_of(path) in HTML_NAMES

    return [path for path in filled if rank(path) == min(map(rank, filled))]


def has_text(value: Any, text_field: str | None) -> bool:
    return isinstance(value, dict) and bool(_text_paths(dict(_leaves(value)), text_field))


def to_record(position: int, fields: Any, text_field: str | None, key: str | None = None) -> Record:
    """`key` is the record's name in a keyed file."""
    if isinstance(fields, str):
        return Record(position, fields, key)
    if not isinstance(fields, dict):
        return Record(position, str(fields), key, reason="invalid_record", detail="not an object")
    leaves = dict(_leaves(fields))
    shallowest_last = sorted(leaves.items(), key=lambda leaf: -len(leaf[0]))
    values = {
        _name_of(path): value
        for path, value in shallowest_last
        if value not in (None, "") and value == value and not isinstance(value, list | dict)
    }
    record = Record(position)
    for column, names in _METADATA_NAMES.items():
        setattr(record, column, next((str(values[name]) for name in names if name in values), None))
    record.source_id = record.source_id or key
    record.title = record.title and _unescape(record.title)

    paths = _text_paths(leaves, text_field)
    if len(paths) != 1:
        record.reason = AMBIGUOUS if paths else NO_TEXT_FIELD
        problem = "several fields could be the text" if paths else f"no field {text_field or 'for the text'}"
        listed = ", ".join(".".join(path) for path in list(leaves)[:40])
        record.detail = f"{problem}; choose with --text-field from: {listed}"
        record.text = str(fields)
    elif (text := _as_text(value := leaves[paths[0]])) is not None:
        record.is_html = _MARKUP.search(text) is not None
        record.text = text if record.is_html else _unescape(text)
    elif value is not None:
        record.text, record.reason, record.detail = str(value), "invalid_record", f"{'.'.join(paths[0])} is not text"
    return record
