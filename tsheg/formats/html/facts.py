"""What a page says of itself: its title and its address."""

import re

from turbohtml import Document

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
_BEFORE_SITE_NAME = re.compile(r"\s+[-–—·•»«:]+\s+|\s*(?:[|｜_]|--|——)+\s*")


def declared_titles(document: Document) -> list[str]:
    """Those for search engines, and then the one for the browser's tab. Any may include the site's name."""
    titles = [tag.attr("content") for tag in document.select(_TITLE_TAGS)]
    titles += [tag.text for tag in document.select("title:not(svg title)")[:1]]
    return list(filter(None, map(one_line, filter(None, titles))))


def one_line(text: str) -> str:
    return tidy(text).replace("\n", " ")


def without_site_name(title: str) -> str:
    return max(_BEFORE_SITE_NAME.split(title), key=len) or title


def declared_url(document: Document) -> str | None:
    for selector in _ADDRESS_TAGS:
        for tag in document.select(selector):
            url = (tag.attr("href") or tag.attr("content") or "").strip()
            if url.startswith(("http://", "https://")):
                return url
    return None
