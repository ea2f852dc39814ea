"""What all stages share, and the shape of one that works on each table alone."""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from inspect import isclass
from typing import Any, Literal, get_args, get_origin

import apache_beam as beam
import pyarrow as pa
from apache_beam.utils.shared import Shared

from tsheg.errors import UsageError
from tsheg.formats.listing import InputFile
from tsheg.models.device import check_device
from tsheg.models.folder import ModelFolder
from tsheg.settings import Section
from tsheg.text.languages import get_language
from tsheg.transforms.metrics import timing
from tsheg.transforms.tables import as_table, order_of, with_order

TableFunction = Callable[[pa.Table], pa.Table]


class TableCoder(beam.coders.Coder):
    """Beam measures samples of every PCollection. Left to itself, it would pickle each sampled table to do so."""

    def encode(self, value: pa.Table) -> bytes:
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)

    def decode(self, encoded: bytes) -> pa.Table:
        return pickle.loads(encoded)

    def estimate_size(self, value: pa.Table) -> int:
        return value.get_total_buffer_size()


beam.coders.registry.register_coder(pa.Table, TableCoder)


class Stage(beam.PTransform):
    """A PTransform that is a dataclass. A wrong argument fails as the pipeline is built, and not on a worker."""

    def __post_init__(self) -> None:
        # A dataclass's __init__ does not call Beam's.
        beam.PTransform.__init__(self)
        for argument in fields(self) if is_dataclass(self) else ():
            try:
                _check_argument(argument.name, argument.type, getattr(self, argument.name))
            except UsageError as error:
                raise UsageError(f"{self.name}: {error}") from None

    def check_is_first(self, before: Any) -> None:
        if not isinstance(before, beam.pvalue.PBegin):
            raise UsageError(f"{self.name} starts a pipeline: write `pipeline | {self.name}(...)`")

    @property
    def name(self) -> str:
        return type(self).__name__


def _check_argument(name: str, declared: Any, value: Any) -> None:
    if name == "language" and value is not None:
        get_language(value)
    elif name == "device":
        check_device(value)
    elif get_origin(declared) is Literal and value not in get_args(declared):
        raise UsageError(f"unknown {name} {value!r}; choose from {', '.join(get_args(declared))}")
    elif isclass(declared) and issubclass(declared, Section | beam.PCollection) and not isinstance(value, declared):
        raise UsageError(f"`{name}` must be a {declared.__module__}.{declared.__name__}, not {type(value).__name__}")


class TableStage(Stage):
    """A stage that turns each table into one table, and knows no storage."""

    def load(self) -> TableFunction:
        """The stage as a function, with its models loaded. A worker calls this once."""
        raise NotImplementedError

    def models(self) -> list[ModelFolder]:
        """With the stage's fields, these decide its results."""
        return []

    def files(self) -> list[InputFile]:
        """Any others that it reads, which decide its results too."""
        return []

    def to_checkpoint(self, result: pa.Table) -> pa.Table:
        """What `Resumable` stores of a result. Text that the input holds too can be left out."""
        return result

    def from_checkpoint(self, stored: pa.Table, table: pa.Table) -> pa.Table:
        """The result for `table` again, from what was stored."""
        return stored

    def expand(self, tables: beam.PCollection) -> beam.PCollection:
        return tables | beam.ParDo(TableFn(self.name, self.load))


class TableFn(beam.DoFn):
    """The threads of a worker share one loaded function, and so one copy of its model on the CPU or the GPU."""

    def __init__(self, stage: str, load: Callable[[], TableFunction]) -> None:
        self._stage, self._load, self._shared = stage, load, Shared()

    def setup(self) -> None:
        with timing(self._stage):
            self._function = self._shared.acquire(self._load)

    def process(self, element: Any) -> Iterator[pa.Table]:
        table = as_table(element, self._stage)
        with timing(self._stage):
            result = self._function(table)
        yield with_order(result, order_of(table))
