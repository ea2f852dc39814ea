"""A page's tree as a browser builds it, but for a few kinds of bad markup that would cost text or all memory."""

import re

import turbohtml
from turbohtml import Document, Element, Text

_GREATEST_DEPTH = 512
_MOST_TAGS_WITH_FORMATTING = 20_000
# XHTML may close these within the tag. An HTML parser would take what follows for their content, which is not shown.
_UNSHOWN = "script|iframe|textarea|title|style|select|template|xml|object|video|audio|canvas|noscript"
_SELF_CLOSED = re.compile(rf"""<((?i:{_UNSHOWN}))\b(?:[^<>]*["'\s]|[^<>]*controls)?/>""")
_CODE = r"<(?P<code>script|style)\b.*?(?:</(?P=code)\s*>|\Z)"
_SELF_CLOSED_OR_CODE = re.compile(f"{_SELF_CLOSED.pattern}|{_CODE}", re.IGNORECASE | re.DOTALL)
_FORMATTING = re.compile(r"</?(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?:\s[^<>]*)?>", re.IGNORECASE)


def parse(page: str) -> Document:
    if _SELF_CLOSED.search(page):
        # A tag in a script's string is left alone.
        page = _SELF_CLOSED_OR_CODE.sub(lambda found: f"<{found[1]}></{found[1]}>" if found[1] else found[0], page)
    if page.count("<") > _MOST_TAGS_WITH_FORMATTING:
        # The parser copies every unclosed <font> into every later paragraph.
        page = _FORMATTING.sub("", page)
    document = turbohtml.parse(page, positions=False)
    if any(map(_has_spilled, document.select("body :is(script, style):empty"))):
        return turbohtml.parse(re.sub(_CODE, "", page, flags=re.IGNORECASE | re.DOTALL), positions=False)
    return document


def _has_spilled(code: Element) -> bool:
    """At its greatest depth, as under hundreds of unclosed tags, the parser puts an element's text after it."""
    after = code.next_sibling
    return isinstance(after, Text) and not after.data.isspace() and len(list(code.ancestors)) >= _GREATEST_DEPTH
