"""Placing a tokenizer's tokens among the words, expressions, clauses and sentences of their text."""

import numpy as np

from tsheg.models.subwords.tokenizer import Encoded
from tsheg.text.arrays import ranges

NONE = -1
"""The number of a token that is in no word, or in no expression."""


class Alignment:
    """All offsets count characters in the joined text, whose code points are `codes`."""

    def __init__(self, encoded: Encoded, codes: np.ndarray) -> None:
        self._is_separator, self._length = encoded.is_separator, len(codes)
        # A separator at the very end, or a token without characters, still needs a place inside the text.
        starts = np.minimum(encoded.starts, len(codes) - 1)
        self._lasts = np.maximum(starts, encoded.ends - 1)
        # Many tokenizers put the space before a word into its first token, but a word holds the space after it.
        self._firsts = starts + ((codes[starts] == ord(" ")) & (self._lasts > starts))
        # The separator is the last token of its document's last sentence.
        self._firsts[self._is_separator] = self._lasts[self._is_separator] = encoded.ends[self._is_separator] - 1

    def opens(self, starts: np.ndarray) -> np.ndarray:
        """For each token, whether it opens a piece that starts there. Pieces that share a token count as one."""
        is_start = np.zeros(self._length + 1, bool)
        is_start[starts] = True
        piece_of_character = np.cumsum(is_start, dtype=np.int32)
        reached = np.maximum.accumulate(piece_of_character[self._lasts])
        return np.append(True, piece_of_character[self._firsts[1:]] > reached[:-1])

    def numbers(self, is_opening: np.ndarray) -> np.ndarray:
        """The number of each token's piece, from what `opens` gave."""
        return np.where(self._is_separator, NONE, np.cumsum(is_opening, dtype=np.int32))

    def spans(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The number of the span that each token starts in, or else ends in. Spans ascend and do not overlap."""
        span_of_character = np.full(self._length, NONE, np.int32)
        span_of_character[ranges(starts, ends - starts)] = np.repeat(np.arange(len(starts)), ends - starts)
        at_first, at_last = span_of_character[self._firsts], span_of_character[self._lasts]
        return np.where(self._is_separator, NONE, np.where(at_first != NONE, at_first, at_last))
