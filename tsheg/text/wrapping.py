"""Joining lines that were broken only because they were full. Verse, lists and headings keep their lines."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from statistics import median

from tsheg.text.language import WordClass
from tsheg.text.tibetan_grammar import WORD_CLASSES
from tsheg.text.unicode import LINE_END

# The Derge canon's e-texts number each woodblock line as [2a.3], each page as [2a], and each work as {D1109}.
_FOLIO_LINE = re.compile(r"\[\d{1,4}x?[ab]\.\d{1,2}\]")
_FOLIO_MARK = re.compile(
    r"^\[\d{1,4}x?[ab]\][ \t\r]*+(?:\n|\Z)|\[\d{1,4}x?[ab](?:\.\d{1,2})?\]|\{D\d{1,4}[a-z]?\}", re.MULTILINE
)
_TIBETAN = re.compile("[ཀ-ྼ]")
_THAI = re.compile("[ก-๎]")
_THAI_MARK = re.compile("[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e]")
_SHADS = tuple("།༎༏༐༑༔")
_TSHEGS = ("་", "༌")
_STROKE = re.compile("[ཀགཤ][ིེོུ]?$")
_CANNOT_BEGIN = re.compile("[་༌\u0f71-\u0f84\u0f8d-\u0fbc\u0e30-\u0e3a\u0e47-\u0e4e]")
_LIST_ITEM = re.compile(
    r"\s*(?:[-–—*•·●○■□◆★☆①-⑳#>|༄༈]|[(（༼]?(?:\d{1,3} ?|[a-z]|[ཀ-ཨ])[.)）༽、](?!\d)|[༠-༩]{1,2}[།\s])"
)
_FIRST_UNIT = re.compile(r"[^\s་༌]{0,20}[་༌]?")
_SYLLABLE = re.compile("[ཀ-ྼ]+")
_INNER_PHRASE_END = re.compile("[།༎༔ཀག] *[ །][ཀ-ཬ]|།[ཀ-ཬ]")
_JOINING_CLASSES = (WordClass.CONNECTIVE, WordClass.CONJUNCTION, WordClass.OBLIQUE, WordClass.AGENTIVE)

_NARROWEST, _NARROWEST_IN_WORDS, _WIDEST = 25, 36, 400
# Little verse has lines this long, so from here on less evidence is needed.
_WIDE = 60
# Fewer Thai sentences, one on each line, may be of one length by chance.
_MANY_THAI_LINES = 10
_WIDER_THAN_FREE_VERSE = 90
# Lines of one width differ by this share, as letters differ in width.
_SLACK = 0.2


class _End(Enum):
    """How a line ends, given the next."""

    CLOSED = auto()  # with punctuation, as a paragraph may
    OPEN = auto()  # with a letter, as a heading may
    CUT = auto()  # inside a phrase


@dataclass(frozen=True)
class _Break:
    number: int
    line: str
    following: str
    end: _End

    @property
    def reach(self) -> int:
        """The line's length with the next word or syllable. A wrapper broke it because that was too long."""
        return len(self.line) + 1 + _FIRST_UNIT.match(self.following).end()  # type: ignore[union-attr]

    @property
    def reach_by_phrase(self) -> int:
        """The same for a wrapper that breaks only at spaces, which in Tibetan come after phrases."""
        return len(self.line) + 1 + len(self.following.partition(" ")[0])


def join_wrapped(text: str) -> str:
    """The text with a line for each paragraph. Text that shows no sign of wrapping comes back as it is."""
    has_folios = "[" in text and len(_FOLIO_LINE.findall(text)) > 1 and bool(_TIBETAN.search(text))
    is_woodblock = has_folios and 2 * len(_FOLIO_LINE.findall(text)) > text.count("\n")
    if has_folios:
        text = _FOLIO_MARK.sub("", text)
    if "\n" not in text and "\r" not in text:
        return text
    written = LINE_END.split(text) if "\r" in text else text.split("\n")
    lines = [line.strip() for line in written]
    breaks = [
        _Break(number, line, following, _end_of(line, following))
        for number, (line, following) in enumerate(itertools.pairwise(lines))
        if line and following
    ]
    if is_woodblock and any(each.end is _End.CUT for each in breaks):
        soft = [each for each in breaks if each.end is _End.CUT or not each.following.startswith("༄")]
    else:
        soft = _soft_breaks(breaks, lines, written)
    return _joined(written, soft) if soft else text


def _end_of(line: str, following: str) -> _End:
    last = line[-1]
    # A row of tshegs is an ellipsis.
    if line.endswith("་་") or following.startswith("་་"):
        return _End.CLOSED
    if last in _TSHEGS or _CANNOT_BEGIN.match(following):
        return _End.CUT
    if _TIBETAN.match(last):
        return _End.CUT if following.startswith(_SHADS) else _End.CLOSED if _STROKE.search(line[-2:]) else _End.OPEN
    if following[0].islower() and (last.isalnum() or last in "-\xad"):
        return _End.CUT
    return _End.OPEN if last.isalnum() or last in ",-" or _THAI.match(last) else _End.CLOSED


def in_metre(lines: Sequence[str]) -> set[int]:
    """The numbers of Tibetan lines that end in a shad and have as many syllables as at least two neighbours."""
    metres = [_metre(line) for line in lines]
    runs = (list(run) for metre, run in itertools.groupby(range(len(lines)), metres.__getitem__) if metre)
    return {number for run in runs if len(run) > 2 for number in run}


def _metre(line: str) -> int:
    is_closed = line.endswith(_SHADS) or _STROKE.search(line[-2:])
    return len(_SYLLABLE.findall(line)) if is_closed and len(line) <= _WIDEST else 0


def _soft_breaks(breaks: list[_Break], lines: list[str], written: list[str]) -> list[_Break]:
    """The breaks that a wrapper made."""
    full = _surely_full(breaks, lines)
    ragged_width = _ragged_width(breaks, lines)
    if not full and not ragged_width:
        return []
    width = ragged_width or median(len(each.line) for each in full)
    # A line that ends like a paragraph is taken for full only if it reaches as far as nearly all sure ones do.
    margin = sorted(each.reach for each in full)[len(full) // 10] if full else width
    verse = in_metre(lines)
    # Where most long lines end like paragraphs, the few that are cut are slips, and say nothing of the others.
    has_only_slips = not ragged_width and 2 * len(full) < sum(len(each.line) >= (1 - _SLACK) * width for each in breaks)

    def is_soft(each: _Break) -> bool:
        is_full = (1 - 2 * _SLACK) * width <= len(each.line) <= (1 + 2 * _SLACK) * width
        starts_item = _LIST_ITEM.match(each.following)
        if each.end is _End.CUT:
            is_next_item = starts_item and _LIST_ITEM.match(each.line)
            return not is_next_item and (is_full or each.reach > width)
        is_indented = _indent(written[each.number + 1]) > max(1, _indent(written[each.number]))
        if has_only_slips or starts_item or is_indented or not verse.isdisjoint((each.number, each.number + 1)):
            return False
        if ragged_width:
            return each.reach_by_phrase > ragged_width
        return is_full and each.reach >= margin * (1 - _SLACK / 2 if each.end is _End.OPEN else 0.98)

    return list(filter(is_soft, breaks))


def _indent(line: str) -> int:
    return len(line.expandtabs().replace("\u3000", "  ")) - len(line.lstrip())


def _surely_full(breaks: list[_Break], lines: list[str]) -> list[_Break]:
    """Unfinished lines of one width, if they are enough to show that the text is wrapped."""
    unfinished = [each for each in breaks if each.end is not _End.CLOSED and _NARROWEST <= len(each.line) <= _WIDEST]
    if not unfinished:
        return []
    width = median([len(each.line) for each in unfinished if each.end is _End.CUT] or [len(e.line) for e in unfinished])
    full = [each for each in unfinished if abs(len(each.line) - width) <= _SLACK * width]
    cut = [each for each in full if each.end is _End.CUT]
    overlong = sum(len(line) for line in lines if len(line) > (1 + 2 * _SLACK) * width)
    is_throughout = 4 * overlong < sum(map(len, lines))
    if 3 * len(full) < 2 * len(unfinished) or not (is_throughout or _has_three_in_a_row(cut)):
        return []
    # Only a program keeps to a width so closely that no line could have taken another word.
    widest = max(len(each.line) for each in full)
    is_exact = len(full) > 3 and sum(each.reach > widest for each in full) >= 0.9 * len(full)
    if _THAI.search(full[0].line):
        # Thai has no punctuation, so only the lines' lengths tell. Its verse has a wide gap in each line.
        is_verse = any("  " in each.line or "\t" in each.line for each in full)
        is_wrapped = not is_verse and width < 3 * _WIDE and _keep_one_margin([each.line for each in full])
    elif _TIBETAN.search(full[0].line):
        # Verse and lists may end in a tsheg too, but phrases end inside their lines only in prose.
        with_phrases = sum(bool(_INNER_PHRASE_END.search(each.line + each.following)) for each in cut)
        is_prose = with_phrases > 0 and (width >= _WIDE or (with_phrases > 1 and 4 * with_phrases > len(cut)))
        is_wrapped = is_prose or (is_exact and not _has_one_metre([each.line for each in full]))
    else:
        is_wrapped = bool(cut) and (
            (is_exact and widest >= _NARROWEST_IN_WORDS) or (width >= _WIDE and 3 * len(cut) >= len(full))
        )
    return full if is_wrapped else []


def _has_three_in_a_row(breaks: list[_Break]) -> bool:
    return any(third.number == first.number + 2 for first, third in zip(breaks, breaks[2:], strict=False))


def _keep_one_margin(lines: list[str]) -> bool:
    """Whether most Thai lines are about as long as the longest, in characters or without the marks above and below."""
    for lengths in (list(map(len, lines)), [len(_THAI_MARK.sub("", line)) for line in lines]):
        margin = max(lengths) - 3
        if sum(length >= margin for length in lengths) > max(3, len(lines) / 2):
            return True
    return False


def _has_one_metre(lines: list[str]) -> bool:
    return 3 * max(Counter(len(_SYLLABLE.findall(line)) for line in lines).values()) > 2 * len(lines)


def _ragged_width(breaks: list[_Break], lines: list[str]) -> int:
    """The width of Tibetan or Thai that was wrapped at its rare spaces, so that its lines are uneven; or 0."""
    width = max(map(len, lines))
    if not _WIDE <= width <= _WIDEST:
        return 0
    if breaks and 2 * sum(bool(_THAI.match(each.line[-1])) for each in breaks) > len(breaks):
        at_margin = sum(len(each.line) >= 0.95 * width for each in breaks)
        forced = sum(each.reach_by_phrase > width for each in breaks)
        return width if at_margin > 2 and len(breaks) >= _MANY_THAI_LINES and 3 * forced > 2 * len(breaks) else 0
    unfinished = [each for each in breaks if each.end is _End.CLOSED and _ends_in_connective(each.line)]
    is_short = [len(each.line) < (1 - _SLACK / 2) * width for each in unfinished]
    if sum(is_short) < 2 or any(each.reach_by_phrase <= width for each in unfinished):
        return 0
    filled = [each.line for each in breaks]
    has_phrases = 5 * sum(bool(_INNER_PHRASE_END.search(line)) for line in filled) >= len(filled)
    has_cut_phrases = sum(len(each.line) == width and each.end is not _End.CLOSED for each in breaks) > 1
    is_prose = has_cut_phrases or (has_phrases and width >= _WIDER_THAN_FREE_VERSE)
    return width if is_prose and 2 * len(in_metre(lines)) < len(filled) else 0


def _ends_in_connective(line: str) -> bool:
    syllables = _SYLLABLE.findall(line[-12:])
    return bool(syllables) and WORD_CLASSES.get(syllables[-1]) in _JOINING_CLASSES


def _joined(written: list[str], soft: list[_Break]) -> str:
    by_number = {each.number: each for each in soft}
    if _is_folded([written[number] for number in by_number]):
        return "".join(line if number in by_number else f"{line}\n" for number, line in enumerate(written))
    widest = max(len(each.line) for each in soft)
    cuts_words = any(each.end is _End.OPEN and len(each.line) == widest for each in soft)
    is_ragged = 3 * sum(len(each.line) < (1 - _SLACK) * widest for each in soft) > len(soft)
    hyphens = _Hyphens(written, soft)
    pieces = []
    for number, line in enumerate(written):
        if not (each := by_number.get(number)):
            pieces.append(f"{line.strip()}\n")
        elif _ends_in_hyphen(each):
            pieces.append(hyphens.mend(each))
        else:
            has_space = line[-1].isspace() or _indent(written[number + 1]) == 1
            is_mid_word = cuts_words and len(each.line) == widest
            pieces.append(each.line + " " * _needs_space(each, has_space, is_mid_word, is_ragged))
    return "".join(pieces)


def _ends_in_hyphen(each: _Break) -> bool:
    return each.line.endswith("-") and each.line[-2:-1].isalpha()


class _Hyphens:
    """Tells the hyphen of `inter-national` at a line's end from that of `well-known`."""

    def __init__(self, written: list[str], soft: list[_Break]) -> None:
        count = sum(map(_ends_in_hyphen, soft))
        self._words = set(re.findall(r"\w+(?:-\w+)?", " ".join(written))) if count else set()
        # Compounds alone seldom fall at a line's end this often.
        self._is_typeset = count > max(2, len(soft) / 10)

    def mend(self, each: _Break) -> str:
        start, end = re.findall(r"\w+", each.line)[-1], re.split(r"\W", each.following, maxsplit=1)[0]
        if end in ("and", "or", "und", "oder"):
            return f"{each.line} "
        is_compound = f"{start}-{end}" in self._words or not end.islower()
        is_one_word = start + end in self._words or (self._is_typeset and not is_compound)
        return each.line[:-1] if is_one_word else each.line


def _is_folded(full_lines: list[str]) -> bool:
    """Cut after a fixed count of characters, spaces included, so that the pieces need only be put back together."""
    common = Counter(map(len, full_lines)).most_common(1)[0][1]
    return common > max(2, 0.9 * len(full_lines)) and any(line[-1] == " " for line in full_lines)


def _needs_space(each: _Break, has_space: bool, is_mid_word: bool, is_ragged: bool) -> bool:
    last = each.line[-1]
    if last in _TSHEGS or last == "\xad" or _CANNOT_BEGIN.match(each.following):
        return False
    if has_space:
        return True
    if last in _SHADS:
        # The second shad of a pair stands right before the next phrase.
        return not each.line.endswith(" " + last)
    if _TIBETAN.match(last):
        return not is_mid_word and each.end is not _End.CUT
    if _THAI.match(last) and _THAI.match(each.following):
        return is_ragged and not is_mid_word
    return True
