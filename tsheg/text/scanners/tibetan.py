"""Syllables, shads with their closing quotes, numbers and foreign words. Each keeps the tshegs and spaces after it."""

import re

import numpy as np

from tsheg.text import tibetan, unicode
from tsheg.text.kernels import helper, kernel, subroutine
from tsheg.text.scanners.alphabet import (
    DIGIT,
    GAP,
    IN_NUMBER,
    INVISIBLE,
    LINE_BREAK,
    OWN_BITS,
    SPACE,
    Alphabet,
    line_break_end,
    number_end,
    skip,
)

_LETTER, _VOWEL, _STROKE, _TSHEG, _SHAD, _HEAD_MARK, _QUOTE, _BRACKET, _FOREIGN, _ACCENT = OWN_BITS
_FILLER = _TSHEG | GAP
_ALPHABET = Alphabet(
    {
        _LETTER: re.compile(f"[{tibetan.LETTERS}]"),
        _VOWEL: re.compile(f"[{tibetan.VOWELS}]"),
        _STROKE: re.compile("[ཀགཤ]"),
        _TSHEG: re.compile("[་༌]"),
        _SHAD: re.compile(f"[{tibetan.SHADS}]"),
        _HEAD_MARK: re.compile(f"[{tibetan.HEAD_MARKS}]"),
        _QUOTE: re.compile(f"[{unicode.CLOSING_QUOTES}]"),
        _BRACKET: re.compile(f"[{re.escape(unicode.CLOSING_BRACKETS)}]"),
        _FOREIGN: re.compile("[^\\W\\d_\u0f00-\u0fff]"),
        _ACCENT: re.compile("[\u0300-\u036f\u0900-\u0963]"),
        DIGIT: re.compile(f"[{tibetan.DIGITS}]"),
        # The shads of a date are no candidates.
        IN_NUMBER: re.compile("[།.,:/]"),
    }
)
_VISARGA, _PLAIN_SHAD = ord(tibetan.VISARGA), ord("།")


def scan(codes: np.ndarray, text_starts: np.ndarray) -> np.ndarray:
    """A space that stands for a shad is changed to one in `codes`."""
    classes, edges = _ALPHABET.classes(codes, text_starts), np.empty(len(codes) + 1, np.int64)
    return edges[: _find_edges(codes, classes, edges)]


@kernel
def _find_edges(codes: np.ndarray, classes: np.ndarray, edges: np.ndarray) -> int:
    for at in range(len(codes)):
        if classes[at] & SPACE and _stands_for_shad(classes, at):
            codes[at], classes[at] = _PLAIN_SHAD, _SHAD | IN_NUMBER
    edges[0], count = 0, 1
    while edges[count - 1] < len(codes):
        start = edges[count - 1]
        if classes[start] & _LETTER:
            edges[count] = skip(classes, _syllable_end(codes, classes, start), _FILLER)
        elif classes[start] & LINE_BREAK:
            edges[count] = line_break_end(classes, start)
        else:
            edges[count] = skip(classes, _other_end(classes, start), _FILLER)
        count += 1
    return count


@helper
def _stands_for_shad(classes: np.ndarray, space: int) -> bool:
    """The long stroke of ཀ, ག and ཤ stands for the shad, so only a space is written."""
    letter = space - 1
    if classes[letter] & (_QUOTE | INVISIBLE):
        letter -= 1
    if classes[letter] & _VOWEL:
        letter -= 1
    return classes[letter] & _STROKE != 0 and not classes[skip(classes, space, _FILLER)] & _SHAD


@helper
def _syllable_end(codes: np.ndarray, classes: np.ndarray, start: int) -> int:
    end = start + 1
    while classes[np.uint64(end)] & _LETTER and codes[np.uint64(end - 1)] != _VISARGA:
        end += 1
    return end


@subroutine
def _other_end(classes: np.ndarray, start: int) -> int:
    first = classes[start]
    shad = skip(classes, start + 1, _FILLER) if first & _QUOTE else start
    if classes[shad] & _SHAD:
        return skip(classes, shad, _SHAD | _QUOTE | _BRACKET | _FILLER)
    if first & DIGIT:
        return number_end(classes, start)
    if first & _HEAD_MARK:
        # The shads of ༄༅། ། are no candidates.
        return skip(classes, skip(classes, start, _HEAD_MARK), _SHAD | _FILLER)
    return skip(classes, start, _FOREIGN | _ACCENT) if first & _FOREIGN else start + 1
