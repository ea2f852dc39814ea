"""Matrix products on one thread. More BLAS threads only spin on matrices as small as ours."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_TURN = threading.Lock()


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit is the process's, so callers take turns."""
    with _TURN, _thread_pools().limit(limits=1, user_api="blas"):
        yield
