"""Li et al.'s six classifiers over the components (code points) around a candidate."""

import numpy as np
import torch
from torch import Tensor, nn

from tsheg.models.boundaries.labelled import Labelled, labelled_windows
from tsheg.text.tibetan import TIBETAN, normalise

MODELS = ("CNN", "LSTM", "Bi-LSTM", "GRU", "Bi-GRU", "MLP")
SIDES = ("left", "right", "both")
WINDOWS = (4, 6, 8, 10)
EMBEDDING, HIDDEN, EPOCHS = 100, 64, 6
WIDEST = max(WINDOWS)


def _component(character: str) -> int:
    code = ord(character)
    return code - 0xF00 + 128 if 0xF00 <= code <= 0xFFF else code if code < 128 else 1


def component_windows(examples: list[Labelled]) -> tuple[Tensor, Tensor]:
    """The widest window of each labelled candidate, with one shad in the middle, and its label."""
    windows, labels = labelled_windows(examples, TIBETAN)
    known = np.isfinite(labels)
    positions = windows.positions[known]
    rows = []
    places = zip(windows.tokens.text_of(positions), windows.tokens.start_offsets(positions), strict=True)
    for (number, start), end in zip(places, windows.offsets[known], strict=True):
        text = examples[number].text
        left, right = normalise(text[max(start - 40, 0) : start])[-WIDEST:], normalise(text[end : end + 40])[:WIDEST]
        rows.append(list(map(_component, left.rjust(WIDEST, "\0") + "།" + right.ljust(WIDEST, "\0"))))
    return torch.tensor(rows), torch.from_numpy(labels[known]).long()


def narrow(windows: Tensor, side: str, size: int) -> Tensor:
    return windows[:, WIDEST - size * (side != "right") : WIDEST + 1 + size * (side != "left")]


class Classifier(nn.Module):
    def __init__(self, kind: str, length: int) -> None:
        super().__init__()
        self.kind = kind
        self.embedding = nn.Embedding(384, EMBEDDING)
        if kind == "CNN":
            self.body = nn.Conv1d(EMBEDDING, HIDDEN, 5, padding=2)
        elif kind == "MLP":
            self.body = nn.Linear(EMBEDDING * length, HIDDEN)
        else:
            cell = nn.LSTM if kind.endswith("LSTM") else nn.GRU
            self.body = cell(EMBEDDING, HIDDEN, batch_first=True, bidirectional=kind.startswith("Bi"))
        self.output = nn.Sequential(nn.Dropout(0.5), nn.Linear(HIDDEN, 2))

    def forward(self, windows: Tensor) -> Tensor:
        vectors = self.embedding(windows)
        if self.kind == "CNN":
            return self.output(self.body(vectors.transpose(1, 2)).relu().amax(2))
        if self.kind == "MLP":
            return self.output(self.body(vectors.flatten(1)).relu())
        final = self.body(vectors)[1]
        # The paper sums the two directions.
        return self.output((final[0] if self.kind.endswith("LSTM") else final).sum(0))


def train_and_predict(kind: str, windows: Tensor, labels: Tensor, unseen: Tensor) -> np.ndarray:
    torch.manual_seed(0)
    model = Classifier(kind, windows.shape[1])
    optimiser = torch.optim.Adam(model.parameters(), 5e-3, weight_decay=1e-5, fused=True)
    for epoch in range(EPOCHS):
        optimiser.param_groups[0]["lr"] = 5e-3 * (1 - epoch / EPOCHS)
        for batch in torch.randperm(len(labels)).split(64):
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(windows[batch]), labels[batch]).backward()
            optimiser.step()
    with torch.no_grad():
        return model.eval()(unseen).softmax(1)[:, 1].numpy()
