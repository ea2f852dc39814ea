"""The article in a web page. benchmarks/extraction.py compares the extractors."""

import copy
import re
from dataclasses import dataclass
from typing import Any

import lxml.etree
import lxml.html

from tsheg.formats.markup import WHOLE_PAGE, without_tags
from tsheg.text.unicode import tidy

_HTML_BLOCKS = {"p", "div", "br", "li", "tr", "blockquote", "figcaption", "pre", "h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = _HTML_BLOCKS | {"lb", "head", "item", "row", "quote"}
_SHORTEST_LONE_PARAGRAPH = 200
_CELLS = {"td", "th", "cell"}
_INLINE = {"a", "b", "i", "u", "em", "strong", "span", "sup", "sub", "img"}
# XML trees cannot hold control characters. libxml2 stops at an early </body>, or under 255 unclosed <font>s.
_UNPARSEABLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    "|&#(?:x0*+(?:[1-8bcef]|1[0-9a-f]|fff[ef])(?![0-9a-f])|0*+(?:[1-8]|1[124-9]|2[0-9]|3[01]|6553[45])(?![0-9]));?"
    r"|</(?:body|html)>|</?font\b[^<>]*>",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Article:
    text: str
    title: str | None = None
    date: str | None = None
    url: str | None = None


def extract_article(page: str) -> Article:
    """The paragraphs of a page's article, or of a fragment of markup, which is all article."""
    page = _UNPARSEABLE.sub("", page)
    if not WHOLE_PAGE.search(page):
        return Article(without_tags(page))
    # A third of a second to import, which crawls without HTML need not pay.
    import trafilatura

    tree = trafilatura.load_html(page)
    if tree is None:
        return Article("")
    _rewrite_as_paragraphs(tree)
    prose = sum(len(text.strip()) for text in tree.xpath("//p//text()[not(ancestor::a)]"))
    article = _extract(copy.deepcopy(tree), strictly=True)
    return article if 2 * len(article.text) > prose else _extract(tree, strictly=False)


def _extract(tree: Any, strictly: bool) -> Article:
    import trafilatura

    found: Any = trafilatura.bare_extraction(
        tree,
        fast=True,
        favor_precision=strictly,
        include_comments=False,
        with_metadata=True,
        date_extraction_params={"extensive_search": False, "original_date": True, "max_date": "9999-12-31"},
    )
    if found is None:
        return Article("")
    text = tidy(_paragraphs(found.body))
    return Article(text.removeprefix(tidy(found.title or "") + "\n"), found.title, found.date, found.url)


def _rewrite_as_paragraphs(tree: Any) -> None:
    """trafilatura runs the paragraphs of a layout table together, and drops text that stands in no <p>."""
    for table in tree.xpath("//table[.//br or .//p or .//div or .//table]"):
        for element in list(table.iter("table", "tbody", "tr", "td", "th")):
            element.tag = "div"
    for wrapper in tree.xpath("//center | (//span | //b | //strong)[br or p or div][not(ancestor::p)]"):
        wrapper.tag = "div"
    for block in [each for each in tree.iter("div", "article", "section", "main", "body") if not _is_lone_line(each)]:
        children, line = list(block), lxml.html.Element("p")
        line.text, block.text = block.text, None
        for child in [*children, None]:
            if child is not None and child.tag in _INLINE:
                line.append(child)
                continue
            if len(line) or (line.text or "").strip():
                block.append(line)
            if child is not None:
                block.append(child)
                line = lxml.html.Element("p")
                line.text, child.tail = child.tail, None


def _is_line(element: Any) -> bool:
    return element.tag in ("div", "p") and all(child.tag in _INLINE for child in element)


def _is_lone_line(block: Any) -> bool:
    """A short line with no other beside it is a footer or a label more often than a paragraph."""
    neighbours = (block.getprevious(), block.getnext())
    is_alone = not any(each is not None and _is_line(each) for each in neighbours)
    return _is_line(block) and is_alone and len(block.text_content()) < _SHORTEST_LONE_PARAGRAPH


def _paragraphs(root: Any) -> str:
    """The text of trafilatura's tree, a line for each block, without Markdown's bullets and bars."""
    lxml.etree.strip_elements(root, "script", "style", lxml.etree.Comment, with_tail=False)
    for element in root.iter():
        edge = "\n" if element.tag in _BLOCKS else " " if element.tag in _CELLS else ""
        element.text = edge + (element.text or "").replace("\n", "\n" if element.tag in ("pre", "code") else " ")
        element.tail = edge + (element.tail or "").replace("\n", " ")
    return "".join(root.itertext())
