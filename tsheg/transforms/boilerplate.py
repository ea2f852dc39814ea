"""Paragraphs that many different documents share. Counted after deduplication, so a popular story is not one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from apache_beam.pvalue import AsList

from tsheg.errors import UsageError
from tsheg.settings import BoilerplateSettings, FilterSettings
from tsheg.text.arrays import list_array, running_total
from tsheg.text.tokens import stable_hash
from tsheg.transforms.checkpoints import Checkpoint, CorpusStage
from tsheg.transforms.metrics import timing
from tsheg.transforms.shuffle import GroupTables, KeyedTable, batch_sizes, by_bucket
from tsheg.transforms.tables import BOILERPLATE_COUNTS, CLEANED, conform_records, with_column
from tsheg.transforms.verdicts import (
    BOILERPLATE,
    RANKING_COLUMNS,
    all_verdicts,
    apply_verdicts,
    keep_one_of_each,
    survivors,
    verdicts_on,
)

_COUNTS = pa.schema({"key": pa.uint64(), "documents": pa.int64()})
# Shared text of more words than this, ahead of a document's own, is taken for a story.
_LONGEST_HEADER = 120
_EMPTIED = "too short without paragraphs that many documents share"
_timed = timing("FindBoilerplate")


@dataclass(eq=False, repr=False)
class FindBoilerplate(CorpusStage):
    """Mark the paragraphs that many documents share. Reject a document that is too short or a copy without them.

    Args:
        settings: In how many documents a paragraph must stand.
        filters: Its `min_length` says what is too short.
        folder: For checkpoints. By default that of the pipeline's first source.

    Input: cleaned records (`CLEANED`), best after `Deduplicate`.
    Output: the same tables with new reasons, and with `boilerplate_counts`, which `SelectDocuments` acts on.
    """

    settings: BoilerplateSettings = field(default_factory=BoilerplateSettings)
    filters: FilterSettings = field(default_factory=FilterSettings)
    folder: str | None = None

    def expand(self, records: beam.PCollection) -> beam.PCollection:
        min_length, min_documents = self.filters.min_length, self.settings.min_documents
        checkpoints = self.checkpoint(records, partial(conform_records, schema=CLEANED, stage=self.name))
        sizes = batch_sizes(checkpoints)

        def common_paragraphs(label: str, found_before: list | AsList) -> AsList:
            return AsList(
                checkpoints
                | label >> beam.FlatMap(_count_paragraphs, found_before, sizes, min_length)
                | f"{label}ByParagraph" >> GroupTables()
                | f"{label}Common" >> beam.Map(_keep_common, min_documents)
            )

        suspected = common_paragraphs("Count", [])
        # The second count leaves out copies of one text with different bylines or additions, which would all lose it.
        common = common_paragraphs("Recount", suspected)
        verdicts = (
            checkpoints
            | "Remainders" >> beam.FlatMap(_remainders, common, sizes, min_length)
            | "GroupByRemainder" >> GroupTables()
            | "Reject" >> beam.Map(_reject)
        )
        return checkpoints | "Apply" >> beam.Map(_with_boilerplate, common, AsList(verdicts))


class _Paragraphs:
    """The paragraphs of some records, one record after another. Each array has an element for each paragraph."""

    def __init__(self, records: pa.Table, common: Sequence[pa.Table]) -> None:
        lists = records["paragraph_keys"].combine_chunks()
        self.per_record: np.ndarray = lists.value_lengths().fill_null(0).to_numpy()
        self.records = np.repeat(np.arange(len(records)), self.per_record)
        columns = (column.to_numpy(zero_copy_only=False) for column in lists.flatten().flatten())
        self.keys, self.lengths, self.may_be_boilerplate = columns
        counts = pa.concat_tables([_COUNTS.empty_table(), *common])
        found = counts["documents"].take(pc.index_in(self.keys, counts["key"].combine_chunks()))
        self.boilerplate_counts: np.ndarray = found.fill_null(0).to_numpy() * self.may_be_boilerplate
        self.is_own: np.ndarray = self.boilerplate_counts == 0

    def _length_of(self, is_chosen: np.ndarray) -> np.ndarray:
        """For each record, the length of its chosen paragraphs."""
        return np.bincount(self.records, self.lengths * is_chosen, len(self.per_record)).astype(np.int64)

    @cached_property
    def own_lengths(self) -> np.ndarray:
        """For each record, its length without boilerplate."""
        return self._length_of(self.is_own)

    def are_reprints(self) -> np.ndarray:
        """A shared story with a site's additions comes mostly before them; a shared footer comes after the story."""
        # How much of the record's own text stands before each paragraph.
        own_before_in_batch = running_total(self.lengths * self.is_own)[:-1]
        own_before_in_record = own_before_in_batch - running_total(self.own_lengths)[self.records]
        # The lead is the shared text that stands before the middle of the record's own.
        is_before_middle = 2 * own_before_in_record < self.own_lengths[self.records]
        shared_lead = self._length_of(is_before_middle & ~self.is_own)
        return shared_lead > np.maximum(self.own_lengths, _LONGEST_HEADER)

    def remainder_hashes(self) -> list[int]:
        """For each record, a hash of the paragraphs that are its own."""
        starts = np.searchsorted(self.records[self.is_own], np.arange(len(self.per_record)))
        return [stable_hash(keys.tobytes()) for keys in np.split(self.keys[self.is_own], starts)[1:]]


@_timed
def _count_paragraphs(
    checkpoint: Checkpoint, common: list[pa.Table], sizes: list[int], min_length: int
) -> list[KeyedTable]:
    """In how many of the batch's documents each paragraph stands. `common` is what an earlier count found."""
    paragraphs = _Paragraphs(survivors(checkpoint, ["paragraph_keys"]), common)
    is_copy = (paragraphs.own_lengths < min_length) | paragraphs.are_reprints()
    is_counted = paragraphs.may_be_boilerplate & ~is_copy[paragraphs.records]
    places = pa.table({"key": paragraphs.keys, "record": paragraphs.records}).filter(is_counted)
    grouped = places.group_by("key", use_threads=False).aggregate([("record", "count_distinct")])
    counts = pa.table([grouped["key"], grouped["record_count_distinct"]], schema=_COUNTS)
    return by_bucket(counts, counts["key"], sizes)


@_timed
def _keep_common(counts: pa.Table, min_documents: int) -> pa.Table:
    grouped = counts.group_by("key", use_threads=False).aggregate([("documents", "sum")])
    totals = pa.table([grouped["key"], grouped["documents_sum"]], schema=_COUNTS)
    return totals.filter(pc.greater_equal(totals["documents"], min_documents))


@_timed
def _remainders(checkpoint: Checkpoint, common: list[pa.Table], sizes: list[int], min_length: int) -> list[KeyedTable]:
    """One story under two sites' long footers is no near-duplicate, but the same once the footers are gone."""
    records = survivors(checkpoint, ["paragraph_keys", "content_key", *RANKING_COLUMNS])
    paragraphs = _Paragraphs(records, common)
    records = records.drop_columns("paragraph_keys")
    records = records.append_column("remainder", pa.array(paragraphs.remainder_hashes(), pa.uint64()))
    records = records.append_column("is_emptied", pa.array(paragraphs.own_lengths < min_length))
    return by_bucket(records, records["remainder"], sizes)


@_timed
def _reject(records: pa.Table) -> pa.Table:
    if len(records.group_by(["batch", "row"], use_threads=False).aggregate([])) < len(records):
        raise UsageError("FindBoilerplate was given the same table twice; put Deduplicate before it")
    emptied = records.filter(records["is_emptied"])
    _, copies = keep_one_of_each(records.filter(pc.invert(records["is_emptied"])), "remainder")
    return all_verdicts([verdicts_on(emptied, BOILERPLATE, [_EMPTIED] * len(emptied)), copies])


@_timed
def _with_boilerplate(checkpoint: Checkpoint, common: list[pa.Table], verdicts: list[pa.Table]) -> pa.Table:
    records = apply_verdicts(checkpoint.read(), checkpoint.batch, all_verdicts(verdicts))
    paragraphs = _Paragraphs(records, common)
    return with_column(records, BOILERPLATE_COUNTS, list_array(paragraphs.boilerplate_counts, paragraphs.per_record))
