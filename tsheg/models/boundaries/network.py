"""The Bi-LSTM that scores a window."""

from dataclasses import asdict, dataclass

import numpy as np
import torch
from torch import Tensor, nn

from tsheg.models.boundaries.windows import LANDMARKS, MEASURES
from tsheg.models.folder import BOUNDARIES, ModelFolder, Provenance
from tsheg.models.reading.reader import Reader, Size

_LANDMARK_SIZE = 16


@dataclass(frozen=True)
class Shape:
    left: int = 10
    right: int = 6
    embedding: int = 48
    hidden: int = 64
    components: int = 12_000


class BoundaryNetwork(Reader):
    """A Bi-LSTM read at the candidate: only the steps from each end of the window to it reach the output."""

    def __init__(self, shape: Shape, vocabulary: np.ndarray, dropout: float = 0.0) -> None:
        super().__init__(Size(shape.embedding, shape.hidden, shape.components), vocabulary)
        self.shape = shape
        self.landmark = nn.Linear(shape.embedding, _LANDMARK_SIZE)
        self.dropout = nn.Dropout(dropout)
        self.mix = nn.Linear(2 * shape.hidden + LANDMARKS * _LANDMARK_SIZE + MEASURES, 2 * shape.hidden)
        self.output = nn.Linear(2 * shape.hidden, 1)

    def forward(self, vectors: Tensor, measures: Tensor) -> Tensor:
        """The logit of a sentence end, from the vectors of `Windows.spelling_ids`."""
        vectors = self.dropout(vectors)
        left, right = self.shape.left, self.shape.right
        before = self.rightwards(vectors[:, : left + 1])[0][:, -1]
        after = self.leftwards(vectors[:, left : left + right + 1].flip(1))[0][:, -1]
        landmarks = torch.tanh(self.landmark(vectors[:, -LANDMARKS:])).flatten(1)
        state = torch.cat([self.dropout(torch.cat([before, after, landmarks], dim=1)), measures], dim=1)
        return self.output(torch.relu(self.mix(state))).squeeze(1)

    def to_folder(self, language: str, threshold: float, provenance: Provenance) -> ModelFolder:
        weights = {name: tensor.cpu().half().numpy() for name, tensor in self.state_dict().items()}
        settings = {"shape": asdict(self.shape), "threshold": threshold}
        return ModelFolder(BOUNDARIES, language, settings, weights | {"vocabulary": self.vocabulary}, provenance)

    @classmethod
    def from_folder(cls, folder: ModelFolder, dropout: float = 0.0) -> "BoundaryNetwork":
        network = cls(Shape(**folder.settings["shape"]), folder.weights["vocabulary"], dropout)
        network.load_state_dict({name: torch.tensor(folder.weights[name]) for name in network.state_dict()})
        return network.eval()
