"""Where a corpus's expressions stand in its sentences."""

from dataclasses import dataclass
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.pvalue import AsList

from tsheg.errors import UsageError
from tsheg.formats.corpus import EXPRESSIONS, SENTENCES, SPANS
from tsheg.models.mwe.spans import mark_spans
from tsheg.transforms.checkpoints import Checkpoint, CorpusStage
from tsheg.transforms.expressions import checkpoint_words, with_text, word_stream
from tsheg.transforms.metrics import timing
from tsheg.transforms.tables import WORDS, as_table, conform, with_column

_NAME = "MarkExpressions"
_KNOWN = pa.schema([EXPRESSIONS.field("text"), EXPRESSIONS.field("words")])


@dataclass(eq=False, repr=False)
class MarkExpressions(CorpusStage):
    """Add to each sentence the spans of the expressions in it.

    Args:
        expressions: Tables with `text` and `words`, as `MineExpressions` gives.
        language: The language's code.
        folder: For checkpoints. By default that of the pipeline's first source.

    Input: the same tables as `MineExpressions`. If they have `text`, the words must join to it.
    Output: those tables with `mwes`, a list of `start` and `end` in characters.
    """

    expressions: beam.PCollection
    language: str = "bo"
    folder: str | None = None

    def expand(self, words: beam.PCollection) -> beam.PCollection:
        checkpoints = checkpoint_words(self, words | "Check" >> beam.Map(_check_that_words_join))
        return checkpoints | "Mark" >> beam.Map(_mark, AsList(self.expressions), self.language)


@timing(_NAME)
def _check_that_words_join(element: Any) -> pa.Table:
    """Otherwise the spans would be wrong, and the text that is made again from the words would be another."""
    table = as_table(element, _NAME)
    if "text" in table.column_names:
        checked = conform(table, pa.schema([SENTENCES.field("text"), WORDS]), _NAME)
        if not checked["text"].fill_null("").equals(with_text(checked)["text"].fill_null("")):
            raise UsageError(f"{_NAME} needs 'words' that join to 'text' exactly, as SegmentWords gives them")
    return table


@timing(_NAME)
def _mark(checkpoint: Checkpoint, expressions: list[pa.Table], language: str) -> pa.Table:
    tables = (conform(table, _KNOWN, _NAME).select(_KNOWN.names) for table in expressions)
    known = pa.concat_tables([_KNOWN.empty_table(), *tables])
    sentences = with_text(checkpoint.read())
    spans = mark_spans(word_stream(sentences, language), sentences["text"].fill_null("").to_pylist(), known)
    sentences = with_column(sentences, WORDS, sentences[WORDS.name].cast(WORDS.type))
    return with_column(sentences.select(checkpoint.columns), SPANS, spans)
