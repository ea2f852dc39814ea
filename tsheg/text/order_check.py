"""A quick check that a long text is normal already, from a rank for each character."""

import sys
from collections.abc import Callable

import numpy as np

from tsheg.text.arrays import code_points
from tsheg.text.kernels import kernel
from tsheg.text.memo import Memo

_NEVER = -1


class OrderCheck:
    """A text passes if each character has a rank, and none but rank 0 follows a higher one."""

    def __init__(self, rank_of: Callable[[str], int | None]) -> None:
        self._rank_of, self._memo = rank_of, Memo(np.int16)

    def passes(self, text: str) -> bool:
        codes = code_points(text)
        return _is_in_order(codes, self._memo.covering(codes, sys.maxunicode + 1, self._ranks))

    def _ranks(self, codes: np.ndarray) -> list[int]:
        return [_NEVER if rank is None else rank for rank in map(self._rank_of, map(chr, codes.tolist()))]


@kernel
def _is_in_order(codes: np.ndarray, ranks: np.ndarray) -> bool:
    previous, is_wrong = 0, False
    for at in range(len(codes)):
        rank = ranks[np.uint32(codes[at])]
        is_wrong |= (rank != 0) & (rank < previous)
        previous = rank
    return not is_wrong
