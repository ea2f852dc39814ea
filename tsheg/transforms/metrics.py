"""Beam counters of what the stages cost. Retries count again, so none of this reaches the manifest."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from apache_beam.metrics import Metrics

NAMESPACE = "tsheg"
SHUFFLED_BYTES = "shuffled_bytes"
_COUNTED = ContextVar("nanoseconds counted", default=0)


def count(name: str, amount: int) -> None:
    Metrics.counter(NAMESPACE, name).inc(amount)


@contextmanager
def timing(stage: str) -> Iterator[None]:
    """Adds the thread's CPU time, in microseconds, to the stage's counter. A stage within another counts as itself."""
    start = time.thread_time_ns() - _COUNTED.get()
    yield
    own = time.thread_time_ns() - _COUNTED.get() - start
    _COUNTED.set(_COUNTED.get() + own)
    count(stage, own // 1000)
