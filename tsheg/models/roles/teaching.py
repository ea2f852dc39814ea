"""Training the role network: large teachers learn the labels, and a small student learns from them. This needs torch.

The student sees the labelled sentences only once, and gently. Its scores on them are therefore little better than on
new text, and the CRF that is trained next learns how far to trust them.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from tsheg.errors import TshegError
from tsheg.models.reading import reader
from tsheg.models.reading.components import common_components
from tsheg.models.reading.optimiser import fast_arithmetic, optimise
from tsheg.models.roles.chain import marginals
from tsheg.models.roles.chunks import FINAL, GRAMMAR, LABELS
from tsheg.models.roles.labelled import Labelled, labelled_sentences
from tsheg.models.roles.network import RoleNetwork, Shape
from tsheg.models.roles.sentences import Sentences
from tsheg.models.roles.word_vectors import WordVectors
from tsheg.models.words.segmenter import Segmenter
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens

log = logging.getLogger(__name__)

TEACHER = Shape(reader.TEACHER, words=40_000, word_size=128, joint=192, dropout=0.3)
STUDENT = Shape(
    reader.Size(embedding=64, hidden=128, components=6000), words=14_000, word_size=40, joint=128, dropout=0.0
)
_SQUEEZED_INPUT, _SQUEEZED_STATE = 128, 48
# Sentences about as long as the labelled ones are where the teachers are best, so few longer ones are used.
_SHORT, _SHARE_OF_LONG = 36, 0.15


@dataclass(frozen=True)
class Recipe:
    epochs: int = 10
    seed: int = 0
    reading_epochs: float = 4.0
    distilling_epochs: int = 6
    squeezing_epochs: int = 2
    teachers: int = 3


def train_network(
    examples: Sequence[Labelled], unlabelled: Sequence[str], segmenter: Segmenter, recipe: Recipe
) -> dict[str, np.ndarray]:
    text = Sentences.split(Tokens.of(unlabelled, TIBETAN), segmenter)
    lessons, (labelled, labels) = unseen_sentences(text, examples), labelled_sentences(examples, segmenter)
    pretrained = reader.pretrain(text.tokens, recipe.reading_epochs, recipe.seed, "cpu")
    vectors = WordVectors.of(text.words, TEACHER.word_size)
    seeds = range(recipe.seed, recipe.seed + recipe.teachers)
    teachers = [fit_teacher(pretrained, vectors, labelled, labels, recipe.epochs, seed) for seed in seeds]
    student = squeezed(distil(teachers, vectors, lessons, recipe), lessons, recipe)
    return polished(student, labelled, labels, recipe).to_weights()


def fit_teacher(
    pretrained: reader.Reader, vectors: WordVectors, sentences: Sentences, labels: np.ndarray, epochs: int, seed: int
) -> RoleNetwork:
    torch.manual_seed(seed)
    teacher = RoleNetwork(TEACHER, pretrained.vocabulary, vectors)
    teacher.load_state_dict(pretrained.state_dict(), strict=False)
    return _fit(teacher, sentences, lambda rows: np.eye(LABELS)[labels[rows]], epochs, rate=3e-3, batch_rows=800)


def distil(teachers: Sequence[RoleNetwork], vectors: WordVectors, sentences: Sentences, recipe: Recipe) -> RoleNetwork:
    torch.manual_seed(recipe.seed)
    targets = _marginals(teachers, sentences)
    student = RoleNetwork(STUDENT, common_components(sentences.tokens, STUDENT.reader.components), vectors)
    student.words.requires_grad_()
    return _fit(student, sentences, targets.__getitem__, recipe.distilling_epochs, rate=8e-3, batch_rows=1200)


def squeezed(student: RoleNetwork, sentences: Sentences, recipe: Recipe) -> RoleNetwork:
    """The student at half the work: each large matrix becomes two thin ones, and it learns to say what it said."""
    torch.manual_seed(recipe.seed)
    samples: dict[nn.Module, list[Tensor]] = {student.squeeze: [], student.output: []}

    def keep_some(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        samples[layer].append(inputs[0].flatten(0, 1)[::50].float().clone())

    with student.squeeze.register_forward_pre_hook(keep_some), student.output.register_forward_pre_hook(keep_some):
        targets = _marginals([student], sentences)
    inputs, outputs = (torch.cat(each) for each in samples.values())

    joint, names = student.joint.state_dict(), ["weight_ih_l0", "weight_ih_l0_reverse"]
    widening, narrowing = _factors(torch.cat([joint[name] for name in names]), inputs, _SQUEEZED_INPUT)
    student.squeeze = nn.Linear(inputs.shape[1], _SQUEEZED_INPUT)
    student.squeeze.load_state_dict({"weight": narrowing, "bias": torch.zeros(_SQUEEZED_INPUT)})
    student.joint = nn.LSTM(_SQUEEZED_INPUT, STUDENT.joint, batch_first=True, bidirectional=True)
    student.joint.load_state_dict(joint | dict(zip(names, widening.chunk(2), strict=True)))

    recurrent = [(student.rightwards, ""), (student.leftwards, ""), (student.joint, ""), (student.joint, "_reverse")]
    all_states = [*inputs.split(STUDENT.reader.hidden, dim=1)[:2], *outputs.chunk(2, dim=1)]
    for (lstm, suffix), states in zip(recurrent, all_states, strict=True):
        parametrize.register_parametrization(lstm, f"weight_hh_l0{suffix}", _Product(states))
    return _fit(student, sentences, targets.__getitem__, recipe.squeezing_epochs, rate=7e-4, batch_rows=1200)


def polished(student: RoleNetwork, sentences: Sentences, labels: np.ndarray, recipe: Recipe) -> RoleNetwork:
    """A gentle pass over the labels themselves. Half of each target is the student's own view, so it forgets little."""
    torch.manual_seed(recipe.seed)
    own = _marginals([student], sentences)
    return _fit(student, sentences, lambda rows: (own[rows] + np.eye(LABELS)[labels[rows]]) / 2, 1, 4e-4, 1200)


def _factors(weights: Tensor, inputs: Tensor, rank: int) -> tuple[Tensor, Tensor]:
    """The two thin matrices whose product best stands for `weights` on those inputs."""
    # The directions in which the outputs vary most, each scaled to vary about as much as a state does.
    variances, directions = torch.linalg.eigh(weights @ (inputs.T @ inputs / len(inputs)) @ weights.T)
    directions, scales = directions[:, -rank:], 2 * variances[-rank:].clamp(min=1e-6).sqrt()
    return (directions * scales).contiguous(), (directions / scales).T @ weights


class _Product(nn.Module):
    """Recurrent weights that are trained as their two factors."""

    def __init__(self, states: Tensor) -> None:
        super().__init__()
        self._states = states

    def forward(self, widening: Tensor, narrowing: Tensor) -> Tensor:
        return (widening @ narrowing).float()

    def right_inverse(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        return _factors(weights, self._states, _SQUEEZED_STATE)


def _marginals(networks: Sequence[RoleNetwork], sentences: Sentences) -> np.ndarray:
    """Each label's probability at each token, from the networks' mean score."""
    log.info("labelling %d tokens", sentences.edges[-1])
    targets, bags = np.zeros((sentences.edges[-1], LABELS), np.float16), networks[0].bags(sentences.tokens)
    for batch in _batches(sentences, 2500):
        chosen = sentences.take(batch)
        with torch.no_grad(), fast_arithmetic():
            scores = torch.stack([network(bags, chosen) for network in networks]).mean(0)
        targets[sentences.rows_of(batch)] = marginals(scores.numpy(), chosen.edges, GRAMMAR, FINAL)[0]
    return targets


def unseen_sentences(sentences: Sentences, examples: Sequence[Labelled]) -> Sentences:
    """Each sentence once, without those of the examples."""
    seen = {words.tobytes() for words in Tokens.of((each.text for each in examples), TIBETAN).words_by_text()}
    chances, chosen = np.random.default_rng(0).random(len(sentences)), []
    for number, (start, length) in enumerate(zip(sentences.starts, sentences.lengths, strict=True)):
        words = sentences.tokens.words_between(start, start + length).tobytes()
        if words not in seen and (length <= _SHORT or chances[number] < _SHARE_OF_LONG):
            seen.add(words)
            chosen.append(number)
    if not chosen:
        raise TshegError("the unlabelled text has no sentence that is not among the labelled ones")
    return sentences.take(np.array(chosen))


def _batches(sentences: Sentences, rows: int) -> list[np.ndarray]:
    """Batches of about `rows` tokens, in random order. A batch's sentences are equally long, so none is padded."""
    order = torch.randperm(len(sentences)).numpy()
    batches = []
    for length in np.unique(sentences.lengths).tolist():
        alike = order[sentences.lengths[order] == length]
        batches += np.array_split(alike, -(-len(alike) * length // rows))
    return [batches[at] for at in torch.randperm(len(batches)).tolist()]


def _fit(
    network: RoleNetwork,
    sentences: Sentences,
    targets_of: Callable[[np.ndarray], np.ndarray],
    epochs: int,
    rate: float,
    batch_rows: int,
) -> RoleNetwork:
    """Bring the marginals of a CRF over the network's scores near the targets of their rows."""
    bags = network.bags(sentences.tokens)
    batches = [batch for _ in range(epochs) for batch in _batches(sentences, batch_rows)]

    def loss(step: int) -> Tensor:
        chosen, targets = sentences.take(batches[step]), targets_of(sentences.rows_of(batches[step]))
        scores = network(bags, chosen)
        known = scores.detach().numpy()
        found, _, log_total = marginals(known, chosen.edges, GRAMMAR, FINAL)
        # The CRF's gradient is its marginals less the targets. This sum has that gradient, and the CRF's loss as value.
        with_gradient = ((scores - scores.detach()) * torch.from_numpy(found - targets).float()).sum()
        return (with_gradient + float(log_total - (known * targets).sum())) / batch_rows

    network.train()
    optimise("roles", network.parameters(), loss, len(batches), rate)
    return network.eval()
