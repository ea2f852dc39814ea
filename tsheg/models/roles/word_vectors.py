"""Vectors for words, from the company that they keep in plain text."""

from typing import NamedTuple

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import svds

from tsheg.models.roles.words import Words
from tsheg.models.words.features import INSIDE, LABELS

_LEAST_COUNT, _CONTEXT_WORDS = 5, 3000
# Where a neighbour stands, and how much it counts. The nearest tell a word's grammar, and the further its subject.
_NEIGHBOURS = {(-1,): 1.0, (1,): 1.0, (-2,): 0.6, (2,): 0.6, (-5, -4, -3): 0.35, (3, 4, 5): 0.35}


class WordVectors(NamedTuple):
    hashes: np.ndarray
    """The commonest word first."""
    vectors: np.ndarray
    """The most telling dimension first."""

    @classmethod
    def of(cls, words: Words, size: int) -> "WordVectors":
        """The singular vectors of how much likelier than chance each word is to have each neighbour."""
        lasts = np.flatnonzero(words.places % LABELS != INSIDE)
        fused = np.flatnonzero(words.particles[lasts])
        stream = np.insert(words.hashes[lasts], fused + 1, words.particles[lasts][fused])
        distinct, ids, counts = np.unique(stream, return_inverse=True, return_counts=True)
        by_count = np.argsort(-counts, kind="stable")
        ranks, known = np.argsort(by_count)[ids], max(int((counts >= _LEAST_COUNT).sum()), 2)

        blocks = [weight * _surprise(ranks, offsets, known) for offsets, weight in _NEIGHBOURS.items()]
        matrix = scipy.sparse.hstack(blocks).tocsr()
        matrix = scipy.sparse.diags_array(1 / np.sqrt((matrix * matrix).sum(axis=1) + 1e-6)) @ matrix
        left, strengths, _ = svds(matrix.astype(np.float32), min(size, known - 1), rng=0)
        vectors = np.zeros((known, size), np.float32)
        vectors[:, : len(strengths)] = (left * np.sqrt(strengths))[:, np.argsort(-strengths)]
        return cls(distinct[by_count[:known]], vectors)

    def table(self, count: int, size: int) -> tuple[np.ndarray, np.ndarray]:
        """A vocabulary of the commonest words, and its vectors of length 1. Row 0 stands for every other word."""
        order = np.argsort(self.hashes[:count])
        vectors = self.vectors[order, :size]
        vectors = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
        return np.insert(self.hashes[order], 0, 0), np.insert(vectors, 0, 0, axis=0)


def _surprise(ranks: np.ndarray, offsets: tuple[int, ...], known: int) -> scipy.sparse.coo_array:
    """Positive pointwise mutual information of the `known` commonest words with their neighbours at `offsets`."""
    words, neighbours = np.tile(ranks, len(offsets)), np.concatenate([np.roll(ranks, -offset) for offset in offsets])
    is_counted = (words < known) & (neighbours < _CONTEXT_WORDS)
    pairs = (words[is_counted], neighbours[is_counted])
    counts = (
        scipy.sparse.coo_array((np.ones(len(pairs[0]), np.float32), pairs), (known, _CONTEXT_WORDS)).tocsr().tocoo()
    )
    # The power keeps a rare neighbour from counting for too much.
    of_words, of_neighbours = counts.sum(axis=1), counts.sum(axis=0) ** 0.75
    expected = of_words[counts.row] * of_neighbours[counts.col] / of_neighbours.sum()
    counts.data = np.maximum(np.log(counts.data / expected), 0)
    return counts
