"""Where a network runs, and whether torch is there. Only training and the GPU need it."""

import ctypes
import importlib.metadata
import logging
import sys
from functools import cache

from tsheg.errors import TshegError, UsageError

log = logging.getLogger(__name__)

_DEVICES = ("auto", "cpu", "cuda")
_INSTALL_TORCH = 'install the torch extra: pip install "tsheg[torch]"'


def check_device(name: str) -> None:
    if name not in _DEVICES:
        raise UsageError(f"unknown device {name!r}; choose from {', '.join(_DEVICES)}")


def choose_device(name: str) -> str:
    """`cpu` or `cuda`. `auto` falls back to the CPU; `cuda` fails if torch or a GPU is missing."""
    check_device(name)
    if name == "cpu" or (name == "auto" and not _may_have_gpu()):
        return "cpu"
    if name == "auto" and not _can_import_torch():
        _warn_of_idle_gpu()
        return "cpu"
    require_torch("the cuda device")
    import torch

    if torch.cuda.is_available():
        return "cuda"
    if name == "cuda":
        raise TshegError("the device is set to cuda, but torch finds no GPU")
    return "cpu"


def device_for_workers(name: str) -> str:
    """What a local run's launcher tells its workers. Any error or warning is given here, once, and not by each."""
    if name == "auto" and _torch_version():
        return name
    # Only one worker sees each GPU, and the others use their cores.
    return "auto" if choose_device(name) == "cuda" else "cpu"


def require_torch(purpose: str) -> None:
    """Fail with the way to install torch, if it is missing. `purpose` is what the message says needs it."""
    if not _can_import_torch():
        raise TshegError(f"{purpose} needs torch; {_INSTALL_TORCH}")


def _can_import_torch() -> bool:
    try:
        import torch  # noqa: F401
    except ModuleNotFoundError as error:
        # A torch that lacks a module of its own is broken, and its error says more than ours would.
        if error.name != "torch":
            raise
        return False
    return True


@cache
def _warn_of_idle_gpu() -> None:
    """Cached, so that a process says it once however many models it loads."""
    log.warning("this machine has a GPU but no torch, so the CPU is used; to use the GPU, %s", _INSTALL_TORCH)


def _may_have_gpu() -> bool:
    """Asking torch would cost each process seconds and hundreds of MB."""
    # torch's build for AMD calls its GPUs cuda too.
    if "rocm" in _torch_version():
        return True
    try:
        return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def _torch_version() -> str:
    """Empty if torch is not installed."""
    try:
        return importlib.metadata.version("torch")
    except importlib.metadata.PackageNotFoundError:
        return ""
