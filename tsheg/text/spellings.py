"""A number for each distinct piece of text, so that Python need look at each only once in a process."""

import itertools
import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import DTypeLike

from tsheg.text.arrays import code_points, edges_of
from tsheg.text.kernels import as_int, helper, kernel
from tsheg.text.memo import Memo

# Past either limit a table is left to its present users and a new one is begun, so that memory stays bounded.
_MOST_SPELLINGS, _MOST_CHARACTERS = 200_000, 4_000_000
_FREE = -1
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_IN_USE: dict[Hashable, "Spellings"] = {}


@dataclass(frozen=True, eq=False)
class Fact:
    """Something that depends on a spelling alone. It is worked out once, so make each `Fact` once."""

    compute: Callable[["Spellings", np.ndarray], Any]
    """The values for some ids."""
    dtype: DTypeLike
    width: int | None = None
    """For a fact that is a row of values."""

    @classmethod
    def of_spelling(cls, function: Callable[[str], Any], dtype: DTypeLike, width: int | None = None) -> "Fact":
        return cls(lambda spellings, ids: list(map(function, spellings.strings(ids))), dtype, width)


class Spellings:
    """An id depends on what the process has read before, so no result may depend on ids or on their order."""

    def __init__(self, language: Any = None) -> None:
        self.language = language
        """For the facts that need one."""
        self._strings: list[str] = []
        # Spelling i is `_codes[_edges[i] : _edges[i + 1]]`. `_slots` is a hash table of ids, at most half full.
        self._codes, self._edges = np.empty(1 << 14, np.int32), np.zeros((1 << 11) + 1, np.int64)
        self._slots = np.full(1 << 12, _FREE, np.int32)
        self._memos: WeakKeyDictionary[Fact, Memo] = WeakKeyDictionary()
        self._turn = threading.Lock()

    @classmethod
    def shared(cls, purpose: str, language: Any = None) -> "Spellings":
        """The process's table for one kind of piece, such as a language's tokens."""
        spellings = _IN_USE.get((purpose, language))
        if spellings is None or len(spellings) > _MOST_SPELLINGS or spellings._edges[len(spellings)] > _MOST_CHARACTERS:
            spellings = _IN_USE[purpose, language] = cls(language)
        return spellings

    def __len__(self) -> int:
        return len(self._strings)

    def __getitem__(self, spelling_id: int) -> str:
        return self._strings[spelling_id]

    def strings(self, ids: np.ndarray) -> list[str]:
        return list(map(self._strings.__getitem__, ids.tolist()))

    def table(self, fact: Fact, ids: np.ndarray) -> np.ndarray:
        """The fact by id. It is right for `ids`, and may not be for others."""
        memo = self._memos.get(fact) or self._memos.setdefault(fact, Memo(fact.dtype, fact.width))
        return memo.covering(ids, len(self._strings), partial(fact.compute, self))

    def values(self, fact: Fact, ids: np.ndarray) -> np.ndarray:
        """The fact for each of `ids`."""
        return self.table(fact, ids).take(ids, axis=0)

    def ids_of(self, strings: Sequence[str]) -> np.ndarray:
        return self.ids_between(code_points("".join(strings)), edges_of(strings))

    def ids_between(self, codes: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """The id of each piece of `codes`, from one edge to the next."""
        ids, done = np.empty(len(edges) - 1, np.int32), 0
        with self._turn:
            try:
                while True:
                    arrays = (self._slots, self._codes, self._edges)
                    done, count = _number_pieces(codes, edges, done, ids, *arrays, len(self._strings))
                    self._add_strings(count)
                    if done == len(ids):
                        return ids
                    self._make_room(int(edges[done + 1] - edges[done]))
            except BaseException:
                # After Ctrl-C the hash table may hold spellings that have no string.
                self._slots[self._slots >= len(self._strings)] = _FREE
                raise

    def _add_strings(self, count: int) -> None:
        if count > len(self._strings):
            edges = self._edges[len(self._strings) : count + 1]
            # Decoded at once, as a call of the codec costs far more than a slice.
            text = str(self._codes[edges[0] : edges[-1]].astype("<u4").data, "utf-32-le", "surrogatepass")
            self._strings += [text[start:end] for start, end in itertools.pairwise((edges - edges[0]).tolist())]

    def _make_room(self, length: int) -> None:
        """For one more spelling of that length."""
        count = len(self._strings)
        if (needed := self._edges[count] + length) > len(self._codes):
            self._codes = np.pad(self._codes, (0, needed))
        if count + 1 == len(self._edges):
            edges, slots = np.pad(self._edges, (0, count)), np.full(2 * len(self._slots), _FREE, np.int32)
            # Numbering the known spellings again fills the larger hash table, and changes nothing else.
            _number_pieces(self._codes, self._edges, 0, np.empty(count, np.int32), slots, self._codes, edges, 0)
            self._edges, self._slots = edges, slots


LENGTH = Fact.of_spelling(len, np.int32)
STRING = Fact(Spellings.strings, object)


@helper
def _is_spelled(piece: np.ndarray, known: np.ndarray) -> bool:
    if len(piece) != len(known):
        return False
    for at in range(len(piece)):  # noqa: SIM110
        if piece[at] != known[at]:
            return False
    return True


@helper
def _first_slot(piece: np.ndarray, slot_count: int) -> int:
    hashed = np.uint64(0)
    at = 0
    while at < len(piece):
        hashed = ((hashed ^ (hashed >> np.uint64(29))) + np.uint64(piece[at])) * _MULTIPLIER
        at += 1
    return as_int(hashed >> np.uint64(33)) & (slot_count - 1)


@kernel
def _number_pieces(
    codes: np.ndarray,
    edges: np.ndarray,
    first: int,
    ids: np.ndarray,
    slots: np.ndarray,
    known_codes: np.ndarray,
    known_edges: np.ndarray,
    count: int,
) -> tuple[int, int]:
    """Fill `ids` from `first` on, adding to the `count` known spellings for as long as there is room.

    Returns how many pieces have an id, and the new count.
    """
    for number in range(first, len(ids)):
        piece = codes[edges[number] : edges[number + 1]]
        slot = _first_slot(piece, len(slots))
        while slots[slot] != _FREE:
            known = np.uint32(slots[slot])
            if _is_spelled(piece, known_codes[known_edges[known] : known_edges[known + 1]]):
                break
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] == _FREE:
            start = known_edges[count]
            if count + 1 == len(known_edges) or start + len(piece) > len(known_codes):
                return number, count
            for at in range(len(piece)):
                known_codes[start + at] = piece[at]
            slots[slot], known_edges[count + 1] = count, start + len(piece)
            count += 1
        ids[number] = slots[slot]
    return len(ids), count
