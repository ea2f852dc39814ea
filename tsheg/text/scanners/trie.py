"""A list of words that a kernel can follow a character at a time.

It is a hash table in one array. A node is the number of its slot, which holds its parent, its character, and in the
lowest bit whether a word ends there. A free slot holds 0.
"""

from collections.abc import Collection

import numpy as np

from tsheg.text.arrays import code_points, edges_of
from tsheg.text.hashes import SPREAD
from tsheg.text.kernels import as_int, helper, kernel

ROOT = 1 << 40
_CODE_BITS = 21


def build_trie(words: Collection[str]) -> np.ndarray:
    codes = code_points("".join(words))
    trie = np.zeros(2 << len(codes).bit_length(), np.int64)
    _add_words(trie, codes, edges_of(words))
    return trie


@helper
def _entry(parent: int, code: int) -> int:
    return ((parent + 1) << _CODE_BITS | code) << 1


@helper
def child(trie: np.ndarray, parent: int, code: int) -> int:
    """The node after one more character. If no word goes on so, it is a free slot."""
    entry, mask = _entry(parent, code), len(trie) - 1
    slot = as_int(np.uint64(entry) * SPREAD >> np.uint64(36)) & mask
    while trie[slot] and trie[slot] & ~1 != entry:
        slot = (slot + 1) & mask
    return slot


@helper
def ends_word(trie: np.ndarray, node: int) -> bool:
    return trie[node] & 1 == 1


@kernel
def _add_words(trie: np.ndarray, codes: np.ndarray, edges: np.ndarray) -> None:
    for word in range(len(edges) - 1):
        parent = as_int(ROOT)
        for at in range(edges[word], edges[word + 1]):
            node = child(trie, parent, codes[at])
            trie[node] |= _entry(parent, codes[at]) | (at + 1 == edges[word + 1])
            parent = node


@helper
def longest_word_end(trie: np.ndarray, codes: np.ndarray, start: int) -> int:
    """The end of the longest word that starts there, or 0. No word may hold a line feed."""
    node, end = child(trie, ROOT, codes[start]), 0
    while trie[node]:
        start += 1
        if ends_word(trie, node):
            end = start
        node = child(trie, node, codes[start])
    return end
