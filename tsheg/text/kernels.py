"""The decorators of the loops that numba compiles.

A kernel allocates nothing: its caller passes the arrays to fill. That keeps its first compilation short, and spares it
numba's reference counts, which cost more than a small loop does. Arithmetic is never reordered, so every machine gives
the same result. numba cannot always follow `:=`, so kernels do without it.

numba notices a change only in a kernel's own file. After editing a helper that another file uses, delete the `*.nbi`
files in `__pycache__`.
"""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable)
as_int = cast("Callable[[Any], int]", np.int64)
"""In a kernel, a plain integer of any other number. Given a constant, numba would compile a second copy of a step."""
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """For a loop that Python calls. It is compiled at its first call, and the result is kept on disk."""
    compiled = _kept_on_disk(function, nogil=True, **_OPTIONS)
    # Before numba reads its cache it imports its whole compiler, which takes longer than most commands do. Code that
    # allocates nothing needs none of that. A numba without these private names only starts more slowly.
    with suppress(AttributeError):
        cache = compiled._cache  # type: ignore[attr-defined]
        cache.load_overload = partial(_load_without_compiler, cache._load_overload, cache.load_overload)
    return compiled


def _load_without_compiler(load: Callable, load_as_numba_would: Callable, *arguments: Any) -> Any:
    try:
        return load(*arguments)
    except Exception:
        return load_as_numba_would(*arguments)


def training_kernel(function: Function) -> Function:
    """For one that only training calls. It may allocate, and its sums may be reordered."""
    return _kept_on_disk(function, fastmath=True)


def _kept_on_disk(function: Function, **options: Any) -> Function:
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:
        # Neither the package's folder nor the user's cache can be written to, so each process compiles its own.
        return njit(**options)(function)


def helper(function: Function) -> Function:
    """For a step that only kernels call. It becomes part of each."""
    return njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def subroutine(function: Function) -> Function:
    """For a long or rare step that only kernels call. They share one copy."""
    return njit(no_cpython_wrapper=True, **_OPTIONS)(function)


class _Notice(event.Listener):
    """Tells someone at a terminal why a first run is slow."""

    is_given = False

    def on_start(self, started: Any) -> None:
        if not self.is_given and started.data["dispatcher"].__module__.startswith("tsheg."):
            self.is_given = True
            level = logging.INFO if os.isatty(2) else logging.DEBUG
            logging.getLogger(__name__).log(
                level, "compiling for this machine, which takes some seconds the first time"
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())
