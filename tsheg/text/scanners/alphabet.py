"""The classes that each character is in, as bits, and the steps that all scanners share."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from tsheg.text import unicode
from tsheg.text.characters import CharacterTable
from tsheg.text.kernels import helper

BITS = [np.uint16(1 << place) for place in range(16)]
LINE_BREAK, BLANK, SPACE, INVISIBLE, DIGIT, IN_NUMBER, *OWN_BITS = BITS
GAP = SPACE | INVISIBLE
_SHARED_CLASSES = {
    LINE_BREAK: re.compile(f"[{unicode.LINE_BREAKS}]"),
    BLANK: re.compile(r"\s"),
    SPACE: re.compile(f"[{unicode.SPACES}]"),
    INVISIBLE: re.compile(f"[{unicode.INVISIBLE}]"),
    DIGIT: re.compile(r"\d"),
    IN_NUMBER: re.compile("[.,:/]"),
}


class Alphabet:
    """A scanner's classes. Each is a bit, with a pattern that matches its characters."""

    def __init__(self, patterns: Mapping[np.uint16, Any]) -> None:
        all_patterns = (_SHARED_CLASSES | dict(patterns)).items()
        self._table = CharacterTable(
            lambda each: sum(bit for bit, pattern in all_patterns if pattern.match(each)), np.uint16
        )

    def classes(self, codes: np.ndarray, text_starts: np.ndarray) -> np.ndarray:
        classes = self._table.of_codes(codes)
        # The blank lines that end one text must not run on into the next.
        classes[text_starts] &= ~BLANK
        return classes


@helper
def skip(classes: np.ndarray, at: int, wanted: np.uint16) -> int:
    """The first place from `at` on whose character is in none of the `wanted` classes."""
    while at < len(classes) and classes[np.uint64(at)] & wanted:
        at += 1
    return at


@helper
def line_break_end(classes: np.ndarray, start: int) -> int:
    """A line break takes all the blank lines and the indent after it."""
    return skip(classes, start + 1, BLANK | INVISIBLE)


@helper
def joined_end(classes: np.ndarray, at: int, inside: np.uint16, joiner: np.uint16, after_joiner: np.uint16) -> int:
    """Like `skip`, but the run goes on over a `joiner` if a character of `after_joiner` follows that."""
    end = skip(classes, at, inside)
    while classes[end] & joiner and classes[end + 1] & after_joiner:
        end = skip(classes, end + 1, inside)
    return end


@helper
def number_end(classes: np.ndarray, start: int) -> int:
    """Of 12, 1,000.5 or 1/2/2020."""
    return joined_end(classes, start, DIGIT, IN_NUMBER, DIGIT)
