"""Windows a second of the boundary network on one core and on a GPU, and whether they decide alike. Needs no Beam.

python benchmarks/network.py
"""

import time

import numpy as np
import torch
from shared_data import news, print_table

from tsheg.models.boundaries.network import BoundaryNetwork
from tsheg.models.boundaries.splitter import load_splitter
from tsheg.models.boundaries.windows import Windows
from tsheg.models.folder import BOUNDARIES, ModelFolder
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens


@torch.no_grad()
def plain_lstm_rate(device: str) -> float:
    """torch.nn.LSTM of the same size, both ways over the whole window, in single precision."""
    shape = BoundaryNetwork.from_folder(ModelFolder.load(BOUNDARIES, "bo")).shape
    lstm = torch.nn.LSTM(shape.embedding, shape.hidden, batch_first=True, bidirectional=True).to(device)
    batch = torch.randn(
        512 if device == "cpu" else 32_768, shape.left + shape.right + 1, shape.embedding, device=device
    )
    lstm(batch)[0].sum().item()
    start = time.perf_counter()
    for _ in range(40):
        lstm(batch)[0][0, 0, 0].item()
    return 40 * len(batch) / (time.perf_counter() - start)


def main() -> None:
    torch.set_num_threads(1)
    windows = Windows.of(Tokens.of((row["text"] for row in news("tibettimes")), TIBETAN))
    body, on_cpu = [], None
    for device in ["cpu", *["cuda"] * torch.cuda.is_available()]:
        splitter = load_splitter(device=device)
        splitter.probabilities(windows)
        start = time.perf_counter()
        found = splitter.probabilities(windows)
        rate = len(windows) / (time.perf_counter() - start)
        on_cpu = found if on_cpu is None else on_cpu
        changed = np.sum((found >= splitter.threshold) != (on_cpu >= splitter.threshold))
        body.append(
            [device, round(rate), round(plain_lstm_rate(device)), changed, f"{np.abs(found - on_cpu).max():.4f}"]
        )
    print_table(["Device", "Windows a second", "Plain torch.nn.LSTM", "Decisions changed", "Largest difference"], body)


if __name__ == "__main__":
    main()
