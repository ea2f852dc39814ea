"""Where a network runs."""

import ctypes
import importlib.metadata
import sys

from tsheg.errors import TshegError, UsageError

_DEVICES = ("auto", "cpu", "cuda")


def check_device(name: str) -> None:
    if name not in _DEVICES:
        raise UsageError(f"unknown device {name!r}; choose from {', '.join(_DEVICES)}")


def choose_device(name: str) -> str:
    """`cpu` or `cuda`."""
    check_device(name)
    if name == "cpu" or (name == "auto" and not _may_have_gpu()):
        return "cpu"
    import torch

    if torch.cuda.is_available():
        return "cuda"
    if name == "cuda":
        raise TshegError("the device is set to cuda, but torch finds no GPU")
    return "cpu"


def _may_have_gpu() -> bool:
    """Asking torch would cost each process seconds and hundreds of MB."""
    # torch's build for AMD calls its GPUs cuda too.
    if "rocm" in importlib.metadata.version("torch"):
        return True
    try:
        return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False
