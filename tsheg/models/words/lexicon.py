"""The known words, by their hashes."""

from typing import NamedTuple

import numpy as np

from tsheg.text.kernels import helper, kernel

_HALF, _FILTER_BITS = np.uint64(32), 20


class Lexicon(NamedTuple):
    """A hash table of the known words. Its size is a power of two, and it is never full."""

    fingerprints: np.ndarray
    """The top 32 bits of a word's hash."""
    classes: np.ndarray
    """How common the word is, and how reliably its syllables are that word. 0 marks a free row."""
    may_hold: np.ndarray
    """A bit for each start of a fingerprint. Most runs of syllables are no word, and this says so at once."""

    @classmethod
    def of(cls, fingerprints: np.ndarray, classes: np.ndarray) -> "Lexicon":
        size = 1 << (2 * len(fingerprints) + 1).bit_length()
        may_hold = np.zeros(1 << _FILTER_BITS, bool)
        may_hold[fingerprints >> (32 - _FILTER_BITS)] = True
        lexicon = cls(np.zeros(size, np.uint32), np.zeros(size, np.uint8), np.packbits(may_hold, bitorder="little"))
        _fill(lexicon, fingerprints.copy(), classes.copy())
        return lexicon


@helper
def _find_row(lexicon: Lexicon, fingerprint: np.uint64) -> np.uint64:
    """The row that holds the fingerprint, or else the free row where it would go."""
    mask = np.uint64(len(lexicon.fingerprints) - 1)
    row = fingerprint & mask
    while lexicon.fingerprints[row] != fingerprint and lexicon.classes[row]:
        row = (row + np.uint64(1)) & mask
    return row


@helper
def may_be_known(lexicon: Lexicon, word: np.uint64) -> bool:
    bit = word >> np.uint64(64 - _FILTER_BITS)
    return lexicon.may_hold[bit >> np.uint64(3)] >> (bit & np.uint64(7)) & np.uint64(1) != 0


@helper
def class_of(lexicon: Lexicon, word: np.uint64) -> np.uint64:
    """0 if the word is unknown."""
    return np.uint64(lexicon.classes[_find_row(lexicon, word >> _HALF)])


@kernel
def _fill(lexicon: Lexicon, fingerprints: np.ndarray, classes: np.ndarray) -> None:
    for entry in range(len(fingerprints)):
        row = _find_row(lexicon, np.uint64(fingerprints[entry]))
        lexicon.fingerprints[row], lexicon.classes[row] = fingerprints[entry], classes[entry]
