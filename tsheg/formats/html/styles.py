"""A page's tree, changed so that its tags alone say what a reader sees, what is a link and where a line ends."""

import re
from itertools import groupby

from turbohtml import Document, Element, Text

from tsheg.formats.html.tags import BLOCKS, CELLS

LINE_BREAK = "\u2028"
"""Stands for a line break that a reader sees. A line feed in the markup is only a space."""

_NEVER_PROSE = "script, style, template, svg, iframe, title, select, datalist, textarea, noembed, noframes, rp, rt"
_FALLBACKS = ("noscript", "object", "video", "audio", "canvas", "annotation", "xml")
_PREFORMATTED = ("pre", "xmp", "listing", "plaintext")
_LAID_OUT_OTHERWISE = ", ".join(["[style]", "[hidden]", *_FALLBACKS, *_PREFORMATTED])
_FOR_SCREEN_READERS = "span:is(.sr-only, .screen-reader-text, .visually-hidden, .visuallyhidden)"
_LONGEST_HIDDEN_LABEL, _LONGEST_LINK, _LONGEST_HEADLINE = 200, 600, 150
_LONGEST_HIDDEN_LINE = 50_000
_DISPLAY = re.compile(r"(?<![\w-])display\s*:\s*([\w-]+)")
_INVISIBLE = re.compile(r"visibility\s*:\s*hidden")
_KEEPS_LINES = re.compile(r"white-space\s*:\s*(?:pre|break-spaces)")
_BLOCK_DISPLAYS = ("block", "flex", "grid", "list-item", "table", "table-row", "flow-root")
_PICTURES = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".JPG")


def visible_body(document: Document) -> Element:
    """Changes the document: its scripts and its title go, among others."""
    body = document.select_one("body") or Element("body")
    body.remove(_NEVER_PROSE)
    for element in body.select(_FOR_SCREEN_READERS):
        _hide(element)
    for element in body.select(_LAID_OUT_OTHERWISE):
        _apply_style(element)
    _unlink_prose(body)
    return body


def _apply_style(element: Element) -> None:
    tag, style = element.tag, (element.attr("style") or "").lower()
    found = _DISPLAY.search(style)
    display = found[1] if found else None
    if display == "none" or tag in _FALLBACKS or "hidden" in element.attrs or _INVISIBLE.search(style):
        _hide(element)
    elif display in _BLOCK_DISPLAYS and tag in ("a", "button"):
        element.wrap(Element("div"))
    elif display in _BLOCK_DISPLAYS and not _is_block(element) and element.text.strip():
        element.tag = "div"
    elif tag in ("div", "p") and (display == "inline" or (display == "inline-block" and _is_amid_text(element))):
        element.tag = "span"
    if (tag in _PREFORMATTED or _KEEPS_LINES.search(style)) and not element.closest(".keeps-lines"):
        element.add_class("keeps-lines")
        for node in element.descendants:
            if isinstance(node, Text):
                node.data = node.data.replace("\n", LINE_BREAK)


def _hide(element: Element) -> None:
    """A tooltip or a decoy is no part of its sentence. More may be the rest of the article, so it is only marked."""
    is_label = not _is_block(element) and len(element.text) < _LONGEST_HIDDEN_LABEL
    if is_label or (element.tag not in _FALLBACKS and _is_keyword_spam(element)):
        element.clear()
    element.add_class("hidden")


def _is_keyword_spam(element: Element) -> bool:
    """An article has paragraphs. By its bulk, such a line would be taken for the article in place of the real one."""
    texts = (node.data for node in element.children if isinstance(node, Text))
    return any(len(line) > _LONGEST_HIDDEN_LINE for text in texts for line in text.split("\n"))


def _is_block(element: Element) -> bool:
    return element.tag in BLOCKS or element.tag in CELLS


def _is_amid_text(element: Element) -> bool:
    return any(
        isinstance(node, Text) and node.data.strip() for node in (element.previous_sibling, element.next_sibling)
    )


def _unlink_prose(body: Element) -> None:
    """A link that was never closed runs on through the article, and one to a picture holds its caption."""
    for address, group in groupby(body.select("a[href]"), lambda link: link.attr("href") or ""):
        links = list(group)
        # The parser repeats an unclosed link in each later paragraph.
        if address.endswith(_PICTURES) or _is_prose("".join([link.text for link in links]), len(links)):
            for link in links:
                del link.attrs["href"]


def _is_prose(text: str, paragraphs: int) -> bool:
    shortest = max(_LONGEST_LINK, paragraphs * _LONGEST_HEADLINE)
    return len(text) > shortest and len(" ".join(text.split())) > shortest
