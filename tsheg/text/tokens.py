"""A batch of texts as arrays of tokens.

Millions of tokens have a few thousand spellings, so Python looks at each spelling once and numpy does the rest.
"""

import hashlib
import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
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
        kinds, keys, hashes = zip(*map(_describer(language), tokens.spellings), strict=True)
        return cls(
            language=language,
            spellings=tokens.spellings,
            keys=list(keys),
            spelling_kinds=np.array(kinds, np.int8),
            spelling_hashes=np.array(hashes, np.uint64),
            ids=tokens.ids[ranges(tokens.text_starts[stretches.ids], sizes)],
            text_starts=running_total(sizes)[stretches.text_starts[:-1]],
        )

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

    def text_of(self, positions: np.ndarray) -> np.ndarray:
        """The index of the text that holds each token."""
        return np.searchsorted(self.text_starts, positions, side="right") - 1

    def start_offsets(self, positions: np.ndarray) -> np.ndarray:
        """Where each token starts in its own text, in characters."""
        return self.edges[positions] - self.edges[self.text_starts[self.text_of(positions)]]

    def end_offsets(self, positions: np.ndarray) -> np.ndarray:
        return self.start_offsets(positions) + self.edges[positions + 1] - self.edges[positions]

    def sum_by_text(self, values: np.ndarray) -> np.ndarray:
        return np.diff(running_total(values)[self.text_starts])

    def group_by_text(self, positions: np.ndarray, values: np.ndarray) -> list[np.ndarray]:
        """`values` at the ascending token `positions`, as one array for each text."""
        cuts = np.searchsorted(positions, self.text_starts).tolist()
        return [values[start:end] for start, end in itertools.pairwise(cuts)]

    def words_by_text(self) -> list[np.ndarray]:
        """The hashes of each text's words: what is left when spelling, spacing and punctuation are folded."""
        positions = np.flatnonzero(self.is_word)
        return self.group_by_text(positions, self.hashes[positions])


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
