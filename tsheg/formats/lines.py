"""Small line-based files that are read whole or not at all: labels, word lists, standard input."""

import json
import sys
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from tsheg.errors import TshegError
from tsheg.formats.streams import READ_ERRORS, open_binary, plain_suffix, text_stream
from tsheg.formats.urls import redact

Row = TypeVar("Row")
STANDARD_INPUT = "-"


def _name(path: str) -> str:
    return "standard input" if path == STANDARD_INPUT else redact(path)


def is_json_lines(path: str) -> bool:
    return plain_suffix(path) in (".jsonl", ".ndjson", ".jl", ".json")


def text_lines(path: str) -> Iterator[str]:
    try:
        with sys.stdin.buffer if path == STANDARD_INPUT else open_binary(path) as stream:
            yield from text_stream(stream)
    except UnicodeError as error:
        raise TshegError(f"{_name(path)}: not UTF-8 or UTF-16 text ({error})") from error
    except READ_ERRORS as error:
        raise TshegError(f"{_name(path)}: {getattr(error, 'strerror', None) or error}") from error


def json_rows(path: str, parse: Callable[[dict[str, Any]], Row]) -> Iterator[Row]:
    """`parse` of each row. A row that it cannot take is an error that names the line."""
    for number, line in enumerate(text_lines(path), start=1):
        if line.strip():
            try:
                row = parse(json.loads(line))
            except KeyError as error:
                raise TshegError(f"{_name(path)}, line {number}: the row has no field {error}") from error
            except (ValueError, TypeError) as error:
                raise TshegError(f"{_name(path)}, line {number}: {error}") from error
            yield row


def read_texts(path: str) -> list[str]:
    """The `text` of each row of JSON Lines, or each line of plain text."""
    return list(json_rows(path, lambda row: row["text"]) if is_json_lines(path) else text_lines(path))
