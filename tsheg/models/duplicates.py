"""Finding near-duplicates: MinHash bands propose pairs, and the two texts' shingles verify them."""

from collections.abc import Sequence

import numpy as np
from datasketch import MinHash

from tsheg.settings import DuplicateSettings
from tsheg.text.tokens import combine_hashes, shingles

# A pair with similarity 0.7 shares a band 997 times in 1000; unrelated news, at 0.05, once in 100,000.
BANDS, BAND_SIZE = 32, 5
SKETCH_SIZE = 32
_MIN_SKETCH_AGREEMENT = 0.4
_LEADERS = 4
_BLOCK = 4096
# Stubs written from one template differ by a name alone, so a shorter text may have less of its own.
_SHORT_TEXT = 120


def short_shingles(words: np.ndarray, size: int) -> np.ndarray:
    return (shingles(words, size) >> np.uint64(32)).astype(np.uint32)


def signatures(documents: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """From each document's shingles: the hash of each band, and a byte of each of a few minimums."""
    blank = MinHash(BANDS * BAND_SIZE, hashfunc=int)
    minimums = np.empty((len(documents), BANDS * BAND_SIZE), np.uint64)
    for row, document in enumerate(documents):
        blank.clear()
        for start in range(0, len(document), _BLOCK):
            blank.update_batch(document[start : start + _BLOCK].tolist())
        minimums[row] = blank.hashvalues
    bands = np.tile(np.arange(BANDS, dtype=np.uint64), (len(documents), 1))
    for place in range(BAND_SIZE):
        bands = combine_hashes(bands, minimums[:, place::BAND_SIZE])
    return bands, minimums[:, ::BAND_SIZE].astype(np.uint8)


def propose_pairs(bands: np.ndarray, sketches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pair rows with a better row of the same band. Rows are sorted by band, then best first.

    Only a band's few leaders are compared with, so ten thousand copies make ten thousand pairs.
    """
    copies, originals = [], []
    rows = np.arange(len(bands))
    for _ in range(_LEADERS):
        is_leader = np.ones(len(rows), bool)
        is_leader[1:] = bands[rows[1:]] != bands[rows[:-1]]
        leaders = rows[is_leader][np.cumsum(is_leader) - 1][~is_leader]
        rows = rows[~is_leader]
        agreement = (sketches[rows] == sketches[leaders]).mean(axis=1)
        copies.append(rows[agreement >= _MIN_SKETCH_AGREEMENT])
        originals.append(leaders[agreement >= _MIN_SKETCH_AGREEMENT])
        # Those that may only share a footer with the leader look on for a closer match.
        rows = rows[agreement < 0.9]
    return np.concatenate(copies), np.concatenate(originals)


def copy_similarity(copy: np.ndarray, original: np.ndarray, size: int, settings: DuplicateSettings) -> float | None:
    """The Jaccard similarity of the two texts' shingles, or None if dropping `copy` would lose a text of its own."""
    own, other = np.unique(copy), np.unique(original)
    is_shared = other[np.minimum(np.searchsorted(other, copy), len(other) - 1)] == copy
    shared = len(np.unique(copy[is_shared]))
    similarity = shared / (len(own) + len(other) - shared)
    own_share = np.mean(np.convolve(is_shared, np.ones(size)) == 0)
    # Two stories over one long footer are similar by any measure, but they open differently.
    own_opening = np.count_nonzero(~is_shared[: 2 * settings.max_own_opening])
    is_copy = (
        similarity >= settings.min_similarity
        and own_share <= settings.max_own_share * min(len(copy) / _SHORT_TEXT, 1)
        and own_opening <= settings.max_own_opening
    )
    return similarity if is_copy else None
