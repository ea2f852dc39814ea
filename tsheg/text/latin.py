"""What the languages in Latin script share: words, and the marks that may end a sentence."""

from collections.abc import Callable, Mapping
from functools import partial

import regex

from tsheg.text.language import Kind, Language
from tsheg.text.unicode import INVISIBLE, LINE_BREAKS, SPACES, fold_brackets, nfc, tidy

_MARKS = ".!?;:…"
# Whichever way a quote points, it closes if it stands between a mark and a space.
_CLOSERS = r"""["'“”‘’«»‹›)\]]"""
_GAP = f"[{SPACES}{INVISIBLE}]"
_LATIN = regex.compile(r"\p{Latin}")
_LONGEST_WORD = 45


def latin_language(
    code: str,
    name: str,
    *,
    titles: str,
    abbreviations: str,
    months: str,
    word_classes: Mapping[str, int],
    spellings: Mapping[str, str] | None = None,
    lower: Callable[[str], str] = str.lower,
) -> Language:
    """The full stop of one of `titles` never ends a sentence. That of `abbreviations` may: the model decides."""
    never_final = "|".join(map(regex.escape, sorted(titles.split(), key=len, reverse=True)))
    openers = "|".join(regex.escape(word.capitalize()) for word in word_classes)
    token = regex.compile(
        rf"[{LINE_BREAKS}][\s{INVISIBLE}]*+|(?:"
        rf"(?:https?://|www\.)[^\s<>]{{0,2000}}[\w/=]"
        rf"|(?:{never_final})\."
        rf"|\p{{Lu}}\.(?={_GAP}++(?!(?:{openers})\s)\p{{Lu}})"  # an initial, unless a sentence plainly starts
        r"|(?:\p{L}{1,3}\.){1,6}\p{L}{1,2}(?=\.)"  # U.S. and z.B., whose last stop is the candidate
        r"|\p{L}[\p{L}\p{M}\xad]*+(?:['’-]\p{L}[\p{L}\p{M}\xad]*+)*+"
        r"|\d++(?:[.,:/]\d++)*+"
        rf"|[{_MARKS}](?:[{_MARKS}]| \.|{_CLOSERS}|{_GAP}[»”](?!\S))*+"
        rf"|.){_GAP}*+",
        regex.DOTALL,
    )
    normalise = partial(_normalise, str.maketrans(dict(spellings or {})))
    groups = {
        word: group for group, words in (("abbreviation", abbreviations), ("month", months)) for word in words.split()
    }

    def describe(spelling: str) -> tuple[Kind, str]:
        if spelling[0] in LINE_BREAKS:
            return Kind.BREAK, ""
        key = lower(normalise(spelling)).replace(" ", "").replace("’", "'")
        if key[:1].isalpha():
            return Kind.NATIVE if _LATIN.match(key) else Kind.FOREIGN, key
        if key[:1].isdigit():
            return Kind.NUMBER, key
        is_mark = spelling[0] in _MARKS and spelling[-1].isspace()
        return Kind.MARK if is_mark else Kind.PUNCTUATION, fold_brackets(key.replace("...", "…"))

    def traits(spelling: str, key: str) -> list[str]:
        word = spelling.strip()
        case = "upper" if word.isupper() else "title" if word[:1].isupper() else "lower"
        has_vowel = any(letter in "aeiouyäöüăâîı" for letter in key)
        return [
            f"{case} {min(len(word), 5)} {spelling[-1].isspace()}",
            f"{case} {groups.get(key) or key in word_classes} {'.' in key} {has_vowel}",
        ]

    return Language(
        code=code,
        name=name,
        script="Latin",
        tokenise=token.findall,
        describe=describe,
        traits=traits,
        normalise=normalise,
        is_well_formed=lambda key: len(key) <= _LONGEST_WORD,
        shingle_size=2,
        joiner=" ",
        word_classes=word_classes,
    )


def _normalise(spellings: dict[int, str], text: str) -> str:
    text = nfc(tidy(text))
    return nfc(text.translate(spellings)) if spellings else text
