"""Settings for a process that tsheg owns: the command line's, or a local worker's."""

import gc
import os


def tune_process() -> None:
    """Call it before numpy or torch is imported."""
    # The matrices are small: more threads only spin, and the pipeline has a worker for each core.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Each full collection walks the million objects of torch and Beam, and the stages make almost no cycles.
    gc.set_threshold(200_000, 20, 20)
