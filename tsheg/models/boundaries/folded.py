"""`BoundaryNetwork` and its gate for the CPU: faster than torch at this size, and without its seconds of start-up."""

from collections.abc import Callable

import numpy as np

from tsheg.models.boundaries.windows import LANDMARKS, Windows
from tsheg.models.folder import ModelFolder
from tsheg.models.reading.components import spelling_vector
from tsheg.models.reading.layers import Linear, Lstm, tanh
from tsheg.text.pieces import renumbered
from tsheg.text.spellings import Fact, Spellings

GATE = "gate"
"""Its key in a model's settings. With a dot, the prefix of its weights."""
# A batch's arrays stay in the processor's cache.
_BATCH = 512


def _in_batches(logits: Callable[[slice], np.ndarray], count: int) -> np.ndarray:
    found = np.empty(count)
    for start in range(0, count, _BATCH):
        found[start : start + _BATCH] = logits(slice(start, start + _BATCH))
    return found


class _Head:
    """The last layers. They see a short vector for each of some tokens, and a candidate's measures."""

    def __init__(self, weights: dict[str, np.ndarray], prefix: str, vector: Fact) -> None:
        landmark, self._mix, self._output = (
            Linear.stored_in(weights, prefix + name) for name in ("landmark", "mix", "output")
        )

        def shortened(spellings: Spellings, ids: np.ndarray) -> np.ndarray:
            return tanh(landmark(spellings.values(vector, ids)))

        self.short_vector = Fact(shortened, np.float32, len(landmark.bias))

    def logits(self, inputs: list[np.ndarray]) -> np.ndarray:
        return self._output(np.maximum(self._mix(np.concatenate(inputs, axis=1)), 0))[:, 0]


class FoldedNetwork:
    def __init__(self, model: ModelFolder) -> None:
        weights = model.weights
        self.vector = spelling_vector(weights["vocabulary"], weights["components.weight"])
        self._left, self._right = model.settings["shape"]["left"], model.settings["shape"]["right"]
        self._rightwards, self._leftwards = Lstm(weights, "rightwards"), Lstm(weights, "leftwards")
        self._head = _Head(weights, "", self.vector)

    def logits(self, windows: Windows, rows: np.ndarray) -> np.ndarray:
        left, right, spellings = self._left, self._right, windows.tokens.spellings
        all_ids = windows.spelling_ids(rows, left, right)
        vectors = spellings.table(self.vector, all_ids)
        short_vectors = spellings.table(self._head.short_vector, all_ids[:, -LANDMARKS:])

        def last_states(lstm: Lstm, ids: np.ndarray) -> np.ndarray:
            distinct, places = renumbered(ids.ravel(), len(vectors))
            steps = ids.shape[1]
            spans = np.arange(0, ids.size, steps)[:, None] + (0, steps)
            return lstm.states(vectors.take(distinct, axis=0), places, spans)[steps - 1 :: steps]

        def of_batch(batch: slice) -> np.ndarray:
            ids = all_ids[batch]
            before = last_states(self._rightwards, ids[:, : left + 1])
            after = last_states(self._leftwards, ids[:, left : left + right + 1][:, ::-1])
            landmarks = short_vectors.take(ids[:, -LANDMARKS:], axis=0).reshape(len(ids), -1)
            return self._head.logits([before, after, landmarks, windows.measures[rows[batch]]])

        return _in_batches(of_batch, len(rows))


class FoldedGate:
    """A far smaller network, without the LSTMs, that has learned to agree with the large one."""

    def __init__(self, model: ModelFolder, vector: Fact) -> None:
        settings = model.settings[GATE]
        self._reach = settings["left"], settings["right"], settings["landmarks"]
        self._head = _Head(model.weights, f"{GATE}.", vector)
        self.margin: float = settings["margin"]
        """It is sure of a candidate whose logit is this far from the threshold's, and from 0."""

    def logits(self, windows: Windows) -> np.ndarray:
        ids = windows.spelling_ids(np.arange(len(windows)), *self._reach)
        vectors = windows.tokens.spellings.table(self._head.short_vector, ids)

        def of_batch(batch: slice) -> np.ndarray:
            tokens = vectors.take(ids[batch], axis=0)
            return self._head.logits([tokens.reshape(len(tokens), -1), windows.measures[batch]])

        return _in_batches(of_batch, len(windows))
