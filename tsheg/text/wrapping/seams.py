"""What stands where two lines are joined: a space, a hyphen or nothing."""

import re
from collections import Counter

from tsheg.text.wrapping.breaks import CANNOT_BEGIN, SHADS, SLACK, THAI, TIBETAN, TSHEGS, Break, End, indent_of


def joined(written: list[str], soft: list[Break]) -> str:
    by_number = {each.number: each for each in soft}
    if _is_folded([written[number] for number in by_number]):
        return "".join(line if number in by_number else f"{line}\n" for number, line in enumerate(written))
    widest = max(len(each.line) for each in soft)
    cuts_words = any(each.end is End.OPEN and len(each.line) == widest for each in soft)
    is_ragged = 3 * sum(len(each.line) < (1 - SLACK) * widest for each in soft) > len(soft)
    hyphens = _Hyphens(written, soft)
    pieces = []
    for number, line in enumerate(written):
        if not (each := by_number.get(number)):
            pieces.append(f"{line.strip()}\n")
        elif _ends_in_hyphen(each):
            pieces.append(hyphens.mend(each))
        else:
            has_space = line[-1].isspace() or indent_of(written[number + 1]) == 1
            is_mid_word = cuts_words and len(each.line) == widest
            pieces.append(each.line + " " * _needs_space(each, has_space, is_mid_word, is_ragged))
    return "".join(pieces)


def _ends_in_hyphen(each: Break) -> bool:
    return each.line.endswith("-") and each.line[-2:-1].isalpha()


class _Hyphens:
    """Tells the hyphen of `inter-national` at a line's end from that of `well-known`."""

    def __init__(self, written: list[str], soft: list[Break]) -> None:
        count = sum(map(_ends_in_hyphen, soft))
        self._words = set(re.findall(r"\w+(?:-\w+)?", " ".join(written))) if count else set()
        # Compounds alone seldom fall at a line's end this often.
        self._is_typeset = count > max(2, len(soft) / 10)

    def mend(self, each: Break) -> str:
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


def _needs_space(each: Break, has_space: bool, is_mid_word: bool, is_ragged: bool) -> bool:
    last = each.line[-1]
    if last in TSHEGS or last == "\xad" or CANNOT_BEGIN.match(each.following):
        return False
    if has_space:
        return True
    if last in SHADS:
        # The second shad of a pair stands right before the next phrase.
        return not each.line.endswith(" " + last)
    if TIBETAN.match(last):
        return not is_mid_word and each.end is not End.CUT
    if THAI.match(last) and THAI.match(each.following):
        return is_ragged and not is_mid_word
    return True
