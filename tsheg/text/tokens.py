"""A batch of texts as arrays of tokens.

Millions of tokens have a few thousand spellings, so Python looks at each spelling once and numpy does the rest.
"""

import hashlib
import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

import numpy as np
from numpy.typing import DTypeLike

from tsheg.text.arrays import ranges, running_total
from tsheg.text.language import Kind, Language
from tsheg.text.pieces import Pieces, code_points


def stable_hash(content: str | bytes) -> int:
    """64 bits that are the same in every process and release: models and corpora store them."""
    data = content.encode("utf-8", "surrogatepass") if isinstance(content, str) else content
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), "little")


def combine_hashes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """An order-sensitive hash of two uint64 arrays (the finaliser of SplitMix64)."""
    mixed = first * np.uint64(0x9E3779B97F4A7C15) + second
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    return mixed ^ (mixed >> np.uint64(31))


@cache
def _describer(language: Language) -> Callable[[str], tuple[int, str, int]]:
    """A cache for each language, as one keyed by a lone string is the fastest."""

    @lru_cache(maxsize=1 << 16)
    def describe(spelling: str) -> tuple[int, str, int]:
        kind, key = language.describe(spelling)
        return int(kind), key, stable_hash(key)

    return describe


@cache
def _tokeniser(language: Language) -> Callable[[str], list[str]]:
    """Stretches of about a syllable recur from call to call. Longer ones would only fill the memory."""
    cached = lru_cache(maxsize=1 << 16)(language.tokenise)
    return lambda stretch: cached(stretch) if len(stretch) < 16 else language.tokenise(stretch)


@dataclass(frozen=True)
class Tokens:
    """Each text's tokens follow a BREAK of their own, and one more BREAK ends the batch."""

    language: Language
    spellings: list[str]
    keys: list[str]
    """The key of each spelling."""
    spelling_kinds: np.ndarray
    spelling_hashes: np.ndarray
    ids: np.ndarray
    """For each token, the index of its spelling."""
    text_starts: np.ndarray
    """The index of each text's opening BREAK, then that of the batch's last."""

    @classmethod
    def of(cls, texts: Iterable[str], language: Language) -> "Tokens":
        texts = ["\n" + text for text in itertools.chain(texts, [""])]
        codes = code_points("".join(texts))
        # Most stretches between seams recur, and are tokenised once.
        stretches = Pieces.cut(codes, list(map(len, texts)), language.seams(codes))
        tokens = Pieces.of(map(_tokeniser(language), stretches.spellings))
        sizes = np.diff(tokens.text_starts)[stretches.ids]
        ids = tokens.ids[ranges(tokens.text_starts[stretches.ids], sizes)]
        text_starts = running_total(sizes)[stretches.text_starts[:-1]]
        return cls._described(language, tokens.spellings, ids, text_starts)

    @classmethod
    def from_pieces(cls, pieces: Pieces, language: Language) -> "Tokens":
        """The tokens of texts that were scanned before, as `Tokens.parts` gives them."""
        line_break = len(pieces.spellings)
        ids = np.insert(pieces.ids, pieces.text_starts, line_break)
        breaks_before = np.arange(len(pieces.text_starts))
        return cls._described(language, [*pieces.spellings, "\n"], ids, pieces.text_starts + breaks_before)

    @classmethod
    def _described(cls, language: Language, spellings: list[str], ids: np.ndarray, text_starts: np.ndarray) -> "Tokens":
        kinds, keys, hashes = zip(*map(_describer(language), spellings), strict=True)
        return cls(
            language, spellings, list(keys), np.array(kinds, np.int8), np.array(hashes, np.uint64), ids, text_starts
        )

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
        outer = np.union1d(part_starts[filled], part_starts[filled + 1] - 1)
        part = np.searchsorted(part_starts, outer, side="right") - 1
        token_starts, token_ends = self.edges[positions[outer]], self.edges[positions[outer] + 1]
        # Both are counted from the token's end, as a text's opening BREAK starts before the text does.
        kept_from = token_ends - np.maximum(token_starts, starts[part])
        kept_to = token_ends - np.minimum(token_ends, ends[part])
        numbers = {spelling: number for number, spelling in enumerate(self.spellings)}

        @cache
        def trimmed(number: int, start: int, end: int) -> int:
            spelling = self.spellings[number]
            return numbers.setdefault(spelling[len(spelling) - start : len(spelling) - end], len(numbers))

        ids[outer] = list(map(trimmed, ids[outer].tolist(), kept_from.tolist(), kept_to.tolist()))
        return Pieces(list(numbers), ids, part_starts)

    def with_empty_texts_between(self) -> "Tokens":
        """An empty text after each text, for models that look two tokens past a text's end."""
        later_starts = self.text_starts[1:]
        is_start = np.zeros(len(self.ids), bool)
        is_start[self.text_starts] = True
        ids = np.insert(self.ids, later_starts, self.ids[-1])
        return replace(self, ids=ids, text_starts=np.flatnonzero(np.insert(is_start, later_starts, True)))

    def without(self, positions: np.ndarray) -> "Tokens":
        """The same texts without the tokens at those ascending positions, of which none opens a text."""
        if not len(positions):
            return self
        text_starts = self.text_starts - np.searchsorted(positions, self.text_starts)
        return replace(self, ids=np.delete(self.ids, positions), text_starts=text_starts)

    @cached_property
    def kinds(self) -> np.ndarray:
        return self.spelling_kinds[self.ids]

    @cached_property
    def hashes(self) -> np.ndarray:
        """The hash of each token's key."""
        return self.spelling_hashes[self.ids]

    @cached_property
    def is_word(self) -> np.ndarray:
        """Syllables, words and numbers, as against marks and breaks."""
        return self.kinds >= Kind.NUMBER

    @cached_property
    def has_letter(self) -> np.ndarray:
        """Words, as against numbers, symbols and stray vowel signs."""
        is_lettered = [key[:1].isalpha() or any(map(str.isalpha, key)) for key in self.keys]
        return (np.array(is_lettered) & (self.spelling_kinds >= Kind.FOREIGN))[self.ids]

    @cached_property
    def words_before(self) -> np.ndarray:
        """How many words stand before each token, and in all."""
        return running_total(self.is_word)

    @cached_property
    def words(self) -> np.ndarray:
        """The hash of each word: what is left when spelling, spacing and punctuation are folded."""
        return self.spelling_hashes[self.ids[self.is_word]]

    @cached_property
    def edges(self) -> np.ndarray:
        """Where each token starts, and the last ends, if the texts are joined with nothing between them."""
        lengths = self.by_spelling(len, np.int64)
        lengths[self.text_starts] -= 1
        return running_total(lengths)

    def by_spelling(self, function: Callable[[str], object], dtype: DTypeLike) -> np.ndarray:
        """`function` of each token's spelling."""
        return np.array(list(map(function, self.spellings)), dtype)[self.ids]

    def by_key(self, function: Callable[[str], object], dtype: DTypeLike) -> np.ndarray:
        """`function` of each token's key."""
        return np.array(list(map(function, self.keys)), dtype)[self.ids]

    def letters_of(self, kind: Kind) -> np.ndarray:
        """How many letters each token has, or 0 if it is of another kind."""
        return (np.array(list(map(len, self.keys)), np.int32) * (self.spelling_kinds == kind))[self.ids]

    def text_of(self, positions: np.ndarray) -> np.ndarray:
        """The index of the text that holds each token."""
        return np.searchsorted(self.text_starts, positions, side="right") - 1

    def start_offsets(self, positions: np.ndarray) -> np.ndarray:
        """Where each token starts in its own text, in characters."""
        return self.edges[positions] - self.edges[self.text_starts[self.text_of(positions)]]

    def end_offsets(self, positions: np.ndarray) -> np.ndarray:
        return self.start_offsets(positions) + self.edges[positions + 1] - self.edges[positions]

    def sum_by_text(self, values: np.ndarray) -> np.ndarray:
        return self.sum_between(values, self.text_starts[:-1], self.text_starts[1:])

    def sum_between(self, values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The sum of a value for each token, over ascending ranges of tokens that do not overlap."""
        if not len(starts):
            return np.empty(0, np.int64)
        # The sums run from each bound to the next, so every other one is a gap. An empty range gives its first value.
        sums = np.add.reduceat(values, np.column_stack([starts, ends]).ravel(), dtype=np.int64)[::2]
        return sums * (starts < ends)

    def words_between(self, start: int, end: int) -> np.ndarray:
        return self.words[self.words_before[start] : self.words_before[end]]

    def group_by_text(self, positions: np.ndarray, values: np.ndarray) -> list[np.ndarray]:
        """`values` at the ascending token `positions`, as one array for each text."""
        cuts = np.searchsorted(positions, self.text_starts).tolist()
        return [values[start:end] for start, end in itertools.pairwise(cuts)]

    def words_by_text(self) -> list[np.ndarray]:
        return [self.words_between(start, end) for start, end in itertools.pairwise(self.text_starts.tolist())]


def shingles(words: np.ndarray, size: int) -> np.ndarray:
    """The hash of each run of `size` words, in order. A shorter text is one run."""
    count = max(len(words) - size + 1, 1)
    hashes = np.zeros(count, np.uint64)
    for start in range(min(size, len(words))):
        hashes = combine_hashes(hashes, words[start : start + count])
    return hashes


def cut(text: str, offsets: Iterable[int]) -> list[str]:
    """The pieces of `text` between ascending offsets. They join to it, and none is empty."""
    return [text[start:end] for start, end in itertools.pairwise([0, *offsets, len(text)]) if start < end]
