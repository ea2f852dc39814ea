"""Chunks with their roles and verbs, from raw text."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

from tsheg.models.folder import POS, ROLES, WORDS, ModelFolder, models_for
from tsheg.models.roles.arcs.model import ArcModel
from tsheg.models.roles.chunks import Chunk
from tsheg.models.roles.features import Tagged
from tsheg.models.roles.model import METHOD, ChunkModel
from tsheg.models.roles.sentences import Sentences
from tsheg.models.roles.tagger import Tagger, tagged_clauses
from tsheg.models.words.segmenter import Segmenter
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens


class Labeller:
    def __init__(self, models: dict[str, ModelFolder]) -> None:
        self.segmenter, self._tagger_model = Segmenter(models[WORDS]), models[POS]
        is_of_chunks = models[ROLES].settings.get("method") == METHOD
        self._model = ChunkModel(models[ROLES]) if is_of_chunks else ArcModel(models[ROLES])

    @cached_property
    def tagger(self) -> Tagger:
        return Tagger(self._tagger_model)

    def label(self, texts: Sequence[str]) -> list[list[Chunk]]:
        """The chunks of texts of any length."""
        return self._label(texts, Sentences.split(Tokens.of(texts, TIBETAN), self.segmenter))

    def label_sentences(self, texts: Sequence[str], tokens: Tokens) -> list[list[Chunk]]:
        """The chunks of texts that are a sentence each, and are scanned already."""
        return self._label(texts, Sentences.of(tokens, self.segmenter))

    def _label(self, texts: Sequence[str], sentences: Sentences) -> list[list[Chunk]]:
        if isinstance(self._model, ChunkModel) and not self._model.needs_tags:
            return self._model.chunks(texts, sentences, None)
        tagged = tagged_clauses(texts, sentences.tokens, self.segmenter, self.tagger)
        if isinstance(self._model, ChunkModel):
            return self._model.chunks(texts, sentences, Tagged(sentences.tokens, tagged))
        return [
            [chunk for clause in clauses for chunk in self._model.chunks(text, clause)]
            for text, clauses in zip(texts, tagged, strict=True)
        ]


def role_models(paths: Sequence[str] = ()) -> dict[str, ModelFolder]:
    return models_for((WORDS, POS, ROLES), TIBETAN.code, paths)


@lru_cache(maxsize=2)
def load_labeller(paths: tuple[str, ...] = ()) -> Labeller:
    """Each of `paths` stands in for the shipped model of its task: words, pos or roles."""
    return Labeller(role_models(paths))
