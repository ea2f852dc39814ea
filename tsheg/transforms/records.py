"""Tables of records, from what the readers yield and from a user's own strings, dicts or tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import apache_beam as beam
import pyarrow as pa

from tsheg.formats.corpus import kept_columns
from tsheg.formats.limits import BYTES_OF_A_ROW
from tsheg.formats.listing import shown_name
from tsheg.formats.markup import is_page
from tsheg.formats.readers.checks import make_fit
from tsheg.formats.readers.fields import to_record
from tsheg.formats.readers.record import Record
from tsheg.settings import InputSettings
from tsheg.transforms.checkpoints import set_work_folder
from tsheg.transforms.shuffle import batch_bytes
from tsheg.transforms.stage import Stage
from tsheg.transforms.tables import RECORDS, as_table, conform, own_column

_USERS_FIELDS = ("source_id", "url", "title", "date")


@dataclass(eq=False, repr=False)
class ToRecords(Stage):
    """Start the stages from a PCollection of your own. Each element is read as a line of JSON Lines would be.

    Args:
        folder: Where corpus-wide stages keep their checkpoints. All workers must reach it.
        settings: Which field holds the text, and which others to keep.
        source: The value for the column `source`.

    Input: strings of text or HTML, or dicts or named tuples with a text field.
    Output: records (`RECORDS`, and a column for each kept field), a few MB to a table.
    """

    folder: str
    settings: InputSettings = field(default_factory=InputSettings)
    source: str = "ToRecords"

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        set_work_folder(elements.pipeline, self.folder)
        size = batch_bytes(0)
        return (
            elements
            | beam.FlatMap(_records_of, self.settings, self.source)
            | beam.BatchElements(size, size, element_size_fn=lambda sourced: record_bytes(sourced[1]))
            | beam.Map(records_table, self.settings.keep_fields)
        )


def _records_of(element: Any, settings: InputSettings, source: str) -> Iterator[Any]:
    is_table = isinstance(element, pa.Table | pa.RecordBatch)
    for value in element.to_pylist() if is_table else [element]:
        if hasattr(value, "_asdict"):
            value = value._asdict()
        elif isinstance(value, bytes):
            value = {settings.text_field or "text": value}
        fields = {str(name): each for name, each in value.items()} if isinstance(value, Mapping) else value
        # A PCollection has no order, so its records have no position.
        yield shown_name(source), make_fit(to_record(None, fields, settings), settings.max_record_bytes)


def record_bytes(record: Record) -> int:
    kept = sum(len(value.encode()) for value in record.kept_fields.values())
    return max(len(record.text.encode()) + kept, BYTES_OF_A_ROW)


def records_table(sourced: Sequence[Any], keep_fields: Sequence[str]) -> pa.Table:
    """From each record's source and the record."""
    table = pa.Table.from_pylist([vars(record) | {"source": source} for source, record in sourced], RECORDS)
    for name, column in kept_columns(keep_fields).items():
        values = pa.array([record.kept_fields.get(name) for _, record in sourced], pa.string())
        table = table.append_column(own_column(column), values)
    return table


def as_records(element: Any, stage: str) -> pa.Table:
    """A user's own table gets the checks that the readers make of every record, and the columns that it lacks."""
    table = as_table(element, stage)
    if set(RECORDS.names) <= set(table.column_names):
        return conform(table, RECORDS, stage)
    used = ["text", *(name for name in ("source", *_USERS_FIELDS) if name in table.column_names)]
    table = conform(table, pa.schema(map(RECORDS.field, used)), stage)
    limit = InputSettings().max_record_bytes
    sourced = []
    for row in table.select(used).to_pylist():
        source, text = row.pop("source", None), row.pop("text") or ""
        sourced.append(
            (source and shown_name(source), make_fit(Record(None, text, is_html=is_page(text), **row), limit))
        )
    records = records_table(sourced, ())
    for name in table.drop_columns(used).column_names:
        records = records.append_column(own_column(name), table[name])
    return records
