"""Training the gate, which spares the network the candidates that are plain. This needs torch."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from tsheg.errors import TshegError
from tsheg.models.boundaries.folded import GATE, FoldedGate, FoldedNetwork
from tsheg.models.boundaries.windows import LANDMARKS, MEASURES, Windows
from tsheg.models.folder import ModelFolder
from tsheg.models.reading.optimiser import optimise
from tsheg.models.sigmoid import logit, sigmoid
from tsheg.text.languages import get_language
from tsheg.text.tokens import Tokens

log = logging.getLogger(__name__)

# Tokens to the left and right, and landmarks. Latin words are many, and each new one costs far more than the gate does.
_REACH = {"Tibetan": (4, 2, LANDMARKS), "Thai": (4, 4, 0), "Latin": (1, 1, 0)}
_TOKEN_SIZE, _HIDDEN = 24, 64
_STEPS, _BATCH_SIZE = 20_000, 256
_HELD_OUT_SHARE, FEWEST_CANDIDATES = 0.25, 60_000
# On held-out text it may differ from the network at this share of candidates. Other text is less like its own, so
# whatever that allows, it is never sure of a probability between 0.02 and 0.98.
_MOST_DIFFERENCES, _LEAST_MARGIN = 1e-4, 4.0


class _Gate(nn.Module):
    def __init__(self, embedding: int, tokens: int) -> None:
        super().__init__()
        self.landmark = nn.Linear(embedding, _TOKEN_SIZE)
        self.mix = nn.Linear(tokens * _TOKEN_SIZE + MEASURES, _HIDDEN)
        self.output = nn.Linear(_HIDDEN, 1)

    def forward(self, vectors: Tensor, measures: Tensor) -> Tensor:
        inputs = torch.cat([torch.tanh(self.landmark(vectors)).flatten(1), measures], dim=1)
        return self.output(torch.relu(self.mix(inputs))).squeeze(1)


def with_gate(model: ModelFolder, texts: Sequence[str], seed: int = 0) -> ModelFolder:
    """The model with a gate that has learned its network's probabilities on plain text."""
    language, network = get_language(model.language), FoldedNetwork(model)
    windows = Windows.of(Tokens.of(dict.fromkeys(texts), language))
    rows = np.flatnonzero(windows.verdicts == 0)
    if len(rows) < FEWEST_CANDIDATES:
        found = f"without its repeats this has {len(rows):,} in {language.name}"
        raise TshegError(f"a gate needs text with {FEWEST_CANDIDATES:,} candidates, and {found}")
    if GATE in model.settings:
        log.info("gate: the new one takes the place of the model's own")
    targets = sigmoid(network.logits(windows, np.arange(len(windows))))
    # Runs of neighbours are held out together, as they share their words.
    is_held_out = np.random.default_rng(seed).random(len(rows))[np.arange(len(rows)) // 200] < _HELD_OUT_SHARE

    left, right, landmarks = reach = _REACH[language.script]
    torch.manual_seed(seed)
    gate = _fit(windows, rows[~is_held_out], reach, windows.tokens.table(network.vector), targets)
    weights = {f"{GATE}.{name}": tensor.half().numpy() for name, tensor in gate.state_dict().items()}
    settings = {"left": left, "right": right, "landmarks": landmarks, "margin": _LEAST_MARGIN}
    model = replace(model, weights=model.weights | weights, settings=model.settings | {GATE: settings})

    held_out, threshold = rows[is_held_out], model.settings["threshold"]
    guesses = FoldedGate(model, network.vector).logits(windows)[held_out]
    settings["margin"] = _margin(guesses, targets[held_out] >= threshold, logit(threshold))
    return model


def _fit(
    windows: Windows, rows: np.ndarray, reach: tuple[int, int, int], vectors: np.ndarray, targets: np.ndarray
) -> _Gate:
    gate = _Gate(vectors.shape[1], sum(reach) + 1)

    def loss(_: int) -> Tensor:
        batch = rows[torch.randint(len(rows), (_BATCH_SIZE,)).numpy()]
        inputs = vectors.take(windows.spelling_ids(batch, *reach), axis=0), windows.measures[batch]
        logits = gate(*map(torch.from_numpy, inputs))
        return nn.functional.binary_cross_entropy_with_logits(logits, torch.from_numpy(targets[batch]).float())

    optimise("gate", gate.parameters(), loss, min(_STEPS, len(rows) // 8), rate=6e-3)
    return gate


def _margin(guesses: np.ndarray, is_end: np.ndarray, line: float) -> float:
    """The least margin that leaves few enough differences among the guesses that are sure. `line` is the threshold."""
    leads = np.maximum(guesses - max(line, 0), min(line, 0) - guesses)
    wrong = np.sort(leads[(guesses >= line) != is_end])[::-1]
    allowed = int(_MOST_DIFFERENCES * len(guesses))
    margin = round(float(wrong[allowed:].max(initial=_LEAST_MARGIN - 0.01)) + 0.01, 2)
    sure, differing = np.mean(leads >= margin), np.count_nonzero(wrong >= margin)
    log.info("gate: sure of %.1f%% of %d held-out candidates, and differs at %d", 100 * sure, len(guesses), differing)
    return margin
