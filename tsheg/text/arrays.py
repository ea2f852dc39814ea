"""Runs of values laid one after another in a flat array."""

from collections.abc import Collection, Sized
from itertools import accumulate

import numpy as np
import pyarrow as pa


def code_points(text: str) -> np.ndarray:
    # numpy holds a string as its code points, and pads an empty one.
    return np.array([text]).view(np.int32)[: len(text)]


def edges_of(parts: Collection[Sized]) -> np.ndarray:
    """Where each string or list starts, and the last ends, if they are joined."""
    return np.fromiter(accumulate(map(len, parts), initial=0), np.int64, len(parts) + 1)


def running_total(values: np.ndarray) -> np.ndarray:
    """Element i is the sum of the first i values."""
    total = np.zeros(len(values) + 1, np.int64)
    np.add.accumulate(values, dtype=np.int64, out=total[1:])
    return total


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The integers of each range, one range after another."""
    offsets = running_total(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def places_in_runs(is_first: np.ndarray) -> np.ndarray:
    """How far each element is from the start of its run. The first element must start one."""
    return np.arange(len(is_first)) - np.flatnonzero(is_first)[np.cumsum(is_first) - 1]


def list_array(values: np.ndarray | pa.Array, lengths: np.ndarray) -> pa.ListArray:
    """The values as one list for each of `lengths`."""
    return pa.ListArray.from_arrays(running_total(lengths).astype(np.int32), values)


def flatten(column: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """A list column's values, and the length of each list."""
    lists = column.combine_chunks()
    return lists.flatten().to_numpy(), lists.value_lengths().to_numpy()


def grouped(keys: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Each distinct key, with the ascending places that have it."""
    order = np.argsort(keys, kind="stable")
    in_order = keys[order]
    groups = np.split(order, np.flatnonzero(in_order[1:] != in_order[:-1]) + 1)
    return [(int(keys[group[0]]), group) for group in groups if len(group)]


def bucket_numbers(hashes: np.ndarray, buckets: int) -> np.ndarray:
    """For uint64 hashes, and under 65,536 buckets. A word's low bits are its class, so the high ones decide."""
    return ((hashes >> np.uint64(32)) * np.uint64(buckets) >> np.uint64(32)).astype(np.uint16)


def sums_before_and_after(values: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each value, the sum of the earlier ones with its owner, and of the later ones. `owners` ascend."""
    total = running_total(values)
    first, after_last = np.searchsorted(owners, owners), np.searchsorted(owners, owners, side="right")
    return total[:-1] - total[first], total[after_last] - total[1:]


def places_in_sorted(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Where each value is in `known`, which is sorted and not empty. One that is not there gets a neighbour's place."""
    return np.minimum(np.searchsorted(known, values), len(known) - 1)


def is_in_sorted(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    return known[places_in_sorted(values, known)] == values
