"""Sentences to chunks with their semantic roles."""

import itertools
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from tsheg.formats.corpus import SEMANTIC_ROLES
from tsheg.models.folder import ModelFolder
from tsheg.settings import RoleSettings, WordSettings
from tsheg.text.tibetan import TIBETAN
from tsheg.transforms.sentences import tokens_of
from tsheg.transforms.stage import TableFunction, TableStage
from tsheg.transforms.tables import SENTENCE_TEXTS, conform, texts_of

# The labeller is many modules, which most runs never need.
if TYPE_CHECKING:
    from tsheg.models.roles.labeller import Labeller


@dataclass(eq=False, repr=False)
class LabelRoles(TableStage):
    """Find the chunks of Tibetan sentences, each with its semantic role and its verb.

    Args:
        settings: The models of roles and of parts of speech.
        words: Its `model` is the word segmenter.

    Input: any table with `doc_id`, `index` and `text`, such as sentences.
    Output: a row for each chunk (`SEMANTIC_ROLES`).
    """

    settings: RoleSettings = field(default_factory=RoleSettings)
    words: WordSettings = field(default_factory=WordSettings)

    def models(self) -> list[ModelFolder]:
        from tsheg.models.roles.labeller import role_models

        return list(role_models(_model_paths(self.settings, self.words)).values())

    def load(self) -> TableFunction:
        from tsheg.models.roles.labeller import Labeller

        return partial(_label, Labeller({model.task: model for model in self.models()}))


def label_roles(
    sentences: pa.Table, settings: RoleSettings | None = None, words: WordSettings | None = None
) -> pa.Table:
    """`LabelRoles` for one table."""
    from tsheg.models.roles.labeller import load_labeller

    return _label(load_labeller(_model_paths(settings or RoleSettings(), words or WordSettings())), sentences)


def _model_paths(settings: RoleSettings, words: WordSettings) -> tuple[str, ...]:
    return tuple(filter(None, (settings.model, settings.pos_model, words.model)))


def _label(labeller: "Labeller", sentences: pa.Table) -> pa.Table:
    sentences = conform(sentences, SENTENCE_TEXTS, "LabelRoles")
    texts = texts_of(sentences)
    found = labeller.label_sentences(texts, tokens_of(sentences, texts, TIBETAN))
    sentence_of_chunk = np.repeat(np.arange(len(texts)), list(map(len, found)))
    chunks = list(itertools.chain.from_iterable(found))
    columns = {name: sentences[name].take(sentence_of_chunk) for name in ("doc_id", "index")}
    columns |= {name: list(map(itemgetter(name), chunks)) for name in ("start", "end", "role", "predicate")}
    columns["text"] = [
        text[each["start"] : each["end"]] for text, own in zip(texts, found, strict=True) for each in own
    ]
    return pa.table(columns, SEMANTIC_ROLES)
