"""Words, numbers, and marks with their closing quotes and footnotes. Each keeps the spaces after it."""

from collections.abc import Collection

import numpy as np
import regex

from tsheg.text import latin
from tsheg.text.kernels import helper, kernel, subroutine
from tsheg.text.scanners.alphabet import (
    BLANK,
    DIGIT,
    GAP,
    LINE_BREAK,
    OWN_BITS,
    Alphabet,
    joined_end,
    line_break_end,
    number_end,
    skip,
)
from tsheg.text.scanners.trie import build_trie, longest_word_end

_LETTER, _CAPITAL, _IN_WORD, _JOINER, _MARK, _AFTER_MARK, _SPACED_CLOSER, _IN_FOOTNOTE, _IN_URL, _ENDS_URL = OWN_BITS
_ALPHABET = Alphabet(
    {
        _LETTER: regex.compile(r"\p{L}"),
        _CAPITAL: regex.compile(r"\p{Lu}"),
        _IN_WORD: regex.compile(r"[\p{L}\p{M}\xad]"),
        _JOINER: regex.compile("['’-]"),
        _MARK: regex.compile(f"[{latin.MARKS}]"),
        # Whichever way a quote points, it closes if it stands between a mark and a space.
        _AFTER_MARK: regex.compile(rf"""[{latin.MARKS}{latin.FOOTNOTE_SIGNS}"'“”‘’«»‹›)\]]"""),
        _SPACED_CLOSER: regex.compile("[»”]"),
        _IN_FOOTNOTE: regex.compile(r"[\d,–\- ]"),
        _IN_URL: regex.compile(r"[^\s\x1c-\x1f<>]"),
        _ENDS_URL: regex.compile(r"[\w/=]"),
        DIGIT: regex.compile(r"\d"),
    }
)
_STOP, _COLON, _HYPHEN, _SPACE, _OPENING, _CLOSING, _SMALL_A, _SMALL_Z = map(ord, ".:- []az")
_LONGEST_URL, _LONGEST_NOTE, _MOST_PARTS = 2000, 12, 7
_URL_STARTS, _NOTE_ENDS = build_trie(["http://", "https://", "www."]), build_trie(["needed"])


class LatinScanner:
    def __init__(self, titles: Collection[str], dotted: Collection[str], openers: Collection[str]) -> None:
        """`titles` and `dotted` abbreviations have their last stop. `openers` start nothing but a sentence."""
        self._lists = build_trie(titles), build_trie(dotted), build_trie(openers)

    def __call__(self, codes: np.ndarray, text_starts: np.ndarray) -> np.ndarray:
        classes, edges = _ALPHABET.classes(codes, text_starts), np.empty(len(codes) + 1, np.int64)
        return edges[: _find_edges(codes, classes, *self._lists, edges)]


@kernel
def _find_edges(
    codes: np.ndarray,
    classes: np.ndarray,
    titles: np.ndarray,
    dotted: np.ndarray,
    openers: np.ndarray,
    edges: np.ndarray,
) -> int:
    edges[0], count = 0, 1
    while edges[count - 1] < len(codes):
        start = edges[count - 1]
        first, end = classes[start], start + 1
        if first & _LETTER:
            after_letters = skip(classes, start, _LETTER)
            end = 0
            if codes[after_letters] == _STOP or codes[after_letters] == _COLON:
                end = (
                    _url_end(codes, classes, start)
                    or longest_word_end(titles, codes, start)
                    or _initials_end(codes, classes, start, dotted, openers)
                    or _abbreviation_end(codes, classes, start)
                )
            end = end or _word_end(classes, after_letters)
        elif first & DIGIT:
            end = number_end(classes, start)
        elif first & _MARK:
            end = _mark_end(codes, classes, start)
        edges[count] = line_break_end(classes, start) if first & LINE_BREAK else skip(classes, end, GAP)
        count += 1
    return count


@helper
def _word_end(classes: np.ndarray, at: int) -> int:
    return joined_end(classes, at, _IN_WORD, _JOINER, _LETTER)


# Each of the next four gives 0 if no such thing starts there.


@subroutine
def _url_end(codes: np.ndarray, classes: np.ndarray, start: int) -> int:
    """Punctuation at its end belongs to the sentence."""
    after_scheme, end = longest_word_end(_URL_STARTS, codes, start), 0
    at = after_scheme
    while after_scheme and classes[at] & _IN_URL and at - after_scheme <= _LONGEST_URL:
        at += 1
        if classes[at - 1] & _ENDS_URL:
            end = at
    return end


@subroutine
def _initials_end(codes: np.ndarray, classes: np.ndarray, start: int, dotted: np.ndarray, openers: np.ndarray) -> int:
    """One or two, such as J. or J.-P., if a name follows and no sentence plainly starts."""
    end = start
    for _ in range(2):
        if classes[end] & _CAPITAL and codes[end + 1] == _STOP:
            end += 3 if codes[end + 2] == _HYPHEN else 2
    name = skip(classes, end, GAP)
    if end == start or name == end or not classes[name] & _CAPITAL or longest_word_end(dotted, codes, start) == end:
        return 0
    after_opener = longest_word_end(openers, codes, name)
    return 0 if after_opener and classes[after_opener] & BLANK else end


@subroutine
def _abbreviation_end(codes: np.ndarray, classes: np.ndarray, start: int) -> int:
    """U.S. or z.B., without its last stop, which is the candidate. Its last part has one or two letters."""
    end = 0
    for part in range(_MOST_PARTS):
        after_letters = skip(classes, start, _LETTER)
        if not 1 <= after_letters - start <= 3 or codes[after_letters] != _STOP:
            break
        if part and after_letters - start <= 2:
            end = after_letters
        start = after_letters + 1
    return end


@subroutine
def _footnote_end(codes: np.ndarray, classes: np.ndarray, opening: int) -> int:
    """[2], [3, 4], [a], [note 1] or [citation needed]."""
    start = opening + 1
    end = skip(classes, start, _LETTER)
    if classes[start] & DIGIT:
        end = skip(classes, start + 1, _IN_FOOTNOTE)
        is_note = end - start <= _LONGEST_NOTE + 1
    elif 2 <= end - start <= _LONGEST_NOTE and codes[end] == _SPACE:
        second_word = end + 1
        end = skip(classes, second_word, DIGIT)
        is_note = 1 <= end - second_word <= 3
        if end == second_word:
            end = longest_word_end(_NOTE_ENDS, codes, second_word)
            is_note = end > 0
    else:
        is_note = end - start == 1 and _SMALL_A <= codes[start] <= _SMALL_Z
    return end + 1 if is_note and codes[end] == _CLOSING else 0


@subroutine
def _mark_end(codes: np.ndarray, classes: np.ndarray, start: int) -> int:
    """With further marks, closing quotes and footnotes, which belong to the sentence before."""
    end = start
    while True:
        end = skip(classes, end, _AFTER_MARK)
        is_spaced_stop = codes[end] == _SPACE and codes[end + 1] == _STOP
        is_spaced_quote = classes[end] & GAP and classes[end + 1] & _SPACED_CLOSER
        if is_spaced_stop or (is_spaced_quote and classes[end + 2] & (BLANK | LINE_BREAK)):
            end += 2
            continue
        after_note = _footnote_end(codes, classes, end) if codes[end] == _OPENING else 0
        if not after_note:
            return end
        end = after_note
