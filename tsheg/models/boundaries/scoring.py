"""The network's probabilities, whose side of the threshold does not depend on the device."""

from collections.abc import Callable

import numpy as np

from tsheg.models.boundaries.corrections import Corrections
from tsheg.models.boundaries.folded import FoldedNetwork
from tsheg.models.boundaries.windows import Windows
from tsheg.models.device import choose_device
from tsheg.models.folder import ModelFolder
from tsheg.models.sigmoid import sigmoid

# Devices and batch sizes round differently, but by less than this.
_RESCORE_WITHIN = 0.01
# How sure the layout is. It is finite so that a user's correction can overrule it.
_LAYOUT_LOGIT = 8.0


def _settled(logits: np.ndarray, verdicts: np.ndarray) -> np.ndarray:
    return np.where(verdicts == 0, logits, verdicts * _LAYOUT_LOGIT)


def _on_gpu(model: ModelFolder) -> Callable[[Windows], np.ndarray]:
    # torch takes seconds to import.
    from tsheg.models.boundaries.batches import window_logits
    from tsheg.models.boundaries.network import BoundaryNetwork

    network = BoundaryNetwork.from_folder(model).half().to("cuda")
    return lambda windows: window_logits(network, windows).numpy()


class NetworkScorer:
    def __init__(self, model: ModelFolder, device: str) -> None:
        self._logits = _on_gpu(model) if choose_device(device) == "cuda" else FoldedNetwork(model, np.float32).logits
        self._exact_network = FoldedNetwork(model, np.float64)
        self._corrections = Corrections.stored_in(model.weights)

    def probabilities(self, windows: Windows, threshold: float) -> np.ndarray:
        shifts = self._shifts(windows, np.arange(len(windows)))
        probabilities = sigmoid(_settled(self._logits(windows), windows.verdicts) + shifts)
        # A correction can bring a large logit, with its larger rounding, near the threshold.
        close = np.flatnonzero((np.abs(probabilities - threshold) < _RESCORE_WITHIN) | (np.abs(shifts) > 1))
        probabilities[close] = self.exact(windows, close)
        return probabilities

    def exact(self, windows: Windows, rows: np.ndarray) -> np.ndarray:
        """On the CPU, in double precision."""
        return sigmoid(self.exact_logits(windows, rows)).round(10)

    def exact_logits(self, windows: Windows, rows: np.ndarray) -> np.ndarray:
        return _settled(self._exact_network.logits(windows, rows), windows.verdicts[rows]) + self._shifts(windows, rows)

    def _shifts(self, windows: Windows, rows: np.ndarray) -> np.ndarray:
        return self._corrections.logits(windows, rows) if self._corrections else np.zeros(len(rows))
