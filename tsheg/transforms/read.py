"""Files to tables of records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import TaggedOutput

from tsheg.errors import TshegError, UsageError
from tsheg.formats import storage
from tsheg.formats.listing import InputFile, describe_inputs, list_inputs, shown_name
from tsheg.formats.notes import reading_notes
from tsheg.formats.readers import read_records
from tsheg.formats.readers.ranges import read_range
from tsheg.formats.readers.record import Record
from tsheg.settings import InputSettings
from tsheg.text.language import Language
from tsheg.text.languages import get_language
from tsheg.transforms.checkpoints import set_work_folder, tables_folder
from tsheg.transforms.metrics import timing
from tsheg.transforms.read_plan import ReadTask, divide, group_files
from tsheg.transforms.records import record_bytes, records_table
from tsheg.transforms.shuffle import Spread
from tsheg.transforms.stage import Stage
from tsheg.transforms.tables import with_order

_MOST_RECORDS = 50_000

Batch = list[tuple[str, Record]]
"""Each record with its source."""


@dataclass(eq=False, repr=False)
class ReadRecords(Stage):
    """Start a pipeline from a crawl in any of the input formats.

    Args:
        inputs: Files, folders, globs or URLs.
        folder: Where corpus-wide stages keep their checkpoints. All workers must reach it.
        settings: Which field holds the text, which others to keep, and what a record is in plain text.
        exclude: A folder among the inputs that is not read. By default that of the checkpoints.
        workers: How many will run the pipeline, so that they can share a large file that cannot be cut into ranges.
        with_notes: Also give a second PCollection, of the counts and file names that a manifest lists.
        language: If it is given, a page without its script is rejected at once, and not only by `CleanDocuments`.

    Output: records (`RECORDS`, and a column for each kept field), a few MB to a table.
    """

    inputs: Sequence[str]
    folder: str
    settings: InputSettings = field(default_factory=InputSettings)
    exclude: str | None = None
    workers: int = 1
    with_notes: bool = False
    language: str | None = None

    def expand(self, begin: beam.pvalue.PBegin) -> Any:
        if isinstance(self.inputs, str):
            raise UsageError("ReadRecords takes a list of inputs, not one string")
        self.check_is_first(begin)
        work_folder = set_work_folder(begin.pipeline, self.folder)
        exclude = self.exclude or tables_folder(work_folder)
        records, notes = (
            begin
            | beam.Create([[storage.absolute(str(path)) for path in self.inputs]])
            | "List" >> beam.FlatMap(_list_tasks, storage.absolute(str(exclude)))
            | "SpreadFiles" >> Spread()
            | "Divide" >> beam.FlatMap(_divide, self.settings, self.workers)
            | "SpreadRanges" >> Spread()
            | "Read" >> beam.FlatMap(_read, self.settings, self.language).with_outputs("notes", main="records")
        )
        return (records, notes) if self.with_notes else records


def _list_tasks(inputs: list[str], exclude: str) -> list[tuple[int, Any]]:
    return [(task.number, task) for task in group_files(list_inputs(inputs, exclude))]


@timing("ReadRecords")
def _divide(task: ReadTask, settings: InputSettings, workers: int) -> list[tuple[str, Any]]:
    tasks = divide(task, settings, workers)
    return [(f"{task.number}.{number}", each) for number, each in enumerate(tasks)]


def _read(task: ReadTask, settings: InputSettings, language: str | None = None) -> Iterator[Any]:
    # The stages that take each table are timed too, so their time is not counted here.
    with timing("ReadRecords"):
        for number, batch in enumerate(_batches(task, settings, get_language(language) if language else None)):
            if number % task.readers != task.turn:
                continue
            order = (task.number, task.range_number, number)
            is_first = task.range_number == number == 0
            notes = reading_notes([record for _, record in batch])
            yield TaggedOutput(
                "notes", notes | {"order": order, "inputs": describe_inputs(task.files if is_first else ())}
            )
            table = with_order(records_table(batch, settings.keep_fields), order)
            batch.clear()
            yield table


def _batches(task: ReadTask, settings: InputSettings, language: Language | None) -> Iterator[Batch]:
    batch: Batch = []
    size = 0
    for file in task.files:
        source = file.source
        for record in _records(task, file, settings, language):
            if size >= task.batch_bytes or len(batch) == _MOST_RECORDS:
                yield batch
                batch, size = [], 0
            name = record.old.source if record.old else source
            batch.append((name + shown_name(record.member) if record.member else name, record))
            size += record_bytes(record)
    yield batch


def _records(task: ReadTask, file: InputFile, settings: InputSettings, language: Language | None) -> Iterator[Record]:
    is_shared = task.readers > 1
    if task.file_range:
        records = read_range(file, settings, task.file_range)
    else:
        # Readers that take turns must all see the same records, even if a crawler is still adding to the file.
        records = read_records(file, settings, file.size if is_shared else None, language)
    for record in records:
        # The others may not meet this failure, and would not know that this reader's later turns are lost.
        if is_shared and record.is_failed_read:
            advice = "the same command resumes the run, and with --workers 1 it keeps what it can read of the file"
            raise TshegError(f"{file.source}: cannot be read ({record.detail}); {advice}")
        yield record
