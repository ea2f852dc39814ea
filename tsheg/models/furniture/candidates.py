"""What could be furniture: a short paragraph, or the last clauses of one near either end of its text."""

from dataclasses import dataclass

import numpy as np

from tsheg.text.arrays import ranges, sums_before_and_after
from tsheg.text.language import Kind
from tsheg.text.paragraphs import Paragraphs
from tsheg.text.tokens import of_key

# In tokens. A bare link has many.
_LONGEST_PARAGRAPH, _LONGEST_ENDING = 110, 70
_NEAR_AN_END = 4
_IS_BRACKET = of_key("(".__eq__, bool)


@dataclass(frozen=True)
class Candidates:
    """Each array has an element for each candidate, which is a range of tokens that ends where its paragraph does."""

    paragraphs: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    is_ending: np.ndarray
    paragraphs_before: np.ndarray
    words_after: np.ndarray
    """In the rest of its text."""

    @classmethod
    def of(cls, paragraphs: Paragraphs, is_open: np.ndarray) -> "Candidates":
        tokens, starts, ends = paragraphs.tokens, paragraphs.starts, paragraphs.ends
        is_open = is_open & paragraphs.are_left
        before, after = sums_before_and_after(paragraphs.are_left, paragraphs.owners)
        _, words_after = sums_before_and_after(paragraphs.lengths, paragraphs.owners)
        is_short = ends - starts <= _LONGEST_PARAGRAPH
        # A text of several clauses without a line break is a brief, whatever it ends in.
        is_brief = (before + after == 0) & (paragraphs.count(tokens.kinds == Kind.MARK) > 1)
        whole = np.flatnonzero(is_open & is_short & ~is_brief)

        outer = np.flatnonzero(is_open & ((after < _NEAR_AN_END) | (is_short & (before < _NEAR_AN_END))))
        earliest = np.maximum(starts[outer] + 1, ends[outer] - _LONGEST_ENDING)
        positions, holders = ranges(earliest, ends[outer] - earliest), np.repeat(outer, ends[outer] - earliest)
        is_bracket = tokens.values(_IS_BRACKET, positions)
        follows_mark, is_mark = (tokens.kinds[positions - step] == Kind.MARK for step in (1, 0))
        starts_clause = (follows_mark & ~is_mark) | is_bracket

        numbers = np.concatenate([whole, holders[starts_clause]])
        firsts = np.concatenate([starts[whole], positions[starts_clause]])
        is_ending = firsts > starts[numbers]
        return cls(numbers, firsts, ends[numbers], is_ending, before[numbers], words_after[numbers])
