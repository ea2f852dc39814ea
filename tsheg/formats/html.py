"""The article in a web page. benchmarks/extraction.py compares the extractors."""

import re
from dataclasses import dataclass
from typing import Any

import lxml.etree
import lxml.html
from w3lib.encoding import html_to_unicode

from tsheg.text.unicode import tidy

_WHOLE_PAGE = re.compile(r"<(?:html|body|nav|article|main)[\s>]", re.IGNORECASE)
_HTML_BLOCKS = {"p", "div", "br", "li", "tr", "blockquote", "figcaption", "pre", "h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = _HTML_BLOCKS | {"lb", "head", "item", "row", "quote"}
_INLINE = {"a", "b", "i", "u", "em", "strong", "span", "font", "sup", "sub", "img"}
_CELLS = {"td", "th", "cell"}
# XML trees cannot hold these.
_CONTROLS = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:x0*[0-8bcef]|x0*1[0-9a-f]|0*(?:[0-8]|1[124-9]|2[0-9]|3[01]));"
)


@dataclass(frozen=True)
class Article:
    text: str
    title: str | None = None
    date: str | None = None
    url: str | None = None


def decode_page(content: bytes, charset: str | None = None) -> str:
    """As a browser does, so that a page labelled gb2312 is read as GB18030."""
    return html_to_unicode(charset and f"charset={charset}", content)[1]


def extract_article(page: str) -> Article:
    """The paragraphs of a page's article, or of a fragment of markup, which is all article."""
    page = _CONTROLS.sub("", page)
    if not _WHOLE_PAGE.search(page):
        return Article(_paragraphs(lxml.html.fragment_fromstring(page, create_parent=True)))
    # A third of a second to import, which crawls without HTML need not pay.
    import trafilatura

    tree = trafilatura.load_html(page)
    if tree is None:
        return Article("")
    # Older sites lay a page out as a table, and trafilatura runs a cell's paragraphs together.
    for table in tree.xpath("//table[.//br or .//p or .//div or .//table]"):
        for element in list(table.iter("table", "tbody", "tr", "td", "th")):
            element.tag = "div"
    for block in tree.xpath("//div[br] | //article[br] | //section[br] | //main[br] | //body[br]"):
        _wrap_loose_lines(block)
    found: Any = trafilatura.bare_extraction(
        tree,
        fast=True,
        favor_precision=True,
        include_comments=False,
        with_metadata=True,
        date_extraction_params={"extensive_search": False, "original_date": True, "max_date": "9999-12-31"},
    )
    if found is None:
        return Article("")
    text = tidy(_paragraphs(found.body))
    return Article(text.removeprefix(tidy(found.title or "") + "\n"), found.title, found.date, found.url)


def _wrap_loose_lines(block: Any) -> None:
    """Put the text between line breaks into paragraphs, as trafilatura drops text that stands in none."""
    children, line = list(block), lxml.html.Element("p")
    line.text, block.text = block.text, None
    block.append(line)
    for child in children:
        if child.tag in _INLINE:
            line.append(child)
        else:
            block.append(child)
            line = lxml.html.Element("p")
            line.text, child.tail = child.tail, None
            block.append(line)


def _paragraphs(root: Any) -> str:
    """The text of HTML or of trafilatura's tree, a line for each block, without Markdown's bullets and bars."""
    lxml.etree.strip_elements(root, "script", "style", lxml.etree.Comment, with_tail=False)
    for element in root.iter():
        edge = "\n" if element.tag in _BLOCKS else " " if element.tag in _CELLS else ""
        element.text = edge + (element.text or "").replace("\n", " ")
        element.tail = edge + (element.tail or "").replace("\n", " ")
    return "".join(root.itertext())
