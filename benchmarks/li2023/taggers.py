"""The four sequence taggers that Li et al. compare with. Each syllable, with its shad, is tagged B, M or E."""

import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pycrfsuite
import torch
from torch import Tensor, nn

from tsheg.models.boundaries.labelled import Labelled, labelled_windows
from tsheg.text.language import Kind
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import KEY

B, M, E = range(3)


@dataclass
class Sequence:
    syllables: list[str]
    tags: list[int]
    scored: list[bool]
    """Whether the syllable stands before a labelled candidate."""


def sequences(examples: list[Labelled]) -> list[Sequence]:
    found = []
    for example in examples:
        windows, labels = labelled_windows([example], TIBETAN)
        label_at = dict(zip(windows.positions.tolist(), labels.tolist(), strict=True))
        tokens, sequence = windows.tokens, Sequence([], [], [])
        for position, (kind, key) in enumerate(zip(tokens.kinds, tokens.values(KEY), strict=True)):
            if kind > Kind.MARK or kind == Kind.PUNCTUATION:
                sequence.tags.append(B if sequence.tags[-1:] in ([], [E]) else M)
                sequence.syllables.append(key)
                sequence.scored.append(False)
            elif sequence.tags:
                sequence.syllables[-1] += "¶" if kind == Kind.BREAK else "།"
                sequence.scored[-1] = label_at.get(position) in (0, 1)
                if kind == Kind.BREAK or label_at.get(position) == 1:
                    sequence.tags[-1] = E
        found.append(sequence)
    return found


def viterbi(emissions: np.ndarray, transitions: np.ndarray) -> list[int]:
    score, back = emissions[0], []
    for row in emissions[1:]:
        paths = score[:, None] + transitions
        back.append(paths.argmax(0))
        score = paths.max(0) + row
    path = [int(score.argmax())]
    for choices in reversed(back):
        path.append(int(choices[path[-1]]))
    return path[::-1]


def _indexer(train: list[Sequence]) -> tuple[Callable[[Sequence], list[int]], int]:
    """Rare syllables share two indexes: with a mark and without."""
    counts = Counter(syllable for sequence in train for syllable in sequence.syllables)
    index = {syllable: at for at, syllable in enumerate((key for key, count in counts.items() if count > 1), start=2)}
    return lambda sequence: [index.get(key, int(key.endswith(("།", "¶")))) for key in sequence.syllables], len(
        index
    ) + 2


def hmm(train: list[Sequence], test: list[Sequence]) -> list[list[int]]:
    indexes, size = _indexer(train)
    emissions, transitions = np.full((size, 3), 0.01), np.full((3, 3), 0.01)
    for sequence in train:
        np.add.at(emissions, (indexes(sequence), sequence.tags), 1)
        np.add.at(transitions, (sequence.tags[:-1], sequence.tags[1:]), 1)
    emissions, transitions = np.log(emissions / emissions.sum(0)), np.log(transitions / transitions.sum(1)[:, None])
    return [viterbi(emissions[indexes(sequence)], transitions) for sequence in test]


def crf(train: list[Sequence], test: list[Sequence]) -> list[list[int]]:
    def features(sequence: Sequence) -> list[list[str]]:
        padded = ["", "", *sequence.syllables, "", ""]
        spans = [(start, start + size) for size in (1, 2) for start in range(6 - size)]
        return [
            [f"mark {syllable[-1:] == '།'}", *(f"{a}{b} {'|'.join(padded[at + a : at + b])}" for a, b in spans)]
            for at, syllable in enumerate(sequence.syllables)
        ]

    trainer = pycrfsuite.Trainer(params={"c2": 0.1, "max_iterations": 100}, verbose=False)
    for sequence in train:
        trainer.append(features(sequence), list(map(str, sequence.tags)))
    with tempfile.NamedTemporaryFile() as file:
        trainer.train(file.name)
        tagger = pycrfsuite.Tagger()
        tagger.open(file.name)
        return [list(map(int, tagger.tag(features(sequence)))) for sequence in test]


def _crf_loss(emissions: Tensor, transitions: Tensor, tags: Tensor) -> Tensor:
    forward = emissions[:, 0]
    for step in range(1, tags.shape[1]):
        forward = (forward[:, :, None] + transitions).logsumexp(1) + emissions[:, step]
    true = emissions.gather(2, tags[..., None]).sum() + transitions[tags[:, :-1], tags[:, 1:]].sum()
    return (forward.logsumexp(1).sum() - true) / tags.numel()


def bi_lstm(train: list[Sequence], test: list[Sequence], with_crf: bool) -> list[list[int]]:
    torch.manual_seed(0)
    indexes, size = _indexer(train)
    embedding = nn.Sequential(nn.Embedding(size, 100), nn.Dropout(0.5))
    lstm, output = nn.LSTM(100, 64, batch_first=True, bidirectional=True), nn.Linear(128, 3)
    # Without transitions the CRF's loss is the plain softmax loss.
    transitions = torch.zeros(3, 3, requires_grad=with_crf)
    parameters = [*embedding.parameters(), *lstm.parameters(), *output.parameters(), *[transitions] * with_crf]
    optimiser = torch.optim.Adam(parameters, 1e-2, fused=True)
    stream = torch.tensor([index for sequence in train for index in indexes(sequence)])
    tags = torch.tensor([tag for sequence in train for tag in sequence.tags])
    steps = 12 * len(stream) // (32 * 60)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = 1e-2 * (1 - step / steps)
        batch = torch.randint(len(stream) - 60, (32, 1)) + torch.arange(60)
        optimiser.zero_grad()
        _crf_loss(output(lstm(embedding(stream[batch]))[0]), transitions, tags[batch]).backward()
        optimiser.step()
    embedding.eval()
    with torch.no_grad():
        emissions = (output(lstm(embedding(torch.tensor(indexes(sequence))))[0]) for sequence in test)
        return [viterbi(scores.numpy(), transitions.detach().numpy()) for scores in emissions]


TAGGERS = {
    "HMM": hmm,
    "CRF": crf,
    "Bi-LSTM": partial(bi_lstm, with_crf=False),
    "Bi-LSTM-CRF": partial(bi_lstm, with_crf=True),
}
