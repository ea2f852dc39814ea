"""A batch of texts as arrays of tokens.

Millions of tokens have a few thousand spellings, so Python looks at each spelling once and compiled code does the rest.
"""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from tsheg.text.arrays import code_points, edges_of, ranges, running_total
from tsheg.text.hashes import combine_hashes, stable_hashes
from tsheg.text.kernels import helper, kernel
from tsheg.text.language import Kind, Language, Scanner
from tsheg.text.pieces import Pieces
from tsheg.text.spellings import LENGTH, Fact, Spellings

mix = helper(combine_hashes)
"""`combine_hashes` for two numbers in a kernel."""


def _of_language(name: str, dtype: DTypeLike) -> Fact:
    """The fact that the language's function of that name gives of a spelling."""
    return Fact(lambda spellings, ids: list(map(getattr(spellings.language, name), spellings.strings(ids))), dtype)


def of_key(function: Callable[[str], Any], dtype: DTypeLike) -> Fact:
    return Fact(lambda spellings, ids: list(map(function, spellings.values(KEY, ids).tolist())), dtype)


def _has_letter(spellings: Spellings, ids: np.ndarray) -> np.ndarray:
    is_lettered = [any(map(str.isalpha, key)) for key in spellings.values(KEY, ids).tolist()]
    return np.array(is_lettered) & (spellings.values(KIND, ids) >= Kind.FOREIGN)


def _letters_of(kind: Kind) -> Fact:
    return Fact(lambda spellings, ids: spellings.values(_KEY_LENGTH, ids) * (spellings.values(KIND, ids) == kind), int)


KIND, KEY = _of_language("kind_of", np.int8), _of_language("key_of", object)
HASH = Fact(lambda spellings, ids: stable_hashes(spellings.values(KEY, ids).tolist()), np.uint64)
_KEY_LENGTH = of_key(len, np.int32)
IS_WORD = Fact(lambda spellings, ids: spellings.values(KIND, ids) >= Kind.NUMBER, bool)
"""Syllables, words and numbers, as against marks and breaks."""
IS_NATIVE = Fact(lambda spellings, ids: spellings.values(KIND, ids) == Kind.NATIVE, bool)
HAS_LETTER = Fact(_has_letter, bool)
"""Words, as against numbers, symbols and stray vowel signs."""
NATIVE_LETTERS, FOREIGN_LETTERS = _letters_of(Kind.NATIVE), _letters_of(Kind.FOREIGN)


@cache
def _scanner(language: Language) -> Scanner:
    return language.load_scanner()


def _scan(texts: list[str], language: Language) -> tuple[Spellings, np.ndarray, np.ndarray]:
    """The ids of the texts' tokens, and the index of each text's first. The last text must be a line feed."""
    codes, starts = code_points("".join(texts)), edges_of(texts)[:-1]
    edges, spellings = _scanner(language)(codes, starts), Spellings.shared("tokens", language)
    return spellings, spellings.ids_between(codes, edges), edges.searchsorted(starts)


def tokenise(text: str, language: Language) -> list[str]:
    """Its tokens, each with its trailing space."""
    spellings, ids, _ = _scan([text, "\n"], language)
    return spellings.strings(ids[:-1])


@dataclass(frozen=True)
class Tokens:
    """Each text's tokens follow a BREAK of their own, and one more BREAK ends the batch."""

    language: Language
    spellings: Spellings
    ids: np.ndarray
    """For each token, the id of its spelling."""
    text_starts: np.ndarray
    """The index of each text's opening BREAK, then that of the batch's last."""

    @classmethod
    def of(cls, texts: Iterable[str], language: Language) -> "Tokens":
        return cls(language, *_scan([*("\n" + text for text in texts), "\n"], language))

    @classmethod
    def from_arrow(cls, column: pa.ChunkedArray, language: Language) -> "Tokens":
        """The tokens of texts that were scanned before, as `Tokens.parts` gives them."""
        pieces = Pieces.from_arrow(column, Spellings.shared("tokens", language))
        ids = np.insert(pieces.ids, pieces.text_starts, pieces.spellings.ids_of(["\n"]))
        breaks_before = np.arange(len(pieces.text_starts))
        return cls(language, pieces.spellings, ids, pieces.text_starts + breaks_before)

    def parts(self, texts: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> Pieces:
        """The tokens of parts of the texts, such as sentences, each given by its text's index and its offsets there."""
        text_edges = self.edges[self.text_starts[texts]]
        starts, ends = starts + text_edges, ends + text_edges
        firsts = np.searchsorted(self.edges, starts, side="right") - 1
        counts = np.where(starts < ends, np.searchsorted(self.edges, ends) - firsts, 0)
        positions = ranges(firsts, counts)
        ids, part_starts = self.ids[positions], running_total(counts)

        # A token holds the space after it, which may lie outside the part. What is left is a new spelling.
        filled = np.flatnonzero(counts)
        part, outer = np.tile(filled, 2), np.concatenate([part_starts[filled], part_starts[filled + 1] - 1])
        token_starts, token_ends = self.edges[positions[outer]], self.edges[positions[outer] + 1]
        # Both are counted from the token's end, as a text's opening BREAK starts before the text does.
        kept_from = token_ends - np.maximum(token_starts, starts[part])
        kept_to = token_ends - np.minimum(token_ends, ends[part])
        trimmed = np.flatnonzero(kept_from - kept_to < self.spellings.values(LENGTH, ids[outer]))
        cuts = zip(self.spellings.strings(ids[outer[trimmed]]), kept_from[trimmed], kept_to[trimmed], strict=True)
        ids[outer[trimmed]] = self.spellings.ids_of([each[-start : len(each) - end] for each, start, end in cuts])
        return Pieces(self.spellings, ids, part_starts)

    def without(self, positions: np.ndarray) -> "Tokens":
        """The same texts without the tokens at those ascending positions, of which none opens a text."""
        if not len(positions):
            return self
        text_starts = self.text_starts - np.searchsorted(positions, self.text_starts)
        return replace(self, ids=np.delete(self.ids, positions), text_starts=text_starts)

    def table(self, fact: Fact) -> np.ndarray:
        """The fact by id, for a kernel."""
        return self.spellings.table(fact, self.ids)

    def values(self, fact: Fact, positions: np.ndarray | None = None) -> np.ndarray:
        """The fact of each token, or of those at `positions`."""
        return self.spellings.values(fact, self.ids if positions is None else self.ids[positions])

    def spelling(self, position: int) -> str:
        return self.spellings[self.ids[position]]

    @cached_property
    def kinds(self) -> np.ndarray:
        return self.values(KIND)

    @cached_property
    def hashes(self) -> np.ndarray:
        """The hash of each token's key."""
        return self.values(HASH)

    @cached_property
    def is_word(self) -> np.ndarray:
        return self.values(IS_WORD)

    @cached_property
    def words_before(self) -> np.ndarray:
        """How many words stand before each token, and in all."""
        return running_total(self.is_word)

    @cached_property
    def words(self) -> np.ndarray:
        """The hash of each word: what is left when spelling, spacing and punctuation are folded."""
        return self.spellings.values(HASH, self.ids[self.is_word])

    @cached_property
    def edges(self) -> np.ndarray:
        """Where each token starts, and the last ends, if the texts are joined with nothing between them."""
        lengths = self.values(LENGTH)
        lengths[self.text_starts] -= 1
        return running_total(lengths)

    def text_of(self, positions: np.ndarray) -> np.ndarray:
        """The index of the text that holds each token."""
        return self.text_starts.searchsorted(positions, side="right") - 1

    def start_offsets(self, positions: np.ndarray) -> np.ndarray:
        """Where each token starts in its own text, in characters."""
        return self.edges[positions] - self.edges[self.text_starts[self.text_of(positions)]]

    def sum_by_text(self, values: Fact | np.ndarray) -> np.ndarray:
        return self.sum_between(values, self.text_starts[:-1], self.text_starts[1:])

    def sum_between(self, values: Fact | np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The sum of a fact, or of a truth value for each token, over ranges of tokens."""
        table, ids = (self.table(values), self.ids) if isinstance(values, Fact) else (np.arange(2), values)
        sums = np.empty(len(starts), np.int64)
        _sum_ranges(table.astype(np.int64), ids.astype(np.int32, copy=False), starts.copy(), ends.copy(), sums)
        return sums

    def words_between(self, start: int, end: int) -> np.ndarray:
        return self.words[self.words_before[start] : self.words_before[end]]

    def group_by_text(self, positions: np.ndarray, values: np.ndarray) -> list[np.ndarray]:
        """`values` at the ascending token `positions`, as one array for each text."""
        cuts = np.searchsorted(positions, self.text_starts).tolist()
        return [values[start:end] for start, end in itertools.pairwise(cuts)]

    def words_by_text(self) -> list[np.ndarray]:
        return [self.words_between(start, end) for start, end in itertools.pairwise(self.text_starts.tolist())]


@kernel
def _sum_ranges(table: np.ndarray, ids: np.ndarray, starts: np.ndarray, ends: np.ndarray, sums: np.ndarray) -> None:
    for number in range(len(sums)):
        total = 0
        for at in range(starts[number], ends[number]):
            total += table[np.uint32(ids[np.uint64(at)])]
        sums[number] = total


@kernel
def mix_in(hashes: np.ndarray, values: np.ndarray) -> None:
    """`hashes[:] = combine_hashes(hashes, values[: len(hashes)])`, several times as fast."""
    for at in range(len(hashes)):
        hashes[at] = mix(hashes[at], values[at])


def shingles(words: np.ndarray, size: int) -> np.ndarray:
    """The hash of each run of `size` words, in order. A shorter text is one run."""
    hashes = np.zeros(max(len(words) - size + 1, 1), np.uint64)
    words = np.require(words, np.uint64, ["C", "W"])
    for place in range(min(size, len(words))):
        mix_in(hashes, words[place:])
    return hashes


def cut(text: str, offsets: Iterable[int]) -> list[str]:
    """The pieces of `text` between ascending offsets. They join to it, and none is empty."""
    return [text[start:end] for start, end in itertools.pairwise([0, *offsets, len(text)]) if start < end]
