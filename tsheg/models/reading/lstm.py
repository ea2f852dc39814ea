"""One direction of torch's LSTM, in numpy: faster at these sizes, and without torch's seconds of start-up."""

from collections.abc import Iterable, Iterator

import numpy as np

# torch's gates are input, forget, cell, output. Here the three sigmoids come first.
_GATE_ORDER = [0, 1, 3, 2]
# A sigmoid is (tanh(x / 2) + 1) / 2, so with halved weights one tanh serves all four.
_GATE_SCALES = [0.5, 0.5, 0.5, 1]


class Lstm:
    """Arrays of gates are gate by row by unit, so that each gate is contiguous."""

    def __init__(self, weights: dict[str, np.ndarray], name: str, suffix: str = "l0") -> None:
        def by_gate(matrix: np.ndarray) -> np.ndarray:
            gates = matrix.reshape(4, len(matrix) // 4, -1)[_GATE_ORDER].transpose(0, 2, 1)
            return np.ascontiguousarray(gates * np.array(_GATE_SCALES, matrix.dtype)[:, None, None])

        self._input = by_gate(weights[f"{name}.weight_ih_{suffix}"])
        self._hidden = by_gate(weights[f"{name}.weight_hh_{suffix}"])
        self._bias = by_gate(weights[f"{name}.bias_ih_{suffix}"] + weights[f"{name}.bias_hh_{suffix}"])

    def fold(self, vectors: np.ndarray) -> np.ndarray:
        """What each input adds to the gates, wherever it stands."""
        return vectors @ self._input + self._bias

    def states(self, folded: np.ndarray, steps: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """The states after each step, which gives each sequence's next row of `folded`.

        A step may be shorter than the one before: the last sequences have then ended.
        """
        state = cell = np.empty(0)
        for number, rows in enumerate(steps):
            gates = folded.take(rows, axis=1)
            if number:
                gates += state[: len(rows)] @ self._hidden
            np.tanh(gates, out=gates)
            gates[:3] += 1
            gates[:3] *= 0.5
            write, keep, show, content = gates
            content *= write
            if number:
                keep *= cell[: len(rows)]
                content += keep
            cell, state = content, np.tanh(content)
            state *= show
            yield state
