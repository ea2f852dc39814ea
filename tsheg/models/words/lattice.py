"""The segmenter's inner loops: the best path through the possible words, and the perceptron's update.

A segmentation gives each token a label. Its score is the sum of the weights of its features, which are of two kinds:
those of each syllable with its label, and those of each whole word. A feature has no name: it is hashed to a *slot*,
which is its index in the array of weights. Trained models depend on these hashes. To change a feature, retrain.

Weights are integers, so a text's words are the same on every machine and in every batch.
"""

from typing import NamedTuple

import numpy as np

from tsheg.text.hashes import Hashes
from tsheg.text.kernels import as_int, helper, kernel, subroutine

# A token's label says what follows it: more of its word, a word's end, or a fused particle that is a word of its own.
INSIDE, END, FUSED = 0, 1, 2
# Both are in syllables. A word is unknown if the lexicon lacks it.
LONGEST_WORD = 8
LONGEST_UNKNOWN_WORD = 4
WEIGHT_BITS = 20
LABELS = 3
PADDING = 2
"""Features look this many tokens away, so a text needs that many more on each side."""
# A large odd number, which spreads small values over all 64 bits.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# The hash of a word with no syllables yet, and the filler for a feature that has only one value.
_EMPTY = np.uint64(0)
# The low three bits of a word's class say how reliably its syllables are that word.
_RELIABILITY_MASK = np.uint64(0b111)


SYLLABLE = np.dtype(
    [
        # The hash of the syllable.
        ("key", "u8"),
        # The same without its last letters, if they could be a fused particle.
        ("stem", "u8"),
        # 0, or which particle that would be.
        ("particle", "u1"),
        # Whether a word can run on into the next token.
        ("joins", "?"),
    ],
    align=True,
)
# A word that may go on: the hash of its syllables so far, and the score of the best path through them.
_OPEN_WORD = np.dtype([("hash", "u8"), ("score", "i8")])
_NO_PATH = -(1 << 56)
# A choice is a score with a word's length and label in its lowest bits, so that the greatest is the one to take.
_CHOICE_BITS = 5
_HALF = np.uint64(32)
_FILTER_BITS = 20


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


def extend(prefix: Hashes, key: Hashes) -> Hashes:
    """The hash of a sequence, from the hash of its beginning and that of one more item."""
    mixed = (prefix ^ (prefix >> np.uint64(29))) * _MULTIPLIER + key
    return (mixed ^ (mixed >> _HALF)) * _MULTIPLIER


_extend = helper(extend)


@helper
def _slot(feature: np.uint64, first: np.uint64, second: np.uint64) -> np.uint64:
    """The slot of a feature with these two values. Its number keeps it apart from others with the same values."""
    # The top bits are the best mixed.
    return _extend(first + feature, second) >> np.uint64(64 - WEIGHT_BITS)


@helper
def _syllable_slots(around: np.ndarray) -> tuple[np.uint64, ...]:
    """The features of the middle one of five tokens.

    Each has three weights side by side, one for each label: `weights[slot + label]`. So a token is hashed once, not
    once for each label.
    """
    second_before, before, this, after = around[0].key, around[1].key, around[2].key, around[3].key
    # A feature that ends ahead of this token ends in a stem, so that a particle fused there does not change it.
    stem, stem_after, second_stem_after = around[2].stem, around[3].stem, around[4].stem
    particle = np.uint64(around[2].particle)
    return (
        # Single syllables.
        _slot(np.uint64(0), this, _EMPTY),
        _slot(np.uint64(1), before, _EMPTY),
        _slot(np.uint64(2), stem_after, _EMPTY),
        _slot(np.uint64(3), second_stem_after, _EMPTY),
        # Pairs of neighbours.
        _slot(np.uint64(4), before, this),
        _slot(np.uint64(5), this, stem_after),
        _slot(np.uint64(6), after, second_stem_after),
        _slot(np.uint64(7), second_before, before),
        # Runs of three.
        _slot(np.uint64(8), _extend(before, this), stem_after),
        _slot(np.uint64(9), _extend(this, after), second_stem_after),
        # Evidence on whether the token's last letters are a fused particle.
        _slot(np.uint64(10), after, particle),
        _slot(np.uint64(11), particle * _MULTIPLIER, _EMPTY),
        _slot(np.uint64(12), stem, _EMPTY),
    )


@helper
def _shape(length: int, label: int) -> np.uint64:
    """One value for a word's length and for which of the two labels ends it."""
    return np.uint64((length - 1) * 2 + label) * _MULTIPLIER


@helper
def _word_slots(text: np.ndarray, last: int, length: int, label: int, word_class: np.uint64) -> tuple[np.uint64, ...]:
    """The features of any word, which ends at the token `last` with `label`. Each has one weight."""
    shape, is_known = _shape(length, label), np.uint64(word_class > 0)
    return (
        _slot(np.uint64(20), shape, word_class),
        _slot(np.uint64(21), text[last].stem + shape, is_known),
        _slot(np.uint64(22), text[np.uint64(last - length + 1)].key + shape, is_known),
    )


@helper
def _known_word_slots(
    text: np.ndarray, last: int, length: int, label: int, word: np.uint64, word_class: np.uint64
) -> tuple[np.uint64, ...]:
    """The further features of a known word, whose hash is `word`."""
    after = np.uint64(text[last].particle) if label == FUSED else text[last + 1].stem
    return (
        _slot(np.uint64(23), word, _EMPTY),
        _slot(np.uint64(24), word, text[np.uint64(last - length)].key),
        _slot(np.uint64(25), word, after),
        _slot(np.uint64(26), _shape(length, label), word_class & _RELIABILITY_MASK),
    )


@helper
def _find_row(lexicon: Lexicon, fingerprint: np.uint64) -> np.uint64:
    """The row that holds the fingerprint, or else the free row where it would go."""
    mask = np.uint64(len(lexicon.fingerprints) - 1)
    row = fingerprint & mask
    while lexicon.fingerprints[row] != fingerprint and lexicon.classes[row]:
        row = (row + np.uint64(1)) & mask
    return row


@helper
def _word_class(lexicon: Lexicon, word: np.uint64) -> np.uint64:
    """The class of the word with this hash, or 0 if it is unknown."""
    bit = word >> np.uint64(64 - _FILTER_BITS)
    if not lexicon.may_hold[bit >> np.uint64(3)] >> (bit & np.uint64(7)) & np.uint64(1):
        return _EMPTY
    return np.uint64(lexicon.classes[_find_row(lexicon, word >> _HALF)])


@kernel
def _fill(lexicon: Lexicon, fingerprints: np.ndarray, classes: np.ndarray) -> None:
    for entry in range(len(fingerprints)):
        row = _find_row(lexicon, np.uint64(fingerprints[entry]))
        lexicon.fingerprints[row], lexicon.classes[row] = fingerprints[entry], classes[entry]


def decode(text: np.ndarray, lexicon: Lexicon, weights: np.ndarray, bonus: np.ndarray | None = None) -> np.ndarray:
    """The best label of each token within the padding. `bonus` is added to the score of each token's each label."""
    size = len(text) - 2 * PADDING
    scores, labels = np.empty((size, LABELS), np.int32), np.empty(size, np.int8)
    _score_labels(text, weights, scores)
    if bonus is not None:
        scores += bonus
    _best_labels(text, scores, lexicon, weights, np.empty(LONGEST_WORD + 1, _OPEN_WORD), labels)
    return labels


@kernel
def _score_labels(text: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> None:
    """What the syllable features give each label, with a row for each token within the padding."""
    for at in range(len(scores)):
        slots = _syllable_slots(text[at:])
        for label in range(LABELS):
            scores[at, label] = _total(weights[label:], slots)


@helper
def _total(weights: np.ndarray, slots: tuple[np.uint64, ...]) -> int:
    total = 0
    for slot in slots:
        total += weights[slot]
    return total


@helper
def _choice(
    text: np.ndarray,
    last: int,
    length: int,
    label: int,
    word: np.uint64,
    score: int,
    lexicon: Lexicon,
    weights: np.ndarray,
) -> int:
    """For the word of that length and hash which ends at token `last`, after a path that has `score` so far."""
    word_class = _word_class(lexicon, word)
    if not word_class and length > LONGEST_UNKNOWN_WORD:
        return _NO_PATH
    score += _total(weights, _word_slots(text, last, length, label, word_class))
    if word_class:
        score += _total(weights, _known_word_slots(text, last, length, label, word, word_class))
    # In a tie the longer word wins, and then the one without a particle.
    return score << _CHOICE_BITS | length << 1 | (label == END)


@kernel
def _best_labels(
    text: np.ndarray, scores: np.ndarray, lexicon: Lexicon, weights: np.ndarray, words: np.ndarray, labels: np.ndarray
) -> None:
    """The Viterbi search over the tokens within the padding. `words` is room for an open word of each length."""
    best, open_words = 0, 0
    for at in range(len(labels)):
        last = at + PADDING
        token = text[last]
        words[0].hash, words[0].score = _EMPTY, best
        choice = _NO_PATH
        if token.particle:
            for length in range(open_words + 1, 0, -1):
                before = words[length - 1]
                word, score = _extend(before.hash, token.stem), before.score + scores[at, FUSED]
                choice = max(choice, _choice(text, last, length, FUSED, word, score, lexicon, weights))
        for length in range(open_words + 1, 0, -1):
            before = words[length - 1]
            word, score = _extend(before.hash, token.key), before.score + scores[at, END]
            choice = max(choice, _choice(text, last, length, END, word, score, lexicon, weights))
            words[length].hash, words[length].score = word, before.score + scores[at, INSIDE]
        open_words = min(open_words + 1, LONGEST_WORD - 1) if token.joins else 0
        best, labels[at] = choice >> _CHOICE_BITS, choice & ((1 << _CHOICE_BITS) - 1)

    # The best last word of the whole text tells where the word before it ends, and so on back to the start.
    tokens_left = 0
    for at in range(len(labels) - 1, -1, -1):
        length, label = labels[at] >> 1, END if labels[at] & 1 else FUSED
        labels[at] = INSIDE if tokens_left else label
        tokens_left = (tokens_left or length) - 1


@kernel
def change_weights(
    text: np.ndarray,
    labels: np.ndarray,
    lexicon: Lexicon,
    change: int,
    step: int,
    weights: np.ndarray,
    timed: np.ndarray,
) -> None:
    """The perceptron's update: add `change` to the weight of each feature that the text has with these labels.

    `timed` sums each change times the number of its `step`, from which the caller gets a weight's average.
    """
    length, word = 0, _EMPTY
    for at in range(len(labels)):
        last, label, length = at + PADDING, as_int(labels[at]), length + 1
        _add(change, step, weights[label:], timed[label:], _syllable_slots(text[at:]))
        word = _extend(word, text[last].stem if label == FUSED else text[last].key)
        if label != INSIDE:
            word_class = _word_class(lexicon, word)
            _add(change, step, weights, timed, _word_slots(text, last, length, label, word_class))
            if word_class:
                _add(change, step, weights, timed, _known_word_slots(text, last, length, label, word, word_class))
            length, word = 0, _EMPTY


@subroutine
def _add(change: int, step: int, weights: np.ndarray, timed: np.ndarray, slots: tuple[np.uint64, ...]) -> None:
    for slot in slots:
        weights[slot] += change
        timed[slot] += change * step


@kernel
def word_hashes(text: np.ndarray, labels: np.ndarray, hashes: np.ndarray) -> None:
    """At each token, the hash of its word so far, without a fused particle."""
    prefix = _EMPTY
    for at in range(len(labels)):
        hashes[at] = _extend(prefix, text[at].stem if labels[at] == FUSED else text[at].key)
        prefix = hashes[at] if labels[at] == INSIDE else _EMPTY
