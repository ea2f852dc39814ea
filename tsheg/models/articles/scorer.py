"""Two small networks. One judges each block of a page, and the other whether the page is a listing."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from tsheg.models.articles.doubt import with_doubtful_blocks
from tsheg.models.articles.features import block_features
from tsheg.models.articles.listing import Signs, listing_features, plain_verdict
from tsheg.models.articles.outline import Outline
from tsheg.models.blas import one_thread
from tsheg.models.folder import ANY_LANGUAGE, ARTICLES, ModelFolder
from tsheg.models.sigmoid import sigmoid

BLOCKS, LISTING = "blocks", "listing"


def logits(features: Any, weights: Mapping[str, Any], network: str) -> Any:
    """A network has one hidden layer. Its weights are numpy arrays, or torch tensors while it is trained."""
    hidden = (features @ weights[f"{network}.hidden"] + weights[f"{network}.hidden_bias"]).clip(min=0)
    return hidden @ weights[f"{network}.output"] + weights[f"{network}.output_bias"]


@dataclass(frozen=True)
class Scorer:
    weights: Mapping[str, np.ndarray]
    min_block_score: float
    min_listing_score: float

    def score(self, features: np.ndarray, network: str) -> np.ndarray:
        with one_thread():
            return sigmoid(logits(features, self.weights, network))

    def judge(self, outline: Outline, declared: Signs) -> tuple[np.ndarray, bool]:
        """Which blocks are the article, and whether the page is a listing."""
        scores = self.score(block_features(outline), BLOCKS)
        # On a page with no likely block, the likeliest ones are kept.
        is_kept = with_doubtful_blocks(outline, scores >= self.min_block_score * scores.max())
        if (is_listing := plain_verdict(outline, is_kept)) is not None:
            return is_kept, is_listing
        (listing_score,) = self.score(listing_features(outline, scores, declared), LISTING)
        return is_kept, bool(listing_score >= self.min_listing_score)


def shipped_model() -> ModelFolder:
    return ModelFolder.load(ARTICLES, ANY_LANGUAGE)


@cache
def shipped_scorer() -> Scorer:
    model = shipped_model()
    return Scorer(model.weights, **model.settings)
