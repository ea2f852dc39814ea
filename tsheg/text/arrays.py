"""Runs of values laid one after another in a flat array."""

import numpy as np


def running_total(values: np.ndarray) -> np.ndarray:
    """Element i is the sum of the first i values."""
    total = np.zeros(len(values) + 1, np.int64)
    np.cumsum(values, out=total[1:])
    return total


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The integers of each range, one range after another."""
    offsets = running_total(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
