"""Tables on storage. Corpus-wide stages keep their text there, so that it never passes through a shuffle.

Every file is named by a digest of its content. A retried bundle thus writes the same file again, a stale file is never
found, and text that is stored already is not written a second time.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import apache_beam as beam
import pyarrow as pa
from pyarrow import feather

from tsheg.errors import UsageError
from tsheg.formats import storage
from tsheg.transforms.digests import code_digest, digest_of, table_digest
from tsheg.transforms.metrics import timing
from tsheg.transforms.stage import Stage, TableFn, TableFunction, TableStage
from tsheg.transforms.tables import TOKENS, Order, as_table, order_of, with_order, without

# Each of these has a file of its own, so that it is not written again when only other columns have changed.
_BULKY_COLUMNS = ("text", "syllable_keys", "words")
_WORK_FOLDERS: WeakKeyDictionary[beam.Pipeline, str] = WeakKeyDictionary()


def set_work_folder(pipeline: beam.Pipeline, folder: str) -> str:
    """The first source of a pipeline names the folder for all its stages. Returns that folder."""
    return _WORK_FOLDERS.setdefault(pipeline, folder)


def tables_folder(work_folder: str) -> str:
    return f"{work_folder}/tables"


@dataclass(frozen=True)
class Checkpoint:
    """One stored table, which stages call a batch."""

    files: dict[str, str]
    """The path of each column's file, in the table's order."""
    size: int = 0
    """The bytes of its text, or of all its columns if it has none. These decide the number of buckets."""
    order: Order = ()
    columns: Sequence[str] = ()
    """The names of the table's columns, with any that was left out."""

    @property
    def batch(self) -> int:
        """An id that comes from the content, so that the batches of any two sources can be mixed."""
        names = [path.rpartition("/")[2] for path in self.files.values()]
        # 15 hexadecimal digits fit an int64.
        return int(digest_of(names)[:15], 16)

    @timing("checkpoints")
    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        """Fetches only `columns`, or all of them."""
        wanted = list(columns or self.files)
        found: dict[str, pa.ChunkedArray] = {}
        for path in {self.files[name] for name in wanted}:
            names = [name for name in wanted if self.files[name] == path]
            with storage.open_for_ranges(path) as file:
                table = feather.read_table(file, names, use_threads=False)
            found.update(zip(table.column_names, table.columns, strict=True))
        return with_order(pa.table({name: found[name] for name in wanted}), self.order)


@timing("checkpoints")
def save(table: pa.Table, folder: str, leave_out: str = "") -> Checkpoint:
    """`leave_out` is a column that the reader can make again. It still counts towards the size."""
    size = table["text"].nbytes if "text" in table.column_names else table.nbytes
    order, all_columns = order_of(table), table.column_names
    table = without(table, leave_out)
    bulky = [[name] for name in table.column_names if name in _BULKY_COLUMNS]
    others = [name for name in table.column_names if name not in _BULKY_COLUMNS]
    files: dict[str, str] = {}
    for names in filter(None, [*bulky, others]):
        columns = table.select(names).replace_schema_metadata().combine_chunks()
        path = f"{tables_folder(folder)}/{table_digest(columns)}.arrow"
        if not storage.size(path):
            content = pa.BufferOutputStream()
            options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
            with pa.ipc.new_file(content, columns.schema, options=options) as writer:
                writer.write_table(columns)
            storage.write(path, content.getvalue().to_pybytes())
        files |= dict.fromkeys(names, path)
    return Checkpoint({name: files[name] for name in table.column_names}, size, order, all_columns)


class CorpusStage(Stage):
    """A stage that must see every table before it can give any. The tables wait in checkpoints meanwhile."""

    folder: str | None

    def work_folder(self, pipeline: beam.Pipeline) -> str:
        folder = self.folder or _WORK_FOLDERS.get(pipeline)
        if not folder:
            raise UsageError(
                f"{self.name} needs a work folder: give it folder=, or start with ReadRecords or ToRecords"
            )
        return storage.absolute(str(folder))

    def checkpoint(self, tables: beam.PCollection, check: TableFunction, leave_out: str = "") -> beam.PCollection:
        """`check` returns a table with its columns in the types that the stage needs, or raises."""
        folder = self.work_folder(tables.pipeline)
        return tables | "Checkpoint" >> beam.Map(_check_and_save, check, leave_out, self.name, folder)


def _check_and_save(element: Any, check: TableFunction, leave_out: str, stage: str, folder: str) -> Checkpoint:
    table = as_table(element, stage)
    return save(with_order(check(table), order_of(table)), folder, leave_out)


@dataclass(eq=False, repr=False)
class Resumable(Stage):
    """A per-document stage whose results are stored, so that a run that was killed does not compute them again.

    A result is found by a digest of the input table, the stage's arguments, its models and the code. A change to any
    of these makes it unreachable.
    """

    stage: TableStage
    folder: str

    def default_label(self) -> str:
        return self.stage.label

    def expand(self, tables: beam.PCollection) -> beam.PCollection:
        return tables | beam.ParDo(TableFn(self.stage.name, partial(_load_resumable, self.stage, self.folder)))


def _load_resumable(stage: Any, folder: str) -> TableFunction:
    # The device changes no decision, and a run that ran out of GPU memory is resumed on another.
    arguments = [getattr(stage, field.name) for field in fields(stage) if field.name != "device"]
    recipe = digest_of(code_digest(), stage.name, arguments, [model.digest for model in stage.models()], stage.files())
    function = stage.load()

    def resume(table: pa.Table) -> pa.Table:
        # Tokens only save a scan, and a result that was resumed comes without them.
        input_digest = table_digest(without(table, TOKENS.name))
        # This file is written after the tables that it names, and tells the launcher how far the run has come.
        index = f"{folder}/{stage.name}/{digest_of(recipe, input_digest)}.json"
        if content := storage.read_if_there(index):
            files = {column: f"{tables_folder(folder)}/{name}" for column, name in json.loads(content).items()}
            if all(map(storage.size, set(files.values()))):
                return stage.from_checkpoint(Checkpoint(files).read(), table)
        result = function(table)
        files = save(stage.to_checkpoint(result), folder).files
        storage.write(index, json.dumps({column: path.rpartition("/")[2] for column, path in files.items()}).encode())
        return result

    return resume
