"""What tells a front page, an index or a tag's list from an article: many short pieces, each beside a link."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

import numpy as np
from turbohtml import Document

from tsheg.models.articles.features import hints_of_boxes, scaled
from tsheg.models.articles.hints import HINTS
from tsheg.models.articles.outline import Outline
from tsheg.text.arrays import ranges

Signs = dict[str, float]

_SHORTEST_HEADLINE, _LONG_PARAGRAPH = 25, 500
_LONGEST_FOOTER, _LINKS_OF_AN_INDEX, _LONGER_THAN_ANY_TEASER = 250, 800, 5000
_BLOCKS_UNDER_HEADING, _BLOCKS_IN_A_CARD = 30, 12
_LISTING_PATH = re.compile(
    r"/(?:tags?|categor\w+|topics?|author|archives?|page|list\w*|section|index_\d+|node_\d+)(?:[/.]|$)"
)
_ARTICLE_PATH = re.compile(r"(?<!node_)(?<!\d)\d{4}|-\w+-\w+-[^/]*/?$|\?.*\d")
_FRONT_PATH = re.compile(r"(?:/[a-zA-Z_-]{1,14})?/?|(?:/[a-zA-Z_]{1,14}){0,3}/(?:index|default)\.\w+")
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


def plain_verdict(outline: Outline, is_kept: np.ndarray) -> bool | None:
    """Whether the page is a listing, where that takes no network."""
    kept_prose, kept_links = outline.unlinked_lengths @ is_kept, outline.link_lengths @ is_kept
    if _longest_run(outline, is_kept * outline.unlinked_lengths) > _LONGER_THAN_ANY_TEASER:
        return False
    if kept_links > max(4 * kept_prose, _LINKS_OF_AN_INDEX):
        return True
    # What is left of an index of bare headlines is its footer or one teaser.
    heading = outline.heading
    has_own_heading = heading is not None and (outline.title_shares[heading] > 0.5 or not outline.is_link[heading])
    longest_text = _longest_run(outline, outline.unlinked_lengths * ~outline.is_link)
    headlines = outline.link_lengths @ _is_headline(outline)
    is_bare = longest_text < _LONGEST_FOOTER and headlines > max(8 * longest_text, _LINKS_OF_AN_INDEX)
    return True if is_bare and not has_own_heading else None


def _longest_run(outline: Outline, weights: np.ndarray) -> float:
    """The most weight between two blocks that are only a link."""
    return np.bincount(np.cumsum(outline.is_link), weights).max()


def _is_headline(outline: Outline) -> np.ndarray:
    return (outline.link_shares > 0.6) & (outline.link_lengths >= _SHORTEST_HEADLINE)


def _of_prose(outline: Outline, scores: np.ndarray, weights: np.ndarray) -> Signs:
    unlinked, total, run = outline.unlinked_lengths, weights.sum(), _longest_run(outline, weights)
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
    is_headline = _is_headline(outline)
    is_heading = outline.own("subheading") + outline.own("minor heading") + outline.own("title") > 0.5
    share_before = np.cumsum(weights) / weights.sum()
    is_amid_prose = (share_before > 0.05) & (share_before < 0.95)
    headlines = outline.lengths[is_headline].sum()
    in_card = _in_card(outline, is_headline, is_heading)
    return {
        "links amid prose": scaled(np.sum(is_link & is_amid_prose)),
        "headlines amid prose": scaled(np.sum(is_headline & is_amid_prose)),
        "linked headings amid prose": scaled(np.sum(is_link & is_heading & is_amid_prose)),
        "repeats amid prose": np.sum((outline.copies > 2) & is_amid_prose) / (is_amid_prose.sum() + 1),
        "prose before the last link": scaled(
            weights[np.cumsum(outline.link_lengths) < outline.link_lengths.sum()].sum()
        ),
        "share of headlines before prose": outline.lengths[is_headline & (share_before < 0.3)].sum() / (headlines + 1),
        "headlines": scaled(headlines),
        "linked headings": scaled(np.sum(is_link & is_heading)),
        "link share": outline.link_lengths.sum() / outline.lengths.sum(),
        "share of prose in cards": weights[in_card].sum() / weights.sum(),
        "prose outside cards": scaled(weights[~in_card].sum()),
        "share of page in cards": outline.lengths[in_card].sum() / outline.lengths.sum(),
    }


def _in_card(outline: Outline, is_headline: np.ndarray, is_heading: np.ndarray) -> np.ndarray:
    """A card is a small box with a headline, or a heading and a link, beside at least two others like it."""
    boxes = outline.boxes
    leads_on = (boxes.sums(is_headline) > 0) | ((boxes.sums(is_heading) > 0) & outline.is_link[boxes.ends - 1])
    is_card = leads_on & (boxes.block_counts <= _BLOCKS_IN_A_CARD)
    is_card &= np.bincount(boxes.parents, is_card)[boxes.parents] >= 3
    in_card = np.zeros(len(is_headline), bool)
    in_card[ranges(boxes.starts[is_card], boxes.block_counts[is_card])] = True
    return in_card


def _of_heading(outline: Outline, weights: np.ndarray) -> Signs:
    heading = outline.heading
    under = slice(0) if heading is None else slice(heading + 1, heading + _BLOCKS_UNDER_HEADING)
    return {
        "has heading": heading is not None,
        "heading's length": 0 if heading is None else scaled(outline.lengths[heading]),
        "prose under heading": scaled(weights[under].sum()),
        "text right under heading": scaled(outline.unlinked_lengths[under][:3].max(initial=0)),
        "heading is declared": 0 if heading is None else outline.title_shares[heading],
        "heading is a link": 0 if heading is None else outline.link_shares[heading],
        "links under heading": outline.is_link[under].sum() / _BLOCKS_UNDER_HEADING,
    }
