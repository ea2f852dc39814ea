"""A token as a bag of its components (code points), so that unseen syllables have a meaning too."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from tsheg.text.arrays import rows_in_vocabulary
from tsheg.text.language import Kind, Language
from tsheg.text.tokens import Tokens, stable_hash

BAG_SIZE = 12


@lru_cache(maxsize=1 << 16)
def _bag(language: Language, kind: int, key: str, spelling: str) -> bytes:
    if kind == Kind.NUMBER:
        parts = [f"digits {min(len(key), 5)}", f"plain {key.isdigit()}"]
    elif kind == Kind.FOREIGN:
        parts = [f"length {min(len(key), 3)}"]
    else:
        parts = [f"whole {key}"]
        parts += [f"first {key[:size]}" for size in (1, 2, 3, 4) if size <= len(key)]
        parts += [f"last {key[-size:]}" for size in (1, 2, 3) if size <= len(key)]
    # The BREAK after a text holds the first blanks of the next text, which must not count.
    traits = language.traits("\n" if kind == Kind.BREAK else spelling, key)
    hashes = [stable_hash(part) for part in [f"kind {kind}", *parts, *traits]]
    return np.array(hashes + [0] * (BAG_SIZE - len(hashes)), np.uint64).tobytes()


def _bags(tokens: Tokens, ids: Iterable[int]) -> np.ndarray:
    kinds = tokens.spelling_kinds.tolist()
    bags = [_bag(tokens.language, kinds[at], tokens.keys[at], tokens.spellings[at]) for at in ids]
    return np.frombuffer(b"".join(bags), np.uint64).reshape(-1, BAG_SIZE)


def common_components(tokens: Tokens, limit: int) -> np.ndarray:
    """The sorted hashes of the commonest components, after a 0 that stands for none."""
    hashes, inverse = np.unique(_bags(tokens, range(len(tokens.spellings))), return_inverse=True)
    counts = np.bincount(inverse.ravel(), np.repeat(np.bincount(tokens.ids), BAG_SIZE))
    commonest = np.argsort(-counts, kind="stable")[:limit]
    return np.union1d(hashes[commonest[counts[commonest] > 1]], np.zeros(1, np.uint64))


def component_rows(tokens: Tokens, vocabulary: np.ndarray, ids: np.ndarray | None = None) -> np.ndarray:
    """For each spelling, or each of `ids`, the rows of its components in `vocabulary`; 0 for unknown ones."""
    bags = _bags(tokens, range(len(tokens.spellings)) if ids is None else ids.tolist())
    return rows_in_vocabulary(bags, vocabulary)


def spelling_vectors(tokens: Tokens, vocabulary: np.ndarray, vectors: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """For each spelling in `ids`, the sum of the `vectors` of its components."""
    return vectors.take(component_rows(tokens, vocabulary, ids).T, axis=0).sum(axis=0)
