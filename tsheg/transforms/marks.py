"""Where a corpus's expressions stand in its sentences."""

from dataclasses import dataclass

import apache_beam as beam
import pyarrow as pa
import pyarrow.compute as pc
from apache_beam.pvalue import AsList

from tsheg.formats.corpus import EXPRESSIONS, SENTENCES, SPANS
from tsheg.models.mwe.spans import mark_spans
from tsheg.transforms.checkpoints import Checkpoint, CorpusStage
from tsheg.transforms.expressions import SENTENCE_WORDS, word_stream
from tsheg.transforms.metrics import timing
from tsheg.transforms.tables import WORDS, conform, with_column

_KNOWN = pa.schema([EXPRESSIONS.field("text"), EXPRESSIONS.field("words")])


@dataclass(eq=False, repr=False)
class MarkExpressions(CorpusStage):
    """Add to each sentence the spans of the expressions in it.

    Args:
        expressions: Tables with `text` and `words`, as `MineExpressions` gives.
        language: The language's code.
        folder: For checkpoints. By default that of the pipeline's first source.

    Input: the same tables as `MineExpressions`.
    Output: those tables with `mwes`, a list of `start` and `end` in characters.
    """

    expressions: beam.PCollection
    language: str = "bo"
    folder: str | None = None

    def expand(self, words: beam.PCollection) -> beam.PCollection:
        checkpoints = self.checkpoint(words, SENTENCE_WORDS, leave_out="text")
        return checkpoints | "Mark" >> beam.Map(_mark, AsList(self.expressions), self.language)


@timing("MarkExpressions")
def _mark(checkpoint: Checkpoint, expressions: list[pa.Table], language: str) -> pa.Table:
    tables = (conform(table, _KNOWN, "MarkExpressions").select(_KNOWN.names) for table in expressions)
    known = pa.concat_tables([_KNOWN.empty_table(), *tables])
    sentences = with_text(checkpoint.read())
    return with_column(
        sentences, SPANS, mark_spans(word_stream(sentences, language), sentences["text"].to_pylist(), known)
    )


def with_text(words: pa.Table) -> pa.Table:
    """A checkpoint of words holds no text, since the words join to it."""
    return with_column(
        words, SENTENCES.field("text"), pc.binary_join(words[WORDS.name].cast(pa.list_(pa.string())), "")
    )
