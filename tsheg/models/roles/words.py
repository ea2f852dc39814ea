"""The word that each token is in, and vectors for words from the company they keep in plain text."""

from typing import NamedTuple

import numpy as np
import scipy.sparse

from tsheg.models.words.lattice import FUSED, INSIDE
from tsheg.models.words.segmenter import PADDING, Segmenter, syllables_of
from tsheg.text.arrays import places_in_runs
from tsheg.text.tokens import Tokens, combine_hashes

PLACES = 6
_LEAST_COUNT, _CONTEXT_WORDS = 5, 3000
# Where a neighbour stands, and how much it counts. The nearest tell a word's grammar, and the further its subject.
_NEIGHBOURS = {(-1,): 1.0, (1,): 1.0, (-2,): 0.6, (2,): 0.6, (-5, -4, -3): 0.35, (3, 4, 5): 0.35}


class Words(NamedTuple):
    """A value for each token. Trained models depend on all three."""

    hashes: np.ndarray
    """Of its word, without a fused particle."""
    places: np.ndarray
    """Its label from the segmenter, plus 3 if it opens its word."""
    particles: np.ndarray
    """The number of the particle that is fused into it, or 0."""

    @classmethod
    def of(cls, tokens: Tokens, segmenter: Segmenter) -> "Words":
        # The segmenter looks two tokens away, and must not reach the next text in the batch.
        apart = tokens.with_empty_texts_between()
        labels = np.delete(segmenter.label(apart)[0], apart.text_starts[1::2])
        keys, stems, particles, _ = (column[PADDING:-PADDING] for column in syllables_of(tokens)[0])
        is_first = np.append(True, labels[:-1] != INSIDE)
        firsts, word_of_token = np.flatnonzero(is_first), np.cumsum(is_first) - 1
        into_word = places_in_runs(is_first).astype(np.uint64)
        hashes = np.add.reduceat(combine_hashes(np.where(labels == FUSED, stems, keys), into_word), firsts)
        return cls(hashes[word_of_token], labels + 3 * is_first, np.where(labels == FUSED, particles, 0))


class WordVectors(NamedTuple):
    hashes: np.ndarray
    """The commonest word first."""
    vectors: np.ndarray
    """The most telling dimension first."""

    @classmethod
    def of(cls, words: Words, size: int) -> "WordVectors":
        """The singular vectors of how much likelier than chance each word is to have each neighbour."""
        from scipy.sparse.linalg import svds

        lasts = np.flatnonzero(words.places % 3 != INSIDE)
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
