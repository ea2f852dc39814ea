"""Sentences rewritten to hold the marks that news has too few of: abbreviations, ordinals, speech tags."""

import random
import re
from collections.abc import Callable, Iterator

Variant = Callable[[list[str], random.Random], list[str] | None]
"""A sentence's words, rewritten, or None if the sentence has no place for this variant."""

_ROMAN = "I II III IV V VI VII VIII IX X XI XII XIV XV XVI XIX XX XXI".split()  # noqa: SIM905
_STEM = re.compile(r"(\w*?[^\Waeiouäöüăâîı])(?=[aeiouäöüăâîı])")
_ENGLISH_SPEECH = "asked said yelled shouted replied cried whispered demanded wrote added explained warned".split()  # noqa: SIM905


def _pick(words: list[str], fits: Callable[[str, str, str], bool], chance: random.Random) -> int | None:
    """The place of a word that fits, given the words before and after it."""
    places = [at for at in range(1, len(words) - 1) if fits(*words[at - 1 : at + 2])]
    return chance.choice(places) if places else None


def _shortened(words: list[str], at: int | None, chance: random.Random) -> list[str] | None:
    """People cut a word before a vowel."""
    if at is None:
        return None
    ends = [stem.end() for stem in _STEM.finditer(words[at]) if 2 <= stem.end() <= len(words[at]) - 2]
    return [*words[:at], words[at][: chance.choice(ends)] + ".", *words[at + 1 :]] if ends else None


def abbreviation_before_lower_case(words: list[str], chance: random.Random) -> list[str] | None:
    at = _pick(words, lambda _, word, after: word.isalpha() and len(word) > 4 and after[0].islower(), chance)
    return _shortened(words, at, chance)


def abbreviation_before_number(words: list[str], chance: random.Random) -> list[str] | None:
    at = _pick(words, lambda _, word, after: word.isalpha() and len(word) > 4 and after[0].isdigit(), chance)
    return _shortened(words, at, chance)


def number_first(words: list[str], chance: random.Random) -> list[str] | None:
    """The contrast to an abbreviation before a number: a sentence that opens with one."""
    at = _pick(words[:-4], lambda _, word, after: word[0].isdigit() and word[-1].isdigit() and after.isalpha(), chance)
    return None if at is None else words[at:]


def shortened_adjective(words: list[str], chance: random.Random) -> list[str] | None:
    """German, where the noun after it has a capital."""
    is_adjective = re.compile(r"[a-zäöü]{3,}(isch|lich|ig|al|iv)e[mnrs]?").fullmatch
    return _shortened(
        words, _pick(words, lambda _, word, after: bool(is_adjective(word)) and after.istitle(), chance), chance
    )


def ordinal_before_name(words: list[str], chance: random.Random) -> list[str] | None:
    """Turkish."""
    at = _pick(words, lambda before, word, _: word[0].isupper() and before.isalpha(), chance)
    number = chance.choice([chance.choice(_ROMAN), str(chance.randint(1, 40))])
    return None if at is None else [*words[:at], number + ".", *words[at:]]


def three_initials(words: list[str], chance: random.Random) -> list[str] | None:
    """In place of a first name. One or two initials are no candidate at all."""
    at = _pick(words, lambda _, word, after: word.isalpha() and word.istitle() and after.istitle(), chance)
    initials = "".join(letter + "." for letter in chance.choices("ABCDEFGHJKLMNPRSTVW", k=3))
    return None if at is None or chance.random() < 0.5 else [*words[:at], initials, *words[at + 1 :]]


def _quoted(words: list[str], chance: random.Random) -> list[str] | None:
    if any(re.search('["“”.:;?!]', word) for word in words[:-1]):
        return None
    opener, closer = chance.choice(['""', '""', "“”"])
    speech = " ".join(words[: chance.randint(1, 12)]).rstrip('.,?!"”')
    return (opener + speech + chance.choice("?!") + closer).split()


def speech_tag(words: list[str], chance: random.Random) -> list[str] | None:
    """English, where the speaker comes first."""
    at = _pick(words, lambda _, word, __: word.isalpha() and word.istitle(), chance)
    if at is None or not (quotation := _quoted(words, chance)):
        return None
    speaker = words[at : at + 2] if words[at + 1].isalpha() and words[at + 1].istitle() else [words[at]]
    return [*quotation, *speaker, chance.choice(_ENGLISH_SPEECH) + "."]


_EVERYWHERE: list[Variant] = [
    abbreviation_before_lower_case,
    abbreviation_before_number,
    number_first,
    number_first,
    three_initials,
]
VARIANTS: dict[str, list[Variant]] = {
    # A quotation without a tag is the contrast: a name after it starts a new sentence.
    "en": [*_EVERYWHERE, speech_tag, _quoted],
    "de": [*_EVERYWHERE, shortened_adjective, shortened_adjective],
    "ro": _EVERYWHERE,
    "tr": [*_EVERYWHERE, ordinal_before_name],
}


def short_paragraphs(sentences: list[str], chance: random.Random) -> Iterator[list[str]]:
    """The sets come in runs of a hundred sentences, and users' paragraphs have a few."""
    start = 0
    while start < len(sentences):
        size = chance.choice([1, 2, 3, 4, 6, 10, 30])
        yield sentences[start : start + size]
        start += size


def varied(sentences: list[str], code: str, share: float, whole_words: set[str], chance: random.Random) -> list[str]:
    """The sentences, with a variant tried on `share` of them. No word is shortened to one of `whole_words`."""

    def vary(sentence: str) -> str:
        words = chance.choice(VARIANTS[code])(sentence.split(), chance)
        if not words or any(
            word[:-1].lower() in whole_words for word in set(words[:-1]) - set(sentence.split()) if word[-1] == "."
        ):
            return sentence
        return " ".join(words) + " "

    return [vary(sentence) if chance.random() < share else sentence for sentence in sentences]
