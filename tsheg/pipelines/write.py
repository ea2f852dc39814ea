"""The corpus's tables as files. They wait in the staging folder, with notes on them, until the job publishes them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import apache_beam as beam
import pyarrow as pa
import pyarrow.compute as pc
from apache_beam.pvalue import AsList, TaggedOutput

from tsheg.formats import storage
from tsheg.formats.corpus import SCHEMAS, SPANS, SPLITS, UNSPLIT
from tsheg.formats.notes import Notes, table_notes
from tsheg.pipelines.census import sentence_keys
from tsheg.pipelines.growth import splits_with_old
from tsheg.transforms.digests import digest_of, table_digest
from tsheg.transforms.metrics import timing
from tsheg.transforms.stage import Stage
from tsheg.transforms.tables import order_of

SPLIT_TABLES = ("documents", "sentences", "roles")


@dataclass(eq=False, repr=False)
class WriteTables(Stage):
    """Write each table as Parquet, in a file for each split if the table has splits.

    Gives a pair: the notes on each table, and the `sentence_keys` of each file of sentences.
    """

    table: str
    """Its name in the corpus."""
    folder: str | None
    """None to take the notes only, for a table that the job does not publish."""
    validation_share: float
    old_splits: beam.PCollection | None = None

    def default_label(self) -> str:
        return f"Write({self.table})"

    def expand(self, tables: beam.PCollection) -> Any:
        old = AsList(self.old_splits) if self.old_splits and self.table in SPLIT_TABLES else ()
        write = beam.FlatMap(_write, self.table, self.folder, self.validation_share, old)
        return tuple(tables | write.with_outputs("keys", main="notes"))


def _write(
    table: pa.Table, name: str, folder: str | None, validation_share: float, old_splits: Sequence[pa.Table]
) -> Iterator[Any]:
    with timing("write"):
        order = order_of(table)
        notes: Notes = table_notes(name, table) | {"order": order, "files": {}}
        pieces = _pieces(table, name, validation_share, old_splits) if folder else {}
        if pieces.keys() == set(SPLITS):
            counts = {f"{name}.{split}": len(rows) for split, rows in pieces.items()}
            notes.setdefault("tallies", {})["splits"] = counts
        keys = []
        for prefix, rows in pieces.items():
            if len(rows):
                # Named by content, so a resumed run finds the file; and by place, since each file is moved once.
                path = f"{folder}/{name}/{digest_of(order, table_digest(rows))}.{name}.parquet"
                if not storage.size(path):
                    storage.write_table(path, rows.replace_schema_metadata())
                notes["files"][f"{name}/{prefix}"] = path
                if name == "sentences":
                    keys.append(TaggedOutput("keys", sentence_keys(rows, prefix, path)))
    yield from [notes, *keys]


def _pieces(table: pa.Table, name: str, validation_share: float, old: Sequence[pa.Table]) -> dict[str, pa.Table]:
    """The rows under each start of a file's name."""
    if name == "sentences":
        # Tokens and words served the later stages.
        table = table.select([column for column in (*SCHEMAS[name].names, SPANS.name) if column in table.column_names])
    if name not in SPLIT_TABLES:
        return {UNSPLIT: table}
    splits = splits_with_old(table["doc_id"], validation_share, old)
    return {split: table.filter(pc.equal(splits, split)) for split in SPLITS}
