"""Sentences to words."""

from dataclasses import dataclass, field
from functools import partial

import pyarrow as pa

from tsheg.models.folder import ModelFolder
from tsheg.models.words.cutters import Cutter, load_cutter, word_model
from tsheg.settings import Granularity, WordSettings
from tsheg.text.languages import get_language
from tsheg.transforms.sentences import tokens_of
from tsheg.transforms.stage import TableFunction, TableStage
from tsheg.transforms.tables import (
    COMPACT_WORDS,
    IS_SEGMENTED,
    RECORDS,
    TOKENS,
    WORDS,
    conform,
    texts_of,
    with_column,
    without,
)

_NEEDS = pa.schema([RECORDS.field("text")])


@dataclass(eq=False, repr=False)
class SegmentWords(TableStage):
    """Cut each sentence into words, which join to it exactly.

    Args:
        language: The language's code.
        settings: The model, words to keep whole, and whether the text has spaces between its words already.
        granularity: `word`, or `syllable` for Tibetan syllables.
        compact: Hold each spelling once, in a dictionary. That is faster on the way to `MineExpressions`, but some
            Parquet readers cannot read such a column.

    Input: any table with `text`, such as sentences.
    Output: the same table with `words`, a list of strings, and `is_segmented` from the settings.
    """

    language: str = "bo"
    settings: WordSettings = field(default_factory=WordSettings)
    granularity: Granularity = "word"
    compact: bool = False

    def models(self) -> list[ModelFolder]:
        model = word_model(get_language(self.language), self.settings, self.granularity)
        return [model] if model else []

    def load(self) -> TableFunction:
        return partial(self._segment, load_cutter(get_language(self.language), self.settings, self.granularity))

    def to_checkpoint(self, result: pa.Table) -> pa.Table:
        return result.select([WORDS.name])

    def from_checkpoint(self, stored: pa.Table, table: pa.Table) -> pa.Table:
        return self._with_words(table, stored[WORDS.name])

    def _segment(self, cut: Cutter, sentences: pa.Table) -> pa.Table:
        sentences = conform(sentences, _NEEDS, self.name)
        texts = texts_of(sentences)
        words = cut(texts, tokens_of(sentences, texts, get_language(self.language)))
        return self._with_words(sentences, words.to_arrow())

    def _with_words(self, sentences: pa.Table, words: pa.Array) -> pa.Table:
        column = COMPACT_WORDS if self.compact else WORDS
        sentences = with_column(without(sentences, TOKENS.name), column, words.cast(column.type))
        return with_column(sentences, IS_SEGMENTED, pa.repeat(self.settings.segmented, len(sentences)))


def segment_words(
    sentences: pa.Table,
    language: str = "bo",
    settings: WordSettings | None = None,
    granularity: Granularity = "word",
    compact: bool = False,
) -> pa.Table:
    """`SegmentWords` for one table."""
    return SegmentWords(language, settings or WordSettings(), granularity, compact).load()(sentences)
