"""Exact and near-duplicates across the corpus. Only keys, signatures and the shingles of likely pairs are shuffled."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from apache_beam.pvalue import AsSingleton, TaggedOutput

from tsheg.models.duplicates import BANDS, SKETCH_SIZE, copy_similarity, propose_pairs, short_shingles
from tsheg.settings import DuplicateSettings
from tsheg.text.arrays import flatten
from tsheg.text.languages import get_language
from tsheg.transforms.checkpoints import Checkpoint, CorpusStage
from tsheg.transforms.metrics import timing
from tsheg.transforms.shuffle import (
    Gather,
    GroupTables,
    Joined,
    JoinToBatches,
    KeyedTable,
    batch_sizes,
    by_batch,
    by_bucket,
)
from tsheg.transforms.tables import CLEANED
from tsheg.transforms.verdicts import (
    DUPLICATE,
    FULLEST_FIRST,
    NEAR_DUPLICATE,
    RANKING_COLUMNS,
    all_verdicts,
    apply_verdicts,
    keep_one_of_each,
    survivors,
    verdicts_on,
)

_IDENTITY = ["batch", "row", "content_key"]
_FULLNESS = [name for name, _ in FULLEST_FIRST]
_BETTER_FIRST = [*FULLEST_FIRST, ("content_key", "ascending")]
_timed = timing("Deduplicate")


@dataclass(eq=False, repr=False)
class Deduplicate(CorpusStage):
    """Of each text and its copies anywhere in the corpus, keep the fullest and reject the others.

    Args:
        language: The language's code, as given to `CleanDocuments`.
        settings: How alike a near-duplicate must be.
        folder: For checkpoints. By default that of the pipeline's first source.

    Input: cleaned records (`CLEANED`).
    Output: the same tables, in which each copy has a `reason` and `duplicate_of`.
    """

    language: str = "bo"
    settings: DuplicateSettings = field(default_factory=DuplicateSettings)
    folder: str | None = None

    def expand(self, records: beam.PCollection) -> beam.PCollection:
        shingle_size = get_language(self.language).shingle_size
        checkpoints = self.checkpoint(records, CLEANED)
        sizes = batch_sizes(checkpoints)
        bands, exact = (
            checkpoints
            | "Keys" >> beam.FlatMap(_keys_by_content, sizes)
            | "GroupByContent" >> GroupTables()
            | "Exact" >> beam.FlatMap(_reject_equal, sizes, self.settings.near).with_outputs("exact", main="bands")
        )
        pairs = bands | "GroupByBand" >> GroupTables() | "Propose" >> beam.FlatMap(_propose)
        pairs, shingles = (
            {"checkpoints": checkpoints, "pairs": pairs}
            | "ToOriginals" >> JoinToBatches()
            | "Shingles" >> beam.FlatMap(_send_shingles, shingle_size).with_outputs("shingles", main="pairs")
        )
        verify = beam.FlatMap(_verify, shingle_size, self.settings).with_outputs("matches", main="batches")
        batches, matches = (
            {"checkpoints": checkpoints, "exact": exact, "pairs": pairs, "shingles": shingles}
            | "ToCopies" >> JoinToBatches()
            | "Verify" >> verify
        )
        near = matches | "Choose" >> Gather(_reject_near_duplicates)
        return batches | "Apply" >> beam.Map(_with_reasons, AsSingleton(near))


@_timed
def _keys_by_content(checkpoint: Checkpoint, sizes: list[int]) -> list[KeyedTable]:
    keys = survivors(checkpoint, ["content_key", "minhash_bands", "minhash_sketch", *RANKING_COLUMNS])
    return by_bucket(keys, keys["content_key"], sizes)


@_timed
def _reject_equal(keys: pa.Table, sizes: list[int], find_near: bool) -> list[Any]:
    """Gives the verdicts on exact copies, and a row for each MinHash band of the records that stay."""
    kept, verdicts = keep_one_of_each(keys, "content_key")
    outputs = [TaggedOutput("exact", keyed) for keyed in by_batch(verdicts)]
    if not find_near:
        return outputs
    bands, _ = flatten(kept["minhash_bands"])
    rows = kept.select([*_IDENTITY, *_FULLNESS, "minhash_sketch"]).take(np.repeat(np.arange(len(kept)), BANDS))
    return outputs + by_bucket(rows.append_column("band", pa.array(bands)), bands, sizes)


@_timed
def _propose(rows: pa.Table) -> list[KeyedTable]:
    """Pair each record with a few fuller ones that share a band with it, and send the pairs to those originals."""
    rows = rows.sort_by([("band", "ascending"), *_BETTER_FIRST])
    sketches = np.frombuffer(b"".join(rows["minhash_sketch"].to_pylist()), np.uint8).reshape(-1, SKETCH_SIZE)
    copies, originals = map(rows.take, propose_pairs(rows["band"].to_numpy(), sketches))
    pairs = copies.select([*_IDENTITY, *_FULLNESS])
    for name in _IDENTITY:
        pairs = pairs.append_column(f"original_{name}", originals[name])
    return by_batch(_distinct(pairs), "original_batch")


def _distinct(table: pa.Table) -> pa.Table:
    return table.group_by(table.column_names, use_threads=False).aggregate([])


def _shingles_of(checkpoint: Checkpoint, rows: pa.ChunkedArray, size: int) -> dict[int, np.ndarray]:
    rows = pc.unique(rows)
    syllables, counts = flatten(
        checkpoint.read(["syllable_keys"])["syllable_keys"].take(rows).cast(pa.list_(pa.uint64()))
    )
    by_row = np.split(syllables, np.cumsum(counts)[:-1])
    return {row: short_shingles(keys, size) for row, keys in zip(rows.to_pylist(), by_row, strict=True)}


@_timed
def _send_shingles(joined: Joined, shingle_size: int) -> list[Any]:
    """Pass the pairs on to their copies. An original's shingles go once to each batch that may hold copies of it."""
    if "pairs" not in joined.tables:
        return []
    pairs = _distinct(joined.tables["pairs"])
    shingles = _shingles_of(joined.checkpoints[0], pairs["original_row"], shingle_size)
    originals = _distinct(pairs.select(["batch", "original_row", "original_content_key"]))
    lists = pa.array([shingles[row] for row in originals["original_row"].to_pylist()], pa.list_(pa.uint32()))
    sent = by_batch(originals.append_column("shingles", lists))
    return by_batch(pairs) + [TaggedOutput("shingles", keyed) for keyed in sent]


def _verify(joined: Joined, shingle_size: int, settings: DuplicateSettings) -> Iterator[Any]:
    """Gives each batch with the verdicts on its exact copies, and the pairs that are true matches."""
    (first, *repeats), received = joined.checkpoints, joined.tables
    exact = received.get("exact", all_verdicts([]))
    yield first, exact
    for repeat in repeats:
        # The whole table came in before, so each record that would stay is a copy of its twin there.
        records = survivors(repeat, ["content_key"])
        yield repeat, all_verdicts([verdicts_on(records, DUPLICATE, originals=records["content_key"]), exact])
    if "pairs" in received:
        yield TaggedOutput("matches", _matches(first, received["pairs"], received["shingles"], shingle_size, settings))


@_timed
def _matches(
    checkpoint: Checkpoint, pairs: pa.Table, sent: pa.Table, shingle_size: int, settings: DuplicateSettings
) -> pa.Table:
    own = _shingles_of(checkpoint, pairs["row"], shingle_size)
    theirs = dict(zip(sent["original_content_key"].to_pylist(), sent["shingles"], strict=True))
    similarities = [
        copy_similarity(own[row], theirs[original].values.to_numpy(), shingle_size, settings)
        for row, original in zip(pairs["row"].to_pylist(), pairs["original_content_key"].to_pylist(), strict=True)
    ]
    pairs = pairs.drop_columns(["original_batch", "original_row"])
    return pairs.append_column("similarity", pa.array(similarities, pa.float32())).drop_null()


@_timed
def _reject_near_duplicates(tables: Iterable[pa.Table]) -> pa.Table:
    """A copy is rejected for its closest original that is kept, so that a chain of versions never loses its text."""
    tables = list(tables)
    if not tables:
        return all_verdicts([])
    # An original is always fuller than its copy. In this order its own fate is known before any of its copies come up.
    closest_first = [("similarity", "descending"), ("original_content_key", "ascending")]
    matches = pa.concat_tables(tables).sort_by([*_BETTER_FIRST, *closest_first])
    copies, originals = (matches[name].to_pylist() for name in ("content_key", "original_content_key"))
    deciding_match: dict[int, int] = {}
    for number, (copy, original) in enumerate(zip(copies, originals, strict=True)):
        if copy not in deciding_match and original not in deciding_match:
            deciding_match[copy] = number
    rejected = matches.take(np.fromiter(deciding_match.values(), np.int64))
    details = [f"similarity {similarity:.2f}" for similarity in rejected["similarity"].to_pylist()]
    return verdicts_on(rejected, NEAR_DUPLICATE, details, rejected["original_content_key"])


@_timed
def _with_reasons(batch: tuple[Checkpoint, pa.Table], near: pa.Table) -> pa.Table:
    checkpoint, exact = batch
    records = apply_verdicts(checkpoint.read(), checkpoint.batch, exact)
    return apply_verdicts(records, checkpoint.batch, near)
