"""Training the boundary network: on labels alone, or through teachers that have read unlabelled text."""

import copy
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from tsheg.errors import TshegError
from tsheg.models.boundaries.batches import window_logits
from tsheg.models.boundaries.components import common_components, component_rows
from tsheg.models.boundaries.labelled import Labelled, labelled_windows
from tsheg.models.boundaries.network import BoundaryNetwork, Shape
from tsheg.models.boundaries.windows import Windows
from tsheg.text.language import Language
from tsheg.text.tokens import Tokens

log = logging.getLogger(__name__)

TEACHER = Shape(left=20, right=12, embedding=96, hidden=192, components=16_000)
DROPOUT = 0.35
_PREDICTED_KEYS = 1500
_READING_LENGTH = 48


@dataclass(frozen=True)
class Recipe:
    epochs: int = 6
    seed: int = 0
    reading_epochs: float = 2.0
    distilling_epochs: int = 8
    components: int = Shape.components
    teachers: int = 4
    device: str = "cpu"


def train(
    examples: Sequence[Labelled],
    language: Language,
    recipe: Recipe,
    unlabelled: Sequence[str] = (),
    base: BoundaryNetwork | None = None,
) -> BoundaryNetwork:
    """Train from nothing or from `base`. With unlabelled text, train teachers and distil them."""
    torch.manual_seed(recipe.seed)
    windows, labels = labelled_windows(examples, language)
    if not (labels == 1).any() or not (labels == 0).any():
        raise TshegError("the training text needs candidates that end a sentence and candidates that do not")
    log.info("%d labelled candidates, %d of them ends", np.isfinite(labels).sum(), (labels == 1).sum())
    if not unlabelled:
        network = base or new_network(Shape(components=recipe.components), windows.tokens, DROPOUT)
        return fit(network.to(recipe.device), windows, labels, recipe.epochs, rate=5e-4 if base else 4e-3)

    tokens = Tokens.of(unlabelled, language)
    reader = new_network(TEACHER, tokens, DROPOUT).to(recipe.device)
    pretrain(reader, tokens, recipe.reading_epochs)
    teachers = [fit(copy.deepcopy(reader), windows, labels, recipe.epochs, rate=2e-3) for _ in range(recipe.teachers)]
    everything, _ = labelled_windows([*examples, *(Labelled(text, frozenset()) for text in unlabelled)], language)
    student = base or new_network(Shape(components=recipe.components), tokens, dropout=0.05)
    return distil(student.to(recipe.device), teachers, everything, recipe.distilling_epochs)


def new_network(shape: Shape, tokens: Tokens, dropout: float) -> BoundaryNetwork:
    return BoundaryNetwork(shape, common_components(tokens, shape.components), dropout)


def fit(
    network: BoundaryNetwork, windows: Windows, targets: np.ndarray, epochs: int, rate: float, batch_size: int = 128
) -> BoundaryNetwork:
    """Fit the probabilities in `targets`, skipping NaN."""
    rows = np.flatnonzero(np.isfinite(targets))
    order = np.concatenate([rows[torch.randperm(len(rows)).numpy()] for _ in range(epochs)])
    return _fit_rows(network, windows, targets, order, rate, batch_size)


def distil(
    student: BoundaryNetwork, teachers: Sequence[BoundaryNetwork], windows: Windows, epochs: int
) -> BoundaryNetwork:
    """Teach the teachers' mean probability, spending most steps where it is not plainly 0 or 1."""
    log.info("the teachers label %d candidates", len(windows))
    targets = torch.sigmoid(window_logits(teachers[0], windows)).numpy()
    doubtful = np.flatnonzero(np.abs(targets - 0.5) < 0.499)
    others = [torch.sigmoid(window_logits(teacher, windows, doubtful)).numpy() for teacher in teachers[1:]]
    targets[doubtful] = np.mean([targets[doubtful], *others], axis=0)
    weights = torch.from_numpy(0.02 + np.sqrt(targets * (1 - targets))).double().cumsum(0)
    order = torch.searchsorted(weights, torch.rand(epochs * len(targets) // 2, dtype=torch.double) * weights[-1])
    return _fit_rows(student, windows, targets, order.numpy(), rate=6e-3, batch_size=256)


def _fit_rows(
    network: BoundaryNetwork, windows: Windows, targets: np.ndarray, order: np.ndarray, rate: float, batch_size: int
) -> BoundaryNetwork:
    device = network.output.weight.device
    bags = torch.from_numpy(component_rows(windows.tokens, network.vocabulary)).to(device)

    def loss(step: int) -> Tensor:
        rows = order[step * batch_size : (step + 1) * batch_size]
        ids = torch.from_numpy(windows.spelling_ids(rows, network.shape.left, network.shape.right)).to(device)
        logits = network(network.embed(bags, ids), torch.from_numpy(windows.measures[rows]).to(device))
        return nn.functional.binary_cross_entropy_with_logits(logits, torch.from_numpy(targets[rows]).to(device))

    network.train()
    _optimise("boundaries", network.parameters(), loss, -(-len(order) // batch_size), rate)
    return network.eval()


def pretrain(network: BoundaryNetwork, tokens: Tokens, epochs: float, batch_size: int = 48) -> None:
    """Teach each LSTM to predict the token it will read next. That tells verbs from nouns without a label."""
    device = network.output.weight.device
    bags = torch.from_numpy(component_rows(tokens, network.vocabulary)).to(device)
    _, key_ids = np.unique(tokens.spelling_hashes, return_inverse=True)
    ranks = np.argsort(np.argsort(-np.bincount(key_ids[tokens.ids]), kind="stable"))
    classes = torch.from_numpy(np.minimum(ranks[key_ids], _PREDICTED_KEYS - 1)).to(device)
    stream = torch.from_numpy(tokens.ids).long().to(device)
    length = min(_READING_LENGTH, len(stream) - 1)
    heads = nn.ModuleList(
        nn.AdaptiveLogSoftmaxWithLoss(network.shape.hidden, _PREDICTED_KEYS, [200], div_value=2.0) for _ in range(2)
    ).to(device)

    def loss(_: int) -> Tensor:
        ids = stream[torch.randint(len(stream) - length, (batch_size, 1)) + torch.arange(length + 1)]
        vectors, wanted = network.embed(bags, ids), classes[ids]
        rightwards = network.rightwards(vectors[:, :-1])[0].flatten(0, 1)
        leftwards = network.leftwards(vectors.flip(1)[:, :-1])[0].flatten(0, 1)
        return (
            heads[0](rightwards, wanted[:, 1:].flatten()).loss
            + heads[1](leftwards, wanted.flip(1)[:, 1:].flatten()).loss
        ) / 2

    steps = max(int(epochs * len(stream) / (batch_size * length)), 1)
    _optimise("reading", [*network.parameters(), *heads.parameters()], loss, steps, rate=8e-3)


def _optimise(
    name: str, parameters: Iterable[nn.Parameter], loss: Callable[[int], Tensor], steps: int, rate: float
) -> None:
    parameters = list(parameters)
    optimiser = torch.optim.AdamW(parameters, rate, weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 50, 1 - step / steps))
    recent = []
    # Vanishing gradients would otherwise slow an LSTM several times over.
    torch.set_flush_denormal(True)
    for step in range(steps):
        optimiser.zero_grad()
        value = loss(step)
        value.backward()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
        schedule.step()
        recent.append(value.item())
        if (step + 1) * 10 // steps > step * 10 // steps:
            log.info("%s: step %d of %d, loss %.4f", name, step + 1, steps, np.mean(recent))
            recent.clear()
    torch.set_flush_denormal(False)
