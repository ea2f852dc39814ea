"""What leaves each document before it is filtered and compared: other languages, furniture, doubles and overlaps."""

from dataclasses import dataclass

import numpy as np

from tsheg.models.furniture.removal import Doubts, remove_furniture
from tsheg.models.furniture.scorer import shipped_scorer
from tsheg.settings import FilterSettings
from tsheg.text.doubles import remove_doubles
from tsheg.text.filters import Rejection, first_rejection, measure
from tsheg.text.foreign import remove_other_languages, remove_other_scripts
from tsheg.text.language import Language
from tsheg.text.overlap import Benchmark
from tsheg.text.paragraphs import Paragraphs, Removal
from tsheg.text.reasons import EXCLUDED, WRONG_SCRIPT
from tsheg.text.tokens import Tokens
from tsheg.transforms.tables import OLD_DOCUMENT

# The lines of a menu are shorter than this, and those of verse are not.
_SHORTEST_LINE = 6
_OVERLAPS = "it overlaps an excluded text"


@dataclass(frozen=True)
class Trimmed:
    paragraphs: Paragraphs
    remaining: Tokens
    doubts: Doubts
    rejections: list[Rejection | None]
    """For each record."""


def trim(records: list[dict], language: Language, settings: FilterSettings, benchmark: Benchmark | None) -> Trimmed:
    """One scan of the texts serves this, the filters and the keys."""
    texts = [record["text"] for record in records]
    paragraphs = Paragraphs(texts, Tokens.of(texts, language))
    is_old = np.array([bool(record[OLD_DOCUMENT.name]) for record in records], bool)
    is_open = np.array(list(map(_may_be_trimmed, records)), bool)[paragraphs.owners]

    remove_other_scripts(paragraphs, is_open, settings)
    remove_other_languages(paragraphs, is_open & ~is_old[paragraphs.owners], settings)
    doubts = Doubts.none(paragraphs)
    if settings.remove_furniture:
        doubts = remove_furniture(paragraphs, is_open, shipped_scorer(language.code))
    if settings.remove_doubles:
        remove_doubles(paragraphs, is_open)
    # A document of an old corpus stays, even if it is all furniture.
    for owner in np.flatnonzero(is_old & (paragraphs.sum_by_text(paragraphs.lengths) == 0)).tolist():
        paragraphs.restore(owner)
    if benchmark:
        overlaps = paragraphs.count(benchmark.overlapping(paragraphs.tokens))
        for number in np.flatnonzero(overlaps).tolist():
            paragraphs.remove(number, EXCLUDED, _OVERLAPS)

    remaining = paragraphs.remaining_tokens()
    return Trimmed(paragraphs, remaining, doubts, _rejections(paragraphs, remaining, is_old, settings))


def _may_be_trimmed(record: dict) -> bool:
    """tsheg's own output is clean already."""
    return not (record["lines_are_sentences"] or (record[OLD_DOCUMENT.name] or {}).get("is_without_furniture"))


def _rejections(
    paragraphs: Paragraphs, remaining: Tokens, is_old: np.ndarray, settings: FilterSettings
) -> list[Rejection | None]:
    longest_lines = np.zeros(len(is_old), int)
    np.maximum.at(longest_lines, paragraphs.owners, paragraphs.lengths)
    rejections: list[Rejection | None] = []
    as_read = None
    for number, document in enumerate(measure(paragraphs.remaining_texts(), remaining, settings)):
        removals = paragraphs.removals[number]
        is_emptied = len(document.words) < (1 if is_old[number] else settings.min_length)
        is_mostly_foreign = _characters(removals, WRONG_SCRIPT) > len(document.text)
        is_foreign_page = is_mostly_foreign and longest_lines[number] < _SHORTEST_LINE
        if is_emptied and _characters(removals, EXCLUDED):
            rejections.append((EXCLUDED, _OVERLAPS))
        elif is_old[number]:
            rejections.append(None)
        elif removals and (is_emptied or is_foreign_page):
            # The text as it was read shows the cause, such as its encoding.
            as_read = as_read or list(measure(paragraphs.texts, paragraphs.tokens, settings))
            rejections.append(first_rejection(as_read[number], settings) or _emptied_by(removals))
        else:
            rejections.append(first_rejection(document, settings))
    return rejections


def _characters(removals: list[Removal], reason: str) -> int:
    return sum(each.end - each.start for each in removals if each.reason == reason)


def _emptied_by(removals: list[Removal]) -> Rejection:
    reason = max(sorted({each.reason for each in removals}), key=lambda reason: _characters(removals, reason))
    return reason, "too short without the paragraphs that leave for this reason"
