"""The segmenter's inner loops: the best path through the possible words, and the perceptron's update.

Weights are integers, so a text's words are the same on every machine and in every batch.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

# What follows a token: more of its word, a word's end, or a fused particle that is a word of its own.
INSIDE, END, FUSED = 0, 1, 2
LONGEST_WORD = 8
LONGEST_UNKNOWN_WORD = 4
WEIGHT_BITS = 20
_SYLLABLE_FEATURES = 13
_WORD_FEATURES = 7
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Syllables(NamedTuple):
    """A value for each token. Two tokens of padding stand at each end."""

    keys: np.ndarray
    stems: np.ndarray
    """The hash of the syllable without its last letters, if they could be a fused particle; else its key."""
    particles: np.ndarray
    """0, or which particle that would be."""
    joins: np.ndarray
    """Whether a word can run on into the next token."""


class Lexicon(NamedTuple):
    """An open-addressing table from a word's fingerprint to its class: how common, and how reliably a word."""

    fingerprints: np.ndarray
    classes: np.ndarray


@njit(cache=True, inline="always")
def extend(prefix: np.uint64, key: np.uint64) -> np.uint64:
    mixed = (prefix ^ (prefix >> np.uint64(29))) * _MULTIPLIER + key
    return (mixed ^ (mixed >> np.uint64(32))) * _MULTIPLIER


@njit(cache=True, inline="always")
def _slot(template: int, first: np.uint64, second: np.uint64) -> int:
    return np.int64(extend(first + np.uint64(template), second) >> np.uint64(64 - WEIGHT_BITS))  # type: ignore[return-value]


@njit(cache=True, inline="always")
def _find(lexicon: Lexicon, fingerprint: np.uint32) -> int:
    mask = len(lexicon.fingerprints) - 1
    slot = int(fingerprint) & mask
    while lexicon.classes[slot] and lexicon.fingerprints[slot] != fingerprint:
        slot = (slot + 1) & mask
    return slot


@njit(cache=True, inline="always")
def _word_class(lexicon: Lexicon, word: np.uint64) -> np.uint64:
    return np.uint64(lexicon.classes[_find(lexicon, np.uint32(word >> np.uint64(32)))])


@njit(cache=True)
def fill_lexicon(lexicon: Lexicon, fingerprints: np.ndarray, classes: np.ndarray) -> None:
    for entry in range(len(fingerprints)):
        slot = _find(lexicon, fingerprints[entry])
        lexicon.fingerprints[slot], lexicon.classes[slot] = fingerprints[entry], classes[entry]


@njit(cache=True, inline="always")
def _syllable_slots(text: Syllables, at: int, slots: np.ndarray) -> None:
    """Each slot is followed by those of END and FUSED."""
    keys, stems, none = text.keys, text.stems, np.uint64(0)
    particle = np.uint64(text.particles[at])
    slots[0] = _slot(0, keys[at], none)
    slots[1] = _slot(1, keys[at - 1], none)
    slots[2] = _slot(2, stems[at + 1], none)
    slots[3] = _slot(3, stems[at + 2], none)
    slots[4] = _slot(4, keys[at - 1], keys[at])
    slots[5] = _slot(5, keys[at], stems[at + 1])
    slots[6] = _slot(6, keys[at + 1], stems[at + 2])
    slots[7] = _slot(7, keys[at - 2], keys[at - 1])
    slots[8] = _slot(8, extend(keys[at - 1], keys[at]), stems[at + 1])
    slots[9] = _slot(9, extend(keys[at], keys[at + 1]), stems[at + 2])
    slots[10] = _slot(10, keys[at + 1], particle)
    slots[11] = _slot(11, particle * _MULTIPLIER, none)
    slots[12] = _slot(12, stems[at], none)


@njit(cache=True, inline="always")
def _word_slots(
    text: Syllables, first: int, last: int, label: int, word: np.uint64, known: np.uint64, slots: np.ndarray
) -> int:
    """Fill `slots` for one word; return how many it has."""
    shape = np.uint64((last - first) * 2 + label) * _MULTIPLIER
    slots[0] = _slot(20, shape, known)
    slots[1] = _slot(21, text.stems[last] + shape, np.uint64(known > 0))
    slots[2] = _slot(22, text.keys[first] + shape, np.uint64(known > 0))
    if not known:
        return 3
    slots[3] = _slot(23, word, np.uint64(0))
    slots[4] = _slot(24, word, text.keys[first - 1])
    slots[5] = _slot(25, word, np.uint64(text.particles[last]) if label == FUSED else text.stems[last + 1])
    slots[6] = _slot(26, shape, known & np.uint64(7))
    return _WORD_FEATURES


@njit(cache=True)
def decode(
    text: Syllables,
    start: int,
    stop: int,
    lexicon: Lexicon,
    weights: np.ndarray,
    truth: np.ndarray,
    margin: int,
    labels: np.ndarray,
) -> None:
    """Write the best labels of the tokens from `start` to `stop`. In training, wrong labels get `margin` more."""
    size = stop - start
    slots = np.empty(_SYLLABLE_FEATURES, np.int64)
    scores = np.zeros((size, 3), np.int64)
    for at in range(start, stop):
        _syllable_slots(text, at, slots)
        for label in range(3):
            total = margin if margin and truth[at] != label else 0
            for slot in slots:
                total += weights[slot + label]
            scores[at - start, label] = total

    best = np.full(size + 1, np.iinfo(np.int64).min)
    best[0] = 0
    back = np.zeros((size + 1, 2), np.int8)
    for first in range(start, stop):
        prefix, inside = np.uint64(0), best[first - start]
        for last in range(first, min(first + LONGEST_WORD, stop)):
            for label in range(END, FUSED + 1 if text.particles[last] else FUSED):
                word = extend(prefix, text.stems[last] if label == FUSED else text.keys[last])
                known = _word_class(lexicon, word)
                if known or last - first < LONGEST_UNKNOWN_WORD:
                    total = inside + scores[last - start, label]
                    for feature in range(_word_slots(text, first, last, label, word, known, slots)):
                        total += weights[slots[feature]]
                    if total > best[last + 1 - start]:
                        best[last + 1 - start] = total
                        back[last + 1 - start, 0], back[last + 1 - start, 1] = last + 1 - first, label
            if not text.joins[last]:
                break
            prefix = extend(prefix, text.keys[last])
            inside += scores[last - start, INSIDE]

    while size:
        length = back[size, 0]
        labels[start + size - length : start + size] = INSIDE
        labels[start + size - 1] = back[size, 1]
        size -= length


@njit(cache=True)
def learn(
    text: Syllables,
    spans: np.ndarray,
    lexicon: Lexicon,
    truth: np.ndarray,
    margin: int,
    weights: np.ndarray,
    timed_updates: np.ndarray,
    clock: int,
) -> None:
    """One perceptron step for each span. `timed_updates` gives the average of the weights at the end."""
    guess = truth.copy()
    slots = np.empty(_SYLLABLE_FEATURES, np.int64)
    for span in range(len(spans)):
        start, stop = spans[span]
        decode(text, start, stop, lexicon, weights, truth, margin, guess)
        if (guess[start:stop] == truth[start:stop]).all():
            continue
        for labels, step in ((truth, 1), (guess, -1)):
            first, prefix = start, np.uint64(0)
            for at in range(start, stop):
                _syllable_slots(text, at, slots)
                for slot in slots:
                    weights[slot + labels[at]] += step
                    timed_updates[slot + labels[at]] += step * (clock + span)
                prefix = extend(prefix, text.stems[at] if labels[at] == FUSED else text.keys[at])
                if labels[at] != INSIDE:
                    count = _word_slots(text, first, at, labels[at], prefix, _word_class(lexicon, prefix), slots)
                    for slot in slots[:count]:
                        weights[slot] += step
                        timed_updates[slot] += step * (clock + span)
                    first, prefix = at + 1, np.uint64(0)


@njit(cache=True)
def word_hashes(keys: np.ndarray, stems: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """At each token, the hash of its word so far, without a fused particle."""
    hashes = np.empty(len(labels), np.uint64)
    prefix = np.uint64(0)
    for at in range(len(labels)):
        hashes[at] = extend(prefix, stems[at] if labels[at] == FUSED else keys[at])
        prefix = hashes[at] if labels[at] == INSIDE else np.uint64(0)
    return hashes
