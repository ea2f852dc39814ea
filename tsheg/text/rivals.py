"""Text in another language of the same script: Dzongkha for Tibetan, and tsheg's other languages for a Latin one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import regex

from tsheg.text.language import Language
from tsheg.text.languages import LANGUAGES
from tsheg.text.spellings import Fact
from tsheg.text.tokens import IS_NATIVE, Tokens, of_key

# Particles and auxiliaries that the other language lacks. Dzongkha also joins the suffix pa or wa to its syllable.
_DZONGKHA_SYLLABLE = regex.compile("ཨིན|ལུ|ཚུ|སྦེ|ནུག|འགྱོ|སླབ|རྐྱབ|དགོ|ནིའི|བཟུམ|.+[པཝ]")
_TIBETAN_SYLLABLES = {"རེད", "ཡིན", "ནས", "ཞིག", "བྱས", "བྱེད", "དུ", "ཀྱང", "ཞེས", "རྣམས", "ལ"}
_IS_DZONGKHA = of_key(lambda key: bool(_DZONGKHA_SYLLABLE.fullmatch(key)), bool)
_IS_TIBETAN = of_key(_TIBETAN_SYLLABLES.__contains__, bool)
_MIN_DZONGKHA_SHARE = 0.01
# CLD2 refuses a text that has one of these.
_NOT_FOR_INTERCHANGE = regex.compile(r"[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]")


@dataclass(frozen=True)
class Rivals:
    names: dict[int, str]
    """The language of each range that is in another."""
    is_own: np.ndarray
    """Which ranges show that they are in the wanted language. A short one may show neither."""
    is_telling: Fact
    """Whether a token is a function word of another language."""


def find_rivals(
    tokens: Tokens, starts: np.ndarray, ends: np.ndarray, text_of: Callable[[int], str], max_ratio: float
) -> Rivals:
    """In ranges of tokens. `text_of` gives a range's text by its number."""
    if tokens.language.script == "Tibetan":
        return _find_dzongkha(tokens, starts, ends, text_of)
    language = tokens.language
    rivals = [other for other in LANGUAGES.values() if other.script == language.script and other is not language]
    if not rivals:
        return Rivals({}, starts < ends, _is_function_word_of())
    own, *by_rival = (tokens.sum_between(_is_function_word_of(each), starts, ends) for each in (language, *rivals))
    theirs, likeliest = np.max(by_rival, axis=0), np.argmax(by_rival, axis=0)
    names = {number: rivals[likeliest[number]].name for number in np.flatnonzero(theirs > max_ratio * own + 2).tolist()}
    return Rivals(names, own > theirs, _is_function_word_of(*rivals))


@cache
def _is_function_word_of(*languages: Language) -> Fact:
    return of_key({word for language in languages for word in language.word_classes}.__contains__, bool)


def _find_dzongkha(tokens: Tokens, starts: np.ndarray, ends: np.ndarray, text_of: Callable[[int], str]) -> Rivals:
    """CLD2 decides. Alone it is slow, and takes short Tibetan about Bhutan for Dzongkha, so it sees only suspects."""
    theirs, syllables, own = (tokens.sum_between(each, starts, ends) for each in (_IS_DZONGKHA, IS_NATIVE, _IS_TIBETAN))
    suspects = np.flatnonzero(theirs > _MIN_DZONGKHA_SHARE * syllables).tolist()
    names = {number: "Dzongkha" for number in suspects if _is_dzongkha(text_of(number))}
    return Rivals(names, own > 2 * theirs, _IS_DZONGKHA)


def _is_dzongkha(text: str) -> bool:
    import pycld2

    _, _, languages = pycld2.detect(_NOT_FOR_INTERCHANGE.sub(" ", text), isPlainText=True, bestEffort=True)
    percent = {code: share for _, code, share, _ in languages}
    return percent.get("dz", 0) > percent.get("bo", 0)
