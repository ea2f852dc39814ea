"""A page whose end is missing keeps its whole paragraphs."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tsheg.formats.markup import without_tags
from tsheg.formats.readers.record import Record

_TO_LAST_BLOCK = re.compile(
    r".*(?:</(?:p|div|li|h\d|tr|section|article|blockquote|pre)\s*>|<br\s*/?>|(?=<p[\s>]))", re.IGNORECASE | re.DOTALL
)
_PAGE_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)


def without_cut_end(page: Record, cause: str) -> Iterator[Record]:
    """The page up to its last whole paragraph, and a rejected row for the rest."""
    if page.is_html and _PAGE_END.search(page.text):
        yield page
        return
    if page.is_html:
        whole = _TO_LAST_BLOCK.match(page.text)
        end = whole.end() if whole else 0
    else:
        end = page.text.rfind("\n") + 1
    rest = without_tags(page.text[end:]).strip() if page.is_html else page.text[end:]
    cut = replace(page, text=rest, is_html=False, reason="truncated", detail=cause)
    if end:
        yield replace(page, text=page.text[:end])
        yield replace(cut, unit="paragraph")
    else:
        yield cut
