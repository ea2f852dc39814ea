"""Beam counters of what the stages cost. Retries count again, so none of this reaches the manifest."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from apache_beam.metrics import Metrics

NAMESPACE = "tsheg"
SHUFFLED_BYTES = "shuffled_bytes"
_COUNTED_NANOSECONDS = ContextVar("this thread's CPU time that some counter has been given", default=0)


def count(name: str, amount: int) -> None:
    Metrics.counter(NAMESPACE, name).inc(amount)


@contextmanager
def timing(name: str) -> Iterator[None]:
    """Add the CPU time of the block, in microseconds, to the counter `name`.

    If the block holds another timed block, that time goes to the inner counter only, so no time is counted twice.
    """
    started, counted_before = time.thread_time_ns(), _COUNTED_NANOSECONDS.get()
    yield
    elapsed = time.thread_time_ns() - started
    in_inner_blocks = _COUNTED_NANOSECONDS.get() - counted_before
    _COUNTED_NANOSECONDS.set(counted_before + elapsed)
    count(name, (elapsed - in_inner_blocks) // 1000)
