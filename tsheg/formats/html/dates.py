"""When a page was published, as 2021-03-04."""

import re
from collections.abc import Iterable
from datetime import date

from turbohtml import Document
from turbohtml.extract import DateExtraction, dates

from tsheg.text.dates import YEARS, first_valid, written_date

_CHANGE_TAGS = (
    'meta:is([property*="modif"], [property*="update"], [name*="modif" i], [http-equiv*="modif" i], '
    '[itemprop="dateModified"])'
)
_DECLARING_TAGS = f'meta[content]:not({_CHANGE_TAGS}), script[type="application/ld+json"]'
_PUBLICATION_TAGS = 'meta[name*="publish" i]:not([name*="publisher" i]), meta[name*="pubtime" i]'
_PUBLICATION_TIMES = '[datetime]:is([pubdate], [itemprop="datePublished"], .published)'
_DATE_LABELS = '[class*="date"], [id*="date"], [class*="time"], [id*="time"], [class*="publish"], time'
_LABELS_TRIED, _LONGEST_LABEL, _LONGEST_LINE = 20, 200, 400
# With the usual upper limit, today, the result would depend on the day of the run.
_IN_MARKUP = DateExtraction(original=True, max_date=date.max, extensive_search=False)
_IN_WORDS = DateExtraction(original=True, max_date=date.max)
_YEAR = re.compile(r"\d{4}|\d\d?[./]\d\d?[./]\d\d|[ก-๛]\.? \d\d")
# /2021/03/04/, /2021-03/04/, /2021/0304/ and /t20210304_7.html.
_IN_PATH = re.compile(r"/t?(\d{4})[-/]?(\d\d)[-/]?(\d\d)(?=[/_.-]|$)")


def declared_date(document: Document) -> str | None:
    """The date that the page gives to search engines."""
    if found := first_date(tag.attr("content") or "" for tag in document.select(_PUBLICATION_TAGS)):
        return found
    if known := dates("".join(tag.html for tag in document.select(_DECLARING_TAGS)), _IN_MARKUP):
        return known.date
    return first_date(time.attr("datetime") or "" for time in document.select(_PUBLICATION_TIMES))


def date_in_url(url: str | None) -> str | None:
    return first_valid(_IN_PATH.findall(url or ""))


def labelled_date(document: Document) -> str | None:
    """The first date that is marked as one. It may be that of a comment, of another article or of the last change."""
    if found := first_date(time.attr("datetime") or "" for time in document.select("[datetime]")[:_LABELS_TRIED]):
        return found
    labels = (label.text.strip() for label in document.select(_DATE_LABELS)[:_LABELS_TRIED])
    changes = (tag.attr("content") or "" for tag in document.select(_CHANGE_TAGS))
    return first_date(label for label in labels if len(label) < _LONGEST_LABEL) or first_date(changes)


def first_date(lines: Iterable[str]) -> str | None:
    for line in filter(_YEAR.search, (line[:_LONGEST_LINE] for line in lines)):
        if found := written_date(line):
            return found
        if (known := dates(line.replace("<", " "), _IN_WORDS)) and int(known.date[:4]) in YEARS:
            return known.date
    return None
