"""The candidates for a sentence end, each with what stands on its two sides.

A *mark* is a token that may end a sentence, such as a shad. A *stop* is a mark or a paragraph's edge, and a *clause* is
what lies between two stops. A candidate is described by five clauses, and is the stop that ends its own:

    ... | earlier clause | previous clause | own clause | next clause | later clause | ...
                                                        ^ the candidate

Trained models depend on the order and the exact values of the landmarks and the measures. To change either, retrain.
"""

from dataclasses import dataclass

import numpy as np

from tsheg.errors import TshegError
from tsheg.models.boundaries.stops import find_stops
from tsheg.text.kernels import helper, kernel
from tsheg.text.tokens import Tokens

LANDMARKS = 8
MEASURES = 12
# Further into a paragraph than this many words, one place counts the same as another.
_FAR_INTO_PARAGRAPH = 100
_CANDIDATE = np.dtype([(name, "i8") for name in ("stop", "position", "paragraph_start", "paragraph_end", "verdict")])


@dataclass(frozen=True)
class Windows:
    """Nothing here looks past the candidate's own paragraph."""

    tokens: Tokens
    stops: np.ndarray
    candidates: np.ndarray
    """Each one's index in `stops`, the positions of its token and of the BREAKs around it, and the layout's verdict."""
    landmarks: np.ndarray
    """Tokens beyond the window that matter: how its clause starts, and how the clauses around it end."""
    measures: np.ndarray
    """Clause lengths, the place in the paragraph, open quotes and brackets."""

    def __len__(self) -> int:
        return len(self.candidates)

    @classmethod
    def of(cls, tokens: Tokens) -> "Windows":
        stops = find_stops(tokens)
        candidates = np.empty(len(stops), _CANDIDATE)
        landmarks, measures = np.empty((len(stops), LANDMARKS), np.int64), np.empty((len(stops), MEASURES), np.float32)
        count = _describe_candidates(stops, candidates, landmarks, measures)
        return cls(tokens, stops, candidates[:count], landmarks[:count], measures[:count])

    @property
    def positions(self) -> np.ndarray:
        """The token of each candidate."""
        return self.candidates["position"]

    @property
    def offsets(self) -> np.ndarray:
        """Where a cut at each candidate falls in its text."""
        return self.stops["offset"][self.candidates["stop"]]

    @property
    def verdicts(self) -> np.ndarray:
        """What the layout says of each, in place of the network: `layout.END`, `layout.NO_END`, or 0 for nothing."""
        return self.candidates["verdict"]

    def spelling_ids(self, rows: np.ndarray, left: int, right: int, landmarks: int = LANDMARKS) -> np.ndarray:
        """For each of `rows`: `left` tokens, the candidate, `right` tokens, then that many of the landmarks."""
        if min(left, right) < 0 or not 0 <= landmarks <= LANDMARKS:
            raise TshegError("the model is damaged: its settings give no possible window")
        ids = np.empty((len(rows), left + 1 + right + landmarks), np.int32)
        _gather(self.tokens.ids, self.candidates, self.landmarks, rows, left, right, ids)
        return ids


@kernel
def _gather(
    token_ids: np.ndarray,
    candidates: np.ndarray,
    landmarks: np.ndarray,
    rows: np.ndarray,
    left: int,
    right: int,
    ids: np.ndarray,
) -> None:
    width = left + 1 + right
    for number in range(len(rows)):
        candidate = candidates[rows[number]]
        for place in range(width):
            # A window that reaches past its paragraph is filled with the BREAK at that edge.
            position = min(max(candidate.position - left + place, candidate.paragraph_start), candidate.paragraph_end)
            ids[number, place] = token_ids[position]
        for landmark in range(ids.shape[1] - width):
            ids[number, width + landmark] = token_ids[landmarks[rows[number], landmark]]


@kernel
def _describe_candidates(stops: np.ndarray, candidates: np.ndarray, landmarks: np.ndarray, measures: np.ndarray) -> int:
    count = start = end = 0
    for at in range(len(stops) - 1):
        if stops[at].is_break:
            start, end = at, at + 1
            while not stops[end].is_break:
                end += 1
        # A cut needs a word on each side, or it would make a sentence of punctuation.
        elif stops[start].words_before < stops[at].words_before < stops[at + 1].words_before:
            candidate = candidates[count]
            candidate.stop, candidate.position, candidate.verdict = at, stops[at].position, stops[at].verdict
            candidate.paragraph_start, candidate.paragraph_end = stops[start].position, stops[end].position
            _describe(stops[start : end + 1], at - start, landmarks[count], measures[count])
            count += 1
    return count


@helper
def _describe(paragraph: np.ndarray, at: int, landmarks: np.ndarray, measures: np.ndarray) -> None:
    """For the stop `at` of a paragraph's stops. Its edges stand in for missing stops, so those clauses are empty."""
    start, end = paragraph[0], paragraph[-1]
    earlier_start, earlier_end, previous_end = paragraph[max(at - 3, 0)], paragraph[max(at - 2, 0)], paragraph[at - 1]
    candidate, next_end, later_end = paragraph[at], paragraph[at + 1], paragraph[min(at + 2, len(paragraph) - 1)]

    # A Tibetan clause shows in its last syllables whether it ends a sentence, and these often lie outside the window.
    last_of_earlier_clause = max(earlier_end.position - 1, start.position)
    last_of_previous_clause = max(previous_end.position - 1, start.position)
    stop_of_previous_clause = previous_end.position
    first_of_own_clause = previous_end.position + 1
    second_last_of_next_clause = next_end.position - 2
    last_of_next_clause = next_end.position - 1
    stop_of_next_clause = next_end.position
    last_of_later_clause = later_end.position - 1
    landmarks[0], landmarks[1], landmarks[2] = last_of_earlier_clause, last_of_previous_clause, stop_of_previous_clause
    landmarks[3], landmarks[4], landmarks[5] = first_of_own_clause, second_last_of_next_clause, last_of_next_clause
    landmarks[6], landmarks[7] = stop_of_next_clause, last_of_later_clause

    # The lengths of the five clauses.
    measures[0] = _scaled(earlier_end.words_before - earlier_start.words_before)
    measures[1] = _scaled(previous_end.words_before - earlier_end.words_before)
    measures[2] = _scaled(candidate.words_before - previous_end.words_before)
    measures[3] = _scaled(next_end.words_before - candidate.words_before)
    measures[4] = _scaled(later_end.words_before - next_end.words_before)
    ends_first_or_second_clause, ends_first_clause = at <= 2, at == 1
    next_clause_is_last = end.words_before == next_end.words_before
    measures[5], measures[6], measures[7] = ends_first_or_second_clause, ends_first_clause, next_clause_is_last
    measures[8] = _scaled(min(candidate.words_before - start.words_before, _FAR_INTO_PARAGRAPH))
    measures[9], measures[10] = candidate.quotation_goes_on, candidate.bracket_is_open
    measures[11] = candidate.quote_closes_next


@helper
def _scaled(count: int) -> float:
    """A count of words, brought near the range from 0 to 1 of the other measures."""
    return np.log(1.0 + count) / 2
