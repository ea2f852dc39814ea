"""Chunks, and the label for each token that spells them out."""

from typing import NamedTuple, TypedDict

import numpy as np

from tsheg.text.kernels import kernel

ROLES = "AG PT EX BO PO BL RE CT CA CE TT LC DN SE TM MR IT ML CM OE PU BS".split()  # noqa: SIM905


class Chunk(TypedDict):
    start: int
    end: int
    role: str
    predicate: int


# Trained models depend on these numbers. A predicate is its VERB and the light noun and auxiliaries around it.
OUTSIDE, PREDICATE, VERB = 0, 1, 2
# Each role has three labels. A chunk's last token is LAST, or CUT if a marker is fused into it. The rest are INSIDE.
INSIDE, LAST, CUT = 0, 1, 2
_FIRST_OF_ROLES, _PLACES = 3, 3
LABELS = _FIRST_OF_ROLES + _PLACES * len(ROLES)
ROLE_OF_LABEL = np.concatenate([[-1] * _FIRST_OF_ROLES, np.repeat(np.arange(len(ROLES)), _PLACES)])
PLACE_OF_LABEL = np.concatenate([[-1] * _FIRST_OF_ROLES, np.tile([INSIDE, LAST, CUT], len(ROLES))])
IMPOSSIBLE = -1e4
"""A score that no path can make up for."""
# A chunk that has begun goes on in the same role, and does not run past its sentence.
_IS_OPEN = PLACE_OF_LABEL == INSIDE
GRAMMAR = IMPOSSIBLE * (_IS_OPEN[:, None] & (ROLE_OF_LABEL[:, None] != ROLE_OF_LABEL))
"""The score of each label before each other: 0 or IMPOSSIBLE."""
FINAL = IMPOSSIBLE * _IS_OPEN
"""The score of each label at a sentence's end."""


def label_of(role: str, place: int) -> int:
    return _FIRST_OF_ROLES + _PLACES * ROLES.index(role) + place


class Run(NamedTuple):
    """A chunk, as places in its sentence's tokens."""

    first: int
    last: int
    is_cut: bool
    role: str
    verb: int


def runs_of(labels: np.ndarray, verb_scores: np.ndarray, edges: np.ndarray) -> list[list[Run]]:
    """Each sentence's chunks. Sentence i is the rows from `edges[i]` to `edges[i + 1]`."""
    found, runs = np.empty((len(labels), 5), np.int64), [list[Run]() for _ in range(len(edges) - 1)]
    count = _find_runs(labels, verb_scores.astype(np.float32), edges, found)
    for sentence, first, last, label, verb in found[:count][::-1].tolist():
        role, place = divmod(label - _FIRST_OF_ROLES, _PLACES)
        runs[sentence].append(Run(first, last, place == CUT, ROLES[role], verb))
    return runs


@kernel
def _find_runs(labels: np.ndarray, verb_scores: np.ndarray, edges: np.ndarray, found: np.ndarray) -> int:
    """From the last to the first. Each belongs to the next verb, or if there is none to the likeliest after it."""
    count = 0
    for sentence in range(len(edges) - 2, -1, -1):
        start, end = edges[sentence], edges[sentence + 1]
        verb = end - 1
        for last in range(end - 2, start - 1, -1):
            if labels[last + 1] == VERB or (labels[verb] != VERB and verb_scores[last + 1] >= verb_scores[verb]):
                verb = last + 1
            if PLACE_OF_LABEL[labels[last]] >= LAST and verb_scores[verb] > IMPOSSIBLE / 2:
                first = last
                while first > start and PLACE_OF_LABEL[labels[first - 1]] == INSIDE:
                    first -= 1
                run = found[count]
                run[0], run[1], run[2], run[3], run[4] = (
                    sentence,
                    first - start,
                    last - start,
                    labels[last],
                    verb - start,
                )
                count += 1
    return count
