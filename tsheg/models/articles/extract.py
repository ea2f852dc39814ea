"""The article in a web page."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress

import numpy as np
from turbohtml import Element

from tsheg.formats.html.blocks import Layout, cut_into_blocks, text_of
from tsheg.formats.html.dates import date_in_url, declared_date, first_date, labelled_date
from tsheg.formats.html.facts import Titles, declared_url, one_line
from tsheg.formats.html.parsing import parse
from tsheg.formats.html.styles import visible_body
from tsheg.formats.markup import WHOLE_PAGE, without_tags
from tsheg.models.articles.bylines import bylines
from tsheg.models.articles.listing import declared_signs
from tsheg.models.articles.outline import Outline
from tsheg.models.articles.scorer import Scorer, shipped_scorer
from tsheg.settings import HostRules
from tsheg.text.unicode import tidy

# A longer page is a book. Scoring it would take gigabytes, so only its links are dropped.
_MOST_BLOCKS = 20_000


@dataclass(frozen=True)
class Article:
    text: str
    """A line for each paragraph, without the title."""
    title: str | None = None
    date: str | None = None
    """Of publication, as 2021-03-04."""
    url: str | None = None
    """The address that the page gives for itself."""
    is_listing: bool = False
    """A front page, an index or a tag's list. `text` is then only what looks most like an article."""


def extract_article(
    page: str,
    url: str | None = None,
    rules_for: Callable[[str | None], HostRules | None] = lambda url: None,
    scorer: Scorer | None = None,
) -> Article:
    """A fragment of markup is all article. `url` is where the page was fetched; `rules_for` finds a URL's selectors."""
    if not WHOLE_PAGE.search(page) and not rules_for(url):
        return Article(tidy(without_tags(page)))
    document = parse(page)
    titles, date, own_url = Titles.of(document), declared_date(document), declared_url(document)
    rules, signs = rules_for(url or own_url), declared_signs(document, url or own_url)
    wanted = document.select(rules.keep) if rules and rules.keep else []
    for element in document.select(rules.drop) if rules and rules.drop else []:
        element.clear()
    layout = cut_into_blocks(visible_body(document))
    is_kept, title, heading, is_listing = _inside(wanted, layout), titles.best, None, False
    if 0 < len(layout.blocks) <= _MOST_BLOCKS:
        outline = Outline.of(layout, titles.all)
        if not is_kept.any():
            is_kept, is_listing = (scorer or shipped_scorer()).judge(outline, signs)
        heading = _heading_above(outline, is_kept, titles)
    elif not is_kept.any():
        is_kept = _has_unlinked_text(layout)

    if heading is not None:
        title = one_line(layout.blocks[heading].text)
        # A post of one paragraph may have that paragraph as its title.
        is_kept[heading] &= is_kept.sum() == 1
    text = text_of(compress(layout.blocks, is_kept.tolist()))
    date = date or date_in_url(url) or date_in_url(own_url) or first_date(bylines(document, layout, heading, is_kept))
    date = date or labelled_date(document)
    return Article(text, title, date, own_url, is_listing)


def _inside(elements: list[Element], layout: Layout) -> np.ndarray:
    """For each block, whether any of its text lies in one of the elements."""
    is_inside = np.full(len(layout.blocks), any(element.tag in ("html", "body") for element in elements))
    for _, first, end in layout.blocks_of(elements):
        is_inside[first:end] = True
    return is_inside


def _has_unlinked_text(layout: Layout) -> np.ndarray:
    return np.diff([0, *(block.end - block.link_end for block in layout.blocks)]) > 0


def _heading_above(outline: Outline, is_kept: np.ndarray, titles: Titles) -> int | None:
    """An <h1> far into the article is a subheading, and one much shorter than the title for sharing is a label."""
    heading, kept_lengths = outline.heading, outline.lengths * is_kept
    if heading is None or kept_lengths[:heading].sum() > 0.2 * kept_lengths.sum():
        return None
    is_short = titles.for_sharing and outline.lengths[heading] < 0.6 * len(titles.best or "")
    return None if is_short and not outline.title_shares[heading] else heading
