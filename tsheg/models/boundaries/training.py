"""Training the boundary network: on labels alone, or through teachers that have read unlabelled text."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import torch
from torch import Tensor, nn

from tsheg.errors import TshegError
from tsheg.models.boundaries.batches import window_logits
from tsheg.models.boundaries.labelled import Labelled, labelled_windows
from tsheg.models.boundaries.network import BoundaryNetwork, Shape
from tsheg.models.boundaries.windows import Windows
from tsheg.models.reading import reader
from tsheg.models.reading.components import common_components
from tsheg.models.reading.optimiser import fast_arithmetic, optimise
from tsheg.text.language import Language
from tsheg.text.tokens import Tokens

log = logging.getLogger(__name__)

TEACHER = Shape(left=20, right=12, **asdict(reader.TEACHER))
DROPOUT = 0.35


@dataclass(frozen=True)
class Recipe:
    epochs: int = 6
    seed: int = 0
    reading_epochs: float = 2.0
    distilling_epochs: int = 8
    components: int = Shape.components
    window: tuple[int, int] = (Shape.left, Shape.right)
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
    labels[windows.verdicts != 0] = np.nan
    if not (labels >= 0.5).any() or not (labels < 0.5).any():
        raise TshegError("the training text needs candidates that end a sentence and candidates that do not")
    log.info("%d labelled candidates, %d of them ends", np.isfinite(labels).sum(), (labels >= 0.5).sum())
    shape = Shape(*recipe.window, components=recipe.components)
    if not unlabelled:
        network = base or new_network(shape, windows.tokens, DROPOUT)
        return fit(network.to(recipe.device), windows, labels, recipe.epochs, rate=5e-4 if base else 4e-3)

    tokens = Tokens.of(unlabelled, language)
    pretrained = reader.pretrain(tokens, recipe.reading_epochs, recipe.seed, recipe.device)
    torch.manual_seed(recipe.seed)
    teachers = [fit(new_teacher(pretrained), windows, labels, recipe.epochs, rate=2e-3) for _ in range(recipe.teachers)]
    everything, _ = labelled_windows([*examples, *(Labelled(text, frozenset()) for text in unlabelled)], language)
    student = base or new_network(shape, tokens, dropout=0.05)
    return distil(student.to(recipe.device), teachers, everything, recipe.distilling_epochs)


def new_teacher(pretrained: reader.Reader) -> BoundaryNetwork:
    teacher = BoundaryNetwork(TEACHER, pretrained.vocabulary, DROPOUT).to(pretrained.device)
    teacher.load_state_dict(pretrained.state_dict(), strict=False)
    return teacher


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
    with fast_arithmetic():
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
    device, bags = network.device, network.bags(windows.tokens)

    def loss(step: int) -> Tensor:
        rows = order[step * batch_size : (step + 1) * batch_size]
        ids = windows.spelling_ids(rows, network.shape.left, network.shape.right)
        logits = network(network.embed(bags, ids), torch.from_numpy(windows.measures[rows]).to(device))
        return nn.functional.binary_cross_entropy_with_logits(logits, torch.from_numpy(targets[rows]).to(device))

    network.train()
    optimise("boundaries", network.parameters(), loss, -(-len(order) // batch_size), rate)
    return network.eval()
