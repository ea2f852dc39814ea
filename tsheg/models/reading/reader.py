"""Two LSTMs that read tokens in opposite directions, and their pretraining on plain text. This needs torch."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from tsheg.models.reading.components import common_components, component_rows
from tsheg.models.reading.optimiser import optimise
from tsheg.text.pieces import renumbered
from tsheg.text.tokens import Tokens

_PREDICTED_KEYS, _COMMON_KEYS = 2500, 250
_LENGTH, _BATCH_SIZE = 48, 48


@dataclass(frozen=True)
class Size:
    embedding: int
    hidden: int
    components: int


TEACHER = Size(embedding=128, hidden=256, components=16_000)


class Reader(nn.Module):
    """Neither direction sees the other's states, so each can learn to predict its next token."""

    def __init__(self, size: Size, vocabulary: np.ndarray) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.components = nn.EmbeddingBag(len(vocabulary), size.embedding, mode="sum", padding_idx=0)
        with torch.no_grad():
            self.components.weight.mul_(0.1)
        self.rightwards = nn.LSTM(size.embedding, size.hidden, batch_first=True)
        self.leftwards = nn.LSTM(size.embedding, size.hidden, batch_first=True)

    @property
    def device(self) -> torch.device:
        return self.components.weight.device

    def bags(self, tokens: Tokens) -> Tensor:
        """The rows of each spelling's components."""
        return torch.from_numpy(component_rows(tokens, self.vocabulary)).to(self.device)

    def embed(self, bags: Tensor, ids: np.ndarray) -> Tensor:
        """The vector of each token in `ids`, which index `bags`."""
        # In order of appearance, so that the sums in training do not depend on the ids.
        distinct, places = renumbered(ids.ravel(), len(bags))
        vectors = self.components(bags[torch.from_numpy(distinct).to(self.device)])
        return nn.functional.embedding(torch.from_numpy(places.reshape(ids.shape)).to(self.device), vectors)


def pretrain(tokens: Tokens, epochs: float, seed: int, device: str) -> Reader:
    """A large reader whose LSTMs predict the token they will read next. That tells verbs from nouns without a label."""
    torch.manual_seed(seed)
    reader = Reader(TEACHER, common_components(tokens, TEACHER.components)).to(device)
    bags = reader.bags(tokens)
    _, key_ids, counts = np.unique(tokens.hashes, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    classes = torch.from_numpy(np.minimum(ranks[key_ids], _PREDICTED_KEYS - 1)).to(device)
    length = min(_LENGTH, len(tokens.ids) - 1)
    heads = nn.ModuleList(_NextKey() for _ in range(2)).to(device)

    def loss(_: int) -> Tensor:
        positions = torch.randint(len(tokens.ids) - length, (_BATCH_SIZE, 1)) + torch.arange(length + 1)
        vectors, wanted = reader.embed(bags, tokens.ids[positions.numpy()]), classes[positions]
        rightwards = heads[0](reader.rightwards(vectors[:, :-1])[0], wanted[:, 1:])
        leftwards = heads[1](reader.leftwards(vectors.flip(1)[:, :-1])[0], wanted.flip(1)[:, 1:])
        return (rightwards + leftwards) / 2

    steps = max(int(epochs * len(tokens.ids) / (_BATCH_SIZE * length)), 1)
    optimise("reading", [*reader.parameters(), *heads.parameters()], loss, steps, rate=6e-3)
    return reader


class _NextKey(nn.Module):
    """A softmax in two steps, so that most tokens pay only for the common keys."""

    def __init__(self) -> None:
        super().__init__()
        self.common = nn.Linear(TEACHER.hidden, _COMMON_KEYS + 1)
        self.rare = nn.Linear(TEACHER.hidden, _PREDICTED_KEYS - _COMMON_KEYS)

    def forward(self, states: Tensor, ranks: Tensor) -> Tensor:
        """The mean loss, given the rank of each next key."""
        is_rare = ranks >= _COMMON_KEYS
        common = nn.functional.cross_entropy(self.common(states.flatten(0, 1)), ranks.flatten().clamp(max=_COMMON_KEYS))
        rare = nn.functional.cross_entropy(self.rare(states[is_rare]), ranks[is_rare] - _COMMON_KEYS, reduction="sum")
        return common + rare / ranks.numel()
