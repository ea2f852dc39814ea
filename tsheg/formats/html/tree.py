"""A page's tree, changed so that its tags alone say what a reader sees and where a line ends."""

import re

import turbohtml
from turbohtml import Document, Element, Text

from tsheg.formats.html.tags import BLOCKS, CELLS

LINE_BREAK = "\u2028"
"""Stands for a line break that a reader sees. A line feed in the markup is only a space."""
HIDDEN = "is-hidden"
"""The class that an element gets if it is hidden but may hold prose, such as the rest of an article behind a button."""

_NEVER_PROSE = "script, style, template, svg, xml, iframe, title, select, datalist, textarea, noembed, noframes, rp, rt"
_FALLBACKS = ("noscript", "object", "video", "audio", "canvas", "annotation")
_PREFORMATTED = ("pre", "xmp", "listing", "plaintext")
_LAID_OUT_OTHERWISE = ", ".join(["[style]", "[hidden]", *_FALLBACKS, *_PREFORMATTED])
_LONGEST_HIDDEN_LABEL = 200
_GREATEST_DEPTH = 512
# XHTML may close these within the tag. An HTML parser would take the rest of the page for their content.
_SELF_CLOSED = re.compile(r"<((?i:script|iframe|textarea|title|style|select))\b[^<>]*/>")
_CODE = re.compile(r"<(script|style)\b.*?(?:</\1\s*>|\Z)", re.IGNORECASE | re.DOTALL)
_DISPLAY = re.compile(r"(?<![\w-])display\s*:\s*([\w-]+)")
_KEEPS_LINES = re.compile(r"white-space\s*:\s*(?:pre|break-spaces)")
_BLOCK_DISPLAYS = ("block", "flex", "grid", "list-item", "table", "table-row", "flow-root")


def parse(page: str) -> Document:
    page = _SELF_CLOSED.sub(r"<\1></\1>", page)
    document = turbohtml.parse(page, positions=False)
    if any(map(_has_spilled, document.select("body :is(script, style):empty"))):
        return turbohtml.parse(_CODE.sub("", page), positions=False)
    return document


def _has_spilled(code: Element) -> bool:
    """At its greatest depth, as under hundreds of unclosed tags, the parser puts an element's text after it."""
    after = code.next_sibling
    return isinstance(after, Text) and not after.data.isspace() and len(list(code.ancestors)) >= _GREATEST_DEPTH


def visible_body(document: Document) -> Element:
    """Changes the document: its scripts and its title go, among others."""
    body = document.select_one("body") or Element("body")
    body.remove(_NEVER_PROSE)
    for element in body.select(_LAID_OUT_OTHERWISE):
        _apply_style(element)
    return body


def _apply_style(element: Element) -> None:
    tag, style = element.tag, (element.attr("style") or "").lower()
    found = _DISPLAY.search(style)
    display = found[1] if found else None
    is_block = tag in BLOCKS or tag in CELLS
    if display == "none" or tag in _FALLBACKS or "hidden" in element.attrs:
        # A tooltip or a decoy inside a sentence is no part of it.
        if not is_block and len(element.text) < _LONGEST_HIDDEN_LABEL:
            element.clear()
        element.add_class(HIDDEN)
    elif display in _BLOCK_DISPLAYS and tag in ("a", "button", "img"):
        element.wrap(Element("div"))
    elif display in _BLOCK_DISPLAYS and not is_block and tag != "br":
        element.tag = "div"
    elif display == "inline" and tag in ("div", "p"):
        element.tag = "span"
    if tag in _PREFORMATTED or _KEEPS_LINES.search(style):
        for node in element.descendants:
            if isinstance(node, Text) and "\n" in node.data:
                node.data = node.data.replace("\n", LINE_BREAK)
