"""Documents to sentences, with the Bi-LSTM."""

import itertools
import re
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.formats.corpus import SENTENCES
from tsheg.models.boundaries.splitter import Splitter, load_splitter
from tsheg.models.folder import BOUNDARIES, ModelFolder
from tsheg.settings import SentenceSettings
from tsheg.text.arrays import edges_of, places_in_runs, running_total
from tsheg.text.language import Language
from tsheg.text.languages import get_language
from tsheg.text.tokens import Tokens
from tsheg.transforms.stage import TableFunction, TableStage
from tsheg.transforms.tables import TEXTS, TOKENS, check_language, conform, texts_of, with_column

_SPACE = re.compile(r"\s*")


@dataclass(eq=False, repr=False)
class SplitSentences(TableStage):
    """Cut documents into sentences. All candidates of a table are scored together, on the CPU or on a GPU.

    Args:
        language: The language's code.
        settings: The model, its threshold and the longest sentence.
        device: `auto`, `cpu` or `cuda`.
        keep_tokens: Add the column `tsheg_tokens`, which saves `SegmentWords` and `LabelRoles` a scan of the text.

    Input: any table with `doc_id` and `text`.
    Output: sentences (`SENTENCES`).
    """

    language: str = "bo"
    settings: SentenceSettings = field(default_factory=SentenceSettings)
    device: str = "auto"
    keep_tokens: bool = False

    def models(self) -> list[ModelFolder]:
        return [ModelFolder.load(BOUNDARIES, get_language(self.language).code, self.settings.model)]

    def load(self) -> TableFunction:
        return partial(
            _split, Splitter(self.models()[0], self.device, self.settings.gate), self.settings, self.keep_tokens
        )

    def to_checkpoint(self, result: pa.Table) -> pa.Table:
        """Each sentence's length in place of its text."""
        return (
            result.select(SENTENCES.names).drop_columns("text").append_column("length", pc.utf8_length(result["text"]))
        )

    def from_checkpoint(self, stored: pa.Table, table: pa.Table) -> pa.Table:
        # Whitespace aside, the sentences follow one another through all the documents.
        documents, end = "\n".join(texts_of(table)), 0
        sentences = []
        for length in stored["length"].to_pylist():
            start = _SPACE.match(documents, end).end()  # type: ignore[union-attr]
            end = start + length
            sentences.append(documents[start:end])
        return with_column(stored, SENTENCES.field("text"), sentences).select(SENTENCES.names)


def split_sentences(
    documents: pa.Table,
    language: str = "bo",
    settings: SentenceSettings | None = None,
    device: str = "auto",
    keep_tokens: bool = False,
) -> pa.Table:
    """`SplitSentences` for one table."""
    settings = settings or SentenceSettings()
    return _split(load_splitter(language, settings.model, device, settings.gate), settings, keep_tokens, documents)


def _split(splitter: Splitter, settings: SentenceSettings, keep_tokens: bool, documents: pa.Table) -> pa.Table:
    documents = conform(documents, TEXTS, "SplitSentences")
    check_language(documents, "language", splitter.language.code, "SplitSentences")
    texts = texts_of(documents)
    tokens = Tokens.of(texts, splitter.language)
    ends = splitter.ends_in(tokens, settings.threshold, settings.max_length)

    sentences, starts, inner_ends = [], [], ends.inner_offsets(len(texts))
    for number in np.unique(ends.texts).tolist():
        text = texts[number]
        for start, end in itertools.pairwise([0, *inner_ends[number], len(text)]):
            sentences.append(sentence := text[start:end].strip())
            starts.append(text.index(sentence[:1], start))
    opens_document = np.diff(ends.texts, prepend=-1) > 0
    indices, paragraphs_before = places_in_runs(opens_document), running_total(ends.ends_paragraph)
    paragraphs = paragraphs_before[:-1] - paragraphs_before[np.arange(len(indices)) - indices]
    columns = [
        documents["doc_id"].take(ends.texts),
        paragraphs,
        indices,
        sentences,
        ends.probabilities.astype(np.float32),
    ]
    table = pa.table(columns, schema=SENTENCES)
    if not keep_tokens:
        return table
    firsts = np.array(starts, np.int64)
    kept = tokens.parts(ends.texts, firsts, firsts + np.diff(edges_of(sentences))).to_arrow()
    return with_column(
        table, TOKENS, pa.StructArray.from_arrays([kept, table["text"].combine_chunks()], fields=list(TOKENS.type))
    )


def tokens_of(sentences: pa.Table, texts: list[str], language: Language) -> Tokens:
    """The tokens that `SplitSentences` kept, or a new scan if there are none or the text has changed since."""
    if TOKENS.name in sentences.column_names and sentences[TOKENS.name].type == TOKENS.type:
        pieces, scanned_text = sentences[TOKENS.name].flatten()
        if scanned_text.equals(sentences["text"]):
            return Tokens.from_arrow(pieces, language)
    return Tokens.of(texts, language)
