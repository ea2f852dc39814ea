"""`RoleNetwork` in numpy."""

import numpy as np
from numpy.typing import DTypeLike

from tsheg.models.blas import one_thread
from tsheg.models.reading.components import spelling_vectors
from tsheg.models.reading.lstm import Lstm
from tsheg.models.roles.sentences import Sentences
from tsheg.text.arrays import rows_in_vocabulary

PREFIX = "network."


def network_weights(weights: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The network's part of a model's weights."""
    return {name: array for name, array in weights.items() if name.startswith(PREFIX)}


class FoldedNetwork:
    def __init__(self, stored: dict[str, np.ndarray], dtype: DTypeLike) -> None:
        weights = {name.removeprefix(PREFIX): array for name, array in network_weights(stored).items()}
        self._vocabulary, self._word_vocabulary = weights.pop("vocabulary"), weights.pop("word_vocabulary")
        self._weights = {name: array.astype(dtype) for name, array in weights.items()}
        self._reader = Lstm(self._weights, "rightwards"), Lstm(self._weights, "leftwards")
        self._joint = Lstm(self._weights, "joint"), Lstm(self._weights, "joint", "l0_reverse")

    def scores(self, sentences: Sentences) -> np.ndarray:
        """A row for each token and a column for each label."""
        spellings, ids = np.unique(sentences.ids, return_inverse=True)
        vectors = spelling_vectors(sentences.tokens, self._vocabulary, self._weights["components.weight"], spellings)
        at, steps = sentences.positions, _steps(sentences)
        words = self._weights["words.weight"][rows_in_vocabulary(sentences.words.hashes[at], self._word_vocabulary)]
        places = self._weights["places.weight"][sentences.words.places[at]]
        with one_thread():
            inputs = np.hstack([_both_ways(self._reader, vectors, ids, steps), vectors[ids], words, places])
            states = _both_ways(self._joint, inputs, np.arange(len(ids)), steps)
            return states @ self._weights["output.weight"].T + self._weights["output.bias"]


Steps = list[np.ndarray]
"""For each step of an LSTM, the row that each unfinished sentence reads."""


def _steps(sentences: Sentences) -> tuple[Steps, Steps]:
    """Rightwards and leftwards. The longest sentences come first, so that those that end drop off the end."""
    order = np.argsort(-sentences.lengths, kind="stable")
    lengths, firsts, lasts = sentences.lengths[order], sentences.edges[order], sentences.edges[order + 1] - 1
    unfinished = np.searchsorted(-lengths, -np.arange(lengths[0])).tolist()
    return (
        [firsts[:count] + step for step, count in enumerate(unfinished)],
        [lasts[:count] - step for step, count in enumerate(unfinished)],
    )


def _both_ways(
    pair: tuple[Lstm, Lstm], inputs: np.ndarray, input_of_row: np.ndarray, steps: tuple[Steps, Steps]
) -> np.ndarray:
    """The two directions' states at each row, side by side."""
    halves = []
    for lstm, order in zip(pair, steps, strict=True):
        states = np.concatenate(list(lstm.states(lstm.fold(inputs), (input_of_row[rows] for rows in order))))
        halves.append(states[np.argsort(np.concatenate(order))])
    return np.hstack(halves)
