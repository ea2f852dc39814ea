"""The conditional random field over chunk edges and roles: a weight for each feature, added to the network's scores."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tsheg.models.reading.components import add_rows
from tsheg.models.roles import chunks
from tsheg.models.roles.chain import marginals
from tsheg.models.roles.chunks import FINAL, GRAMMAR, LABELS
from tsheg.models.roles.sentences import Sentences
from tsheg.text.key_table import KeyTable

# A feature has no weight for a label, but for its parts: its role, and its place in the chunk or its kind outside one.
# What it learns of edges then holds for every role.
_PARTS = np.vstack(
    [
        np.arange(len(chunks.ROLES))[:, None] == chunks.ROLE_OF_LABEL,
        np.array([chunks.LAST, chunks.CUT])[:, None] == chunks.PLACE_OF_LABEL,
        np.array([chunks.OUTSIDE, chunks.PREDICATE, chunks.VERB])[:, None] == np.arange(LABELS),
    ]
).astype(float)
_MOST_FEATURES = 20_000
_BATCH_SIZE, _EPOCHS, _FEWEST_STEPS = 32, 4, 300


class Pace(NamedTuple):
    rate: float
    damping: float
    """It slows a weight until its errors add up, so that rare features stay small."""


@dataclass(frozen=True)
class Field:
    features: np.ndarray
    """Ascending hashes."""
    weights: np.ndarray
    """For each feature, the weight of each part of a label."""
    transitions: np.ndarray

    @classmethod
    def stored_in(cls, stored: dict[str, np.ndarray]) -> "Field":
        return cls(stored["features"], stored["weights"].astype(float), stored["transitions"].astype(float))

    def to_weights(self) -> dict[str, np.ndarray]:
        return {name: array if name == "features" else array.astype(np.float16) for name, array in vars(self).items()}

    def scores(self, hashes: np.ndarray) -> np.ndarray:
        table, of_labels = self._by_label
        scores = np.zeros((len(hashes), LABELS), np.float32)
        add_rows(of_labels, table.rows(hashes, missing=len(self.features)), scores)
        return scores

    @cached_property
    def _by_label(self) -> tuple[KeyTable, np.ndarray]:
        """Each feature's row, and its score for each label. A last row of zeros is for unknown features."""
        return KeyTable(self.features), np.pad(self.weights @ _PARTS, ((0, 1), (0, 0))).astype(np.float32)


def fit_field(
    sentences: Sentences, hashes: np.ndarray, given_scores: np.ndarray, labels: np.ndarray, pace: Pace
) -> Field:
    """AdaGrad on the likelihood."""
    # scipy takes a while to import.
    from tsheg.models.hashed import feature_matrix

    rate, damping = pace
    features, counts = np.unique(hashes, return_counts=True)
    features = np.sort(features[np.argsort(-counts, kind="stable")[:_MOST_FEATURES]])
    matrix = feature_matrix(hashes.ravel(), np.arange(0, hashes.size + 1, hashes.shape[1]), features)
    weights, transitions = np.zeros((len(features), len(_PARTS))), np.zeros((LABELS, LABELS))
    weight_squares, transition_squares = np.full_like(weights, damping), np.full_like(transitions, damping)

    batches_in_epoch = -(-len(sentences) // _BATCH_SIZE)
    generator = np.random.default_rng(0)
    for _ in range(max(_EPOCHS, _FEWEST_STEPS // batches_in_epoch)):
        for batch in np.array_split(generator.permutation(len(sentences)), batches_in_epoch):
            rows, edges = sentences.rows_of(batch), sentences.take(batch).edges
            of_batch = matrix[rows]
            used = np.unique(of_batch.indices)
            present = of_batch[:, used]
            scores = given_scores[rows] + present @ weights[used] @ _PARTS
            errors, move_errors, _ = marginals(scores, edges, GRAMMAR + transitions, FINAL)

            # What the model expects, less what is true, is the gradient.
            true = labels[rows]
            errors[np.arange(len(rows)), true] -= 1
            goes_on = np.setdiff1d(np.arange(len(rows)), edges[1:] - 1)
            np.subtract.at(move_errors, (true[goes_on], true[goes_on + 1]), 1)
            gradient = present.T @ (errors @ _PARTS.T)
            weight_squares[used] += gradient**2
            weights[used] -= rate * gradient / np.sqrt(weight_squares[used])
            transition_squares += move_errors**2
            transitions -= rate * move_errors / np.sqrt(transition_squares)
    return Field(features, weights, transitions)
