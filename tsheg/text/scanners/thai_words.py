"""Cutting runs of Thai letters into the fewest words of PyThaiNLP's dictionary, where its `newmm` would cut them.

A word may start and end only between *clusters*: a consonant with the vowels and marks that cannot leave it.
"""

import itertools
from functools import cache

import numpy as np

from tsheg.text.kernels import as_int, helper, kernel, subroutine
from tsheg.text.scanners.alphabet import OWN_BITS
from tsheg.text.scanners.trie import ROOT, build_trie, child, ends_word
from tsheg.text.spellings import Fact, Spellings
from tsheg.text.thai import import_pythainlp

CONSONANT, *OTHER_BITS = OWN_BITS
LONGEST_RUN = 500
# Once this many words overlap, only the shortest is tried at each further place.
_MOST_RIVALS = 50
# A chunk's cuts are the bits of one number.
_LONGEST_CHUNK = 62
_FIRST_LEADING_VOWEL, _LAST_LEADING_VOWEL, _SHORT_A, _LONG_A, _AM, _SILENCER = map(ord, "เไะาำ์")
_SILENCER_REACH = 4


@cache
def _dictionary() -> np.ndarray:
    import_pythainlp()
    from pythainlp.corpus import thai_words

    return build_trie([word.strip() for word in thai_words()])


def _cluster_cuts(spellings: Spellings, ids: np.ndarray) -> list[int]:
    import_pythainlp()
    from pythainlp.tokenize.tcc_p import segment

    chunks = (chunk[:_LONGEST_CHUNK] for chunk in spellings.strings(ids))
    return [sum(1 << end for end in itertools.accumulate(map(len, segment(chunk)))) for chunk in chunks]


_CLUSTER_CUTS = Fact(_cluster_cuts, np.int64)


def cut_runs(codes: np.ndarray, classes: np.ndarray, pieces: np.ndarray, is_run: np.ndarray) -> np.ndarray:
    """The edges of the `pieces`, with those of the words in each run."""
    # PyThaiNLP finds the clusters. It is slow, so it is asked about short chunks, and about each only once.
    chunks = np.empty(len(codes) + 1, np.int64)
    chunks = chunks[: _find_chunks(codes, classes, pieces, is_run, chunks)]
    spellings = Spellings.shared("Thai chunks")
    may_cut = np.zeros(len(codes) + 1, bool)
    _mark_cuts(chunks, spellings.values(_CLUSTER_CUTS, spellings.ids_between(codes, chunks)), may_cut)

    edges, words = np.empty(len(codes) + 1, np.int64), np.empty((LONGEST_RUN + _MOST_RIVALS + 1, 2), np.int64)
    best = np.empty((LONGEST_RUN + 1, 2), np.int64)
    return edges[: _find_words(codes, classes, pieces, is_run, may_cut, _dictionary(), words, best, edges)]


@kernel
def _find_chunks(
    codes: np.ndarray, classes: np.ndarray, pieces: np.ndarray, is_run: np.ndarray, edges: np.ndarray
) -> int:
    edges[0], count = 0, 1
    for piece in range(len(pieces) - 1):
        for at in range(pieces[piece] + 1, pieces[piece + 1] + 1):
            is_full = at - edges[count - 1] == _LONGEST_CHUNK
            if at == pieces[piece + 1] or (is_run[piece] and (is_full or _surely_starts_cluster(codes, classes, at))):
                edges[count] = at
                count += 1
    return count


@helper
def _surely_starts_cluster(codes: np.ndarray, classes: np.ndarray, at: int) -> bool:
    """A vowel that is written before its consonant does, and so does a sounded consonant after a final vowel."""
    before = codes[at - 1]
    if classes[at] & CONSONANT and (before == _SHORT_A or before == _LONG_A or before == _AM):  # noqa: SIM109
        for code in codes[at : at + _SILENCER_REACH]:  # noqa: SIM110
            if code == _SILENCER:
                return False
        return True
    return _FIRST_LEADING_VOWEL <= codes[at] <= _LAST_LEADING_VOWEL


@kernel
def _mark_cuts(chunks: np.ndarray, cuts: np.ndarray, may_cut: np.ndarray) -> None:
    for chunk in range(len(cuts)):
        for offset in range(1, min(chunks[chunk + 1] - chunks[chunk], _LONGEST_CHUNK) + 1):
            may_cut[chunks[chunk] + offset] = cuts[chunk] >> offset & 1


@kernel
def _find_words(
    codes: np.ndarray,
    classes: np.ndarray,
    pieces: np.ndarray,
    is_run: np.ndarray,
    may_cut: np.ndarray,
    dictionary: np.ndarray,
    words: np.ndarray,
    best: np.ndarray,
    edges: np.ndarray,
) -> int:
    """`words` and `best` are room to work in."""
    edges[0], count = 0, as_int(1)
    for piece in range(len(pieces) - 1):
        end = pieces[piece + 1]
        while edges[count - 1] < end:
            start = edges[count - 1]
            rest, may_cut_rest = codes[start:end], may_cut[start:]
            found = _overlapping_words(rest, may_cut_rest, dictionary, words) if is_run[piece] else 0
            if found:
                count += _fewest_words(words[:found], best, edges[count - 1 :])
            else:
                edges[count] = end
                if is_run[piece]:
                    edges[count] = start + _unknown_length(rest, classes[start:], may_cut_rest, dictionary)
                count += 1
    return count


@subroutine
def _overlapping_words(run: np.ndarray, may_cut: np.ndarray, dictionary: np.ndarray, words: np.ndarray) -> int:
    """List the start and end of each word that can be reached from the run's start, until one way on is left."""
    start, count = as_int(0), 0
    while True:
        node = as_int(ROOT)
        for end in range(start + 1, len(run) + 1):
            node = child(dictionary, node, run[end - 1])
            if not dictionary[node]:
                break
            if ends_word(dictionary, node) and may_cut[end]:
                words[count, 0], words[count, 1] = start, end
                count += 1
                if count > _MOST_RIVALS:
                    break
        nearest, furthest = len(run), 0
        for word in range(count):
            if words[word, 1] > start:
                nearest, furthest = min(nearest, words[word, 1]), max(furthest, words[word, 1])
        if nearest >= furthest:
            return count
        start = nearest


@subroutine
def _fewest_words(words: np.ndarray, best: np.ndarray, edges: np.ndarray) -> int:
    """Add to `edges[0]` the ends of the fewest words that reach furthest, the shorter first in a tie; count them.

    For each place, `best` gets how many words are needed from there, and where the first of them ends.
    """
    goal = 0
    for word in range(len(words)):
        goal = max(goal, words[word, 1])
    for place in range(goal + 1):
        best[place, 0] = 0 if place == goal else 2 * LONGEST_RUN
    for word in range(len(words) - 1, -1, -1):
        start, end = words[word, 0], words[word, 1]
        if best[end, 0] + 1 <= best[start, 0]:
            best[start, 0], best[start, 1] = best[end, 0] + 1, end
    for number in range(best[0, 0]):
        edges[number + 1] = edges[0] + best[edges[number] - edges[0], 1]
    return best[0, 0]


@subroutine
def _unknown_length(run: np.ndarray, classes: np.ndarray, may_cut: np.ndarray, dictionary: np.ndarray) -> int:
    """An unknown word lasts until a known one starts. One or two bare consonants are a word too often by chance."""
    for start in range(1, len(run)):
        node, end = child(dictionary, ROOT, run[start]), start + 1
        while may_cut[start] and dictionary[node]:
            is_bare = end - start <= 2 and classes[start] & classes[end - 1] & CONSONANT
            if ends_word(dictionary, node) and may_cut[end] and not is_bare:
                return start
            if end == len(run):
                break
            node, end = child(dictionary, node, run[end]), end + 1
    return len(run)
