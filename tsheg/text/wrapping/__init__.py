"""Joining lines that were broken only because they were full. Verse, lists and headings keep their lines."""

import itertools
import re

from tsheg.text.unicode import LINE_END
from tsheg.text.wrapping.breaks import TIBETAN, Break, End, end_of
from tsheg.text.wrapping.margins import soft_breaks
from tsheg.text.wrapping.seams import joined

# The Derge canon's e-texts number each woodblock line as [2a.3], each page as [2a], and each work as {D1109}.
_FOLIO_LINE = re.compile(r"\[\d{1,4}x?[ab]\.\d{1,2}\]")
_FOLIO_MARK = re.compile(
    r"^\[\d{1,4}x?[ab]\][ \t\r]*+(?:\n|\Z)|\[\d{1,4}x?[ab](?:\.\d{1,2})?\]|\{D\d{1,4}[a-z]?\}", re.MULTILINE
)


def join_wrapped(text: str) -> str:
    """The text with a line for each paragraph. Text that shows no sign of wrapping comes back as it is."""
    folio_lines = len(_FOLIO_LINE.findall(text)) if "[" in text else 0
    has_folios = folio_lines > 1 and bool(TIBETAN.search(text))
    is_woodblock = has_folios and 2 * folio_lines > text.count("\n")
    if has_folios:
        text = _FOLIO_MARK.sub("", text)
    if "\n" not in text and "\r" not in text:
        return text
    written = LINE_END.split(text) if "\r" in text else text.split("\n")
    lines = [line.strip() for line in written]
    breaks = [
        Break(number, line, following, end_of(line, following))
        for number, (line, following) in enumerate(itertools.pairwise(lines))
        if line and following
    ]
    if is_woodblock and any(each.end is End.CUT for each in breaks):
        soft = [each for each in breaks if each.end is End.CUT or not each.following.startswith("༄")]
    else:
        soft = soft_breaks(breaks, lines, written)
    return joined(written, soft) if soft else text
