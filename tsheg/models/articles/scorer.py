"""Two small networks. One judges each block of a page, and the other whether the page is a listing."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from tsheg.models.articles.features import block_features, hints_of_boxes
from tsheg.models.articles.hints import FURNITURE_HINTS, HINTS
from tsheg.models.articles.listing import Signs, listing_features, longest_run
from tsheg.models.articles.outline import Outline
from tsheg.models.blas import one_thread
from tsheg.models.folder import ANY_LANGUAGE, ARTICLES, ModelFolder

BLOCKS, LISTING = "blocks", "listing"
_LONGER_THAN_ANY_TEASER = 5000
_SHORTEST_PROSE = 100
_MAY_BE_FURNITURE = np.isin(HINTS, FURNITURE_HINTS)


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
            # The logistic function, in a form that cannot overflow.
            return (np.tanh(logits(features, self.weights, network) / 2) + 1) / 2

    def judge(self, outline: Outline, declared: Signs) -> tuple[np.ndarray, bool]:
        """Which blocks are the article, and whether the page is a listing."""
        scores = self.score(block_features(outline), BLOCKS)
        # On a page with no likely block, the likeliest ones are kept.
        is_kept = _with_plain_neighbours(outline, scores >= self.min_block_score * scores.max())
        if longest_run(outline, is_kept * outline.unlinked_lengths) > _LONGER_THAN_ANY_TEASER:
            return is_kept, False
        (listing_score,) = self.score(listing_features(outline, scores, declared), LISTING)
        return is_kept, bool(listing_score >= self.min_listing_score)


def _with_plain_neighbours(outline: Outline, is_kept: np.ndarray) -> np.ndarray:
    """In doubt a block stays: if nothing marks it as furniture, it touches the article, and it is like the article."""
    beside_article, _ = hints_of_boxes(outline, is_kept * outline.lengths + 1e-3)
    is_marked = np.maximum(beside_article, outline.own_hints)[:, _MAY_BE_FURNITURE].max(axis=1) > 0.5
    is_plain = ~is_marked & (outline.link_shares < 0.5) & (outline.title_shares == 0)
    is_on_kept_path = np.bincount(outline.paths, is_kept)[outline.paths] > 0
    is_prose = (outline.lengths >= _SHORTEST_PROSE) & ~outline.is_later_copy
    may_stay = is_kept | (is_plain & (is_on_kept_path | is_prose))
    runs = np.cumsum(~may_stay)
    return may_stay & (np.bincount(runs, is_kept) > 0)[runs]


def shipped_model() -> ModelFolder:
    return ModelFolder.load(ARTICLES, ANY_LANGUAGE)


@cache
def shipped_scorer() -> Scorer:
    model = shipped_model()
    return Scorer(model.weights, **model.settings)
