"""What a page says of itself: its title and its address."""

import re
from typing import NamedTuple

from turbohtml import Document

from tsheg.formats.limits import LONGEST_FIELD
from tsheg.text.unicode import tidy

_TITLE_TAGS = (
    'meta[property="og:title"], meta[name="og:title"], meta[name="twitter:title"], meta[property="twitter:title"], '
    'meta[name="ArticleTitle" i], meta[name="dc.title" i], meta[name="title" i], meta[itemprop="headline"]'
)
_ADDRESS_TAGS = (
    'link[rel~="canonical" i]',
    'meta[property="og:url"], meta[name="og:url"], meta[name="twitter:url"], meta[property="twitter:url"]',
    'link[rel="alternate"][hreflang="x-default"]',
)
_MOST_TITLES = 4
_BAR = r"\s*(?:[|｜_]|--|——)+\s*"
# Sites in China put a hyphen without spaces there too.
_DASH = r"\s+[-–—·•»«:]+\s+|(?<=[^\0-\u0dff])-(?=[^\0-\u0dff])"


class Titles(NamedTuple):
    """Any of them may include the site's name."""

    for_sharing: list[str]
    of_tab: str

    @classmethod
    def of(cls, document: Document) -> "Titles":
        contents = (tag.attr("content") or "" for tag in document.select(_TITLE_TAGS)[:_MOST_TITLES])
        tab = document.select_one("title:not(svg title)")
        return cls(list(filter(None, map(one_line, contents))), one_line(tab.text) if tab else "")

    @property
    def all(self) -> list[str]:
        return list(filter(None, [*self.for_sharing, self.of_tab]))

    @property
    def best(self) -> str | None:
        """Without the site's name, which is taken to be the shorter part."""
        if self.for_sharing and self.for_sharing[0] != self.of_tab:
            return max(re.split(_BAR, self.for_sharing[0]), key=len) or None
        return max(re.split(f"{_BAR}|{_DASH}", self.of_tab), key=len) or None


def one_line(text: str) -> str:
    return tidy(text.strip()[:LONGEST_FIELD]).replace("\n", " ")


def declared_url(document: Document) -> str | None:
    for selector in _ADDRESS_TAGS:
        for tag in document.select(selector):
            url = (tag.attr("href") or tag.attr("content") or "").strip()
            if url.startswith(("http://", "https://")):
                return url[:LONGEST_FIELD]
    return None
