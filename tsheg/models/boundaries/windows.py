"""The candidates for a sentence end, each with what stands on its two sides."""

from dataclasses import dataclass

import numpy as np

from tsheg.text.arrays import running_total
from tsheg.text.language import Kind
from tsheg.text.tokens import Tokens

LANDMARKS = 8
MEASURES = 12


@dataclass(frozen=True)
class Windows:
    """Nothing here looks past the candidate's own paragraph."""

    tokens: Tokens
    positions: np.ndarray
    """The token of each candidate."""
    offsets: np.ndarray
    """Where a cut at the candidate falls in its text."""
    paragraphs: np.ndarray
    """The BREAK tokens before and after it."""
    landmarks: np.ndarray
    """Tokens beyond the window that matter: how its clause starts, and how the clauses around it end."""
    measures: np.ndarray
    """Clause lengths, the place in the paragraph, open quotes and brackets."""

    def __len__(self) -> int:
        return len(self.positions)

    @classmethod
    def of(cls, tokens: Tokens) -> "Windows":
        words_before = running_total(tokens.is_word)
        breaks = np.flatnonzero(tokens.kinds == Kind.BREAK)
        stops = np.flatnonzero((tokens.kinds == Kind.BREAK) | (tokens.kinds == Kind.MARK))
        marks = np.flatnonzero(tokens.kinds[stops] == Kind.MARK)
        # A cut needs a word on each side, or it would make a sentence of punctuation.
        opening = breaks[np.searchsorted(breaks, stops[marks]) - 1]
        here = words_before[stops[marks]]
        marks = marks[(here > words_before[opening]) & (words_before[stops[marks + 1]] > here)]

        positions = stops[marks]
        following = np.searchsorted(breaks, positions)
        first, last = breaks[following - 1], breaks[following]
        around = stops[np.clip(marks[:, None] + np.arange(-3, 3), 0, len(stops) - 1)]
        around = np.clip(around, first[:, None], last[:, None])
        landmarks = around[:, [1, 2, 2, 2, 4, 4, 4, 5]] + np.array([-1, -1, 0, 1, -2, -1, 0, -1])

        straight_quotes = running_total(tokens.by_key(lambda key: key.count('"'), np.int32))
        in_straight_quotes = (straight_quotes[positions + 1] - straight_quotes[first]) % 2 == 1
        quote_follows = tokens.by_key(lambda key: key == '"', bool)[positions + 1]
        closes_quote = in_straight_quotes & quote_follows
        # An unmatched quote upsets that count, so where only one side of a quote has a space, that places the cut.
        is_spaced = tokens.by_spelling(lambda spelling: spelling[-1].isspace(), bool)
        is_lopsided = is_spaced[positions] != is_spaced[positions + 1]
        takes_quote = np.where(is_lopsided, quote_follows & is_spaced[positions + 1], closes_quote)
        words_ahead = words_before[last] - words_before[positions]
        measures = np.column_stack(
            [
                np.log1p(np.diff(words_before[around], axis=1)) / 2,
                around[:, 1] == first,
                around[:, 2] == first,
                words_ahead == words_before[around[:, 4]] - words_before[positions],
                np.log1p(np.minimum(words_before[positions] - words_before[first], 100)) / 2,
                _is_open(tokens, "“”", positions, first) | (in_straight_quotes & ~closes_quote),
                _is_open(tokens, "()", positions, first),
                closes_quote,
            ]
        )
        return cls(
            tokens,
            positions,
            tokens.end_offsets(positions + takes_quote),
            np.column_stack([first, last]),
            np.clip(landmarks, first[:, None], last[:, None]),
            measures.astype(np.float32),
        )

    def spelling_ids(self, rows: np.ndarray, left: int, right: int) -> np.ndarray:
        """For each of `rows`: `left` tokens, the candidate, `right` tokens, then the landmarks."""
        span = self.positions[rows, None] + np.arange(-left, right + 1)
        span = np.clip(span, self.paragraphs[rows, :1], self.paragraphs[rows, 1:])
        return self.tokens.ids[np.hstack([span, self.landmarks[rows]])]


def _is_open(tokens: Tokens, pair: str, positions: np.ndarray, paragraph_starts: np.ndarray) -> np.ndarray:
    """Whether the last of `pair` up to each position opens. Depth would not recover from an unmatched one."""
    sign = tokens.by_key(lambda key: (pair[0] in key) - (pair[1] in key), np.int8)
    seen = np.concatenate([[0], np.flatnonzero(sign)])
    latest = seen[np.searchsorted(seen, positions, side="right") - 1]
    return (latest > paragraph_starts) & (sign[latest] > 0)
