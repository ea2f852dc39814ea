"""Multi-word expressions, from counts that are exact over the whole corpus."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from apache_beam.pvalue import TaggedOutput

from tsheg.errors import UsageError
from tsheg.formats.corpus import DISCARDED_BY, EXPRESSIONS, SENTENCES
from tsheg.models.folder import MWES, ModelFolder, is_available
from tsheg.models.mwe.candidates import Candidates
from tsheg.models.mwe.judge import Judge, one_for_each_text, rank
from tsheg.models.mwe.listed import OCCURRENCES, check_lists, find_listed, warn_of_unfindable, with_listed
from tsheg.models.mwe.mining import frequent_totals, min_frequency
from tsheg.models.mwe.nagao import count_ngrams
from tsheg.models.mwe.pairs import Totals, count_pairs
from tsheg.models.mwe.stream import WordStream
from tsheg.models.mwe.suffixes import suffix_blocks
from tsheg.settings import ExpressionSettings
from tsheg.text.key_table import KeyTable
from tsheg.text.languages import get_language
from tsheg.text.pieces import Pieces
from tsheg.transforms.checkpoints import Checkpoint, CorpusStage, save
from tsheg.transforms.metrics import timing
from tsheg.transforms.shuffle import (
    Gather,
    GroupTables,
    Joined,
    JoinToBatches,
    KeyedTable,
    batch_sizes,
    bucket_count,
    by_batch,
    by_bucket,
)
from tsheg.transforms.tables import COMPACT_WORDS, IS_SEGMENTED, WORDS, Order, conform, with_column, with_order

_SENTENCE_WORDS = pa.schema([SENTENCES.field("doc_id"), SENTENCES.field("index"), COMPACT_WORDS])
_timed = timing("MineExpressions")


@dataclass(eq=False, repr=False)
class MineExpressions(CorpusStage):
    """Count the corpus's n-grams by Nagao's method, and keep those that are expressions.

    Args:
        language: The language's code.
        settings: The model, the method and its limits. For its `granularity` and `mark_spans`, which are the job's,
            see `SegmentWords` and `MarkExpressions`.
        folder: For checkpoints. By default that of the pipeline's first source.

    Input: any table with `doc_id`, `index` and `words`, as `SegmentWords` gives for sentences.
    Output: one table of expressions (`EXPRESSIONS`), best first. With `settings.keep_discarded`, a pair of
        PCollections: that, and tables of the other candidates with the `filter` that each failed.
    """

    language: str = "bo"
    settings: ExpressionSettings = field(default_factory=ExpressionSettings)
    folder: str | None = None

    def expand(self, words: beam.PCollection) -> Any:
        language, settings, folder = self.language, self.settings, self.work_folder(words.pipeline)
        check_lists(settings, get_language(language))
        warn_of_unfindable(settings.always_keep, get_language(language))
        checkpoints = checkpoint_words(self, words)
        sizes = batch_sizes(checkpoints)
        totals = (
            checkpoints
            | "Pairs" >> beam.FlatMap(_count_pairs, sizes, language)
            | "GroupByPair" >> GroupTables()
            | "AddUp" >> beam.FlatMap(_add_up, settings)
        )
        send_suffixes = beam.FlatMap(_send_suffixes, sizes, language, settings, folder)
        suffixes, vocabularies = (
            {"checkpoints": checkpoints, "totals": totals}
            | "TotalsToBatches" >> JoinToBatches()
            | "Suffixes" >> send_suffixes.with_outputs("vocabularies", main="suffixes")
        )
        ngrams = suffixes | "GroupByOpening" >> GroupTables() | "Nagao" >> beam.FlatMap(_count_ngrams, settings)
        accepted, discarded = (
            {"checkpoints": vocabularies, "ngrams": ngrams}
            | "NgramsToBatches" >> JoinToBatches()
            | "Judge" >> beam.ParDo(_JudgeFn(language, settings, folder)).with_outputs("discarded", main="accepted")
        )
        ranked = accepted | "Rank" >> Gather(partial(_rank, language=language, settings=settings))
        expressions = ranked | "Expressions" >> beam.MapTuple(lambda distinct, repeats: distinct)
        if not settings.keep_discarded:
            return expressions
        # Some runners hold all that is flattened in memory, so it is the checkpoints that are.
        repeats = ranked | "Repeats" >> beam.MapTuple(lambda distinct, repeats: save(repeats, folder))
        return expressions, (discarded, repeats) | beam.Flatten() | "Discarded" >> beam.Map(Checkpoint.read)


def checkpoint_words(stage: CorpusStage, words: beam.PCollection) -> beam.PCollection:
    """The text is left out, since the words join to it. All stages that store the same words share the files."""
    return stage.checkpoint(words, partial(_checked_words, stage=stage.name), leave_out="text")


def _checked_words(table: pa.Table, stage: str) -> pa.Table:
    words = conform(table, _SENTENCE_WORDS, stage)
    columns = {"doc_id": words["doc_id"], "index": words["index"], WORDS.name: pc.list_flatten(words[WORDS.name])}
    for name, values in columns.items():
        if values.null_count:
            raise UsageError(f"{stage}: the column '{name}' has nulls")
    return words


def with_text(words: pa.Table) -> pa.Table:
    """The sentences that the words join to."""
    return with_column(words, SENTENCES.field("text"), pc.binary_join(words[WORDS.name].cast(WORDS.type), ""))


def word_stream(words: pa.Table, language: str) -> WordStream:
    is_segmented = IS_SEGMENTED.name in words.column_names and bool(pc.any(words[IS_SEGMENTED.name]).as_py())
    return WordStream.of(Pieces.from_arrow(words[WORDS.name]), get_language(language), is_segmented)


@_timed
def _count_pairs(checkpoint: Checkpoint, sizes: list[int], language: str) -> list[KeyedTable]:
    counts = count_pairs(word_stream(checkpoint.read(), language))
    counts = counts.append_column("batch", pa.repeat(checkpoint.batch, len(counts)))
    # Every bucket gets the last row, of all the words, since the corpus's size decides what is frequent.
    keys, whole = counts[:-1], counts[-1:]
    blocks = dict(by_bucket(keys, keys["key"], sizes))
    return [
        (bucket, pa.concat_tables([blocks.get(bucket, keys[:0]), whole]).combine_chunks())
        for bucket in range(bucket_count(sizes))
    ]


@_timed
def _add_up(counts: pa.Table, settings: ExpressionSettings) -> list[KeyedTable]:
    return by_batch(frequent_totals(counts, settings))


@dataclass(frozen=True)
class _Vocabulary:
    """The frequent words and pairs of one batch, with their totals in the corpus and each word's `name`."""

    batch: int
    order: Order
    checkpoint: Checkpoint
    listed: Checkpoint | None
    """Where the phrases that are always kept occur in the batch."""


@_timed
def _send_suffixes(
    joined: Joined, sizes: list[int], language: str, settings: ExpressionSettings, folder: str
) -> list[Any]:
    """Gives the batch's suffixes, keyed by their first two words, and its vocabulary for the judge."""
    checkpoint, counts = joined.checkpoints[0], joined.tables["totals"].drop_columns("batch").sort_by("key")
    words, totals = checkpoint.read(), Totals.from_table(counts)
    stream = word_stream(words, language)
    least = min_frequency(settings, totals.words)
    blocks = [
        (bucket, block.append_column("batch", [[checkpoint.batch]]).append_column("min_frequency", [[least]]))
        for bucket, block in suffix_blocks(stream, words, totals, least, settings.max_words, bucket_count(sizes))
    ]

    # A pair has no name, and takes the last one here.
    names = np.array([*stream.names, None])[KeyTable(stream.vocabulary).rows(counts["key"].to_numpy(), missing=-1)]
    listed = save(find_listed(stream, words, settings.always_keep), folder) if settings.always_keep else None
    named_counts = save(counts.append_column("name", pa.array(names, pa.string())), folder)
    vocabulary = _Vocabulary(checkpoint.batch, checkpoint.order, named_counts, listed)
    # A table that came in twice counts twice, as it did in the totals.
    times_received = len(joined.checkpoints)
    return [*(blocks * times_received), TaggedOutput("vocabularies", vocabulary)]


@_timed
def _count_ngrams(suffixes: pa.Table, settings: ExpressionSettings) -> list[KeyedTable]:
    """Each n-gram goes to a batch that it occurs in, which knows how its words are spelled and counted."""
    ngrams = count_ngrams(suffixes, suffixes["min_frequency"][0].as_py(), settings.reduction_margin)
    ngrams = ngrams.append_column("batch", suffixes["batch"].take(ngrams["block"])).drop_columns("block")
    needs_pieces = settings.keep_discarded or settings.always_keep
    return by_batch(ngrams if needs_pieces else ngrams.filter(pc.invert(ngrams["is_piece"])))


class _JudgeFn(beam.DoFn):
    """Gives a batch's accepted expressions and its listed phrases, and a checkpoint of the discarded if wanted."""

    def __init__(self, language: str, settings: ExpressionSettings, folder: str) -> None:
        self._language, self._settings, self._folder = language, settings, folder

    def setup(self) -> None:
        model = (MWES, self._language, self._settings.model)
        self._judge = Judge(ModelFolder.load(*model) if is_available(*model) else None, self._settings)

    def process(self, joined: Joined) -> Iterator[Any]:
        (vocabulary,), received = joined.checkpoints, joined.tables
        if vocabulary.listed:
            yield vocabulary.listed.read()
        if "ngrams" not in received:
            return
        judged = self._judged(received["ngrams"], vocabulary.checkpoint.read())
        is_accepted = pc.is_null(judged[DISCARDED_BY])
        yield judged.filter(is_accepted).drop_columns(DISCARDED_BY)
        if self._settings.keep_discarded:
            discarded = with_order(judged.filter(pc.invert(is_accepted)), vocabulary.order)
            yield TaggedOutput("discarded", save(discarded, self._folder))

    @_timed
    def _judged(self, ngrams: pa.Table, vocabulary: pa.Table) -> pa.Table:
        # A pair has totals but no name.
        words = vocabulary.select(["key", "name"]).drop_null()
        names = dict(zip(words["key"].to_pylist(), words["name"].to_pylist(), strict=True))
        judged = self._judge.judge(
            Candidates(ngrams, names, Totals.from_table(vocabulary), get_language(self._language))
        )
        return judged.sort_by([("text", "ascending"), ("frequency", "descending"), ("score", "descending")])


@_timed
def _rank(tables: Iterable[pa.Table], language: str, settings: ExpressionSettings) -> tuple[pa.Table, pa.Table]:
    """The expressions, and the rarer ways to cut the same texts. The frequency threshold keeps both few."""
    accepted, listed = [EXPRESSIONS.empty_table()], [OCCURRENCES.empty_table()]
    for table in tables:
        (listed if table.column_names == OCCURRENCES.names else accepted).append(table)
    distinct, repeats = one_for_each_text(pa.concat_tables(accepted))
    return rank(with_listed(distinct, pa.concat_tables(listed), get_language(language)), settings), repeats
