"""Counts of words and of adjacent pairs: they prune the suffixes, and give the coupling degree."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tsheg.models.mwe.stream import EDGE, WordStream, is_countable
from tsheg.text.arrays import places_in_sorted
from tsheg.text.hashes import combine_hashes

# The key under which all words and all sentences are counted.
_ALL_WORDS = np.uint64(1)
# These go with the word, as a batch needs them even if the word is never at an edge there.
_EDGE_COUNTS = ("opens", "closes")
COUNTS = ("count", "sentences", *_EDGE_COUNTS)


def pair_keys(words: np.ndarray) -> np.ndarray:
    return combine_hashes(words[:-1], words[1:])


def count_pairs(stream: WordStream) -> pa.Table:
    """`key`, `count` and `sentences` of each word and pair, and how often each word `opens` and `closes` a phrase."""
    words = stream.words
    countable = is_countable(words)
    singles, pairs = np.flatnonzero(countable), np.flatnonzero(countable[:-1] & countable[1:])
    encoded = pa.array(np.concatenate([words[singles], pair_keys(words)[pairs]])).dictionary_encode()
    ids = encoded.indices.to_numpy().astype(np.int64)
    places = np.sort(ids << 32 | stream.sentences[np.concatenate([singles, pairs])])
    tallied = [
        ids,
        places[np.diff(places, prepend=-1) > 0] >> 32,
        *(ids[: len(singles)][words[singles + side] == EDGE] for side in (-1, 1)),
    ]
    counts = [np.bincount(each, minlength=len(encoded.dictionary)) for each in tallied]
    counted = pa.table([encoded.dictionary, *counts], ["key", *COUNTS])
    whole = [[_ALL_WORDS], [len(singles)], [len(np.unique(stream.sentences[singles]))], [0], [0]]
    return pa.concat_tables([counted, pa.table(whole, schema=counted.schema)])


def add_up(counts: pa.Table, min_count: int) -> pa.Table:
    """Give each row its key's totals, and drop the rows of rare keys. A rare place at an edge counts as none."""
    keys = counts["key"].to_numpy()
    _, groups = np.unique(keys, return_inverse=True)
    for name in COUNTS:
        totals = np.bincount(groups, counts[name].to_numpy()).astype(np.int64)
        if name in _EDGE_COUNTS:
            totals[totals < min_count] = 0
        counts = counts.set_column(counts.schema.get_field_index(name), name, pa.array(totals[groups]))
    return counts.filter((counts["count"].to_numpy() >= min_count) | (keys == _ALL_WORDS))


@dataclass(frozen=True)
class Totals:
    """The whole corpus's counts of the frequent words and pairs of one batch."""

    keys: np.ndarray
    counts: np.ndarray
    sentence_counts: np.ndarray
    opens: np.ndarray
    closes: np.ndarray

    @classmethod
    def from_table(cls, table: pa.Table) -> "Totals":
        table = table.sort_by("key")
        return cls(*(table[name].to_numpy() for name in ("key", *COUNTS)))

    def _look_up(self, values: np.ndarray, keys: np.ndarray) -> np.ndarray:
        rows = places_in_sorted(keys, self.keys)
        return np.where(self.keys[rows] == keys, values[rows], 0)

    def count(self, keys: np.ndarray) -> np.ndarray:
        return self._look_up(self.counts, keys)

    @property
    def words(self) -> int:
        return int(self.count(np.array([_ALL_WORDS]))[0])

    def edge_shares(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How often each word opens a phrase, and how often it closes one."""
        count = self.count(words) + 5
        return self._look_up(self.opens, words) / count, self._look_up(self.closes, words) / count

    def association(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Pointwise mutual information, normalised to lie between -1 and 1."""
        counts = (self.count(keys) for keys in (combine_hashes(first, second), first, second))
        together, left, right = (np.maximum(count, 1) / (self.words + 1) for count in counts)
        return np.log(together / (left * right)) / -np.log(together)

    def coupling(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Nuo et al.'s coupling degree, from shares of sentences. A pair that is never apart has 0.5."""
        total = max(int(self._look_up(self.sentence_counts, np.array([_ALL_WORDS]))[0]), 1)
        keys = (combine_hashes(first, second), first, second)
        both, left, right = (self._look_up(self.sentence_counts, key) / total for key in keys)
        information = (
            _mutual(both, left * right)
            + _mutual(np.maximum(1 - left - right + both, 0), (1 - left) * (1 - right))
            - _mutual(left - both, left * (1 - right))
            - _mutual(right - both, (1 - left) * right)
        )
        entropy = -sum(_mutual(share, np.ones(len(share))) for share in (left, 1 - left, right, 1 - right))
        return np.divide(information, entropy, out=np.full(len(both), 0.5), where=entropy > 0)


def _mutual(joint: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return joint * np.log(np.divide(joint, expected, out=np.ones(len(joint)), where=(joint > 0) & (expected > 0)))
