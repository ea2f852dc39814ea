"""Training the expression model, from labelled phrases and the text that they occur in."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tsheg.errors import TshegError
from tsheg.models.folder import MWES, ModelFolder, Provenance
from tsheg.models.mwe.candidates import Candidates
from tsheg.models.mwe.labels import Labels, phrase_key
from tsheg.models.mwe.stream import FUSED_MARK, WordStream
from tsheg.models.mwe.tables import HashTable, train_coupling, train_inside_word
from tsheg.text.language import Language
from tsheg.text.pieces import Pieces
from tsheg.text.tokens import tokenise

log = logging.getLogger(__name__)

_NETWORKS, _HIDDEN, _STEPS = 5, 24, 400
# With fewer, a new score is much worse than the shipped one: see docs/expressions.md.
FEWEST_LABELS, FEWEST_OF_EACH = 1000, 100


def phrase_keys(candidates: Candidates) -> np.ndarray:
    return np.array([phrase_key("".join(names).replace(FUSED_MARK, "")) for names in candidates.names], np.uint64)


@dataclass(frozen=True)
class Examples:
    keys: np.ndarray
    features: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, corpora: Sequence[Candidates], labels: Labels, inside_word: HashTable) -> "Examples":
        """The labelled candidates that reach the score. A phrase gives one example in each corpus that has it."""
        keys, features = [], []
        for candidates in corpora:
            found = phrase_keys(candidates)
            usable = np.isin(found, np.array(list(labels), np.uint64)) & ~candidates.column("is_piece")
            if usable.any():
                keys.append(found[usable])
                labelled = candidates.select(usable)
                features.append(labelled.features(labelled.edge_syllables(inside_word)))
        if not keys:
            raise _too_few(0, 0)
        joined = np.concatenate(keys)
        return cls(joined, np.concatenate(features), np.array([labels[key] for key in joined.tolist()]))

    def select(self, rows: np.ndarray) -> "Examples":
        return Examples(self.keys[rows], self.features[rows], self.labels[rows])


def _check_enough(examples: Examples) -> None:
    yes, no = (len(np.unique(examples.keys[examples.labels == label])) for label in (True, False))
    if yes + no < FEWEST_LABELS or min(yes, no) < FEWEST_OF_EACH:
        raise _too_few(yes, no)


def _too_few(yes: int, no: int) -> TshegError:
    return TshegError(
        f"a score needs {FEWEST_LABELS} labelled phrases that are frequent in the corpus, with at least "
        f"{FEWEST_OF_EACH} yes and {FEWEST_OF_EACH} no; there are {yes} yes and {no} no. To change only these phrases, "
        "give them to `build` or `mine` with --keep-mwes and --drop-mwes"
    )


def fit_score(examples: Examples, seed: int = 0) -> dict[str, np.ndarray]:
    # Imported here because the tables can be trained without torch.
    import torch

    torch.manual_seed(seed)
    mean, scale = examples.features.mean(axis=0), examples.features.std(axis=0) + 0.1
    features = torch.tensor((examples.features - mean) / scale, dtype=torch.float32)
    labels = torch.tensor(examples.labels, dtype=torch.float32)
    weights = {
        "hidden": 0.1 * torch.randn(_NETWORKS, features.shape[1], _HIDDEN),
        "hidden_bias": torch.zeros(_NETWORKS, 1, _HIDDEN),
        "output": 0.1 * torch.randn(_NETWORKS, _HIDDEN, 1),
        "output_bias": torch.zeros(_NETWORKS, 1, 1),
    }
    optimiser = torch.optim.Adam([tensor.requires_grad_() for tensor in weights.values()], 1e-2)
    for step in range(_STEPS):
        optimiser.param_groups[0]["lr"] = 1e-2 * (1 - step / _STEPS)
        batch = torch.randint(len(labels), (_NETWORKS, 512))
        hidden = torch.relu(torch.dropout(features[batch], 0.1, True) @ weights["hidden"] + weights["hidden_bias"])
        logits = (hidden @ weights["output"] + weights["output_bias"]).squeeze(2)
        decay = (weights["hidden"].square().sum() + weights["output"].square().sum()) / _NETWORKS
        optimiser.zero_grad()
        (torch.nn.functional.binary_cross_entropy_with_logits(logits, labels[batch]) + 1e-3 * decay).backward()
        optimiser.step()
    return {"mean": mean, "scale": scale} | {name: tensor.detach().numpy() for name, tensor in weights.items()}


def train_tables(segmented: Sequence[Sequence[str]], language: Language) -> dict[str, np.ndarray]:
    """Coupling is stored for pairs of words and for pairs of syllables; a pair that is both has the words' value."""
    words = WordStream.of(Pieces.of(segmented), language)
    syllables = WordStream.of(Pieces.of(tokenise("".join(line), language) for line in segmented), language)
    inside_word, coupling = train_inside_word(words), train_coupling([words, syllables])
    return {
        "inside_word_keys": inside_word.keys,
        "inside_word": inside_word.values,
        "coupling_keys": coupling.keys,
        "coupling": coupling.values,
    }


def train(
    base: ModelFolder | None,
    tables: dict[str, np.ndarray],
    corpora: Sequence[Candidates],
    labels: Labels,
    language: Language,
    provenance: Provenance,
    seed: int = 0,
) -> ModelFolder:
    """`base`, with `tables` in place of its own, and with a new score if there are labels."""
    weights = (base.weights if base else {}) | tables
    if labels:
        examples = Examples.of(corpora, labels, HashTable.stored_in(weights, "inside_word", (3,)))
        _check_enough(examples)
        log.info("%d labelled candidates, %d of them expressions", len(examples.labels), examples.labels.sum())
        weights |= fit_score(examples, seed)
    return ModelFolder(MWES, language.code, {}, weights, provenance)
