"""Parquet. Only the columns that are used are read, so no other can fail a row or cost time."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from tsheg.formats.damage import Damage
from tsheg.formats.limits import check_expansion
from tsheg.formats.readers.fields import DEEPEST_FIELD, Path, candidates, no_single_text, to_record
from tsheg.formats.readers.record import Record, file_record
from tsheg.formats.streams import Stream
from tsheg.settings import InputSettings

_ERRORS = (pa.ArrowException, OSError, ValueError)
_BATCH_BYTES, _BATCH_ROWS = 32 << 20, 256
# What a value costs once it is a Python object, however little it takes in the file.
_VALUE_BYTES = 50
_ORDINARY_COMPRESSION = 20


def read_parquet(stream: Stream, settings: InputSettings) -> Iterator[Record]:
    content = stream.random_access()
    try:
        file = pq.ParquetFile(content, buffer_size=1 << 20, pre_buffer=False)
        paths = list(_paths(file.schema_arrow))
    except _ERRORS as error:
        raise Damage("corrupt", f"damaged or cut Parquet ({error})") from error
    found = candidates(tuple(paths), settings.text_field, settings.keep_fields)
    if not found.text:
        raise Damage(*no_single_text(False, paths, settings.text_field))
    wanted = {*found.text, *(path for each in found.metadata.values() for path in each)}
    unread = tuple(name for path, name in found.others.items() if path not in wanted)
    columns = [".".join(path) for path in paths if path in wanted or path not in found.others]

    groups = [_Group(file, number, columns) for number in range(file.num_row_groups)]
    check_expansion(stream.expansion.stored, sum(group.declared_bytes for group in groups))
    rows_before = 0
    for group in groups:
        try:
            for position, fields in enumerate(group.rows(stream), start=rows_before + 1):
                if isinstance(fields, Exception):
                    yield Record(position, reason="invalid_record", detail=str(fields))
                    continue
                record = to_record(position, fields, settings)
                record.fields_left_out += unread
                yield record
        except _ERRORS as error:
            rows = f"rows {rows_before + 1:,} to {rows_before + group.row_count:,}"
            yield file_record(Damage("corrupt", f"damaged Parquet in {rows} ({error})"))
        rows_before += group.row_count


def _paths(fields: Iterable[pa.Field], path: Path = ()) -> Iterator[Path]:
    for field in fields:
        if pa.types.is_struct(field.type) and len(path) + 1 < DEEPEST_FIELD:
            yield from _paths(field.type, (*path, field.name))
        else:
            yield (*path, field.name)


class _Group:
    """Some columns of one row group."""

    def __init__(self, file: pq.ParquetFile, number: int, columns: list[str]) -> None:
        self._file, self._number, self._columns = file, number, columns
        metadata, prefixes = file.metadata.row_group(number), tuple(f"{column}." for column in columns)
        chunks = map(metadata.column, range(metadata.num_columns))
        self._chunks = [chunk for chunk in chunks if f"{chunk.path_in_schema}.".startswith(prefixes)]
        self.row_count: int = metadata.num_rows
        self.declared_bytes: int = sum(
            chunk.total_uncompressed_size + _VALUE_BYTES * chunk.num_values for chunk in self._chunks
        )

    def rows(self, stream: Stream) -> Iterator[dict | Exception]:
        largest_row = sum(_largest_value(chunk) for chunk in self._chunks)
        batch_size = max(1, min(_BATCH_ROWS, int(_BATCH_BYTES / (largest_row + 1))))
        for batch in self._file.iter_batches(batch_size, [self._number], self._columns, use_threads=False):
            # The declared sizes count a repeated value once.
            check_expansion(stream.expansion.stored, batch.nbytes * self.row_count // max(len(batch), batch_size))
            stream.expansion.add(batch.nbytes)
            batch = batch.cast(pa.schema(field.with_type(_with_dates_as_text(field.type)) for field in batch.schema))
            try:
                yield from batch.to_pylist()
            except (ValueError, OverflowError):
                yield from (_one_row(batch, row) for row in range(len(batch)))


def _largest_value(chunk: pq.ColumnChunkMetaData) -> float:
    """An estimate. One value may fill a dictionary page, or all of a chunk that is packed suspiciously well."""
    packing = chunk.total_uncompressed_size / max(1, chunk.total_compressed_size)
    if packing > _ORDINARY_COMPRESSION:
        return chunk.total_uncompressed_size
    dictionary_bytes = chunk.data_page_offset - chunk.dictionary_page_offset if chunk.has_dictionary_page else 0
    return max(packing * dictionary_bytes, chunk.total_uncompressed_size / max(1, chunk.num_values))


def _with_dates_as_text(kind: pa.DataType) -> pa.DataType:
    """Python's datetime holds neither nanoseconds nor every year."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_with_dates_as_text(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_with_dates_as_text(kind.value_type))
    return pa.string() if pa.types.is_temporal(kind) else kind


def _one_row(batch: pa.RecordBatch, row: int) -> dict | Exception:
    try:
        return batch.slice(row, 1).to_pylist()[0]
    except (ValueError, OverflowError) as error:
        return error
