"""The segmenter's inner loops: the best path through the possible words, and the perceptron's update.

A segmentation gives each token a label. Its score is the sum of the weights of its features, which are of two kinds:
those of each syllable with its label, and those of each whole word. A feature has no name: it is hashed to a *slot*,
which is its index in the array of weights. Trained models depend on these hashes. To change a feature, retrain.

Weights are integers, so a text's words are the same on every machine and in every batch.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

# A token's label says what follows it: more of its word, a word's end, or a fused particle that is a word of its own.
INSIDE, END, FUSED = 0, 1, 2
# Both are in syllables. A word is unknown if the lexicon lacks it.
LONGEST_WORD = 8
LONGEST_UNKNOWN_WORD = 4
WEIGHT_BITS = 20
_LABELS = 3
_SYLLABLE_FEATURES = 13
_WORD_FEATURES = 7
_UNKNOWN_WORD_FEATURES = 3
# A large odd number, which spreads small values over all 64 bits.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# The hash of a word with no syllables yet, and the filler for a feature that has only one value.
_EMPTY = np.uint64(0)
# The low three bits of a word's class say how reliably its syllables are that word.
_RELIABILITY_MASK = np.uint64(0b111)


class Syllables(NamedTuple):
    """A value for each token. Two tokens of padding stand at each end, as features look that far."""

    keys: np.ndarray
    """The hash of the syllable."""
    stems: np.ndarray
    """The hash of the syllable without its last letters, if they could be a fused particle; else its key."""
    particles: np.ndarray
    """0, or which particle that would be."""
    joins: np.ndarray
    """Whether a word can run on into the next token."""


class Lexicon(NamedTuple):
    """A hash table of the known words. Its size is a power of two, and it is never full."""

    fingerprints: np.ndarray
    """The top 32 bits of a word's hash."""
    classes: np.ndarray
    """How common the word is, and how reliably its syllables are that word. 0 marks a free row."""


@njit(cache=True, inline="always")
def extend(prefix: np.uint64, key: np.uint64) -> np.uint64:
    """The hash of a sequence, from the hash of its beginning and that of one more item."""
    mixed = (prefix ^ (prefix >> np.uint64(29))) * _MULTIPLIER + key
    return (mixed ^ (mixed >> np.uint64(32))) * _MULTIPLIER


@njit(cache=True, inline="always")
def _slot(feature: int, first: np.uint64, second: np.uint64) -> int:
    """The slot of a feature with these two values. Its number keeps it apart from others with the same values."""
    hashed = extend(first + np.uint64(feature), second)
    # The top bits are the best mixed.
    return np.int64(hashed >> np.uint64(64 - WEIGHT_BITS))  # type: ignore[return-value]


@njit(cache=True, inline="always")
def _find_row(lexicon: Lexicon, fingerprint: np.uint32) -> int:
    """The row that holds the fingerprint, or else the free row where it would go."""
    mask = len(lexicon.fingerprints) - 1
    row = int(fingerprint) & mask
    while lexicon.classes[row] and lexicon.fingerprints[row] != fingerprint:
        row = (row + 1) & mask
    return row


@njit(cache=True, inline="always")
def _word_class(lexicon: Lexicon, word: np.uint64) -> np.uint64:
    """The class of the word with this hash, or 0 if it is unknown."""
    fingerprint = np.uint32(word >> np.uint64(32))
    return np.uint64(lexicon.classes[_find_row(lexicon, fingerprint)])


@njit(cache=True)
def fill_lexicon(lexicon: Lexicon, fingerprints: np.ndarray, classes: np.ndarray) -> None:
    for entry in range(len(fingerprints)):
        row = _find_row(lexicon, fingerprints[entry])
        lexicon.fingerprints[row] = fingerprints[entry]
        lexicon.classes[row] = classes[entry]


@njit(cache=True, inline="always")
def _syllable_slots(text: Syllables, at: int, slots: np.ndarray) -> None:
    """Fill `slots` with the features of the token at position `at`.

    Each of these features has three weights side by side, one for each label: `weights[slot + label]`. So a token is
    hashed once, not once for each label.
    """
    second_before, before, this, after = text.keys[at - 2], text.keys[at - 1], text.keys[at], text.keys[at + 1]
    # A feature that ends ahead of this token ends in a stem, so that a particle fused there does not change it.
    stem, stem_after, second_stem_after = text.stems[at], text.stems[at + 1], text.stems[at + 2]
    particle = np.uint64(text.particles[at])

    # Single syllables.
    slots[0] = _slot(0, this, _EMPTY)
    slots[1] = _slot(1, before, _EMPTY)
    slots[2] = _slot(2, stem_after, _EMPTY)
    slots[3] = _slot(3, second_stem_after, _EMPTY)
    # Pairs of neighbours.
    slots[4] = _slot(4, before, this)
    slots[5] = _slot(5, this, stem_after)
    slots[6] = _slot(6, after, second_stem_after)
    slots[7] = _slot(7, second_before, before)
    # Runs of three.
    slots[8] = _slot(8, extend(before, this), stem_after)
    slots[9] = _slot(9, extend(this, after), second_stem_after)
    # Evidence on whether the token's last letters are a fused particle.
    slots[10] = _slot(10, after, particle)
    slots[11] = _slot(11, particle * _MULTIPLIER, _EMPTY)
    slots[12] = _slot(12, stem, _EMPTY)


@njit(cache=True, inline="always")
def _word_slots(
    text: Syllables, first: int, last: int, label: int, word: np.uint64, word_class: np.uint64, slots: np.ndarray
) -> int:
    """Fill `slots` with the features of the word from token `first` to token `last`, and return how many it has.

    `label` is that of its last token, and `word` is its hash. Each of these features has one weight: `weights[slot]`.
    """
    # One value for the word's length and for which of the two labels ends it.
    shape = np.uint64((last - first) * 2 + label) * _MULTIPLIER
    is_known = np.uint64(word_class > 0)
    slots[0] = _slot(20, shape, word_class)
    slots[1] = _slot(21, text.stems[last] + shape, is_known)
    slots[2] = _slot(22, text.keys[first] + shape, is_known)
    if not word_class:
        return _UNKNOWN_WORD_FEATURES

    before = text.keys[first - 1]
    after = np.uint64(text.particles[last]) if label == FUSED else text.stems[last + 1]
    slots[3] = _slot(23, word, _EMPTY)
    slots[4] = _slot(24, word, before)
    slots[5] = _slot(25, word, after)
    slots[6] = _slot(26, shape, word_class & _RELIABILITY_MASK)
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
    """Write into `labels` the best labels of the tokens from `start` up to `stop`.

    In training, each label that differs from `truth` scores `margin` more, so that the true labels must learn to win
    by that much. With a margin of 0, `truth` is not read.
    """
    label_scores = _score_labels(text, start, stop, weights, truth, margin)
    word_lengths, word_labels = _best_last_words(text, start, stop, lexicon, weights, label_scores)

    # The best last word of the whole text tells where the word before it ends, and so on back to the start.
    end = stop
    while end > start:
        length, label = word_lengths[end - start], word_labels[end - start]
        labels[end - length : end - 1] = INSIDE
        labels[end - 1] = label
        end -= length


@njit(cache=True)
def _score_labels(
    text: Syllables, start: int, stop: int, weights: np.ndarray, truth: np.ndarray, margin: int
) -> np.ndarray:
    """What the syllable features give each label, with a row for each token from `start`."""
    scores = np.empty((stop - start, _LABELS), np.int64)
    slots = np.empty(_SYLLABLE_FEATURES, np.int64)
    for at in range(start, stop):
        _syllable_slots(text, at, slots)
        for label in range(_LABELS):
            score = margin if margin and truth[at] != label else 0
            for slot in slots:
                score += weights[slot + label]
            scores[at - start, label] = score
    return scores


@njit(cache=True)
def _best_last_words(
    text: Syllables, start: int, stop: int, lexicon: Lexicon, weights: np.ndarray, label_scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The Viterbi search. Element n of the results describes the best way to cut the first n tokens into words: the
    length of its last word, and the label that ends that word."""
    size = stop - start
    best_scores = np.full(size + 1, np.iinfo(np.int64).min)
    best_scores[0] = 0
    word_lengths = np.zeros(size + 1, np.int8)
    word_labels = np.zeros(size + 1, np.int8)
    slots = np.empty(_WORD_FEATURES, np.int64)

    # Try each word from token `first` to token `last`, after the best words for the tokens before it.
    for first in range(start, stop):
        # These two cover what stands before `last`: the word's hash so far, and the whole path's score so far.
        prefix = _EMPTY
        prefix_score = best_scores[first - start]
        for last in range(first, min(first + LONGEST_WORD, stop)):
            length = last - first + 1
            covered = last - start + 1
            # Any token can end a word. Only one that ends in a particle's letters can be FUSED as well.
            highest_label = FUSED if text.particles[last] else END
            for label in range(END, highest_label + 1):
                word = extend(prefix, text.stems[last] if label == FUSED else text.keys[last])
                word_class = _word_class(lexicon, word)
                if not word_class and length > LONGEST_UNKNOWN_WORD:
                    continue
                score = prefix_score + label_scores[last - start, label]
                feature_count = _word_slots(text, first, last, label, word, word_class, slots)
                for feature in range(feature_count):
                    score += weights[slots[feature]]
                if score > best_scores[covered]:
                    best_scores[covered] = score
                    word_lengths[covered] = length
                    word_labels[covered] = label
            if not text.joins[last]:
                break
            prefix = extend(prefix, text.keys[last])
            prefix_score += label_scores[last - start, INSIDE]
    return word_lengths, word_labels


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
    """One perceptron step for each span of tokens: after a wrong guess, favour the truth's features over the guess's.

    `clock` is the number of the first step. `timed_updates` sums each change of a weight times the number of its step,
    from which the caller gets the weight's average over all steps.
    """
    guess = truth.copy()
    for span in range(len(spans)):
        start, stop = spans[span]
        decode(text, start, stop, lexicon, weights, truth, margin, guess)
        if (guess[start:stop] == truth[start:stop]).all():
            continue
        for labels, change in ((truth, 1), (guess, -1)):
            _change_weights(text, start, stop, lexicon, labels, change, weights, timed_updates, clock + span)


@njit(cache=True)
def _change_weights(
    text: Syllables,
    start: int,
    stop: int,
    lexicon: Lexicon,
    labels: np.ndarray,
    change: int,
    weights: np.ndarray,
    timed_updates: np.ndarray,
    step: int,
) -> None:
    """Add `change` to the weight of each feature that the tokens from `start` up to `stop` have with these labels."""
    syllable_slots = np.empty(_SYLLABLE_FEATURES, np.int64)
    word_slots = np.empty(_WORD_FEATURES, np.int64)
    first, word = start, _EMPTY
    for at in range(start, stop):
        label = labels[at]
        _syllable_slots(text, at, syllable_slots)
        for slot in syllable_slots:
            weights[slot + label] += change
            timed_updates[slot + label] += change * step

        word = extend(word, text.stems[at] if label == FUSED else text.keys[at])
        if label != INSIDE:
            feature_count = _word_slots(text, first, at, label, word, _word_class(lexicon, word), word_slots)
            for slot in word_slots[:feature_count]:
                weights[slot] += change
                timed_updates[slot] += change * step
            first, word = at + 1, _EMPTY


@njit(cache=True)
def word_hashes(keys: np.ndarray, stems: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """At each token, the hash of its word so far, without a fused particle."""
    hashes = np.empty(len(labels), np.uint64)
    prefix = _EMPTY
    for at in range(len(labels)):
        hashes[at] = extend(prefix, stems[at] if labels[at] == FUSED else keys[at])
        prefix = hashes[at] if labels[at] == INSIDE else _EMPTY
    return hashes
