"""A page's layout as arrays: its blocks, and the boxes that hold several of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tsheg.formats.html.blocks import Layout
from tsheg.models.articles.hints import HINTS, hints_of

_LONGEST_TITLE, _SHORTEST_PARAGRAPH = 400, 60
_SHARE_OF_A_FULL_TITLE, _LINKS_OF_A_MENU, _LEAST_HEADING_SCORE = 0.5, 10, 0.35


class Boxes(NamedTuple):
    """Each distinct run of blocks that some element holds. Box 0 is the page, and a box comes before those in it."""

    starts: np.ndarray
    ends: np.ndarray
    parents: np.ndarray
    """The page is its own parent."""
    of_block: np.ndarray
    """The smallest box around each block."""

    @property
    def block_counts(self) -> np.ndarray:
        return self.ends - self.starts

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Of a value for each block, over each box."""
        total_before = np.concatenate([[0], np.cumsum(values)])
        return total_before[self.ends] - total_before[self.starts]


class HintedRuns(NamedTuple):
    """An entry for each hint of each element that holds several blocks."""

    starts: np.ndarray
    ends: np.ndarray
    hints: np.ndarray


@dataclass(frozen=True)
class Outline:
    lengths: np.ndarray
    link_lengths: np.ndarray
    images: np.ndarray
    tags: np.ndarray
    paths: np.ndarray
    """Blocks with the same `Block.path` have the same small number here."""
    copies: np.ndarray
    """How many blocks have this block's text."""
    is_later_copy: np.ndarray
    title_shares: np.ndarray
    """How much of a declared title each block makes up, if it is part of one."""
    own_hints: np.ndarray
    """For each block and hint, the share of the block that lies in an element with that hint and no other block."""
    hinted_runs: HintedRuns
    boxes: Boxes

    @classmethod
    def of(cls, layout: Layout, titles: Sequence[str]) -> "Outline":
        """The layout must have a block."""
        markup_texts, block_ends, link_ends, images, tags, paths = zip(*layout.blocks, strict=True)
        edges = np.array([0, *block_ends])
        lengths, link_lengths = np.diff(edges), np.diff([0, *link_ends])
        texts = [text.strip() for text in markup_texts]
        first_with_text: dict[str, int] = {}
        originals = np.array([first_with_text.setdefault(text, number) for number, text in enumerate(texts)])

        start_at, end_at = np.array(layout.starts, int), np.array(layout.ends, int)
        # An inline element may begin or end inside a block.
        first_blocks = np.searchsorted(edges, start_at, "right") - 1
        end_blocks = np.searchsorted(edges, end_at)
        holds_several = end_blocks - first_blocks > 1

        # Half of a page's elements are parts of a menu's items, whose names add nothing to their being links.
        by_name = holds_several | (link_lengths < lengths)[first_blocks]
        hinted, hints = _set_bits(hints_of(layout.elements, by_name.tolist()))
        is_run = holds_several[hinted]
        own, runs = hinted[~is_run], hinted[is_run]
        own_shares = (end_at[own] - start_at[own]) / lengths[first_blocks[own]]
        cells = first_blocks[own] * len(HINTS) + hints[~is_run]
        own_hints = np.bincount(cells, own_shares, len(texts) * len(HINTS)).reshape(len(texts), len(HINTS))
        return cls(
            lengths=lengths,
            link_lengths=link_lengths,
            images=np.array(images),
            tags=np.array(tags),
            paths=np.unique(paths, return_inverse=True)[1],
            copies=np.bincount(originals)[originals],
            is_later_copy=originals < np.arange(len(texts)),
            title_shares=_title_shares(texts, titles),
            own_hints=np.minimum(own_hints, 1),
            hinted_runs=HintedRuns(first_blocks[runs], end_blocks[runs], hints[is_run]),
            boxes=_boxes(first_blocks[holds_several], end_blocks[holds_several], len(texts)),
        )

    @cached_property
    def unlinked_lengths(self) -> np.ndarray:
        return self.lengths - self.link_lengths

    @cached_property
    def link_shares(self) -> np.ndarray:
        return self.link_lengths / self.lengths

    @cached_property
    def is_link(self) -> np.ndarray:
        return self.link_shares > 0.8

    @cached_property
    def heading(self) -> int | None:
        """The block that shows the page's title."""
        # The site's name is in the title too, and may be in an <h1>. But a menu follows it, and not prose.
        is_declared = np.minimum(self.title_shares / _SHARE_OF_A_FULL_TITLE, 1)
        looks_like_title = np.maximum(self.own("subheading"), self.own("title"))
        signs_for = is_declared * (1 + looks_like_title / 2) + self.own("top heading")
        signs_against = (
            self.link_shares / 2 + 2 * self.own("site's name") + self._links_before_prose() / _LINKS_OF_A_MENU
        )
        scores = (signs_for - signs_against) * (self.lengths <= _LONGEST_TITLE)
        best = int(np.argmax(scores))
        return best if scores[best] > _LEAST_HEADING_SCORE else None

    def _links_before_prose(self) -> np.ndarray:
        """For each block, how many links lie between it and the next paragraph, up to most of a menu."""
        links_so_far, block_count = np.cumsum(self.is_link), len(self.lengths)
        paragraphs = np.flatnonzero(self.unlinked_lengths > _SHORTEST_PARAGRAPH)
        paragraphs_so_far = np.searchsorted(paragraphs, np.arange(block_count), "right")
        # After the last paragraph, the count runs to the end of the page.
        next_paragraph = np.append(paragraphs, block_count - 1)[paragraphs_so_far]
        return np.minimum(links_so_far[next_paragraph] - links_so_far, 0.6 * _LINKS_OF_A_MENU)

    def own(self, hint: str) -> np.ndarray:
        return self.own_hints[:, HINTS.index(hint)]


def _set_bits(masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each bit that is set: which mask has it, and which bit it is."""
    return np.divmod(np.flatnonzero(np.unpackbits(masks.view(np.uint8), bitorder="little").view(bool)), 64)


def _title_shares(texts: list[str], titles: Sequence[str]) -> np.ndarray:
    shares = np.zeros(len(texts))
    all_titles = "\n".join(titles)
    for number, text in enumerate(texts):
        # Comparing the first word is much cheaper than tidying the block.
        if len(text) < _LONGEST_TITLE and text[:4].rstrip() in all_titles:
            line = " ".join(text.split())
            shares[number] = max((len(line) / len(title) for title in titles if line in title), default=0)
    return shares


def _boxes(starts: np.ndarray, ends: np.ndarray, block_count: int) -> Boxes:
    runs = {(0, block_count), *zip(starts.tolist(), ends.tolist(), strict=True)}
    outer_first = sorted(runs, key=lambda run: (run[0], -run[1]))
    of_block = np.zeros(block_count, int)
    parents = np.zeros(len(runs), int)
    for box, (start, end) in enumerate(outer_first):
        parents[box] = of_block[start]
        of_block[start:end] = box
    box_starts, box_ends = np.array(outer_first).T
    return Boxes(box_starts, box_ends, parents, of_block)
