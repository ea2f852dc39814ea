"""The ways to cut sentences into the units that expressions are made of."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tsheg.models.folder import WORDS, ModelFolder, is_available
from tsheg.settings import WordSettings
from tsheg.text.language import Kind, Language
from tsheg.text.pieces import Pieces
from tsheg.text.tokens import cut

_SPACED_WORD = re.compile(r"\S+\s*")


@dataclass(frozen=True)
class Cutter:
    cut: Callable[[Sequence[str]], Pieces]
    """Pieces that join to each text."""
    digest: str = ""


def load_cutter(language: Language, settings: WordSettings, granularity: str = "word") -> Cutter:
    if settings.segmented and granularity == "word":
        return Cutter(lambda texts: Pieces.of(_given_words(language, text) for text in texts))
    # The other languages' tokens are their words.
    if granularity == "syllable" or not is_available(WORDS, language.code, settings.model):
        return Cutter(lambda texts: Pieces.of(map(language.tokenise, texts)))
    # numba takes a while to import.
    from tsheg.models.words.segmenter import Segmenter

    model = ModelFolder.load(WORDS, language.code, settings.model)
    return Cutter(Segmenter(model, settings.user_words).pieces, model.digest)


def _given_words(language: Language, text: str) -> list[str]:
    """Cut at spaces, and around punctuation, which segmented text often leaves on the word before."""
    offsets = []
    for word in _SPACED_WORD.finditer(text):
        offset, runs_on = word.start(), False
        for token in language.tokenise(word[0].rstrip()):
            is_native = language.describe(token)[0] == Kind.NATIVE
            if not (is_native and runs_on):
                offsets.append(offset)
            offset, runs_on = offset + len(token), is_native
    return cut(text, offsets)
