"""What the languages in Latin script share: words, and the marks that may end a sentence."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial

import regex

from tsheg.text.language import Cue, Kind, Language, WordClass
from tsheg.text.unicode import INVISIBLE, LINE_BREAKS, SPACES, fold_brackets, nfc, tidy

_MARKS = ".!?;:…"
# Whichever way a quote points, it closes if it stands between a mark and a space.
_CLOSERS = r"""["'“”‘’«»‹›)\]]"""
_GAP = f"[{SPACES}{INVISIBLE}]"
# [2], [a], [citation needed] or ², which belongs to the sentence before it.
_FOOTNOTE = r"(?:\[(?:\d[\d,–\- ]{0,12}|[a-z]|\p{L}{2,12} (?:\d{1,3}|needed))\]|[⁰¹²³⁴-⁹†‡]++)"
_FOOTNOTES = regex.compile(_FOOTNOTE)
_ROMAN_NUMERAL = regex.compile("(?=.)X{0,3}(?:IX|IV|V?I{0,3})")
_LIST_MARKER_START = regex.compile(r"[•‣⁃◦▪*–(-]\s*|\d{1,2}|[A-Za-z]|[A-Z]\.\s*|[ivx]{2,4}|[IVX]{2,4}")
_LATIN = regex.compile(r"\p{Latin}")
_LONGEST_WORD = 45


def latin_language(
    code: str,
    name: str,
    *,
    titles: str,
    abbreviations: str,
    months: str,
    speech_verbs: str,
    word_classes: Mapping[str, int],
    spellings: Mapping[str, str] | None = None,
    lower: Callable[[str], str] = str.lower,
    has_dotted_ordinals: bool = False,
) -> Language:
    """The full stop of one of `titles` never ends a sentence. That of `abbreviations` may: the model decides."""
    never_final = "|".join(map(regex.escape, sorted(titles.split(), key=len, reverse=True)))
    openers = "|".join(regex.escape(word.capitalize()) for word in word_classes)
    dotted = "|".join(regex.escape(word.upper()) for word in f"{abbreviations} u.s u.k u.n e.u".split() if "." in word)
    name_follows = rf"(?={_GAP}++(?!(?:{openers})\s)\p{{Lu}})"  # and no sentence plainly starts
    token = regex.compile(
        rf"[{LINE_BREAKS}][\s{INVISIBLE}]*+|(?:"
        rf"(?:https?://|www\.)[^\s<>]{{0,2000}}[\w/=]"
        rf"|(?:{never_final})\."
        rf"|(?=\p{{Lu}}\.)(?!(?:{dotted})\.{_GAP})(?:\p{{Lu}}\.-?){{1,2}}{name_follows}"  # initials
        r"|(?:\p{L}{1,3}\.){1,6}\p{L}{1,2}(?=\.)"  # U.S. and z.B., whose last stop is the candidate
        r"|\p{L}[\p{L}\p{M}\xad]*+(?:['’-]\p{L}[\p{L}\p{M}\xad]*+)*+"
        r"|\d++(?:[.,:/]\d++)*+"
        rf"|[{_MARKS}](?:[{_MARKS}]| \.|{_CLOSERS}|{_FOOTNOTE}|{_GAP}[»”](?!\S))*+"
        rf"|.){_GAP}*+",
        regex.DOTALL,
    )
    normalise = partial(_normalise, str.maketrans(dict(spellings or {})))
    listed = {"speech": speech_verbs, "abbreviation": abbreviations, "month": months}
    groups = {word: group for group, words in listed.items() for word in words.split()}
    # Not auxiliaries, which are names in program code too: `errors.Is`.
    function_words = [word for word, word_class in word_classes.items() if word_class != WordClass.AUXILIARY]
    opening_words = {
        *map(str.capitalize, function_words),
        *(f"{title}." for title in titles.split() if title.istitle()),
    }

    def describe(spelling: str) -> tuple[Kind, str]:
        if spelling[0] in LINE_BREAKS:
            return Kind.BREAK, ""
        key = lower(normalise(spelling)).replace(" ", "").replace("’", "'")
        if key[:1].isalpha():
            return Kind.NATIVE if _LATIN.match(key) else Kind.FOREIGN, key
        if key[:1].isdigit():
            return Kind.NUMBER, key
        if spelling[0] in _MARKS:
            key = _FOOTNOTES.sub("", key)
        is_mark = spelling[0] in _MARKS and spelling[-1].isspace()
        return Kind.MARK if is_mark else Kind.PUNCTUATION, fold_brackets(key.replace("...", "…"))

    def traits(spelling: str, key: str) -> list[str]:
        word = spelling.strip()
        case = "upper" if word.isupper() else "title" if word[:1].isupper() else "lower"
        has_vowel = any(letter in "aeiouyäöüăâîı" for letter in key)
        return [
            f"{case} {min(len(word), 5)} {spelling[-1].isspace()}",
            f"{case} {groups.get(key) or key in word_classes} {'.' in key} {has_vowel}",
            "roman" if _ROMAN_NUMERAL.fullmatch(word) else f"letters {min(len(word), 9)}",
        ]

    @lru_cache(maxsize=1 << 16)
    def cue(spelling: str) -> Cue:
        if _LIST_MARKER_START.fullmatch(spelling):
            return Cue.LIST_MARKER
        if spelling in (".", "!", "?"):
            return Cue.UNSPACED_MARK
        if spelling[-1].isspace():
            return Cue.OPENER if spelling.rstrip() in opening_words else Cue.NONE
        is_plain_word = spelling.isalpha() and spelling.islower() and groups.get(spelling) != "abbreviation"
        return Cue.LOWER_CASE_WORD if is_plain_word else Cue.NONE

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
        cue=cue,
        has_dotted_ordinals=has_dotted_ordinals,
    )


def _normalise(spellings: dict[int, str], text: str) -> str:
    text = nfc(tidy(text))
    return nfc(text.translate(spellings)) if spellings else text
