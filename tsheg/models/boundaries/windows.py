"""The candidates for a sentence end, each with what stands on its two sides.

A *mark* is a token that may end a sentence, such as a shad. A *stop* is a mark or a paragraph's edge, and a *clause* is
what lies between two stops. A candidate is described by five clauses, and is the stop that ends its own:

    ... | earlier clause | previous clause | own clause | next clause | later clause | ...
                                                        ^ the candidate

Trained models depend on the order and the exact values of the landmarks and the measures. To change either, retrain.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tsheg.models.boundaries import layout
from tsheg.text.arrays import running_total
from tsheg.text.language import Kind
from tsheg.text.tokens import Tokens

LANDMARKS = 8
MEASURES = 12
# Further into a paragraph than this many words, one place counts the same as another.
_FAR_INTO_PARAGRAPH = 100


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
    verdicts: np.ndarray
    """What the layout says of it, in place of the network: `layout.END`, `layout.NO_END`, or 0 for nothing."""

    def __len__(self) -> int:
        return len(self.positions)

    @classmethod
    def of(cls, tokens: Tokens) -> "Windows":
        words_before = running_total(tokens.is_word)
        verdicts = layout.verdicts(tokens)
        stops = _find_candidates(tokens, words_before, (tokens.kinds == Kind.MARK) | (verdicts == layout.END))
        quotes = _straight_quotes(tokens, stops)
        last_before_cut = stops.candidate + quotes.cut_after_quote
        return cls(
            tokens=tokens,
            positions=stops.candidate,
            offsets=tokens.end_offsets(last_before_cut),
            paragraphs=np.column_stack([stops.paragraph_start, stops.paragraph_end]),
            landmarks=_landmarks(stops),
            measures=_measures(tokens, words_before, stops, quotes),
            verdicts=verdicts[stops.candidate],
        )

    def spelling_ids(self, rows: np.ndarray, left: int, right: int) -> np.ndarray:
        """For each of `rows`: `left` tokens, the candidate, `right` tokens, then the landmarks."""
        window = self.positions[rows, None] + np.arange(-left, right + 1)
        # A window that reaches past its paragraph is filled with the BREAK at that edge.
        window = np.clip(window, self.paragraphs[rows, :1], self.paragraphs[rows, 1:])
        return self.tokens.ids[np.hstack([window, self.landmarks[rows]])]


class _Stops(NamedTuple):
    """For each candidate, the token positions of the stops around it, in the order of the text.

    Where the paragraph has too few clauses, its edge stands in for the missing stops, so those clauses are empty.
    """

    paragraph_start: np.ndarray
    earlier_start: np.ndarray
    earlier_end: np.ndarray
    previous_end: np.ndarray
    candidate: np.ndarray
    next_end: np.ndarray
    later_end: np.ndarray
    paragraph_end: np.ndarray


def _find_candidates(tokens: Tokens, words_before: np.ndarray, is_mark: np.ndarray) -> _Stops:
    """The marks at which a sentence could end. `words_before` counts the words ahead of each token."""
    is_break = tokens.kinds == Kind.BREAK
    breaks, stops = np.flatnonzero(is_break), np.flatnonzero(is_break | is_mark)
    # `marks` counts in stops, not in tokens, so that the stop after a mark is `stops[marks + 1]`.
    marks = np.flatnonzero(is_mark[stops])
    positions = stops[marks]
    paragraphs = np.searchsorted(breaks, positions) - 1

    # A cut needs a word on each side, or it would make a sentence of punctuation.
    words_so_far = words_before[positions]
    follows_a_word = words_so_far > words_before[breaks[paragraphs]]
    next_clause_has_a_word = words_before[stops[marks + 1]] > words_so_far
    is_candidate = follows_a_word & next_clause_has_a_word
    marks, paragraphs = marks[is_candidate], paragraphs[is_candidate]
    paragraph_start, paragraph_end = breaks[paragraphs], breaks[paragraphs + 1]

    def stop_before(count: int) -> np.ndarray:
        return np.maximum(stops.take(marks - count, mode="clip"), paragraph_start)

    def stop_after(count: int) -> np.ndarray:
        return np.minimum(stops.take(marks + count, mode="clip"), paragraph_end)

    return _Stops(
        paragraph_start=paragraph_start,
        earlier_start=stop_before(3),
        earlier_end=stop_before(2),
        previous_end=stop_before(1),
        candidate=stops[marks],
        next_end=stop_after(1),
        later_end=stop_after(2),
        paragraph_end=paragraph_end,
    )


def _landmarks(stops: _Stops) -> np.ndarray:
    """The positions of eight tokens for each candidate.

    A Tibetan clause shows in its last syllables whether it ends a sentence, and these often lie outside the window.
    """
    last_of_earlier_clause = stops.earlier_end - 1
    last_of_previous_clause = stops.previous_end - 1
    stop_of_previous_clause = stops.previous_end
    first_of_own_clause = stops.previous_end + 1
    second_last_of_next_clause = stops.next_end - 2
    last_of_next_clause = stops.next_end - 1
    stop_of_next_clause = stops.next_end
    last_of_later_clause = stops.later_end - 1
    landmarks = np.column_stack(
        [
            last_of_earlier_clause,
            last_of_previous_clause,
            stop_of_previous_clause,
            first_of_own_clause,
            second_last_of_next_clause,
            last_of_next_clause,
            stop_of_next_clause,
            last_of_later_clause,
        ]
    )
    # A clause that is missing at the start of a paragraph would otherwise end in the paragraph before.
    return np.maximum(landmarks, stops.paragraph_start[:, None])


class _StraightQuotes(NamedTuple):
    """How each candidate stands to straight double quotes, which look the same whether they open or close."""

    is_inside: np.ndarray
    """An odd number of them stand in its paragraph so far."""
    closes_next: np.ndarray
    """It is inside a quotation, and the next token is the closing quote."""
    cut_after_quote: np.ndarray
    """The next token is a quote that belongs to the sentence that ends here."""


def _straight_quotes(tokens: Tokens, stops: _Stops) -> _StraightQuotes:
    next_token = stops.candidate + 1
    quotes_before = running_total(tokens.by_key(lambda key: key.count('"'), np.int32))
    is_inside = (quotes_before[next_token] - quotes_before[stops.paragraph_start]) % 2 == 1
    quote_follows = tokens.by_key(lambda key: key == '"', bool)[next_token]
    closes_next = is_inside & quote_follows

    # One unmatched quote upsets that count, so spacing is trusted first. A quote with a space only after it closes,
    # and one with a space only before it opens.
    ends_in_space = tokens.by_spelling(lambda spelling: spelling[-1].isspace(), bool)
    space_before_quote, space_after_quote = ends_in_space[stops.candidate], ends_in_space[next_token]
    spacing_tells = space_before_quote != space_after_quote
    cut_after_quote = np.where(spacing_tells, quote_follows & space_after_quote, closes_next)
    return _StraightQuotes(is_inside, closes_next, cut_after_quote)


def _measures(tokens: Tokens, words_before: np.ndarray, stops: _Stops, quotes: _StraightQuotes) -> np.ndarray:
    """Twelve numbers for each candidate: six counts of words, and six answers of yes (1) or no (0)."""

    def words_between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return words_before[end] - words_before[start]

    earlier_clause_length = words_between(stops.earlier_start, stops.earlier_end)
    previous_clause_length = words_between(stops.earlier_end, stops.previous_end)
    own_clause_length = words_between(stops.previous_end, stops.candidate)
    next_clause_length = words_between(stops.candidate, stops.next_end)
    later_clause_length = words_between(stops.next_end, stops.later_end)
    ends_first_or_second_clause = stops.earlier_end == stops.paragraph_start
    ends_first_clause = stops.previous_end == stops.paragraph_start
    next_clause_is_last = words_between(stops.next_end, stops.paragraph_end) == 0
    words_into_paragraph = np.minimum(words_between(stops.paragraph_start, stops.candidate), _FAR_INTO_PARAGRAPH)
    quotation_goes_on = _is_open(tokens, "“", "”", stops) | (quotes.is_inside & ~quotes.closes_next)
    bracket_is_open = _is_open(tokens, "(", ")", stops)
    measures = [
        _scaled(earlier_clause_length),
        _scaled(previous_clause_length),
        _scaled(own_clause_length),
        _scaled(next_clause_length),
        _scaled(later_clause_length),
        ends_first_or_second_clause,
        ends_first_clause,
        next_clause_is_last,
        _scaled(words_into_paragraph),
        quotation_goes_on,
        bracket_is_open,
        quotes.closes_next,
    ]
    # The network takes a row for each candidate.
    return np.array(measures, np.float32).T.copy()


def _scaled(counts: np.ndarray) -> np.ndarray:
    """Counts of words, brought near the range from 0 to 1 of the other measures."""
    return np.log1p(counts) / 2


def _is_open(tokens: Tokens, opener: str, closer: str, stops: _Stops) -> np.ndarray:
    """Whether, of the openers and closers in the paragraph up to each candidate, the last is an opener.

    Counting the depth instead would let one unmatched opener spoil the rest of the paragraph.
    """
    # 1 for a token that opens, -1 for one that closes, and 0 for one that does both or neither.
    direction = tokens.by_key(lambda key: (opener in key) - (closer in key), np.int8)
    # Token 0 is a BREAK. It is listed so that the search finds something for every candidate.
    openers_and_closers = np.concatenate([[0], np.flatnonzero(direction)])
    latest = openers_and_closers[np.searchsorted(openers_and_closers, stops.candidate, side="right") - 1]
    return (latest > stops.paragraph_start) & (direction[latest] > 0)
