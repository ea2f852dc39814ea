"""Words, abbreviations, numbers and the spaces between them."""

import re

import numpy as np
import regex

from tsheg.text import thai
from tsheg.text.kernels import as_int, helper, kernel, subroutine
from tsheg.text.scanners.alphabet import (
    DIGIT,
    GAP,
    LINE_BREAK,
    SPACE,
    Alphabet,
    line_break_end,
    number_end,
    skip,
)
from tsheg.text.scanners.thai_words import CONSONANT, LONGEST_RUN, OTHER_BITS, cut_runs
from tsheg.text.scanners.trie import build_trie, longest_word_end

_LETTER, _SIGN, _FOREIGN, *_ = OTHER_BITS
_ALPHABET = Alphabet(
    {
        CONSONANT: re.compile("[ก-ฮ]"),
        _LETTER: re.compile(f"[{thai.LETTERS}]"),
        _SIGN: re.compile("[ๆฯ]"),
        _FOREIGN: regex.compile(r"[[\p{L}\p{M}]--\p{Thai}]", regex.V1),
        DIGIT: regex.compile(r"\d"),
    }
)
_STOP, _O_CLOCK = ord("."), ord("น")
# Months, degrees and ranks, which are written on to the word before.
_RANKS = [f"พล.{chr(code)}." for code in range(ord("ก"), ord("ฮ") + 1)]
_ABBREVIATIONS = build_trie(["มี.ค.", "เม.ย.", "มิ.ย.", "ดร.", "นพ.", "พญ.", "ผศ.", "รศ.", *_RANKS])
_TITLES = build_trie(thai.TITLES)


def scan(codes: np.ndarray, text_starts: np.ndarray) -> np.ndarray:
    classes = _ALPHABET.classes(codes, text_starts)
    edges, is_run = np.empty(len(codes) + 1, np.int64), np.empty(len(codes), bool)
    count = _find_pieces(codes, classes, edges, is_run)
    edges = cut_runs(codes, classes, edges[:count], is_run)
    return edges[: _join_titles(codes, classes, edges)]


@kernel
def _find_pieces(codes: np.ndarray, classes: np.ndarray, edges: np.ndarray, is_run: np.ndarray) -> int:
    """A piece is a token, or a run of letters that is yet to be cut into words."""
    edges[0], count, after_gap = 0, 1, as_int(0)
    while edges[count - 1] < len(codes):
        start = edges[count - 1]
        first, is_run[count - 1] = classes[start], False
        after_gap = skip(classes, max(start, after_gap), GAP)
        end = _abbreviation_end(codes, classes, start) if first & _LETTER else 0
        if first & LINE_BREAK:
            end = line_break_end(classes, start)
        elif end:
            end = skip(classes, end, GAP)
        elif first & _LETTER:
            end, is_run[count - 1] = _run_end(codes, classes, start), True
        elif classes[after_gap] & _SIGN:
            end = after_gap + 1
        elif first & SPACE:
            end = after_gap
        elif first & DIGIT:
            end = number_end(classes, start)
        else:
            end = max(skip(classes, start, _FOREIGN), start + 1)
        edges[count] = end
        count += 1
    return count


@helper
def _run_end(codes: np.ndarray, classes: np.ndarray, start: int) -> int:
    end = start + 1
    while classes[end] & _LETTER and end - start < LONGEST_RUN and not _attached_abbreviation_end(codes, classes, end):
        end += 1
    return end


@subroutine
def _abbreviation_end(codes: np.ndarray, classes: np.ndarray, start: int) -> int:
    """Or 0 if none starts there."""
    attached, free = _attached_abbreviation_end(codes, classes, start), _parts_end(codes, classes, start, 4, 4)
    if attached:
        return attached
    if free > start and not classes[start - 1] & _LETTER:
        return free
    is_time = classes[start - 1] & DIGIT and codes[start] == _O_CLOCK and codes[start + 1] == _STOP
    return start + 2 if is_time else 0


@helper
def _attached_abbreviation_end(codes: np.ndarray, classes: np.ndarray, start: int) -> int:
    """One that may follow a letter: a listed one, or one like พ.ศ. Or 0."""
    end = longest_word_end(_ABBREVIATIONS, codes, start)
    if not end and classes[start] & CONSONANT and codes[start + 1] == _STOP:
        end = start + 2 if _parts_end(codes, classes, start + 2, 2, 1) > start + 2 else 0
    return _parts_end(codes, classes, end, 2, 3) if end else 0


@helper
def _parts_end(codes: np.ndarray, classes: np.ndarray, end: int, longest: int, most: int) -> int:
    """After up to `most` parts, each of up to `longest` consonants and a stop."""
    for _ in range(most):
        stop = end
        while classes[stop] & CONSONANT and stop - end < longest:
            stop += 1
        if stop == end or codes[stop] != _STOP:
            break
        end = stop + 1
    return end


@kernel
def _join_titles(codes: np.ndarray, classes: np.ndarray, edges: np.ndarray) -> int:
    """A name follows a title, so the space after it is no candidate. Returns how many edges are left."""
    count = 1
    for number in range(1, len(edges)):
        start, end = edges[count - 1], edges[number]
        is_space = count > 1 and classes[start] & SPACE and skip(classes, start, SPACE) == end
        if not (is_space and longest_word_end(_TITLES, codes, edges[count - 2]) == start):
            count += 1
        edges[count - 1] = end
    return count
