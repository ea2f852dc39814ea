"""The network's probabilities, whose side of the threshold does not depend on the device."""

from collections.abc import Callable

import numpy as np

from tsheg.models.boundaries.folded import FoldedNetwork
from tsheg.models.boundaries.windows import Windows
from tsheg.models.device import choose_device
from tsheg.models.folder import ModelFolder
from tsheg.models.sigmoid import sigmoid

# Devices and batch sizes round differently, but by less than this.
_RESCORE_WITHIN = 0.01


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

    def probabilities(self, windows: Windows, threshold: float) -> np.ndarray:
        probabilities = sigmoid(self._logits(windows))
        close = np.flatnonzero(np.abs(probabilities - threshold) < _RESCORE_WITHIN)
        probabilities[close] = self.exact(windows, close)
        return probabilities

    def exact(self, windows: Windows, rows: np.ndarray) -> np.ndarray:
        """On the CPU, in double precision."""
        return sigmoid(self._exact_network.logits(windows, rows)).round(10)
