"""In doubt a block stays. Later cleaning can remove what a site repeats, but nothing brings back what was dropped."""

import numpy as np

from tsheg.models.articles.features import hints_of_boxes
from tsheg.models.articles.hints import FURNITURE_HINTS, HINTS
from tsheg.models.articles.outline import Outline

_SHORTEST_PROSE = 100
_MAY_BE_FURNITURE = np.isin(HINTS, FURNITURE_HINTS)
_IS_ELSEWHERE = np.isin(HINTS, ["menu", "footer", "aside", "comments", "related", "advert", "overlay"])


def with_doubtful_blocks(outline: Outline, is_kept: np.ndarray) -> np.ndarray:
    beside_article, _ = hints_of_boxes(outline, is_kept * outline.lengths + 1e-3)
    hints = np.maximum(beside_article, outline.own_hints) > 0.5
    is_text = (outline.link_shares < 0.5) & (outline.title_shares == 0)
    is_plain = is_text & ~hints[:, _MAY_BE_FURNITURE].any(axis=1)
    is_prose = (outline.lengths >= _SHORTEST_PROSE) & ~outline.is_later_copy
    is_like_article = np.bincount(outline.paths, is_kept)[outline.paths] > 0

    is_kept = is_kept | (is_plain & is_prose & is_like_article)
    is_kept |= _touches(is_kept, is_plain & (is_like_article | is_prose))
    is_caption = (
        is_text & ~outline.is_later_copy & hints[:, HINTS.index("caption")] & ~hints[:, _IS_ELSEWHERE].any(axis=1)
    )
    is_photo_story = outline.lengths @ is_caption > outline.lengths @ (is_kept & ~is_caption)
    return is_kept | _touches(is_kept, is_caption) if is_photo_story else is_kept


def _touches(is_kept: np.ndarray, may_stay: np.ndarray) -> np.ndarray:
    """Those that may stay and are joined to a kept block by others that may."""
    runs = np.cumsum(~(is_kept | may_stay))
    return may_stay & (np.bincount(runs, is_kept) > 0)[runs]
