"""`BoundaryNetwork` for the CPU, in numpy: faster than torch at this size, and without its seconds of start-up."""

import numpy as np
from numpy.typing import DTypeLike

from tsheg.models.blas import one_thread
from tsheg.models.boundaries.windows import LANDMARKS, Windows
from tsheg.models.folder import ModelFolder
from tsheg.models.reading.components import spelling_vectors
from tsheg.models.reading.lstm import Lstm

# A batch's gates stay in the core's cache. A block's spellings are folded together, in bounded memory.
_BATCH, _BLOCK = 256, 16_384


class FoldedNetwork:
    def __init__(self, model: ModelFolder, dtype: DTypeLike) -> None:
        self._vocabulary, self._dtype = model.weights["vocabulary"], dtype
        self._weights = {name: array.astype(dtype) for name, array in model.weights.items() if array.dtype.kind == "f"}
        self._weights["components.weight"][0] = 0
        self._left, self._right = model.settings["shape"]["left"], model.settings["shape"]["right"]
        self._rightwards = Lstm(self._weights, "rightwards")
        self._leftwards = Lstm(self._weights, "leftwards")

    def logits(self, windows: Windows, rows: np.ndarray | None = None) -> np.ndarray:
        """Of `rows`, or of all windows."""
        rows = np.arange(len(windows)) if rows is None else rows
        logits = np.empty(len(rows), self._dtype)
        for start in range(0, len(rows), _BLOCK):
            with one_thread():
                logits[start : start + _BLOCK] = self._block_logits(windows, rows[start : start + _BLOCK])
        return logits

    def _block_logits(self, windows: Windows, rows: np.ndarray) -> np.ndarray:
        left, right = self._left, self._right
        spelling_ids = windows.spelling_ids(rows, left, right)
        is_used = np.bincount(spelling_ids.ravel()) > 0
        all_ids = (np.cumsum(is_used) - 1)[spelling_ids]
        components = self._weights["components.weight"]
        vectors = spelling_vectors(windows.tokens, self._vocabulary, components, np.flatnonzero(is_used))
        rightwards, leftwards = self._rightwards.fold(vectors), self._leftwards.fold(vectors)
        landmarks = np.tanh(self._linear("landmark", vectors))

        logits = []
        for start in range(0, len(rows), _BATCH):
            ids = all_ids[start : start + _BATCH]
            *_, before = self._rightwards.states(rightwards, ids.T[: left + 1])
            *_, after = self._leftwards.states(leftwards, ids.T[left : left + right + 1][::-1])
            state = [
                before,
                after,
                landmarks.take(ids[:, -LANDMARKS:], axis=0).reshape(len(ids), -1),
                windows.measures[rows[start : start + _BATCH]],
            ]
            logits.append(self._linear("output", np.maximum(self._linear("mix", np.hstack(state)), 0))[:, 0])
        return np.concatenate(logits)

    def _linear(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
