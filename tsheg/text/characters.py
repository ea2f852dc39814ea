"""A function of each character of a long text, at the speed of a table."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tsheg.text.arrays import code_points
from tsheg.text.kernels import kernel
from tsheg.text.memo import Memo


class CharacterTable:
    """The function is asked about each character once."""

    def __init__(self, function: Callable[[str], Any], dtype: DTypeLike) -> None:
        self._function, self._dtype, self._memo = function, dtype, Memo(dtype)

    def values(self, text: str) -> np.ndarray:
        return self.of_codes(code_points(text))

    def of_codes(self, codes: np.ndarray) -> np.ndarray:
        values = np.empty(len(codes), self._dtype)
        _look_up(codes, self._memo.covering(codes, sys.maxunicode + 1, self._of_new), values)
        return values

    def _of_new(self, codes: np.ndarray) -> list:
        return list(map(self._function, map(chr, codes.tolist())))


@kernel
def _look_up(codes: np.ndarray, table: np.ndarray, values: np.ndarray) -> None:
    for at in range(len(codes)):
        values[at] = table[np.uint32(codes[at])]
