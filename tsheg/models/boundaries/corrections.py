"""A user's corrections, as weights on the words around a candidate that are added to the model's score.

Training the network on a few of its own errors makes it forget the rest. These weights touch only candidates that
share words with a correction. A narrow context is common, so its weight is limited: it tips doubtful candidates only.
The rest of a correction goes to the two clauses around it, so that it holds wherever they recur. The widest context
tells apart labels that conflict.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tsheg.models.boundaries.windows import Windows
from tsheg.text.arrays import places_in_sorted
from tsheg.text.hashes import combine_hashes, stable_hash
from tsheg.text.language import Kind
from tsheg.text.spellings import Fact, Spellings
from tsheg.text.tokens import HASH

FEATURES, WEIGHTS = "corrections.features", "corrections.weights"


class _Context(NamedTuple):
    left: int
    """Tokens before the candidate."""
    right: int
    share: float
    """Its part in each step of the fit."""
    limit: float = np.inf
    """Of its weight, in logits."""


# Stored models depend on the sizes of the contexts.
_CONTEXTS = [
    _Context(1, 0, share=0.02, limit=0.2),
    _Context(2, 0, share=0.05, limit=0.2),
    _Context(1, 1, share=0.1, limit=0.3),
    _Context(2, 1, share=0.5, limit=0.8),
    _Context(3, 2, share=1.0, limit=2.0),
    _Context(6, 4, share=2.0),
    _Context(24, 16, share=0.3),
]
_WIDEST = _CONTEXTS[-1]
_FEWEST_TOKENS = 5
# A correction ends up this far beyond the threshold, in logits, so that it outlasts a change in the text further off.
_MARGIN = 2.0
_MOST_PASSES = 200


def _are_stops(spellings: Spellings, ids: np.ndarray) -> list[bool]:
    """A full stop is a mark only before a space, which the last one of a text may lack."""
    return [spellings.language.kind_of(f"{each} ") in (Kind.MARK, Kind.BREAK) for each in spellings.strings(ids)]


_IS_STOP, _IS_CAPITAL = Fact(_are_stops, bool), Fact.of_spelling(lambda spelling: spelling[0].isupper(), np.uint64)


def _contexts(windows: Windows, rows: np.ndarray) -> np.ndarray:
    """For each of `rows`, the hash of each context. Case counts, and spacing does not."""
    spellings = windows.tokens.spellings
    centre = _WIDEST.left
    ids = windows.spelling_ids(rows, centre, _WIDEST.right)[:, : centre + 1 + _WIDEST.right]
    around = spellings.values(HASH, ids) + spellings.values(_IS_CAPITAL, ids)

    # All but the widest context stop at the next mark, so that a correction on an excerpt holds in the whole text.
    is_stop = spellings.values(_IS_STOP, ids)
    in_clauses = around.copy()
    in_clauses[:, centre + 1 :][np.logical_or.accumulate(is_stop[:, centre + 1 :], axis=1)] = 0
    in_clauses[:, centre - 1 :: -1][np.logical_or.accumulate(is_stop[:, centre - 1 :: -1], axis=1)] = 0
    # Very short clauses, such as a date's, recur too often to stand for one place. There the marks are crossed.
    is_short = np.count_nonzero(in_clauses, axis=1) <= _FEWEST_TOKENS
    in_clauses[is_short] = around[is_short]
    columns = []
    for context in _CONTEXTS:
        hashes = np.full(len(rows), stable_hash(f"{context.left} {context.right}"), np.uint64)
        seen = around if context is _WIDEST else in_clauses
        for column in seen.T[centre - context.left : centre + context.right + 1]:
            hashes = combine_hashes(hashes, column)
        columns.append(hashes)
    return np.column_stack(columns)


@dataclass(frozen=True)
class Corrections:
    features: np.ndarray
    """Ascending hashes of contexts."""
    weights: np.ndarray

    @classmethod
    def stored_in(cls, weights: dict[str, np.ndarray]) -> "Corrections | None":
        return cls(weights[FEATURES], weights[WEIGHTS]) if len(weights.get(FEATURES, ())) else None

    def to_weights(self) -> dict[str, np.ndarray]:
        return {FEATURES: self.features, WEIGHTS: self.weights}

    def logits(self, windows: Windows, rows: np.ndarray) -> np.ndarray:
        contexts = _contexts(windows, rows)
        places = places_in_sorted(contexts, self.features)
        return (self.weights[places] * (self.features[places] == contexts)).sum(axis=1)

    def plus(self, other: "Corrections | None") -> "Corrections":
        if other is None:
            return self
        features, places = np.unique(np.concatenate([self.features, other.features]), return_inverse=True)
        return Corrections(features, np.bincount(places, np.concatenate([self.weights, other.weights])))


def fit_corrections(windows: Windows, rows: np.ndarray, is_end: np.ndarray, leads: np.ndarray) -> Corrections:
    """The smallest weights that put every one of `rows` on its side. `leads` are their logits less the threshold's.

    This is a support vector machine with no slack, solved one row at a time (Hildreth's method).
    """
    features, places = np.unique(_contexts(windows, rows), return_inverse=True)
    places = places.reshape(len(rows), len(_CONTEXTS))
    signs = np.where(is_end, 1.0, -1.0)
    shares, limits = np.array([(context.share, context.limit) for context in _CONTEXTS]).T
    # Rows that look the same but are labelled both ways cannot all be followed, and would push for ever.
    widest = places[:, -1]
    is_contradicted = np.isin(widest, np.intersect1d(widest[is_end], widest[~is_end]))
    weights, pushes = np.zeros(len(features)), np.zeros(len(rows))

    def shortfall(at: int | slice) -> np.ndarray:
        return _MARGIN - signs[at] * (leads[at] + weights[places[at]].clip(-limits, limits).sum(axis=-1))

    for _ in range(_MOST_PASSES):
        shortfalls = shortfall(slice(None))
        unsettled = ((shortfalls > 0.05) | ((pushes > 0) & (shortfalls < -0.05))) & ~is_contradicted
        if not unsettled.any():
            break
        for row in np.flatnonzero(unsettled).tolist():
            push = max(shortfall(row) / shares.sum(), -pushes[row])
            pushes[row] += push
            weights[places[row]] += signs[row] * push * shares
    # Any row that is still in doubt is put right by its widest context alone.
    for row in np.flatnonzero((shortfall(slice(None)) > _MARGIN / 2) & ~is_contradicted).tolist():
        weights[widest[row]] += signs[row] * max(shortfall(row), 0)
    weights[places] = weights[places].clip(-limits, limits)
    return Corrections(features[weights != 0], weights[weights != 0])
