"""The word that each token is in."""

from typing import NamedTuple

import numpy as np

from tsheg.models.words.features import FUSED, INSIDE, LABELS
from tsheg.models.words.segmenter import Segmenter
from tsheg.models.words.syllables import SPELLING
from tsheg.text.kernels import kernel
from tsheg.text.tokens import Tokens, mix

PLACES = 2 * LABELS


class Words(NamedTuple):
    """A value for each token. Trained models depend on all three."""

    hashes: np.ndarray
    """Of its word, without a fused particle."""
    places: np.ndarray
    """Its label from the segmenter, plus `LABELS` if it opens its word."""
    particles: np.ndarray
    """The number of the particle that is fused into it, or 0."""

    @classmethod
    def of(cls, tokens: Tokens, segmenter: Segmenter) -> "Words":
        words = cls(np.empty(len(tokens.ids), np.uint64), *np.empty((2, len(tokens.ids)), np.int64))
        _describe_words(tokens.ids, tokens.table(SPELLING), segmenter.label(tokens), *words)
        return words


@kernel
def _describe_words(
    ids: np.ndarray,
    facts: np.ndarray,
    labels: np.ndarray,
    hashes: np.ndarray,
    places: np.ndarray,
    particles: np.ndarray,
) -> None:
    first, word = 0, np.uint64(0)
    for at in range(len(ids)):
        token, is_fused = facts[ids[at]], labels[at] == FUSED
        word += mix(token.stem if is_fused else token.key, np.uint64(at - first))
        places[at], particles[at] = labels[at] + LABELS * (at == first), token.particle * is_fused
        if labels[at] != INSIDE:
            for own in range(first, at + 1):
                hashes[own] = word
            first, word = at + 1, np.uint64(0)
