"""Hidden text that is no part of the article, such as keywords that only search engines are meant to read."""

import numpy as np
from turbohtml import Element

from tsheg.formats.html.blocks import Layout
from tsheg.models.articles.outline import Outline
from tsheg.text.arrays import running_total

_SHORTEST_PARAGRAPH, _TIMES_AS_LONG = 100, 5
# More than the buttons and page numbers that may stand between an article's start and its hidden rest.
_LINKS_BETWEEN = 20


def decoys(hidden: list[Element], layout: Layout, outline: Outline, is_kept: np.ndarray) -> list[Element]:
    """Hidden elements that were taken for the article by their bulk, though menus part them from the visible one.

    An article that is hidden until a script runs stands under its heading, and one of an article's tabs does not dwarf
    the rest of it. Neither is a decoy.
    """
    taken = [(element, first, end) for element, first, end in layout.blocks_of(hidden) if is_kept[first:end].any()]
    if not taken:
        return []
    heading = outline.heading or 0
    is_prose = outline.unlinked_lengths >= _SHORTEST_PARAGRAPH
    is_prose[:heading] = False
    for _, first, end in taken:
        is_prose[first:end] = False
    if not is_prose.any():
        return []
    first_prose, prose_length = int(np.argmax(is_prose)), outline.lengths @ is_prose
    links_before = running_total(outline.is_link)

    def is_decoy(first: int, end: int) -> bool:
        above, below = links_before[[heading, first_prose]]
        links_between = max(links_before[first] - below, above - links_before[end])
        return links_between >= _LINKS_BETWEEN and outline.lengths[first:end].sum() > _TIMES_AS_LONG * prose_length

    return [element for element, first, end in taken if is_decoy(first, end)]
