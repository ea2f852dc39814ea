"""A token as a bag of its components (code points), so that unseen syllables have a meaning too."""

from functools import lru_cache, partial

import numpy as np

from tsheg.text.language import Kind, Language
from tsheg.text.tokens import Tokens, stable_hash

BAG_SIZE = 11


@lru_cache(maxsize=1 << 16)
def _bag(language: Language, kind: int, key: str, spelling: str) -> tuple[int, ...]:
    if kind == Kind.NUMBER:
        parts = [f"digits {min(len(key), 5)}", f"plain {key.isdigit()}"]
    elif kind == Kind.FOREIGN:
        parts = [f"length {min(len(key), 3)}"]
    else:
        parts = [f"whole {key}"]
        parts += [f"first {key[:size]}" for size in (1, 2, 3, 4) if size <= len(key)]
        parts += [f"last {key[-size:]}" for size in (1, 2, 3) if size <= len(key)]
    hashes = [stable_hash(part) for part in [f"kind {kind}", *parts, *language.traits(spelling, key)]]
    return (*hashes, *[0] * (BAG_SIZE - len(hashes)))


def _bags(tokens: Tokens) -> np.ndarray:
    return np.array(
        list(map(partial(_bag, tokens.language), tokens.spelling_kinds.tolist(), tokens.keys, tokens.spellings)),
        np.uint64,
    )


def common_components(tokens: Tokens, limit: int) -> np.ndarray:
    """The sorted hashes of the commonest components, after a 0 that stands for none."""
    hashes, inverse = np.unique(_bags(tokens), return_inverse=True)
    counts = np.bincount(inverse.ravel(), np.repeat(np.bincount(tokens.ids), BAG_SIZE))
    commonest = np.argsort(-counts, kind="stable")[:limit]
    return np.union1d(hashes[commonest[counts[commonest] > 1]], np.zeros(1, np.uint64))


def component_rows(tokens: Tokens, vocabulary: np.ndarray) -> np.ndarray:
    """For each spelling, the rows of its components in `vocabulary`; 0 for unknown ones."""
    bags = _bags(tokens)
    rows = np.minimum(np.searchsorted(vocabulary, bags), len(vocabulary) - 1)
    return np.where(vocabulary[rows] == bags, rows, 0)
