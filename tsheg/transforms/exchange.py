"""The one way in which parts learn of each other: Arrow blocks, grouped by address."""

import os
import pickle
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa
from apache_beam.options.pipeline_options import PipelineOptions

from tsheg.transforms.metrics import SHUFFLED_BYTES, count, timing
from tsheg.transforms.parts import Part, Stage, with_common_partitions

Letter = tuple[int, str, pa.Table]
"""An address (a part's number or a partition), a topic and rows."""
Inbox = dict[str, pa.Table]
"""All rows that came to one address, by topic, in no fixed order."""

_PART = ""


class ExchangeOptions(PipelineOptions):
    @classmethod
    def _add_argparse_args(cls, parser: Any) -> None:
        parser.add_argument(
            "--spill_folder",
            help="A local folder that all workers see. Blocks wait there, and only their places are shuffled.",
        )


def letters(topic: str, table: pa.Table, addresses: np.ndarray) -> Iterator[Letter]:
    """Send each row to its address."""
    order = np.argsort(addresses, kind="stable")
    table = table.take(order)
    for address, start, size in zip(*np.unique(addresses[order], return_index=True, return_counts=True), strict=True):
        yield int(address), topic, table.slice(start, size)


def by_key(topic: str, table: pa.Table, keys: np.ndarray, partitions: int) -> Iterator[Letter]:
    """Send rows with the same uint64 hash to the same partition."""
    return letters(topic, table, ((keys >> np.uint64(32)) % np.uint64(partitions)).astype(np.int32))


@dataclass(eq=False, repr=False)
class Exchange(Stage):
    """Each part sends letters. Each relay takes one partition's and sends others. The last ones go to parts."""

    send: Callable[[Part], Iterable[Letter]]
    receive: Callable[[Part, Inbox], Part]
    relays: Sequence[Callable[[Inbox], Iterable[Letter]]] = ()

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        parts = with_common_partitions(parts)
        options = parts.pipeline.options
        spill = options.view_as(ExchangeOptions).spill_folder if options else None
        post = parts | "Send" >> beam.ParDo(_Post(self.send, spill))
        for number, relay in enumerate(self.relays):
            inboxes = post | f"Group{number}" >> beam.GroupByKey() | f"Open{number}" >> beam.MapTuple(_open)
            post = inboxes | f"Relay{number}" >> beam.ParDo(_Post(relay, spill))
        addressees = parts | "Wait" >> beam.ParDo(_Post(_post_part, spill))
        return (
            (post, addressees)
            | beam.Flatten()
            | beam.GroupByKey()
            | beam.MapTuple(_open)
            | "Receive" >> beam.Map(_receive, self.receive)
        )


def _post_part(part: Part) -> list[tuple[int, str, Any]]:
    return [(part.number, _PART, part)]


def _receive(inbox: dict[str, Any], receive: Callable[[Part, Inbox], Part]) -> Part:
    with timing(_stage_of(receive)):
        return receive(inbox.pop(_PART), inbox)


def _stage_of(function: Callable) -> str:
    return getattr(function, "func", function).__module__.rpartition(".")[2]


@beam.typehints.with_output_types(tuple[int, bytes])
class _Post(beam.DoFn):
    """Beam's local runner groups in the launcher's memory, which is why blocks can be spilled."""

    def __init__(self, write: Callable[[Any], Iterable[Letter]], spill: str | None) -> None:
        self._write, self._spill = write, spill

    def process(self, element: Any) -> Iterator[tuple[int, bytes]]:
        with timing(_stage_of(self._write)):
            written = list(self._write(element))
        with timing("exchange"):
            blocks = [(address, topic, _encode(content)) for address, topic, content in written]
        count(SHUFFLED_BYTES, sum(len(block) for _, _, block in blocks))
        if not self._spill or not blocks:
            yield from ((address, pickle.dumps((topic, block))) for address, topic, block in blocks)
            return
        path = os.path.join(self._spill, uuid.uuid4().hex)
        with open(path, "wb") as file:
            places = [(path, file.tell(), file.write(block)) for _, _, block in blocks]
        for (address, topic, _), place in zip(blocks, places, strict=True):
            yield address, pickle.dumps((topic, place))


def _encode(content: pa.Table | Part) -> bytes:
    if isinstance(content, Part):
        return pickle.dumps(content)
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd" if content.nbytes > 4096 else None, use_threads=False)
    with pa.ipc.new_stream(sink, content.schema, options=options) as writer:
        writer.write_table(content)
    return sink.getvalue().to_pybytes()


@timing("exchange")
def _open(_: int, envelopes: Iterable[bytes]) -> dict[str, Any]:
    blocks = defaultdict(list)
    for topic, block in map(pickle.loads, envelopes):
        if not isinstance(block, bytes):
            path, start, size = block
            with open(path, "rb") as file:
                file.seek(start)
                block = file.read(size)
        blocks[topic].append(block)
    return {topic: _decode(topic, contents) for topic, contents in blocks.items()}


def _decode(topic: str, blocks: list[bytes]) -> pa.Table | Part:
    if topic == _PART:
        return pickle.loads(blocks[0])
    options = pa.ipc.IpcReadOptions(use_threads=False)
    return pa.concat_tables(pa.ipc.open_stream(block, options=options).read_all() for block in blocks).combine_chunks()
