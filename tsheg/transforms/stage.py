"""What all stages share, and the shape of one that works on each table alone."""

from collections.abc import Callable, Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.utils.shared import Shared

from tsheg.models.folder import ModelFolder
from tsheg.transforms.metrics import timing
from tsheg.transforms.tables import as_table, order_of, with_order

TableFunction = Callable[[pa.Table], pa.Table]


class Stage(beam.PTransform):
    """Lets a PTransform be a dataclass, whose __init__ does not call Beam's."""

    def __post_init__(self) -> None:
        beam.PTransform.__init__(self)

    @property
    def name(self) -> str:
        return type(self).__name__


class TableStage(Stage):
    """A stage that turns each table into one table, and knows no storage."""

    def load(self) -> TableFunction:
        """The stage as a function, with its models loaded. A worker calls this once."""
        raise NotImplementedError

    def models(self) -> list[ModelFolder]:
        """With the stage's fields, these decide its results."""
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
