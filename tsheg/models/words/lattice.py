"""The best path through the possible words.

A text is `ids` into a table of tokens, with `PADDING` more on each side. Weights are integers, so its words are the
same on every machine and in every batch. The search makes several short passes with few branches, as a processor
cannot guess which words are known.
"""

from typing import Any

import numpy as np

from tsheg.models.words.features import (
    EMPTY,
    END,
    FUSED,
    INSIDE,
    LABELS,
    company_slots,
    extended,
    known_word_slots,
    label_of,
    length_of,
    neighbour_slots,
    own_slots,
    run_slots,
    shape_of,
    total,
    word_slots,
)
from tsheg.models.words.lexicon import Lexicon, class_of, may_be_known
from tsheg.text.kernels import as_int, helper, kernel

# Both are in syllables. A word is unknown if the lexicon lacks it.
LONGEST_WORD, LONGEST_UNKNOWN_WORD = 8, 4
PADDING = LONGEST_UNKNOWN_WORD
_SHAPES, _UNKNOWN_SHAPES, _SHORTEST_SHAPES = 2 * LONGEST_WORD, 2 * LONGEST_UNKNOWN_WORD, 2
SYLLABLE_FIELDS = [("key", "u8"), ("stem", "u8"), ("particle", "u1"), ("runs_on", "?"), ("is_native", "?")]
TOKEN = np.dtype(
    [
        *SYLLABLE_FIELDS,
        # `weigh` fills in the rest: what it adds to each label of its own and of three neighbours, and to an unknown
        # word of each shape that it opens or closes. For one syllable they cover a known word too.
        *((name, "i4", LABELS) for name in ("own", "as_before", "as_after", "as_second_after")),
        *((name, "i4", _UNKNOWN_SHAPES) for name in ("opening", "closing")),
        ("is_word", "u1", _SHORTEST_SHAPES),
    ],
    align=True,
)
_FOUND = np.dtype([("word", "u8"), ("at", "u4"), ("shape", "u4")])
_NO_WORD = -(1 << 28)
# The passes take this many tokens at a time, which keeps their arrays in the cache.
_BLOCK = 4096


@kernel
def weigh(tokens: np.ndarray, lexicon: Lexicon, weights: np.ndarray) -> None:
    """Add up the weights that depend on one token alone."""
    for number in range(len(tokens)):
        token = tokens[number]
        before, after, second_after = neighbour_slots(token, token, token)
        for label in range(LABELS):
            of_label = weights[label:]
            token.own[label], token.as_before[label] = total(of_label, own_slots(token)), of_label[before]
            token.as_after[label], token.as_second_after[label] = of_label[after], of_label[second_after]
        for shape in range(_UNKNOWN_SHAPES):
            word = _word_alone(token, shape)
            word_class = class_of(lexicon, word) if shape < _SHORTEST_SHAPES else EMPTY
            opening, closing, of_shape = word_slots(token, token, shape, word_class)
            token.opening[shape], token.closing[shape] = weights[opening], weights[closing] + weights[of_shape]
            if word_class:
                token.closing[shape] += total(weights, known_word_slots(shape, word, word_class))
            if shape < _SHORTEST_SHAPES:
                token.is_word[shape] = word_class > 0
            if label_of(shape) == FUSED and not token.particle:
                token.closing[shape] = _NO_WORD


@helper
def _word_alone(token: Any, shape: int) -> np.uint64:
    return extended(EMPTY, token.stem if label_of(shape) == FUSED else token.key)


def decode(
    tokens: np.ndarray, ids: np.ndarray, lexicon: Lexicon, weights: np.ndarray, bonus: np.ndarray | None = None
) -> np.ndarray:
    """The best label of each token within the padding. `bonus` is added to the score of each token's each label."""
    size = len(ids) - 2 * PADDING
    word_scores, found = (
        np.empty((min(size, _BLOCK), _SHAPES), np.int32),
        np.empty(min(size, _BLOCK) * _SHAPES + 1, _FOUND),
    )
    # For each length: the hash of that many syllables before a token, and the best score of a path with them in a word.
    hashes, paths = np.zeros(LONGEST_WORD + 1, np.uint64), np.full(LONGEST_WORD, _NO_WORD)
    labels, paths[0], open_words = np.empty(size, np.int8), 0, 0
    for start in range(0, size, _BLOCK):
        block = slice(start, start + _BLOCK)
        label_scores = np.zeros((len(labels[block]), LABELS), np.int32) if bonus is None else bonus[block].copy()
        _score_tokens(tokens, ids[start:], weights, label_scores, word_scores)
        count, open_words = _find_words(
            tokens, ids, start, min(start + _BLOCK, size), lexicon, hashes, open_words, found
        )
        _score_known_words(tokens, ids, start, found[:count], lexicon, weights, word_scores)
        _choose_words(tokens, ids[start:], label_scores, word_scores, paths, labels[block])
    _follow_choices(labels)
    return labels


@kernel
def _score_tokens(
    tokens: np.ndarray, ids: np.ndarray, weights: np.ndarray, label_scores: np.ndarray, word_scores: np.ndarray
) -> None:
    """Score each token's labels, and each word that ends there. A longer one is taken to be unknown."""
    for at in range(len(label_scores)):
        here = at + PADDING
        before, this, after, second_after = (
            tokens[ids[here - 1]],
            tokens[ids[here]],
            tokens[ids[here + 1]],
            tokens[ids[here + 2]],
        )
        slots = run_slots(tokens[ids[here - 2]], before, this, after, second_after)
        for label in range(LABELS):
            alone = (
                this.own[label] + before.as_before[label] + after.as_after[label] + second_after.as_second_after[label]
            )
            label_scores[at, label] += alone + total(weights[label:], slots)
        for shape in range(_UNKNOWN_SHAPES):
            word_scores[at, shape] = tokens[ids[here + 1 - length_of(shape)]].opening[shape] + this.closing[shape]
        for shape in range(_SHORTEST_SHAPES):
            in_company = total(weights, company_slots(before, this, after, shape, _word_alone(this, shape)))
            word_scores[at, shape] += this.is_word[shape] * in_company
        for shape in range(_UNKNOWN_SHAPES, _SHAPES):
            word_scores[at, shape] = _NO_WORD


@kernel
def _find_words(
    tokens: np.ndarray,
    ids: np.ndarray,
    start: int,
    stop: int,
    lexicon: Lexicon,
    hashes: np.ndarray,
    open_words: int,
    found: np.ndarray,
) -> tuple[int, int]:
    """List the longer runs that may be known words. Returns how many, and how many words are open at `stop`."""
    count = np.uint64(0)
    for at in range(start, stop):
        token = tokens[ids[at + PADDING]]
        # Each run is written down, and is kept only if the count moves on.
        for length in range(open_words + 1 if token.particle else 0, 1, -1):
            word = extended(hashes[np.uint64(length - 1)], token.stem)
            found[count].word, found[count].at, found[count].shape = word, at - start, shape_of(length, as_int(FUSED))
            count += np.uint64(may_be_known(lexicon, word))
        for length in range(open_words + 1, 1, -1):
            word = hashes[np.uint64(length)] = extended(hashes[np.uint64(length - 1)], token.key)
            found[count].word, found[count].at, found[count].shape = word, at - start, shape_of(length, as_int(END))
            count += np.uint64(may_be_known(lexicon, word))
        hashes[1] = extended(EMPTY, token.key)
        open_words = min(open_words + 1, LONGEST_WORD - 1) * (token.runs_on & tokens[ids[at + PADDING + 1]].is_native)
    return as_int(count), open_words


@kernel
def _score_known_words(
    tokens: np.ndarray,
    ids: np.ndarray,
    start: int,
    found: np.ndarray,
    lexicon: Lexicon,
    weights: np.ndarray,
    word_scores: np.ndarray,
) -> None:
    for number in range(len(found)):
        word, at, shape = found[number].word, found[number].at, as_int(found[number].shape)
        word_class = class_of(lexicon, word)
        if word_class:
            end = start + at + PADDING + 1
            before, first = tokens[ids[end - length_of(shape) - 1]], tokens[ids[end - length_of(shape)]]
            last, after = tokens[ids[end - 1]], tokens[ids[end]]
            as_known = known_word_slots(shape, word, word_class) + company_slots(before, last, after, shape, word)
            word_scores[at, shape] = total(weights, word_slots(first, last, shape, word_class) + as_known)


@kernel
def _choose_words(
    tokens: np.ndarray,
    ids: np.ndarray,
    label_scores: np.ndarray,
    word_scores: np.ndarray,
    paths: np.ndarray,
    choices: np.ndarray,
) -> None:
    """The Viterbi search: the best last word for the text up to each token. Scores count from the best path's."""
    for at in range(len(choices)):
        # A choice is a score with the word's rank in its lowest bits, so that the greatest is the one to take.
        choice = _NO_WORD * _SHAPES
        for shape in range(_SHAPES):
            score = paths[length_of(shape) - 1] + word_scores[at, shape] + label_scores[at, label_of(shape)]
            choice = max(choice, score * _SHAPES + _swap_label(shape))
        best, choices[at] = choice // _SHAPES, _swap_label(choice % _SHAPES)
        joins = tokens[ids[at + PADDING]].runs_on & tokens[ids[at + PADDING + 1]].is_native
        onwards = label_scores[at, INSIDE] - best + _NO_WORD * (not joins)
        for length in range(LONGEST_WORD - 1, 0, -1):
            paths[length] = paths[length - 1] + onwards


@helper
def _swap_label(shape: int) -> int:
    """From a shape to its rank in a tie, or back. The longer word wins, and then the one without a particle."""
    return shape ^ 1


@kernel
def _follow_choices(labels: np.ndarray) -> None:
    """From shapes to labels. The best last word of the text tells where the word before it ends, and so on back."""
    first_of_word = len(labels)
    for at in range(len(labels) - 1, -1, -1):
        shape, ends_word = labels[at], at < first_of_word
        labels[at] = label_of(shape) if ends_word else INSIDE
        first_of_word = at + 1 - length_of(shape) if ends_word else first_of_word
