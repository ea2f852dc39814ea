"""Labelled pages for the article scorer, and variants of them that stand for other kinds of site."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, groupby
from pathlib import Path

import numpy as np

import tsheg
from tsheg.formats.html.blocks import Layout, cut_into_blocks
from tsheg.formats.html.facts import Titles, declared_url
from tsheg.formats.html.parsing import parse
from tsheg.formats.html.styles import visible_body
from tsheg.formats.lines import json_rows
from tsheg.models.articles.listing import Signs, declared_signs
from tsheg.models.articles.outline import Outline

SYLLABLE = re.compile(r"[\u0f40-\u0fbc]+|[^\W\u0f40-\u0fbc]+")
_SURE_RUN = 7
_NAMING_ATTRIBUTE = re.compile(r' (?:class|id|role|itemprop)="[^"]*"')
_SEMANTIC_TAG = re.compile(r"(</?)(?:article|main|nav|aside|header|footer|section|figure|figcaption)\b")
_PARAGRAPH_TAG = re.compile(r"(</?)p\b")
_TOP_HEADING = re.compile(r"(</?)h1\b")


@dataclass(frozen=True)
class Example:
    outline: Outline
    labels: np.ndarray
    """For each block, how much of it is in the true article."""
    is_listing: bool
    declared: Signs


def labelled_pages(data: Path) -> list[dict]:
    """WCXB's pages, and the Chinese layouts with the articles that our model-written selectors give."""
    pages = [page | {"set": "WCXB"} for page in json_rows(str(data / "pages/swapped.jsonl.xz"), dict)]
    with Path(__file__).with_name("articles-chinese.tsv").open(encoding="utf-8") as file:
        selectors = {row.pop("id"): row for row in csv.DictReader(file, delimiter="\t")}
    for page in json_rows(str(data / "pages/chinese_layouts.jsonl.xz"), dict):
        article = tsheg.extract(page["html"], **selectors[page["id"]])
        pages.append(page | {"set": "Chinese", "kind": "article", "article": article.text, "title": article.title})
    return pages


def runs_of(syllables: list[str], length: int) -> list[tuple[str, ...]]:
    return list(zip(*(syllables[start:] for start in range(length)), strict=False))


def examples_of(page: dict, random: np.random.Generator, variants: int) -> Iterator[Example]:
    """The page as it is, and then its variants. `page` has `html`, `kind` and the true `article`."""
    is_listing = page["kind"] == "listing"
    for variant in range(1 + variants):
        document = parse(_with_older_markup(page["html"], random) if variant else page["html"])
        titles, declared = Titles.of(document).all, declared_signs(document, declared_url(document))
        if variant and random.random() < 0.5:
            declared = dict.fromkeys(declared, 0)
        layout = cut_into_blocks(visible_body(document))
        labels = _labels(layout, page["article"]) if layout.blocks else np.zeros(0)
        if not layout.blocks or not (is_listing or (labels > 0.5).any()):
            return
        outline = Outline.of(layout, titles)
        if outline.heading is not None:
            labels[outline.heading] = 0
        if variant:
            is_kept = _smaller_page(outline, labels > 0.5, is_listing, random)
            # English takes half as many characters as Tibetan to say the same.
            layout = _with_blocks(layout, is_kept, scale=random.uniform(0.45, 1.3))
            outline, labels = Outline.of(layout, titles), labels[is_kept]
        yield Example(outline, labels, is_listing, declared)


def _labels(layout: Layout, article: str) -> np.ndarray:
    """A syllable is the article's if a long run through it is. Runs cross blocks, so short blocks get labels too."""
    by_block = [SYLLABLE.findall(block.text) for block in layout.blocks]
    syllables = [syllable for block in by_block for syllable in block]
    runs, unclaimed = runs_of(syllables, _SURE_RUN), Counter(runs_of(SYLLABLE.findall(article), _SURE_RUN))
    stretches = [
        list(starts) for is_true, starts in groupby(range(len(runs)), lambda at: runs[at] in unclaimed) if is_true
    ]
    is_true = np.zeros(len(syllables))
    # The longest stretches claim their runs first, so a teaser or a quotation that repeats the article gets none.
    for starts in sorted(stretches, key=len, reverse=True):
        for start in starts:
            if unclaimed[runs[start]]:
                unclaimed[runs[start]] -= 1
                is_true[start : start + _SURE_RUN] = 1
    counts = np.array(list(map(len, by_block)))
    shares = np.bincount(np.repeat(np.arange(len(counts)), counts), is_true, len(counts)) / np.maximum(counts, 1)
    # The true text differs from the page here and there, in a quotation mark or a word.
    return np.interp(shares, [0.2, 0.7], [0, 1])


def _with_older_markup(html: str, random: np.random.Generator) -> str:
    """Many Tibetan sites have no semantic tags, and classes that no hint knows."""
    if random.random() < 0.35:
        html = _NAMING_ATTRIBUTE.sub("", html)
    for tag, chance in [(_SEMANTIC_TAG, 0.35), (_PARAGRAPH_TAG, 0.15), (_TOP_HEADING, 0.2)]:
        if random.random() < chance:
            html = tag.sub(r"\1div", html)
    return html


def _smaller_page(
    outline: Outline, is_article: np.ndarray, is_listing: bool, random: np.random.Generator
) -> np.ndarray:
    """Which blocks stay. The labelled articles are long and their pages crowded, but news is often neither."""
    is_kept = np.ones(len(is_article), bool)
    if is_listing:
        return is_kept
    article = np.flatnonzero(is_article)
    if random.random() < 0.6:
        wanted_length = np.exp(random.uniform(np.log(200), np.log(6000)))
        last = np.searchsorted(np.cumsum(outline.lengths[article]), wanted_length).clip(max=len(article) - 1)
        is_kept[article[last] + 1 : article[-1] + 1] = False
    if random.random() < 0.3:
        stays = random.random(len(outline.boxes.starts)) < random.uniform(0, 0.5) ** 2
        is_furniture = ~is_article
        is_furniture[outline.heading or 0] = False
        is_kept &= ~is_furniture | stays[outline.boxes.of_block]
    return is_kept


def _with_blocks(layout: Layout, is_kept: np.ndarray, scale: float) -> Layout:
    """Without the other blocks, and as if each kept one were `scale` times as long."""
    old_edges = np.array([0, *(block.end for block in layout.blocks)])
    old_link_lengths = np.diff([0, *(block.link_end for block in layout.blocks)])
    edges = np.cumsum([0, *np.ceil(np.diff(old_edges) * scale) * is_kept]).astype(int)
    link_ends = np.cumsum(np.ceil(old_link_lengths * scale) * is_kept).astype(int)
    blocks = [
        layout.blocks[number]._replace(end=edges[number + 1], link_end=link_ends[number])
        for number in np.flatnonzero(is_kept)
    ]
    starts, ends = (np.interp(offsets, old_edges, edges).astype(int) for offsets in (layout.starts, layout.ends))
    has_text = starts < ends
    return Layout(blocks, list(compress(layout.elements, has_text)), starts[has_text].tolist(), ends[has_text].tolist())
