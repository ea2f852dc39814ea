"""The places around an article where its date would stand."""

from collections.abc import Iterator

import numpy as np
from turbohtml import Document

from tsheg.formats.html.blocks import Layout

_REACH = 10
# A long line that is kept is prose, and a date in it is that of some event.
_LONGEST_DROPPED, _LONGEST_KEPT = 400, 150


def bylines(document: Document, layout: Layout, heading: int | None, is_kept: np.ndarray) -> Iterator[str]:
    """The likeliest first: under the heading, above it, and around the article's ends."""
    numbers: list[int] = []
    top = 0
    if heading is not None:
        # Further up, a site shows today's date.
        top = max(heading - 1, 0)
        numbers += [*range(heading + 1, heading + _REACH), top]
    if kept := np.flatnonzero(is_kept).tolist():
        numbers += [*range(kept[0], kept[0] - _REACH, -1), *range(kept[-1], kept[-1] + _REACH)]
    times = {number: time for time, number, _ in layout.blocks_of(document.select("[datetime]"))}
    for number in dict.fromkeys(numbers):
        if top <= number < len(layout.blocks) and number != heading:
            line = " ".join(layout.blocks[number].markup_text.split())
            if len(line) < (_LONGEST_KEPT if is_kept[number] else _LONGEST_DROPPED):
                yield (times[number].attr("datetime") or line) if number in times else line
