"""`BoundaryNetwork` for the CPU, in numpy: faster than torch at this size, and without its seconds of start-up."""

import numpy as np
from numpy.typing import DTypeLike

from tsheg.models.blas import one_thread
from tsheg.models.boundaries.components import component_rows
from tsheg.models.boundaries.windows import LANDMARKS, Windows
from tsheg.models.folder import ModelFolder

# A batch's gates stay in the core's cache. A block's spellings are folded together, in bounded memory.
_BATCH, _BLOCK = 256, 16_384
# torch's gates are input, forget, cell, output. Here the three sigmoids come first.
_GATE_ORDER = [0, 1, 3, 2]
# A sigmoid is (tanh(x / 2) + 1) / 2, so with halved weights one tanh serves all four.
_GATE_SCALES = [0.5, 0.5, 0.5, 1]


class _Direction:
    """One way of the Bi-LSTM. Arrays of gates are gate by row by unit, so that each gate is contiguous."""

    def __init__(self, weights: dict[str, np.ndarray], name: str) -> None:
        def by_gate(matrix: np.ndarray) -> np.ndarray:
            gates = matrix.reshape(4, len(matrix) // 4, -1)[_GATE_ORDER].transpose(0, 2, 1)
            return np.ascontiguousarray(gates * np.array(_GATE_SCALES, matrix.dtype)[:, None, None])

        self._input, self._hidden = by_gate(weights[f"{name}.weight_ih_l0"]), by_gate(weights[f"{name}.weight_hh_l0"])
        self._bias = by_gate(weights[f"{name}.bias_ih_l0"] + weights[f"{name}.bias_hh_l0"])

    def fold(self, vectors: np.ndarray) -> np.ndarray:
        """What each spelling adds to the gates, wherever it stands."""
        return vectors @ self._input + self._bias

    def last_state(self, folded: np.ndarray, ids: np.ndarray) -> np.ndarray:
        state = np.zeros((len(ids), folded.shape[2]), folded.dtype)
        cell = np.zeros_like(state)
        for step, column in enumerate(ids.T):
            gates = folded.take(column, axis=1)
            if step:
                gates += state @ self._hidden
            np.tanh(gates, out=gates)
            gates[:3] += 1
            gates[:3] *= 0.5
            write, keep, show, content = gates
            cell *= keep
            content *= write
            cell += content
            np.tanh(cell, out=state)
            state *= show
        return state


class FoldedNetwork:
    def __init__(self, model: ModelFolder, dtype: DTypeLike) -> None:
        self._vocabulary, self._dtype = model.weights["vocabulary"], dtype
        self._weights = {name: array.astype(dtype) for name, array in model.weights.items() if name != "vocabulary"}
        self._weights["components.weight"][0] = 0
        self._left, self._right = model.settings["shape"]["left"], model.settings["shape"]["right"]
        self._rightwards = _Direction(self._weights, "rightwards")
        self._leftwards = _Direction(self._weights, "leftwards")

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
        bags = component_rows(windows.tokens, self._vocabulary, np.flatnonzero(is_used))
        vectors = self._weights["components.weight"].take(bags.T, axis=0).sum(axis=0)
        rightwards, leftwards = self._rightwards.fold(vectors), self._leftwards.fold(vectors)
        landmarks = np.tanh(self._linear("landmark", vectors))

        logits = []
        for start in range(0, len(rows), _BATCH):
            ids = all_ids[start : start + _BATCH]
            state = [
                self._rightwards.last_state(rightwards, ids[:, : left + 1]),
                self._leftwards.last_state(leftwards, ids[:, left : left + right + 1][:, ::-1]),
                landmarks.take(ids[:, -LANDMARKS:], axis=0).reshape(len(ids), -1),
                windows.measures[rows[start : start + _BATCH]],
            ]
            logits.append(self._linear("output", np.maximum(self._linear("mix", np.hstack(state)), 0))[:, 0])
        return np.concatenate(logits)

    def _linear(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
