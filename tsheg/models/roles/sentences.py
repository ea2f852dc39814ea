"""Sentences as runs of tokens, which is what the role labeller reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsheg.models.boundaries.splitter import load_splitter
from tsheg.models.roles.words import Words
from tsheg.models.words.segmenter import Segmenter
from tsheg.text.arrays import ranges, running_total
from tsheg.text.kernels import kernel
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
    def of(cls, tokens: Tokens, segmenter: Segmenter, last_tokens: np.ndarray | None = None) -> "Sentences":
        """The lines of the texts, cut again after `last_tokens`."""
        is_last, spans = np.zeros(len(tokens.ids), bool), np.empty((2, len(tokens.ids)), np.int64)
        if last_tokens is not None:
            is_last[last_tokens] = True
        count = _find_sentences(tokens.kinds, is_last, spans[0], spans[1])
        return cls(tokens, Words.of(tokens, segmenter), spans[0, :count], spans[1, :count])

    @classmethod
    def split(cls, tokens: Tokens, segmenter: Segmenter) -> "Sentences":
        """The sentences that the shipped splitter finds."""
        return cls.of(tokens, segmenter, load_splitter(tokens.language.code, None, "cpu").ends_in(tokens).last_tokens)

    @cached_property
    def positions(self) -> np.ndarray:
        """The position of each of their tokens. Arrays of features, scores and labels have a row for each."""
        return ranges(self.starts, self.lengths)

    @cached_property
    def edges(self) -> np.ndarray:
        """The first row of each sentence, then the number of rows."""
        return running_total(self.lengths)

    @cached_property
    def ids(self) -> np.ndarray:
        return self.tokens.ids[self.positions]

    def take(self, chosen: np.ndarray) -> "Sentences":
        return Sentences(self.tokens, self.words, self.starts[chosen], self.lengths[chosen])

    def rows_of(self, chosen: np.ndarray) -> np.ndarray:
        return ranges(self.edges[chosen], self.lengths[chosen])

    def blocks(self, rows: int) -> Iterator["Sentences"]:
        """The sentences in order, about `rows` tokens at a time."""
        if self.edges[-1] <= rows:
            return iter([self] if len(self) else [])
        firsts = np.flatnonzero(np.diff(self.edges[:-1] // rows)) + 1
        return map(self.take, np.split(np.arange(len(self)), firsts))


@kernel
def _find_sentences(kinds: np.ndarray, is_last: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> int:
    """An overlong sentence is cut after the last mark that keeps a piece within the limit, if there is one."""
    count = start = after_mark = 0
    for at in range(len(kinds)):
        end = start
        if kinds[at] == Kind.BREAK or is_last[at - 1]:
            end = at
        elif at - start == _LONGEST:
            end = after_mark if after_mark > start else at
        if end > start:
            starts[count], lengths[count] = start, end - start
            count += 1
        start = at + 1 if kinds[at] == Kind.BREAK else end
        if kinds[at] == Kind.MARK:
            after_mark = at + 1
    return count
