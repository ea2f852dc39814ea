"""Sentences as runs of tokens, which is what the role labeller reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsheg.models.boundaries.splitter import load_splitter
from tsheg.models.roles.words import Words
from tsheg.models.words.segmenter import Segmenter
from tsheg.text.arrays import ranges, running_total
from tsheg.text.language import Kind
from tsheg.text.tokens import Tokens

# No sentence of real prose is longer, and the limit keeps time and memory linear for text with no marks.
_LONGEST = 250


@dataclass(frozen=True)
class Sentences:
    tokens: Tokens
    words: Words
    starts: np.ndarray
    """The position of each one's first token."""
    lengths: np.ndarray

    def __len__(self) -> int:
        return len(self.starts)

    @classmethod
    def of(cls, tokens: Tokens, segmenter: Segmenter, ends: Sequence[Sequence[int]] = ()) -> "Sentences":
        """The lines of the texts, cut again at the offsets in `ends`, which has a list for each text."""
        is_break = tokens.kinds == Kind.BREAK
        is_start = np.append(False, is_break[:-1])
        for text_start, offsets in zip(tokens.edges[tokens.text_starts], ends, strict=False):
            is_start[np.searchsorted(tokens.edges[:-1], text_start + np.array(offsets, int))] = True
        stops = np.flatnonzero(is_start | is_break)
        is_sentence = ~is_break[stops[:-1]]
        starts, ends_at = stops[:-1][is_sentence], stops[1:][is_sentence]
        inner = [cut for start, end in zip(starts, ends_at, strict=True) for cut in _shortened(tokens, start, end)]
        starts, ends_at = (np.sort(np.append(edges, np.array(inner, int))) for edges in (starts, ends_at))
        return cls(tokens, Words.of(tokens, segmenter), starts, ends_at - starts)

    @classmethod
    def split(cls, tokens: Tokens, segmenter: Segmenter) -> "Sentences":
        """The sentences that the shipped splitter finds."""
        ends = load_splitter(tokens.language.code, None, "cpu").ends_in(tokens)
        return cls.of(tokens, segmenter, [[offset for offset, _ in text[:-1]] for text in ends])

    @cached_property
    def positions(self) -> np.ndarray:
        """The position of each of their tokens. Arrays of features, scores and labels have a row for each."""
        return ranges(self.starts, self.lengths)

    @cached_property
    def edges(self) -> np.ndarray:
        """The first row of each sentence, then the number of rows."""
        return running_total(self.lengths)

    @property
    def ids(self) -> np.ndarray:
        return self.tokens.ids[self.positions]

    def take(self, chosen: np.ndarray) -> "Sentences":
        return Sentences(self.tokens, self.words, self.starts[chosen], self.lengths[chosen])

    def rows_of(self, chosen: np.ndarray) -> np.ndarray:
        return ranges(self.edges[chosen], self.lengths[chosen])

    def blocks(self, rows: int) -> Iterator["Sentences"]:
        """The sentences in order, about `rows` tokens at a time."""
        firsts = np.flatnonzero(np.diff(self.edges[:-1] // rows)) + 1
        return map(self.take, np.split(np.arange(len(self)), firsts) if len(self) else [])


def _shortened(tokens: Tokens, start: int, end: int) -> Iterator[int]:
    """Where to cut an overlong sentence: after the last mark that keeps a piece within the limit, if there is one."""
    while end - start > _LONGEST:
        marks = np.flatnonzero(tokens.kinds[start : start + _LONGEST] == Kind.MARK)
        start += int(marks[-1]) + 1 if len(marks) else _LONGEST
        yield start
