"""Sentences as one stream of words, with an edge wherever an n-gram may not cross."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import repeat

import numpy as np

from tsheg.text.hashes import stable_hashes
from tsheg.text.kernels import kernel
from tsheg.text.language import Kind, Language, WordClass
from tsheg.text.pieces import Pieces, renumbered
from tsheg.text.spellings import Fact, Spellings

# A word is a 64-bit hash whose low bits are its class. These two are neighbours, but never part of an n-gram.
EDGE, SYMBOL = np.uint64(WordClass.EDGE), np.uint64(WordClass.NUMERAL)
CLASS_MASK = np.uint64(15)
FUSED_MARK = "-"
_EDGE_NAME, _SYMBOL_NAME = "", "0"
_SPECIAL_NAMES, _NATIVE = {_EDGE_NAME: EDGE, _SYMBOL_NAME: SYMBOL}, Kind.NATIVE
# `fused_hash` is 0 unless it can be a particle that is fused into the word before. A bare piece lacks a joiner.
_PIECE = np.dtype([("hash", "u8"), ("fused_hash", "u8"), ("length", "i4"), ("is_bare", "?"), ("is_spaced", "?")], True)


def is_countable(words: np.ndarray) -> np.ndarray:
    return words > CLASS_MASK


def word_hashes(names: Sequence[str], language: Language) -> np.ndarray:
    classes = np.fromiter(map(language.word_classes.get, map(str.lower, names), repeat(0)), np.uint64, len(names))
    special = np.fromiter(map(_SPECIAL_NAMES.get, names, repeat(0)), np.uint64, len(names))
    return np.where(special, special, stable_hashes(names) & ~CLASS_MASK | classes)


def _name(language: Language, piece: str) -> str:
    word, joiner = piece.strip(), language.joiner
    kind = language.kind_of(word) if word else Kind.BREAK
    if kind != _NATIVE:
        return _SYMBOL_NAME if kind >= Kind.NUMBER else _EDGE_NAME
    # Only a word with its joiner doubled need be taken apart.
    return joiner.join(filter(None, word.split(joiner))) if joiner and 2 * joiner in word else word.strip(joiner)


@cache
def _facts_in(language: Language) -> tuple[Fact, Fact]:
    """A piece's name, and its `_PIECE`."""
    name_of = Fact.of_spelling(partial(_name, language), object)

    particles = [name for name in language.word_classes if name[0] == FUSED_MARK]
    fused_hashes = dict(zip((name[1:] for name in particles), word_hashes(particles, language), strict=True))

    def described(spellings: Spellings, ids: np.ndarray) -> np.ndarray:
        pieces, names = spellings.strings(ids), spellings.values(name_of, ids).tolist()
        words, facts = list(map(str.strip, pieces)), np.empty(len(ids), _PIECE)
        facts["hash"], facts["length"] = word_hashes(names, language), list(map(len, pieces))
        facts["fused_hash"] = np.fromiter(map(fused_hashes.get, names, repeat(0)), np.uint64, len(ids))
        facts["is_bare"] = is_countable(facts["hash"]) & list(map(operator.eq, words, names))
        facts["is_spaced"] = is_countable(facts["hash"]) & list(map(operator.ne, words, pieces))
        return facts

    return name_of, Fact(described, _PIECE)


def spell(names: Sequence[str], language: Language) -> str:
    """The words as they are written together."""
    joined = "".join(name[1:] if name[0] == FUSED_MARK else language.joiner + name for name in names)
    return joined.removeprefix(language.joiner)


@dataclass(frozen=True)
class WordStream:
    language: Language
    names: list[str]
    """A name stands here once for each way in which it is spelled."""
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
        spellings, (name_of, piece_facts) = sentences.spellings, _facts_in(language)
        edge = spellings.ids_of([_EDGE_NAME])
        spellings.table(piece_facts, edge)
        facts = spellings.table(piece_facts, sentences.ids)
        forms, rows, starts = np.empty((3, 2 * len(sentences.ids) + len(sentences.text_starts)), np.int32)
        spaces_are_edges = not spaced and language.joiner != " "
        count = _lay_out(sentences.ids, sentences.text_starts, facts, edge[0], spaces_are_edges, forms, rows, starts)

        distinct, ids = renumbered(forms[:count], 2 * len(spellings))
        pieces, is_fused = distinct >> 1, distinct & 1 == 1
        names = spellings.values(name_of, pieces)
        names[is_fused] = FUSED_MARK + names[is_fused]
        vocabulary = np.where(is_fused, facts["fused_hash"][pieces], facts["hash"][pieces])
        return cls(language, names.tolist(), vocabulary, ids, rows[:count], starts[:count])

    @cached_property
    def words(self) -> np.ndarray:
        return self.vocabulary.take(self.ids)


@kernel
def _lay_out(
    pieces: np.ndarray,
    text_starts: np.ndarray,
    facts: np.ndarray,
    edge: int,
    spaces_are_edges: bool,
    forms: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
) -> int:
    """A form is twice a piece's id, plus 1 if it is fused. The edge after a sentence belongs to it."""
    forms[0], rows[0], starts[0], count = 2 * edge, 0, 0, 1
    for row in range(len(text_starts) - 1):
        offset, runs_on = 0, False
        for at in range(text_starts[row], text_starts[row + 1]):
            piece = facts[pieces[at]]
            forms[count], rows[count], starts[count] = 2 * pieces[at] + (runs_on and piece.fused_hash != 0), row, offset
            count, offset, runs_on = count + 1, offset + piece.length, piece.is_bare
            if piece.is_spaced and spaces_are_edges:
                forms[count], rows[count], starts[count] = 2 * edge, row, offset
                count, runs_on = count + 1, False
        forms[count], rows[count], starts[count] = 2 * edge, row, offset
        count += 1
    return count
