"""`RoleNetwork` for the CPU, without torch."""

import numpy as np

from tsheg.models.reading.components import spelling_vector
from tsheg.models.reading.layers import Linear, Lstm
from tsheg.models.roles.sentences import Sentences
from tsheg.text.key_table import KeyTable
from tsheg.text.pieces import renumbered

PREFIX = "network."


def network_weights(weights: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The network's part of a model's weights."""
    return {name: array for name, array in weights.items() if name.startswith(PREFIX)}


class FoldedNetwork:
    def __init__(self, stored: dict[str, np.ndarray]) -> None:
        weights = {name.removeprefix(PREFIX): array for name, array in network_weights(stored).items()}
        self._vector = spelling_vector(weights["vocabulary"], weights["components.weight"])
        self._word_rows = KeyTable(weights["word_vocabulary"])
        self._words, self._places = (weights[f"{name}.weight"].astype(np.float32) for name in ("words", "places"))
        self._reader = Lstm(weights, "rightwards"), Lstm(weights, "leftwards")
        self._squeeze = Linear.stored_in(weights, "squeeze") if "squeeze.weight" in weights else None
        self._joint = Lstm(weights, "joint"), Lstm(weights, "joint", "l0_reverse")
        self._output = Linear.stored_in(weights, "output")

    def scores(self, sentences: Sentences) -> np.ndarray:
        """A row for each token and a column for each label."""
        spellings, at = sentences.tokens.spellings, sentences.positions
        distinct, vector_of_row = renumbered(sentences.ids, len(spellings))
        vectors = spellings.values(self._vector, distinct)
        spans = sentences.edges.take((-sentences.lengths).argsort()[:, None] + (0, 1))

        def both_ways(pair: tuple[Lstm, Lstm], inputs: np.ndarray, input_of_row: np.ndarray) -> list[np.ndarray]:
            return [pair[0].states(inputs, input_of_row, spans), pair[1].states(inputs, input_of_row, spans, True)]

        parts = [
            *both_ways(self._reader, vectors, vector_of_row),
            vectors.take(vector_of_row, axis=0),
            self._words.take(self._word_rows.rows(sentences.words.hashes[at], missing=0), axis=0),
            self._places.take(sentences.words.places[at], axis=0),
        ]
        inputs = np.concatenate(parts, axis=1)
        inputs = self._squeeze(inputs) if self._squeeze else inputs
        return self._output(np.concatenate(both_ways(self._joint, inputs, np.arange(len(at), dtype=np.int32)), axis=1))
