"""Sentences as one stream of words, with an edge wherever an n-gram may not cross."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa

from tsheg.text.arrays import running_total
from tsheg.text.language import Kind, Language, WordClass
from tsheg.text.pieces import Pieces
from tsheg.text.tokens import stable_hash

# A word is a 64-bit hash whose low bits are its class. These two are neighbours, but never part of an n-gram.
EDGE, SYMBOL = np.uint64(WordClass.EDGE), np.uint64(WordClass.NUMERAL)
CLASS_MASK = np.uint64(15)
FUSED_MARK = "-"
_EDGE_NAME, _SYMBOL_NAME = "", "0"


def is_countable(words: np.ndarray) -> np.ndarray:
    return words > CLASS_MASK


@lru_cache(maxsize=1 << 18)
def word_hash(name: str, language: Language) -> int:
    if name in (_EDGE_NAME, _SYMBOL_NAME):
        return int(SYMBOL if name else EDGE)
    return stable_hash(name) & ~int(CLASS_MASK) | language.word_classes.get(name.lower(), WordClass.CONTENT)


@lru_cache(maxsize=1 << 18)
def _describe(piece: str, language: Language) -> tuple[str, bool, bool]:
    """A piece's name, whether it lacks a joiner, and whether a space follows it."""
    word = piece.strip()
    kind = language.describe(word)[0] if word else Kind.BREAK
    if kind != Kind.NATIVE:
        return _SYMBOL_NAME if kind >= Kind.NUMBER else _EDGE_NAME, False, False
    name = language.joiner.join(filter(None, word.split(language.joiner))) if language.joiner else word
    return name, name == word, word != piece


def spell(names: Sequence[str], language: Language) -> str:
    """The words as they are written together."""
    joined = "".join(name[1:] if name[0] == FUSED_MARK else language.joiner + name for name in names)
    return joined.removeprefix(language.joiner)


@dataclass(frozen=True)
class WordStream:
    language: Language
    names: list[str]
    vocabulary: np.ndarray
    """The hash of each name."""
    ids: np.ndarray
    """For each word, the index of its name. The stream starts and ends with an edge."""
    sentences: np.ndarray
    """The row of each word's sentence."""
    starts: np.ndarray
    """Each word's offset in its sentence."""

    @classmethod
    def of(cls, sentences: Pieces, language: Language, spaced: bool = False) -> "WordStream":
        """From pieces that join to each sentence. A space is an edge, unless `spaced` says that words have them."""
        spellings = ["", *sentences.spellings]
        piece_ids = np.insert(sentences.ids + 1, sentences.text_starts, 0)
        piece_names, is_bare, is_spaced = zip(*map(_describe, spellings, itertools.repeat(language)), strict=True)

        sizes = np.diff(sentences.text_starts) + 1
        rows = np.append(0, np.repeat(np.arange(len(sizes)), sizes))
        offsets = running_total(np.array(list(map(len, spellings)))[piece_ids])
        starts = offsets[:-1] - offsets[running_total(sizes)[rows] + 1]

        names: dict[str, int] = defaultdict(itertools.count().__next__)
        plain = np.array([names[name] for name in piece_names], np.int32)
        marked = [FUSED_MARK + name for name in piece_names]
        fused = np.array([names[name] if name in language.word_classes else 0 for name in marked], np.int32)
        gaps = np.array(is_spaced)[piece_ids] & (not spaced and language.joiner != " ")
        is_fused = np.append(False, (np.array(is_bare)[piece_ids] & ~gaps)[:-1]) & (fused[piece_ids] > 0)
        ids = np.where(is_fused, fused[piece_ids], plain[piece_ids])
        after = np.flatnonzero(gaps) + 1
        return cls(
            language,
            list(names),
            np.array([word_hash(name, language) for name in names], np.uint64),
            np.insert(ids, after, names[_EDGE_NAME]),
            np.insert(rows, after, rows[after]).astype(np.int32),
            np.insert(starts, after, 0).astype(np.int32),
        )

    @cached_property
    def words(self) -> np.ndarray:
        return self.vocabulary[self.ids]

    def to_tables(self) -> dict[str, pa.Table]:
        return {
            "names": pa.table({"name": pa.array(self.names, pa.string()), "key": self.vocabulary}),
            "words": pa.table({"id": self.ids, "sentence": self.sentences, "start": self.starts}),
        }

    @classmethod
    def from_tables(cls, names: pa.Table, words: pa.Table, language: Language) -> "WordStream":
        arrays = (column.to_numpy() for column in (names["key"], *words.columns))
        return cls(language, names["name"].to_pylist(), *arrays)
