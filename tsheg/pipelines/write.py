"""The corpus's tables as files. They wait in the staging folder, with notes on them, until the job publishes them."""

from dataclasses import dataclass

import apache_beam as beam
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.formats import storage
from tsheg.formats.corpus import SCHEMAS, SPANS, SPLITS, UNSPLIT
from tsheg.formats.notes import Notes, table_notes
from tsheg.transforms.digests import digest_of, table_digest
from tsheg.transforms.metrics import timing
from tsheg.transforms.splits import splits_of
from tsheg.transforms.stage import Stage
from tsheg.transforms.tables import order_of

SPLIT_TABLES = ("documents", "sentences", "roles")


@dataclass(eq=False, repr=False)
class WriteTables(Stage):
    """Write each table as Parquet, in a file for each split if the table has splits. Gives the notes on each table."""

    table: str
    """Its name in the corpus."""
    folder: str | None
    """None to take the notes only, for a table that the job does not publish."""
    validation_share: float

    def default_label(self) -> str:
        return f"Write({self.table})"

    def expand(self, tables: beam.PCollection) -> beam.PCollection:
        return tables | beam.Map(_write, self.table, self.folder, self.validation_share)


@timing("write")
def _write(table: pa.Table, name: str, folder: str | None, validation_share: float) -> Notes:
    order = order_of(table)
    notes: Notes = table_notes(name, table) | {"order": order}
    if not folder:
        return notes
    if name == "sentences":
        # Tokens and words served the later stages.
        table = table.select([column for column in (*SCHEMAS[name].names, SPANS.name) if column in table.column_names])
    pieces = {UNSPLIT: table}
    if name in SPLIT_TABLES:
        splits = splits_of(table["doc_id"], validation_share)
        pieces = {split: table.filter(pc.equal(splits, split)) for split in SPLITS}
        notes.setdefault("tallies", {})["splits"] = {f"{name}.{split}": len(rows) for split, rows in pieces.items()}

    notes["files"] = {}
    for prefix, rows in pieces.items():
        if len(rows):
            # Named by content, so a resumed run finds the file; and by place, since each file is moved once.
            path = f"{folder}/{name}/{digest_of(order, table_digest(rows))}.{name}.parquet"
            if not storage.size(path):
                storage.write_table(path, rows.replace_schema_metadata())
            notes["files"][f"{name}/{prefix}"] = path
    return notes
