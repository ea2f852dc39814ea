"""Removing the furniture that a document shows by itself. What takes a whole site to tell is left to a later stage."""

import re
from dataclasses import dataclass

import numpy as np

from tsheg.models.boundaries.splitter import load_splitter
from tsheg.models.furniture.candidates import Candidates
from tsheg.models.furniture.scorer import Scorer
from tsheg.text.language import Kind
from tsheg.text.paragraphs import Paragraphs
from tsheg.text.reasons import BOILERPLATE
from tsheg.text.tokens import HAS_LETTER, of_key

DOUBTFUL = 0.05
"""From this score on, a paragraph or an ending may prove to be furniture if its site repeats it."""
# A source may follow a reporter, and a date follow both.
_MOST_ENDINGS = 3
_CONTEXT = 40
_LONGEST_NOTICE = 30
_COPYRIGHT = re.compile(r"^(?:copyright ?)?©|^copyright (?:\(c\) )?\d{4}|all rights reserved\.?$", re.IGNORECASE)
_IS_OF_COPYRIGHT = of_key(("©", "copyright", "reserved").__contains__, bool)
_NO_LETTER = "it has no letter of the language's script"


@dataclass(frozen=True)
class Doubts:
    """For each paragraph that stays, the scores that were too low. They are NaN in a language without a model."""

    scores: np.ndarray
    ending_starts: np.ndarray
    """The first token of its doubtful ending. Without one, the paragraph's end."""
    ending_scores: np.ndarray

    @classmethod
    def none(cls, paragraphs: Paragraphs, score: float = 0) -> "Doubts":
        return cls(np.full(len(paragraphs.ends), score, float), paragraphs.ends.copy(), np.zeros(len(paragraphs.ends)))


def remove_furniture(paragraphs: Paragraphs, is_open: np.ndarray, scorer: Scorer | None) -> Doubts:
    """`is_open` says which paragraphs may be touched."""
    _remove_letterless(paragraphs, is_open)
    if not scorer:
        _remove_copyright_lines(paragraphs, is_open)
        return Doubts.none(paragraphs, np.nan)
    doubts, to_judge = Doubts.none(paragraphs), is_open
    for _ in range(_MOST_ENDINGS):
        ends_before = paragraphs.ends.copy()
        _judge(paragraphs, to_judge, scorer, doubts)
        _remove_letterless_endings(paragraphs, to_judge)
        to_judge = paragraphs.are_left & (paragraphs.ends < ends_before)
        if not to_judge.any():
            break
    _remove_letterless(paragraphs, is_open)
    return doubts


def _judge(paragraphs: Paragraphs, is_open: np.ndarray, scorer: Scorer, doubts: Doubts) -> None:
    candidates = Candidates.of(paragraphs, is_open)
    scores = scorer.scores(paragraphs.tokens, candidates)
    is_whole = ~candidates.is_ending
    doubts.scores[candidates.paragraphs[is_whole]] = scores[is_whole]
    doubts.ending_starts[is_open] = paragraphs.ends[is_open]

    # A paragraph that is furniture as a whole goes whole, so it outranks any score. Otherwise its best ending counts.
    rank = np.where(is_whole, np.where(scores >= scorer.threshold, np.inf, -np.inf), scores)
    best_first = np.lexsort((candidates.starts, -rank, candidates.paragraphs))
    numbers, firsts = np.unique(candidates.paragraphs[best_first], return_index=True)
    best = best_first[firsts]
    is_suspect = rank[best] >= DOUBTFUL
    for number, candidate in zip(numbers[is_suspect].tolist(), best[is_suspect].tolist(), strict=True):
        start, score = candidates.starts[candidate], scores[candidate]
        if score >= scorer.threshold:
            paragraphs.remove(number, BOILERPLATE, f"furniture, with a score of {score:.2f}", start)
        else:
            doubts.ending_starts[number], doubts.ending_scores[number] = start, score


def _remove_letterless(paragraphs: Paragraphs, is_open: np.ndarray) -> None:
    """Rows of symbols and bare numbers. Other scripts have a reason and a setting of their own."""
    letters = paragraphs.count(HAS_LETTER)
    for number in np.flatnonzero(is_open & paragraphs.are_left & (letters == 0)).tolist():
        paragraphs.remove(number, BOILERPLATE, _NO_LETTER)


def _remove_letterless_endings(paragraphs: Paragraphs, is_open: np.ndarray) -> None:
    """Only what would be a sentence of its own goes. The splitter tells that from a value after its label."""
    tokens = paragraphs.tokens
    is_native = (tokens.kinds == Kind.NATIVE) & tokens.values(HAS_LETTER)
    natives = np.flatnonzero(is_native)
    numbers = np.flatnonzero(is_open & (paragraphs.count(is_native) > 0))
    last_natives = natives[np.searchsorted(natives, paragraphs.ends[numbers]) - 1]
    # Most paragraphs end in a syllable and a mark.
    has_more = last_natives + 2 < paragraphs.ends[numbers]
    numbers, last_natives = numbers[has_more], last_natives[has_more]
    if not len(numbers):
        return
    from_offsets = paragraphs.offsets(numbers, np.maximum(last_natives - _CONTEXT, paragraphs.starts[numbers]))
    native_offsets, to_offsets = (
        paragraphs.offsets(numbers, each) for each in (last_natives, paragraphs.ends[numbers])
    )
    spans = zip(paragraphs.owners[numbers], from_offsets, to_offsets, strict=True)
    endings = [paragraphs.texts[owner][start:end].rstrip() for owner, start, end in spans]
    for row, ends in enumerate(
        load_splitter(tokens.language.code, None, "cpu").ends(endings).inner_offsets(len(endings))
    ):
        inner_ends = (from_offsets[row] + offset for offset in ends)
        if cut := next((offset for offset in inner_ends if offset > native_offsets[row]), None):
            paragraphs.remove(numbers[row], BOILERPLATE, _NO_LETTER, paragraphs.token_at(numbers[row], cut))


def _remove_copyright_lines(paragraphs: Paragraphs, is_open: np.ndarray) -> None:
    has_sign = paragraphs.count(_IS_OF_COPYRIGHT) > 0
    for number in np.flatnonzero(is_open & has_sign & (paragraphs.lengths <= _LONGEST_NOTICE)).tolist():
        if _COPYRIGHT.search(paragraphs.text(number).strip()):
            paragraphs.remove(number, BOILERPLATE, "a copyright notice")
