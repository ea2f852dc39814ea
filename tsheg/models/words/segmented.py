"""Text whose words are known, and scoring against it."""

import itertools
from collections.abc import Sequence
from typing import Any

import regex

from tsheg.formats.lines import is_json_lines, json_rows, text_lines
from tsheg.models.scores import Scores
from tsheg.models.words.segmenter import Segmenter

Line = list[str]
"""Words that keep their tsheg, so that they join to running text."""
Document = list[Line]

_LETTERS = regex.compile(r"\p{L}(?:.*[\p{L}\p{M}])?")


def read_segmented(path: str) -> list[Document]:
    """Read JSON Lines with `lines` or `words`, or text with spaces between words."""
    if is_json_lines(path):
        return list(json_rows(path, _from_row))
    lines = [line.split() for line in text_lines(path) if line.strip()]
    return [lines[start : start + 50] for start in range(0, len(lines), 50)]


def _from_row(row: dict[str, Any]) -> Document:
    return [row["words"]] if "words" in row else row["lines"]


def _spans(lines: Document) -> set[tuple[int, int, int]]:
    """Where each word's letters start and end. Punctuation and digits are not scored."""
    return {
        (number, start + letters.start(), start + letters.end())
        for number, line in enumerate(lines)
        for start, word in zip(itertools.accumulate(map(len, line), initial=0), line, strict=False)
        if (letters := _LETTERS.search(word))
    }


def evaluate(segmenter: Segmenter, documents: Sequence[Document]) -> Scores:
    return Scores.of(
        [(_spans(segmenter.words(["".join(line) for line in lines])), _spans(lines)) for lines in documents]
    )
