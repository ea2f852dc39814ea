"""A logistic regression over hashed features."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from tsheg.models.folder import FURNITURE, ModelFolder, is_available
from tsheg.models.furniture.candidates import Candidates
from tsheg.models.furniture.features import features_of
from tsheg.models.sigmoid import sigmoid
from tsheg.text.tokens import Tokens


@dataclass(frozen=True)
class Scorer:
    weights: np.ndarray
    """Whole numbers, whose sums are exact. So a score does not depend on the batch."""
    unit: float
    bias: float
    threshold: float

    def scores(self, tokens: Tokens, candidates: Candidates) -> np.ndarray:
        """The probability that each is furniture."""
        logits = np.zeros(len(candidates.starts))
        if len(logits):
            for rows, slots, scales in features_of(tokens, candidates):
                logits += np.bincount(rows, self.weights[slots], len(logits)) * scales
        return sigmoid(self.unit * logits + self.bias)


def furniture_models(language: str) -> list[ModelFolder]:
    """The language's model, if it has one."""
    return [ModelFolder.load(FURNITURE, language)] if is_available(FURNITURE, language, None) else []


@cache
def shipped_scorer(language: str) -> Scorer | None:
    return next((Scorer(model.weights["weights"], **model.settings) for model in furniture_models(language)), None)
