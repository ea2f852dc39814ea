"""Settings for a process that tsheg owns: the command line's, or a local worker's."""

import ctypes
import gc
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_process() -> None:
    """Call it before numpy or torch is imported."""
    # The matrices are small: more threads only spin, and the pipeline has a worker for each core.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Each full collection walks the million objects of torch and Beam, and the stages make almost no cycles.
    gc.set_threshold(200_000, 20, 20)
    if platform.libc_ver()[0] == "glibc":
        # By default each freed array goes back to the kernel, which must then map and zero the next one.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 128 << 20)
