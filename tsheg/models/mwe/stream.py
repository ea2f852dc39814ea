"""Sentences as one stream of words, with an edge wherever an n-gram may not cross."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from tsheg.text.arrays import running_total
from tsheg.text.hashes import stable_hash
from tsheg.text.language import Kind, Language, WordClass
from tsheg.text.pieces import Pieces, renumbered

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
    kind = language.kind_of(word) if word else Kind.BREAK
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
        # An empty piece, which is an edge, goes before each sentence and after the last.
        distinct, places = renumbered(sentences.ids, len(sentences.spellings))
        spellings = ["", *sentences.spellings.strings(distinct)]
        pieces = np.insert(places + 1, sentences.text_starts, 0)
        piece_names, is_bare, is_spaced = zip(*map(_describe, spellings, itertools.repeat(language)), strict=True)

        # The edge after a sentence belongs to it, and so does the stream's first edge to the first sentence.
        pieces_with_edge = np.diff(sentences.text_starts) + 1
        rows = np.append(0, np.repeat(np.arange(len(pieces_with_edge)), pieces_with_edge))
        offsets_in_batch = running_total(np.array(list(map(len, spellings)))[pieces])
        sentence_offsets = offsets_in_batch[running_total(pieces_with_edge) + 1]
        starts = offsets_in_batch[:-1] - sentence_offsets[rows]

        # Each spelling has a name, and a second one if it can be a particle that is fused into the word before.
        names: dict[str, int] = defaultdict(itertools.count().__next__)
        plain_ids = np.array([names[name] for name in piece_names], np.int32)
        fused_names = [FUSED_MARK + name for name in piece_names]
        fused_ids = np.array([names[name] if name in language.word_classes else 0 for name in fused_names], np.int32)
        spaces_are_edges = not spaced and language.joiner != " "
        ends_at_edge = np.array(is_spaced)[pieces] & spaces_are_edges
        runs_into_next = np.array(is_bare)[pieces] & ~ends_at_edge
        is_fused = np.append(False, runs_into_next[:-1]) & (fused_ids[pieces] > 0)
        ids = np.where(is_fused, fused_ids[pieces], plain_ids[pieces])

        space_edges = np.flatnonzero(ends_at_edge) + 1
        return cls(
            language,
            list(names),
            np.array([word_hash(name, language) for name in names], np.uint64),
            np.insert(ids, space_edges, names[_EDGE_NAME]),
            np.insert(rows, space_edges, rows[space_edges]).astype(np.int32),
            np.insert(starts, space_edges, 0).astype(np.int32),
        )

    @cached_property
    def words(self) -> np.ndarray:
        return self.vocabulary[self.ids]
