"""What tells a front page, an index or a tag's list from an article: many short pieces, each beside a link."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

import numpy as np
from turbohtml import Document

from tsheg.models.articles.features import hints_of_boxes, scaled
from tsheg.models.articles.hints import HINTS
from tsheg.models.articles.outline import Outline

Signs = dict[str, float]

_SHORTEST_HEADLINE, _LONG_PARAGRAPH = 25, 500
_BLOCKS_UNDER_HEADING, _BLOCKS_IN_A_CARD = 30, 12
_LISTING_PATH = re.compile(r"/(?:tags?|categor\w+|topics?|author|archives?|page|list\w*|section)(?:[/.]|$)")
_ARTICLE_PATH = re.compile(r"\d{4}|-\w+-\w+-[^/]*/?$|\?.*\d")
_FRONT_PATH = re.compile(r"(?:/[a-zA-Z_-]{1,14})?/?(?:(?:index|default)\.\w+)?")
_LISTING_CLASSES = {"home", "archive", "blog", "category", "tag", "search", "front", "front-page", "path-frontpage"}
_ARTICLE_CLASS = re.compile("single|article|postid")
_ARTICLE_TAGS = 'meta[property="article:published_time"], meta[property="article:author"], meta[property="article:tag"]'


def declared_signs(document: Document, url: str | None) -> Signs:
    """What the page's address and its publishing system say that it is."""
    path = None
    with suppress(ValueError):
        path = urlsplit(url)._replace(scheme="", netloc="", fragment="").geturl() if url else None
    body = document.select_one("body")
    classes = (body and body.attr("class")) or ""
    return {
        "front page's path": path is not None and bool(_FRONT_PATH.fullmatch(path)),
        "listing's path": bool(path and _LISTING_PATH.search(path)),
        "article's path": bool(path and _ARTICLE_PATH.search(path)),
        "listing's class": not _LISTING_CLASSES.isdisjoint(classes.split()),
        "article's class": bool(_ARTICLE_CLASS.search(classes)),
        "article's tags": document.select_one(_ARTICLE_TAGS) is not None,
        "next page": document.select_one('link[rel="next"], [class*="paginat"], [class*="pager"]') is not None,
    }


def listing_features(outline: Outline, scores: np.ndarray, declared: Signs) -> np.ndarray:
    """One row for the page. `scores` are those of its blocks."""
    weights = scores * outline.unlinked_lengths + 1e-3
    features = (
        declared | _of_prose(outline, scores, weights) | _of_links(outline, weights) | _of_heading(outline, weights)
    )
    return np.array([list(features.values())], np.float32)


def longest_run(outline: Outline, weights: np.ndarray) -> float:
    """The most weight between two blocks that are only a link."""
    return np.bincount(np.cumsum(outline.is_link), weights).max()


def _of_prose(outline: Outline, scores: np.ndarray, weights: np.ndarray) -> Signs:
    unlinked, total, run = outline.unlinked_lengths, weights.sum(), longest_run(outline, weights)
    on_main_path = outline.paths == np.bincount(outline.paths, weights).argmax()
    pairs_of_paragraphs = np.sum(on_main_path[1:] & on_main_path[:-1])
    beside_article, _ = hints_of_boxes(outline, weights)
    return {
        "prose": scaled(total),
        "sure prose": scaled(unlinked[scores > 0.9].sum()),
        "sureness": scores @ weights / total,
        "share of text": total / max(unlinked.sum(), total),
        "prose in long paragraphs": scaled(np.minimum(unlinked / _LONG_PARAGRAPH, 1) @ weights),
        "longest run": scaled(run),
        "share in longest run": run / total,
        "share in one box": np.bincount(outline.boxes.of_block, weights).max() / total,
        "pairs of paragraphs": scaled(pairs_of_paragraphs),
        "share of paragraphs in pairs": pairs_of_paragraphs / on_main_path.sum(),
        "share after pictures": np.minimum(outline.images, 1) @ weights / total,
        "share in teasers": beside_article[:, HINTS.index("teaser")] @ weights / total,
        "share in small articles": beside_article[:, HINTS.index("article tag")] @ weights / total,
    }


def _of_links(outline: Outline, weights: np.ndarray) -> Signs:
    is_link = outline.is_link
    is_headline = is_link & (outline.lengths >= _SHORTEST_HEADLINE)
    is_heading = outline.own("subheading") + outline.own("minor heading") + outline.own("title") > 0.5
    share_before = np.cumsum(weights) / weights.sum()
    is_amid_prose = (share_before > 0.05) & (share_before < 0.95)
    in_card = _in_card(outline, is_headline)
    return {
        "links amid prose": scaled(np.sum(is_link & is_amid_prose)),
        "headlines amid prose": scaled(np.sum(is_headline & is_amid_prose)),
        "linked headings amid prose": scaled(np.sum(is_link & is_heading & is_amid_prose)),
        "repeats amid prose": np.sum((outline.copies > 2) & is_amid_prose) / (is_amid_prose.sum() + 1),
        "headlines": scaled(outline.lengths[is_headline].sum()),
        "linked headings": scaled(np.sum(is_link & is_heading)),
        "link share": outline.link_lengths.sum() / outline.lengths.sum(),
        "share of prose in cards": weights[in_card].sum() / weights.sum(),
        "prose outside cards": scaled(weights[~in_card].sum()),
        "share of page in cards": outline.lengths[in_card].sum() / outline.lengths.sum(),
    }


def _in_card(outline: Outline, is_headline: np.ndarray) -> np.ndarray:
    """A card is a small box with a headline, beside at least two others like it."""
    boxes = outline.boxes
    is_card = (boxes.sums(is_headline) > 0) & (boxes.ends - boxes.starts <= _BLOCKS_IN_A_CARD)
    is_card &= np.bincount(boxes.parents, is_card)[boxes.parents] >= 3
    in_card = np.zeros(len(is_headline), bool)
    for start, end in zip(boxes.starts[is_card], boxes.ends[is_card], strict=True):
        in_card[start:end] = True
    return in_card


def _of_heading(outline: Outline, weights: np.ndarray) -> Signs:
    heading = outline.heading
    under = slice(0) if heading is None else slice(heading + 1, heading + _BLOCKS_UNDER_HEADING)
    return {
        "has heading": heading is not None,
        "heading's length": 0 if heading is None else scaled(outline.lengths[heading]),
        "prose under heading": scaled(weights[under].sum()),
        "links under heading": outline.is_link[under].sum() / _BLOCKS_UNDER_HEADING,
    }
