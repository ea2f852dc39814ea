"""Chunks, and the label for each token that spells them out."""

from collections.abc import Iterator
from typing import NamedTuple, TypedDict

import numpy as np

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


def runs_of(labels: np.ndarray, verb_scores: np.ndarray) -> Iterator[Run]:
    """A sentence's chunks. Each belongs to the next verb, or if there is none to the likeliest after it."""
    places, verbs = PLACE_OF_LABEL[labels].tolist(), np.flatnonzero(labels == VERB).tolist()
    first = 0
    for at, place in enumerate(places):
        if place in (LAST, CUT) and at + 1 < len(places):
            verb = next((verb for verb in verbs if verb > at), None) or at + 1 + int(verb_scores[at + 1 :].argmax())
            if verb_scores[verb] > IMPOSSIBLE / 2:
                yield Run(first, at, place == CUT, ROLES[ROLE_OF_LABEL[labels[at]]], verb)
        if place != INSIDE:
            first = at + 1
