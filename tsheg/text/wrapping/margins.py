"""Whether a text keeps to a margin, and which of its breaks that explains."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from statistics import median

from tsheg.text.language import WordClass
from tsheg.text.tibetan_grammar import WORD_CLASSES
from tsheg.text.wrapping.breaks import SHADS, SLACK, STROKE, THAI, TIBETAN, Break, End, indent_of

_THAI_MARK = re.compile("[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e]")
_LIST_ITEM = re.compile(
    r"\s*(?:[-–—*•·●○■□◆★☆①-⑳#>|༄༈]|[(（༼]?(?:\d{1,3} ?|[a-z]|[ཀ-ཨ])[.)）༽、](?!\d)|[༠-༩]{1,2}[།\s])"
)
_SYLLABLE = re.compile("[ཀ-ྼ]+")
_INNER_PHRASE_END = re.compile("[།༎༔ཀག] *[ །][ཀ-ཬ]|།[ཀ-ཬ]")
_JOINING_CLASSES = (WordClass.CONNECTIVE, WordClass.CONJUNCTION, WordClass.OBLIQUE, WordClass.AGENTIVE)

_NARROWEST, _NARROWEST_IN_WORDS, _WIDEST = 25, 36, 400
# Little verse has lines this long, so from here on less evidence is needed.
_WIDE = 60
# Fewer Thai sentences, one on each line, may be of one length by chance.
_MANY_THAI_LINES = 10
_WIDER_THAN_FREE_VERSE = 90


def in_metre(lines: Sequence[str]) -> set[int]:
    """The numbers of Tibetan lines that end in a shad and have as many syllables as at least two neighbours."""
    metres = [_metre(line) for line in lines]
    runs = (list(run) for metre, run in itertools.groupby(range(len(lines)), metres.__getitem__) if metre)
    return {number for run in runs if len(run) > 2 for number in run}


def _metre(line: str) -> int:
    is_closed = line.endswith(SHADS) or STROKE.search(line[-2:])
    return len(_SYLLABLE.findall(line)) if is_closed and len(line) <= _WIDEST else 0


def soft_breaks(breaks: list[Break], lines: list[str], written: list[str]) -> list[Break]:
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
    has_only_slips = not ragged_width and 2 * len(full) < sum(len(each.line) >= (1 - SLACK) * width for each in breaks)

    def is_soft(each: Break) -> bool:
        is_full = (1 - 2 * SLACK) * width <= len(each.line) <= (1 + 2 * SLACK) * width
        starts_item = _LIST_ITEM.match(each.following)
        if each.end is End.CUT:
            is_next_item = starts_item and _LIST_ITEM.match(each.line)
            return not is_next_item and (is_full or each.reach > width)
        is_indented = indent_of(written[each.number + 1]) > max(1, indent_of(written[each.number]))
        if has_only_slips or starts_item or is_indented or not verse.isdisjoint((each.number, each.number + 1)):
            return False
        if ragged_width:
            return each.reach_by_phrase > ragged_width
        return is_full and each.reach >= margin * (1 - SLACK / 2 if each.end is End.OPEN else 0.98)

    return list(filter(is_soft, breaks))


def _surely_full(breaks: list[Break], lines: list[str]) -> list[Break]:
    """Unfinished lines of one width, if they are enough to show that the text is wrapped."""
    unfinished = [each for each in breaks if each.end is not End.CLOSED and _NARROWEST <= len(each.line) <= _WIDEST]
    if not unfinished:
        return []
    width = median([len(each.line) for each in unfinished if each.end is End.CUT] or [len(e.line) for e in unfinished])
    full = [each for each in unfinished if abs(len(each.line) - width) <= SLACK * width]
    cut = [each for each in full if each.end is End.CUT]
    overlong = sum(len(line) for line in lines if len(line) > (1 + 2 * SLACK) * width)
    is_throughout = 4 * overlong < sum(map(len, lines))
    if 3 * len(full) < 2 * len(unfinished) or not (is_throughout or _has_three_in_a_row(cut)):
        return []
    # Only a program keeps to a width so closely that no line could have taken another word.
    widest = max(len(each.line) for each in full)
    is_exact = len(full) > 3 and sum(each.reach > widest for each in full) >= 0.9 * len(full)
    if THAI.search(full[0].line):
        # Thai has no punctuation, so only the lines' lengths tell. Its verse has a wide gap in each line.
        is_verse = any("  " in each.line or "\t" in each.line for each in full)
        is_wrapped = not is_verse and width < 3 * _WIDE and _keep_one_margin([each.line for each in full])
    elif TIBETAN.search(full[0].line):
        # Verse and lists may end in a tsheg too, but phrases end inside their lines only in prose.
        with_phrases = sum(bool(_INNER_PHRASE_END.search(each.line + each.following)) for each in cut)
        is_prose = with_phrases > 0 and (width >= _WIDE or (with_phrases > 1 and 4 * with_phrases > len(cut)))
        is_wrapped = is_prose or (is_exact and not _has_one_metre([each.line for each in full]))
    else:
        is_wrapped = bool(cut) and (
            (is_exact and widest >= _NARROWEST_IN_WORDS) or (width >= _WIDE and 3 * len(cut) >= len(full))
        )
    return full if is_wrapped else []


def _has_three_in_a_row(breaks: list[Break]) -> bool:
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


def _ragged_width(breaks: list[Break], lines: list[str]) -> int:
    """The width of Tibetan or Thai that was wrapped at its rare spaces, so that its lines are uneven; or 0."""
    width = max(map(len, lines))
    if not _WIDE <= width <= _WIDEST:
        return 0
    if breaks and 2 * sum(bool(THAI.match(each.line[-1])) for each in breaks) > len(breaks):
        at_margin = sum(len(each.line) >= 0.95 * width for each in breaks)
        forced = sum(each.reach_by_phrase > width for each in breaks)
        return width if at_margin > 2 and len(breaks) >= _MANY_THAI_LINES and 3 * forced > 2 * len(breaks) else 0
    unfinished = [each for each in breaks if each.end is End.CLOSED and _ends_in_connective(each.line)]
    is_short = [len(each.line) < (1 - SLACK / 2) * width for each in unfinished]
    if sum(is_short) < 2 or any(each.reach_by_phrase <= width for each in unfinished):
        return 0
    filled = [each.line for each in breaks]
    has_phrases = 5 * sum(bool(_INNER_PHRASE_END.search(line)) for line in filled) >= len(filled)
    has_cut_phrases = sum(len(each.line) == width and each.end is not End.CLOSED for each in breaks) > 1
    is_prose = has_cut_phrases or (has_phrases and width >= _WIDER_THAN_FREE_VERSE)
    return width if is_prose and 2 * len(in_metre(lines)) < len(filled) else 0


def _ends_in_connective(line: str) -> bool:
    syllables = _SYLLABLE.findall(line[-12:])
    return bool(syllables) and WORD_CLASSES.get(syllables[-1]) in _JOINING_CLASSES
