"""Windows a second of each way to run the boundary network, and whether they decide alike. Needs no Beam.

    python benchmarks/network.py

Every row does the same work on the same windows: 18 recurrent steps and the output layers. Only the last has the gate.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from shared_data import news, print_table

from tsheg.models.boundaries.batches import window_logits
from tsheg.models.boundaries.network import BoundaryNetwork
from tsheg.models.boundaries.splitter import load_splitter
from tsheg.models.boundaries.windows import Windows
from tsheg.models.folder import BOUNDARIES, ModelFolder
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens


def main() -> None:
    torch.set_num_threads(1)
    windows = Windows.of(Tokens.of((row["text"] for row in news("tibettimes")), TIBETAN))
    network = BoundaryNetwork.from_folder(ModelFolder.load(BOUNDARIES, "bo"))
    ways: dict[str, Callable[[], np.ndarray]] = {
        "torch, one core": lambda: torch.sigmoid(window_logits(network, windows)).numpy()
    }
    for device in ["cpu", *["cuda"] * torch.cuda.is_available()]:
        for gate in (False, True):
            splitter = load_splitter(device=device, gate=gate)
            ways[f"tsheg, {device}{', with the gate' * gate}"] = partial(splitter.probabilities, windows)

    # The layout settles a few candidates, whatever the network says.
    is_judged, expected, body = windows.verdicts == 0, None, []
    for name, probabilities in ways.items():
        found = probabilities()[is_judged]
        start = time.perf_counter()
        probabilities()
        rate, expected = len(windows) / (time.perf_counter() - start), found if expected is None else expected
        differences = np.abs(found - expected)
        changed = np.count_nonzero((found >= 0.5) != (expected >= 0.5))
        body.append([name, f"{rate:,.0f}", changed, f"{differences.mean():.5f}", f"{differences.max():.3f}"])
    print_table(
        [f"{len(windows):,} windows", "A second", "Decisions unlike torch's", "Mean difference", "Largest"], body
    )


if __name__ == "__main__":
    main()
