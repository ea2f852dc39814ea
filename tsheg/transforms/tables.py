"""The Arrow tables that pass between stages: their schemas, and the check of a table against one."""

import json
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from tsheg.errors import UsageError
from tsheg.formats.corpus import DOCUMENTS, SENTENCES
from tsheg.models.duplicates import SKETCH_SIZE
from tsheg.text.pieces import PIECES

RECORDS = pa.schema(
    [(name, pa.string()) for name in ("source", "source_id", "url", "title", "date", "text")]
    + [("position", pa.int64()), ("is_html", pa.bool_()), ("lines_are_sentences", pa.bool_())]
    + [(name, pa.string()) for name in ("unit", "reason", "detail", "duplicate_of")]
)
"""A row for each record. One that is rejected stays in the table, with a `reason`."""

PARAGRAPH_KEY = pa.struct({"key": pa.uint64(), "length": pa.int64(), "may_be_boilerplate": pa.bool_()})
KEYS = pa.schema(
    {
        "content_key": pa.uint64(),
        "syllable_count": pa.int64(),
        "paragraph_count": pa.int64(),
        "text_hash": pa.uint64(),
        "fields_hash": pa.uint64(),
        "minhash_bands": pa.list_(pa.uint64()),
        "minhash_sketch": pa.binary(SKETCH_SIZE),
        "syllable_keys": pa.list_(pa.dictionary(pa.int32(), pa.uint64())),
        "paragraph_keys": pa.list_(PARAGRAPH_KEY),
    }
)
"""What corpus-wide stages compare in place of the text. Null for a record that a filter rejected."""
CLEANED = pa.schema([*RECORDS, *KEYS])
BOILERPLATE_COUNTS = pa.field("boilerplate_counts", pa.list_(pa.int64()))
"""For each paragraph that is boilerplate, the number of documents that share it; 0 for any other paragraph."""

TEXTS = pa.schema([DOCUMENTS.field("doc_id"), DOCUMENTS.field("text")])
"""What a stage needs of documents."""
SENTENCE_TEXTS = pa.schema([SENTENCES.field(name) for name in ("doc_id", "index", "text")])
"""What a stage needs of sentences."""
TOKENS = pa.field("tokens", PIECES)
WORDS = pa.field("words", PIECES)
IS_SEGMENTED = pa.field("is_segmented", pa.bool_())

_RESERVED = {*CLEANED.names, BOILERPLATE_COUNTS.name}
_KEPT_PREFIX = "kept:"
_ORDER = b"tsheg.order"
_ADDED_BY = {
    **dict.fromkeys([*KEYS.names, *RECORDS.names], "CleanDocuments"),
    "doc_id": "SelectDocuments",
    "index": "SplitSentences",
    "words": "SegmentWords",
    "text": None,
}


def as_table(element: Any, stage: str) -> pa.Table:
    if isinstance(element, pa.RecordBatch):
        return pa.Table.from_batches([element])
    if not isinstance(element, pa.Table):
        advice = "; put ToRecords(folder) before it" if isinstance(element, str | dict) else ""
        raise UsageError(f"{stage} takes Arrow tables, and was given a {type(element).__name__}{advice}")
    return element


def conform(element: Any, schema: pa.Schema, stage: str) -> pa.Table:
    """The table, with each column of `schema` in its declared type. Its other columns stay as they are."""
    table = as_table(element, stage).replace_schema_metadata()
    for field in schema:
        if field.name not in table.column_names:
            advice = f"; {maker} adds it" if (maker := _ADDED_BY.get(field.name)) else ""
            present = ", ".join(table.column_names) or "none"
            raise UsageError(f"{stage} needs the column '{field.name}', and the table has only {present}{advice}")
        if (column := table[field.name]).type != field.type:
            try:
                table = with_column(table, field, _cast(column, field.type))
            except pa.ArrowException as error:
                raise UsageError(
                    f"{stage} needs the column '{field.name}' as {field.type}, not {column.type}"
                ) from error
    return table


def _cast(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if kind == pa.uint64() and pa.types.is_floating(column.type):
        raise pa.ArrowInvalid("a hash does not survive as a float, which is how pandas holds integers with nulls")
    # Arrow cannot cast lists of plain values to lists of dictionary entries.
    if not (pa.types.is_list(kind) and pa.types.is_dictionary(kind.value_type)):
        return column.cast(kind)
    plain = column.cast(pa.list_(kind.value_type.value_type)).combine_chunks()
    return pa.chunked_array([pa.ListArray.from_arrays(plain.offsets, plain.values.dictionary_encode())])


def with_column(table: pa.Table, field: pa.Field, values: Any) -> pa.Table:
    """The table with this column replaced, or added at the end."""
    column = values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values, field.type)
    if field.name in table.column_names:
        return table.set_column(table.column_names.index(field.name), field, column)
    return table.append_column(field, column)


def without(table: pa.Table, column: str) -> pa.Table:
    return table.select([name for name in table.column_names if name != column])


def texts_of(table: pa.Table) -> list[str]:
    """A null counts as an empty text."""
    return table["text"].fill_null("").to_pylist()


def own_column(name: str) -> str:
    """The name in records of a column of the user's. It gets a prefix only if the stages use that name themselves."""
    return _KEPT_PREFIX + name if name in _RESERVED else name


def own_columns(records: pa.Table) -> dict[str, str]:
    """The user's columns in records, each with the user's name for it."""
    return {column: column.removeprefix(_KEPT_PREFIX) for column in records.column_names if column not in _RESERVED}


Order = tuple[int, ...]
"""A table's place in the input, by which the corpus's files are numbered. It travels in the schema's metadata."""


def order_of(table: pa.Table) -> Order:
    return tuple(json.loads((table.schema.metadata or {}).get(_ORDER, "[]")))


def with_order(table: pa.Table, order: Sequence[int]) -> pa.Table:
    return table.replace_schema_metadata({_ORDER: json.dumps(order)} if order else None)
