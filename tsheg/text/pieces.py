"""Texts cut into millions of pieces, without a Python string for each."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tsheg.text.arrays import code_points, edges_of, list_array, running_total
from tsheg.text.kernels import kernel
from tsheg.text.spellings import LENGTH, STRING, Spellings

PIECES = pa.list_(pa.dictionary(pa.int32(), pa.string()))
"""Each text's pieces as a column of a table. It reads as lists of strings, and holds each spelling once."""


def _words() -> Spellings:
    return Spellings.shared("words")


@dataclass(frozen=True)
class Pieces:
    spellings: Spellings
    ids: np.ndarray
    """For each piece, the id of its spelling."""
    text_starts: np.ndarray
    """The index of each text's first piece, then the number of pieces."""

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]]) -> "Pieces":
        """From the pieces of each text."""
        texts, spellings = list(texts), _words()
        return cls(spellings, spellings.ids_of(list(itertools.chain.from_iterable(texts))), edges_of(texts))

    @classmethod
    def cut(cls, texts: Sequence[str], cuts: np.ndarray) -> "Pieces":
        """From the offsets at which to cut the joined texts, in any order."""
        text_edges = edges_of(texts)
        is_edge = np.zeros(text_edges[-1] + 1, bool)
        is_edge[cuts] = is_edge[text_edges] = True
        return cls.between(code_points("".join(texts)), np.flatnonzero(is_edge), text_edges)

    @classmethod
    def between(cls, codes: np.ndarray, edges: np.ndarray, text_edges: np.ndarray) -> "Pieces":
        """From the code points of the joined texts. The pieces' edges ascend, and include those of the texts."""
        spellings = _words()
        return cls(spellings, spellings.ids_between(codes, edges), edges.searchsorted(text_edges))

    @classmethod
    def from_arrow(cls, column: pa.ChunkedArray, spellings: Spellings | None = None) -> "Pieces":
        """From a column of the type `PIECES`."""
        lists, spellings = column.combine_chunks(), _words() if spellings is None else spellings
        pieces = lists.flatten()
        counts = lists.value_lengths().fill_null(0).to_numpy()
        ids = spellings.ids_of(pieces.dictionary.to_numpy(zero_copy_only=False).tolist())
        return cls(spellings, ids.take(pieces.indices.to_numpy()), running_total(counts))

    def starts(self) -> np.ndarray:
        """Where each piece starts, if the texts are joined with nothing between them."""
        return running_total(self.spellings.values(LENGTH, self.ids))[:-1]

    def to_arrow(self) -> pa.ListArray:
        distinct, indices = renumbered(self.ids, len(self.spellings))
        pieces = pa.DictionaryArray.from_arrays(indices, pa.array(self.spellings.strings(distinct), pa.string()))
        return list_array(pieces, np.diff(self.text_starts))

    def to_lists(self) -> list[list[str]]:
        strings, spans = self.spellings.table(STRING, self.ids), itertools.pairwise(self.text_starts.tolist())
        return [strings.take(self.ids[start:end]).tolist() for start, end in spans]


def renumbered(ids: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct ids as they first appear, and the place among those of each id. All are under `size`."""
    distinct, indices = np.empty(min(size, len(ids)), np.int32), np.empty(len(ids), np.int32)
    return distinct[: _renumber(ids, np.zeros(size, np.int32), distinct, indices)], indices


@kernel
def _renumber(ids: np.ndarray, rank_of_id: np.ndarray, distinct: np.ndarray, indices: np.ndarray) -> int:
    """A rank is a place plus one, so that 0 is an id that has not appeared yet."""
    count = 0
    for at in range(len(ids)):
        if not rank_of_id[ids[at]]:
            distinct[count] = ids[at]
            count += 1
            rank_of_id[ids[at]] = count
        indices[at] = rank_of_id[ids[at]] - 1
    return count
