"""The classes that each character is in, as bits, and the steps that all scanners share."""

import re
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from tsheg.text import unicode
from tsheg.text.kernels import helper, kernel
from tsheg.text.memo import Memo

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
        self._patterns, self._memo = _SHARED_CLASSES | dict(patterns), Memo(np.uint16)

    def classes(self, codes: np.ndarray, text_starts: np.ndarray) -> np.ndarray:
        classes = np.empty(len(codes), np.uint16)
        _look_up(codes, self._memo.covering(codes, sys.maxunicode + 1, self._classify), text_starts, classes)
        return classes

    def _classify(self, codes: np.ndarray) -> list[int]:
        characters = map(chr, codes.tolist())
        return [sum(int(bit) for bit, pattern in self._patterns.items() if pattern.match(each)) for each in characters]


@kernel
def _look_up(codes: np.ndarray, table: np.ndarray, text_starts: np.ndarray, classes: np.ndarray) -> None:
    for at in range(len(codes)):
        classes[at] = table[np.uint32(codes[at])]
    # The blank lines that end one text must not run on into the next.
    for start in text_starts:
        classes[start] &= ~BLANK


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
def number_end(classes: np.ndarray, start: int) -> int:
    """Of 12, 1,000.5 or 1/2/2020."""
    end = skip(classes, start, DIGIT)
    while classes[end] & IN_NUMBER and classes[end + 1] & DIGIT:
        end = skip(classes, end + 1, DIGIT)
    return end
