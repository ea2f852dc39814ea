"""When a page was published, as 2021-03-04."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date

from turbohtml import Document
from turbohtml.extract import DateExtraction, dates

_DECLARING_TAGS = 'meta[content], script[type="application/ld+json"]'
_PUBLICATION_TAGS = 'meta[name*="publish" i]:not([name*="publisher" i]), meta[name*="pubtime" i]'
_PUBLICATION_TIMES = '[datetime]:is([pubdate], [itemprop="datePublished"], .published)'
_DATE_LABELS = '[class*="date"], [id*="date"], [class*="time"], [id*="time"], [class*="publish"], time'
_LABELS_TRIED, _LONGEST_LABEL = 20, 200
# With the usual upper limit, today, the result would depend on the day of the run.
_IN_MARKUP = DateExtraction(original=True, max_date=date.max, extensive_search=False)
_IN_WORDS = DateExtraction(original=True, max_date=date.max)
_YEAR = re.compile(r"\d{4}|\d\d?[./]\d\d?[./]\d\d")
# In any script's digits and words: 2021-03-04, 2021年3月4日, ༢༠༢༡ལོའི་ཟླ་༣པའི་ཚེས་༤.
_BETWEEN = r"(?:[-/.] ?| ?[^\d!-~ ][^\d!-~]{0,16})"
_YEAR_FIRST = re.compile(rf"(?<!\d)(\d{{4}}){_BETWEEN}(\d\d?){_BETWEEN}(\d\d?)")
# /2021/03/04/, /2021-03/04/, /2021/0304/ and /t20210304_7.html.
_IN_PATH = re.compile(r"/t?(\d{4})[-/]?(\d\d)[-/]?(\d\d)(?=[/_.-]|$)")
# The library knows the months of English and German. These are Romanian, Turkish, and Thai in full and short.
_MONTHS = {
    name: number % 12 + 1
    for number, name in enumerate(
        [
            "ianuarie",
            "februarie",
            "martie",
            "aprilie",
            "mai",
            "iunie",
            "iulie",
            "august",
            "septembrie",
            "octombrie",
            "noiembrie",
            "decembrie",
            "ocak",
            "şubat",
            "mart",
            "nisan",
            "mayıs",
            "haziran",
            "temmuz",
            "ağustos",
            "eylül",
            "ekim",
            "kasım",
            "aralık",
            "มกราคม",
            "กุมภาพันธ์",
            "มีนาคม",
            "เมษายน",
            "พฤษภาคม",
            "มิถุนายน",
            "กรกฎาคม",
            "สิงหาคม",
            "กันยายน",
            "ตุลาคม",
            "พฤศจิกายน",
            "ธันวาคม",
            "ม.ค.",
            "ก.พ.",
            "มี.ค.",
            "เม.ย.",
            "พ.ค.",
            "มิ.ย.",
            "ก.ค.",
            "ส.ค.",
            "ก.ย.",
            "ต.ค.",
            "พ.ย.",
            "ธ.ค.",
        ]
    )
}
_DAY_FIRST = re.compile(rf"(?<!\d)(\d\d?) ?({'|'.join(map(re.escape, _MONTHS))}),? ?(?:พ\.ศ\. ?)?(\d{{4}})")
_YEARS = range(1995, 2100)
_BUDDHIST_ERA = 543


def declared_date(document: Document) -> str | None:
    """The date that the page gives to search engines."""
    if found := first_date(tag.attr("content") or "" for tag in document.select(_PUBLICATION_TAGS)):
        return found
    if known := dates("".join(tag.html for tag in document.select(_DECLARING_TAGS)), _IN_MARKUP):
        return known.date
    return first_date(time.attr("datetime") or "" for time in document.select(_PUBLICATION_TIMES))


def date_in_url(url: str | None) -> str | None:
    return _first_valid(_IN_PATH.findall(url or ""))


def labelled_date(document: Document) -> str | None:
    """The first date that is marked as one. It may be that of a comment or of another article."""
    if found := first_date(time.attr("datetime") or "" for time in document.select("[datetime]")[:_LABELS_TRIED]):
        return found
    labels = (label.text.strip() for label in document.select(_DATE_LABELS)[:_LABELS_TRIED])
    return first_date(label for label in labels if len(label) < _LONGEST_LABEL)


def first_date(lines: Iterable[str]) -> str | None:
    for line in filter(_YEAR.search, lines):
        day_first = [(year, _MONTHS[month], day) for day, month, year in _DAY_FIRST.findall(line.lower())]
        if found := _first_valid(_YEAR_FIRST.findall(line) + day_first):
            return found
        if (known := dates(line.replace("<", " "), _IN_WORDS)) and int(known.date[:4]) in _YEARS:
            return known.date
    return None


def _first_valid(candidates: Iterable[tuple]) -> str | None:
    for candidate in candidates:
        year, month, day = map(int, candidate)
        if year - _BUDDHIST_ERA in _YEARS:
            year -= _BUDDHIST_ERA
        with suppress(ValueError):
            if year in _YEARS:
                return date(year, month, day).isoformat()
    return None
