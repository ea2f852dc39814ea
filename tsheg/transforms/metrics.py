"""Beam counters of what the stages cost. Retries count again, so none of this reaches the manifest."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from apache_beam.metrics import Metrics

NAMESPACE = "tsheg"
SHUFFLED_BYTES = "shuffled_bytes"


def count(name: str, amount: int) -> None:
    Metrics.counter(NAMESPACE, name).inc(amount)


@contextmanager
def timing(stage: str) -> Iterator[None]:
    """Adds the thread's CPU time, in microseconds, to the stage's counter."""
    start = time.thread_time_ns()
    yield
    count(stage, (time.thread_time_ns() - start) // 1000)
