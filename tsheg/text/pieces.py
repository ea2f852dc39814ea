"""Texts cut into millions of pieces, without a Python string for each."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tsheg.text.arrays import list_array, running_total

PIECES = pa.list_(pa.dictionary(pa.int32(), pa.string()))
"""Each text's pieces as a column of a table. It reads as lists of strings, and holds each spelling once."""
_WIDE = ("utf-32-le", "surrogatepass")


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode(*_WIDE), "<u4")


def _strings(pieces: pa.LargeBinaryArray) -> list[str]:
    """Decoded at once, as a call of the codec costs far more than a slice."""
    _, offsets, content = pieces.buffers()
    edges = np.frombuffer(offsets, np.int64, len(pieces) + 1)
    text = str(content[: edges[-1]], *_WIDE)
    return [text[start:end] for start, end in itertools.pairwise((edges // 4).tolist())]


@dataclass(frozen=True)
class Pieces:
    spellings: list[str]
    """The distinct pieces, as they first appear."""
    ids: np.ndarray
    """For each piece, the index of its spelling."""
    text_starts: np.ndarray
    """The index of each text's first piece, then the number of pieces."""

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]]) -> "Pieces":
        """From the pieces of each text."""
        index: dict[str, int] = defaultdict(itertools.count().__next__)
        ids: list[int] = []
        starts = [0]
        for pieces in texts:
            ids += map(index.__getitem__, pieces)
            starts.append(len(ids))
        return cls(list(index), np.array(ids, np.int32), np.array(starts))

    @classmethod
    def cut(cls, codes: np.ndarray, lengths: Sequence[int], cuts: np.ndarray) -> "Pieces":
        """From the code points of texts of these `lengths`, one after another, and the offsets to cut them at."""
        text_edges = running_total(np.array(lengths, np.int64))
        is_edge = np.zeros(len(codes) + 1, bool)
        is_edge[cuts] = is_edge[text_edges] = True
        edges = np.flatnonzero(is_edge)
        buffers = [None, pa.py_buffer(edges * codes.itemsize), pa.py_buffer(codes)]
        encoded = pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers).dictionary_encode()
        return cls(_strings(encoded.dictionary), encoded.indices.to_numpy(), np.searchsorted(edges, text_edges))

    @classmethod
    def from_arrow(cls, column: pa.ChunkedArray) -> "Pieces":
        """From a column of the type `PIECES`."""
        lists = column.combine_chunks()
        pieces = lists.flatten()
        counts = lists.value_lengths().fill_null(0).to_numpy()
        return cls(pieces.dictionary.to_pylist(), pieces.indices.to_numpy(), running_total(counts))

    def starts(self) -> np.ndarray:
        """Where each piece starts, if the texts are joined with nothing between them."""
        return running_total(np.array(list(map(len, self.spellings)), np.int64)[self.ids])[:-1]

    def to_arrow(self) -> pa.ListArray:
        pieces = pa.DictionaryArray.from_arrays(pa.array(self.ids, pa.int32()), pa.array(self.spellings, pa.string()))
        return list_array(pieces, np.diff(self.text_starts))

    def to_lists(self) -> list[list[str]]:
        flat = np.array(self.spellings, object)[self.ids].tolist()
        return [flat[start:end] for start, end in itertools.pairwise(self.text_starts.tolist())]
