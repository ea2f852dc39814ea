"""The element of every PCollection: a few MB of the corpus, whose tables lie on storage.

A stage's files are named by a digest of all that went into them. A rerun thus finds what was finished, a stale file
is never found, and a retried bundle writes the same file again.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

import apache_beam as beam
import numpy as np
import pyarrow as pa

from tsheg.errors import UsageError
from tsheg.formats import storage
from tsheg.formats.notes import Notes
from tsheg.transforms.metrics import timing

# A record's address holds, from the top, its source in the pipeline, its reading task, its part of that, and its row.
TASK_BITS, CHUNK_BITS, ROW_BITS = 20, 16, 20
_MOST_SOURCES = 2 ** (63 - TASK_BITS - CHUNK_BITS - ROW_BITS)
_SOURCES: WeakKeyDictionary[beam.Pipeline, int] = WeakKeyDictionary()
# Raised when a stage's tables change, so that a run never resumes from those of other code.
_LAYOUT = 4
Result = tuple[dict[str, pa.Table], Notes]


def digest_of(*values: object) -> str:
    return hashlib.sha256(repr(values).encode("utf-8", "backslashreplace")).hexdigest()[:32]


def table_digest(table: pa.Table) -> str:
    """Through Parquet, since equal tables may differ in memory."""
    return hashlib.sha256(storage.parquet_bytes(table)).hexdigest()


@dataclass(frozen=True)
class Part:
    number: int
    """Its place in the corpus, and its address in an exchange."""
    folder: str
    digest: str
    partitions: int
    """How many ways corpus-wide state is cut."""
    files: Mapping[str, str] = field(default_factory=dict)
    receipts: tuple[str, ...] = ()
    """A JSON file for each finished stage, written after its tables, with its counts and samples."""
    held: Mapping[str, pa.Table] = field(default_factory=dict)
    """Keys and verdicts, never text, that travel with the part between exchanges."""

    def read(self, name: str, columns: list[str] | None = None) -> pa.Table:
        return storage.read_table(self.files[name], columns)

    def holding(self, **tables: pa.Table | None) -> "Part":
        """The part with these tables held, or let go if None."""
        held = {name: table for name, table in {**self.held, **tables}.items() if table is not None}
        return replace(self, held=held)

    def addresses(self, rows: np.ndarray) -> np.ndarray:
        """Corpus-wide numbers of the part's records."""
        return rows.astype(np.int64) + (self.number << ROW_BITS)

    def advance(self, stage: str, depends_on: object, compute: Callable[[], Result]) -> "Part":
        """The part after `stage`. `compute` runs only if no earlier run finished it with the same `depends_on`."""
        digest = digest_of(_LAYOUT, self.digest, stage, depends_on)
        stem = f"{self.folder}/{stage}/{digest}"
        if receipt := storage.read_if_there(f"{stem}.json"):
            names = json.loads(receipt)["tables"]
        else:
            with timing(stage):
                tables, notes = compute()
                for name, table in tables.items():
                    storage.write_table(f"{stem}.{name}.parquet", table)
            names = list(tables)
            storage.write(f"{stem}.json", json.dumps({"tables": names, "notes": notes}).encode())
        files = {**self.files, **{name: f"{stem}.{name}.parquet" for name in names}}
        return replace(self, digest=digest, files=files, receipts=(*self.receipts, f"{stem}.json"))

    def notes(self) -> list[Notes]:
        return [json.loads(storage.read(receipt))["notes"] for receipt in self.receipts]


def rows_of(addresses: np.ndarray) -> np.ndarray:
    return addresses & ((1 << ROW_BITS) - 1)


def parts_of(addresses: np.ndarray) -> np.ndarray:
    return addresses >> ROW_BITS


def new_source(pipeline: beam.Pipeline) -> int:
    """The first of a range of part numbers that no other source of `pipeline` has, so that they can be flattened."""
    source = _SOURCES.get(pipeline, 0)
    if source == _MOST_SOURCES:
        raise UsageError(f"a pipeline can have {_MOST_SOURCES} sources; give one ReadRecords many inputs")
    _SOURCES[pipeline] = source + 1
    return source << (TASK_BITS + CHUNK_BITS)


def with_common_partitions(parts: beam.PCollection) -> beam.PCollection:
    """Each source chooses its partitions from its own size, but equal keys meet only if all parts cut alike."""
    if _SOURCES.get(parts.pipeline, 0) < 2:
        return parts
    most = parts | "Partitions" >> beam.Map(lambda part: part.partitions) | beam.CombineGlobally(_largest)
    return parts | "Agree" >> beam.Map(lambda part, most: replace(part, partitions=most), beam.pvalue.AsSingleton(most))


def _largest(counts: Iterable[int]) -> int:
    return max(counts, default=1)


class Stage(beam.PTransform):
    """Lets a PTransform be a dataclass, whose __init__ does not call Beam's."""

    def __post_init__(self) -> None:
        beam.PTransform.__init__(self)


@dataclass(eq=False, repr=False)
class LoadTables(Stage):
    """Parts to the Arrow tables of one name, such as "sentences", for steps of your own."""

    name: str

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        return parts | beam.FlatMap(lambda part, name: [part.read(name)] if name in part.files else [], self.name)


class Spread(beam.PTransform):
    """Deal numbered elements to the workers. Unlike Reshuffle's random keys, theirs survive a retry."""

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        keyed = elements | beam.Map(lambda element: (element.number, element)).with_output_types(tuple[int, object])
        return keyed | beam.GroupByKey() | beam.FlatMapTuple(lambda _, group: group)


class Gather(beam.PTransform):
    """All parts as one list, in corpus order. Only their file names move."""

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        groups = parts | beam.Map(lambda part: (0, part)) | beam.GroupByKey() | beam.Values()
        return groups | beam.Map(sorted, key=lambda part: part.number)
