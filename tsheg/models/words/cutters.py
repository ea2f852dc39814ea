"""The ways to cut sentences into the units that expressions are made of."""

from collections.abc import Callable, Sequence

import numpy as np

from tsheg.models.folder import WORDS, ModelFolder, is_available
from tsheg.models.words.segmenter import Segmenter
from tsheg.settings import WordSettings
from tsheg.text.arrays import code_points
from tsheg.text.language import Kind, Language
from tsheg.text.pieces import Pieces
from tsheg.text.tokens import Tokens

Cutter = Callable[[Sequence[str], Tokens], Pieces]
"""From texts and their tokens to pieces that join to each text."""


def word_model(language: Language, settings: WordSettings, granularity: str) -> ModelFolder | None:
    """None if the cutter needs no model."""
    if settings.segmented or granularity == "syllable" or not is_available(WORDS, language.code, settings.model):
        return None
    return ModelFolder.load(WORDS, language.code, settings.model)


def load_cutter(language: Language, settings: WordSettings, granularity: str = "word") -> Cutter:
    if model := word_model(language, settings, granularity):
        return Segmenter(model, settings.user_words).pieces
    # The tokens of Tibetan are its syllables, and those of the other languages are their words.
    return _cut_at_spaces if settings.segmented and granularity == "word" else _cut_at_tokens


def _cut_at_tokens(texts: Sequence[str], tokens: Tokens) -> Pieces:
    return Pieces.cut(texts, tokens.edges)


def _cut_at_spaces(texts: Sequence[str], tokens: Tokens) -> Pieces:
    """Also around punctuation, which segmented text often leaves on the word before."""
    codes = code_points("".join(texts))
    # The end of the batch counts as a space.
    is_space = np.append(np.strings.isspace(codes.view("<U1")), True)
    after_spaces = np.flatnonzero(is_space[:-1] & ~is_space[1:]) + 1
    is_native = tokens.kinds == Kind.NATIVE
    continues_word = is_native & np.append(False, is_native[:-1])
    other_starts = tokens.edges[:-1][~continues_word]
    cuts = np.concatenate([after_spaces, other_starts[~is_space[other_starts]]])
    return Pieces.cut(texts, cuts)
