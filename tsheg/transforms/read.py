"""Files to parts of raw records."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import apache_beam as beam
import pyarrow as pa

import tsheg
from tsheg.formats import storage
from tsheg.formats.corpus import kept_columns
from tsheg.formats.listing import InputFile, describe_inputs, list_inputs, shown_name
from tsheg.formats.notes import reading_notes
from tsheg.formats.readers import read_records
from tsheg.settings import InputSettings
from tsheg.transforms.parts import CHUNK_BITS, Part, Result, Spread, Stage, digest_of, new_source

RECORDS = pa.schema(
    [
        (name, pa.string())
        for name in ("source", "source_id", "url", "title", "date", "text", "unit", "reason", "detail")
    ]
    + [("position", pa.int64()), ("is_html", pa.bool_()), ("lines_are_sentences", pa.bool_())]
)
KEPT_PREFIX = "kept:"
"""Of the further columns of records that hold the fields which the user keeps."""
_SMALLEST_PART, _LARGEST_PART = 3 << 20, 48 << 20
_WANTED_PARTS = 256
_MOST_RECORDS = 50_000
_MOST_FILES = 5_000
_MOST_PARTITIONS = 20_000


@dataclass(frozen=True)
class ReadTask:
    """One large file, or a run of small ones."""

    number: int
    files: tuple[InputFile, ...]
    part_bytes: int
    partitions: int


def partition_count(text_bytes: int) -> int:
    part_bytes = _part_bytes(text_bytes)
    return min(math.ceil((text_bytes + 1) / (2 * part_bytes)), _MOST_PARTITIONS)


def _part_bytes(text_bytes: int) -> int:
    """Small parts keep a laptop's cores level; large ones keep a large corpus in few files."""
    part_bytes = _SMALLEST_PART
    while part_bytes * _WANTED_PARTS < text_bytes and 2 * part_bytes <= _LARGEST_PART:
        part_bytes *= 2
    return part_bytes


def plan_reading(files: Sequence[InputFile]) -> list[ReadTask]:
    total = sum(file.estimated_text_bytes for file in files)
    part_bytes, partitions = _part_bytes(total), partition_count(total)
    groups: list[list[InputFile]] = []
    size = 0
    for file in files:
        if not groups or size + file.estimated_text_bytes > part_bytes or len(groups[-1]) == _MOST_FILES:
            groups.append([])
            size = 0
        groups[-1].append(file)
        size += file.estimated_text_bytes
    tasks = [ReadTask(number, tuple(group), part_bytes, partitions) for number, group in enumerate(groups)]
    # A large file that is begun last keeps the other workers waiting.
    return sorted(tasks, key=lambda task: -sum(file.estimated_text_bytes for file in task.files))


def read_task(task: ReadTask, folder: str, settings: InputSettings, first_part: int) -> list[Part]:
    """A gzip file cannot be split, so one worker reads it and cuts it into parts for the others."""
    digest = digest_of(tsheg.__version__, task.files, task.part_bytes, settings)
    finished = f"{folder}/tasks/{digest}.json"

    def stage(chunk: int, rows: list[dict] | None) -> Part:
        part = Part(first_part + (task.number << CHUNK_BITS) + chunk, folder, digest, task.partitions)
        return part.advance("read", chunk, partial(_to_result, rows, task.files if chunk == 0 else (), settings))

    if count := storage.read_if_there(finished):
        with suppress(LookupError):
            return [stage(chunk, None) for chunk in range(json.loads(count))]
    parts = [stage(chunk, rows) for chunk, rows in enumerate(_chunks(task, settings))]
    storage.write(finished, json.dumps(len(parts)).encode())
    return parts


def _chunks(task: ReadTask, settings: InputSettings) -> Iterator[list[dict]]:
    rows: list[dict] = []
    size = 0
    for file in task.files:
        source = file.source
        for record in read_records(file, settings):
            if size >= task.part_bytes or len(rows) == _MOST_RECORDS:
                yield rows
                rows, size = [], 0
            rows.append(vars(record) | {"source": source + shown_name(record.member) if record.member else source})
            size += len(record.text.encode()) + sum(len(value.encode()) for value in record.kept_fields.values())
    yield rows


def _to_result(rows: list[dict] | None, files: Sequence[InputFile], settings: InputSettings) -> Result:
    if rows is None:
        raise LookupError("the part is gone, and its files must be read again")
    records = pa.Table.from_pylist(rows, RECORDS)
    for name, column in kept_columns(settings.keep_fields).items():
        values = pa.array([row["kept_fields"].get(name) for row in rows], pa.string())
        records = records.append_column(KEPT_PREFIX + column, values)
    return {"records": records}, reading_notes(rows) | {"inputs": describe_inputs(files)}


@dataclass(eq=False, repr=False)
class ReadRecords(Stage):
    """Start a pipeline from files, folders, globs or URLs. Every later stage keeps its tables under `folder`."""

    inputs: Sequence[str]
    folder: str
    settings: InputSettings = field(default_factory=InputSettings)
    exclude: str | None = None
    """A folder to leave out: the output, should it lie among the inputs."""

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        folder = storage.absolute(self.folder)
        return (
            begin
            | beam.Create([[storage.absolute(path) for path in self.inputs]])
            | "List" >> beam.Map(list_inputs, self.exclude or folder)
            | "Plan" >> beam.FlatMap(plan_reading)
            | "SpreadFiles" >> Spread()
            | "Read" >> beam.FlatMap(read_task, folder, self.settings, new_source(begin.pipeline))
            | "SpreadParts" >> Spread()
        )
