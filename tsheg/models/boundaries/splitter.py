"""Cutting texts into sentences."""

import itertools
from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np

from tsheg.models.boundaries.scoring import NetworkScorer
from tsheg.models.boundaries.windows import Windows
from tsheg.models.folder import BOUNDARIES, ModelFolder
from tsheg.text.language import Kind
from tsheg.text.languages import get_language
from tsheg.text.tokens import Tokens, cut


class Scorer(Protocol):
    def probabilities(self, windows: Windows, threshold: float) -> np.ndarray: ...

    def exact(self, windows: Windows, rows: np.ndarray) -> np.ndarray: ...


def _scorer(model: ModelFolder, device: str) -> Scorer:
    if model.settings.get("method") == "maxent":
        from tsheg.models.boundaries.thai_maxent import MaxentScorer

        return MaxentScorer(model)
    return NetworkScorer(model, device)


class Splitter:
    def __init__(self, model: ModelFolder, device: str = "auto") -> None:
        self.language = get_language(model.language)
        self.threshold: float = model.settings["threshold"]
        self._scorer = _scorer(model, device)

    def probabilities(self, windows: Windows, threshold: float | None = None) -> np.ndarray:
        """The probability of a sentence end at each candidate. Its side of the threshold is the same on any device."""
        return self._scorer.probabilities(windows, self.threshold if threshold is None else threshold)

    def ends(
        self, texts: Sequence[str], threshold: float | None = None, max_length: int | None = None
    ) -> list[list[tuple[int, float]]]:
        """For each text, the offset and probability of each sentence's end. A paragraph's end has probability 1."""
        return self.ends_in(Tokens.of(texts, self.language), threshold, max_length)

    def ends_in(
        self, tokens: Tokens, threshold: float | None = None, max_length: int | None = None
    ) -> list[list[tuple[int, float]]]:
        """`ends` for texts that are scanned already."""
        threshold = self.threshold if threshold is None else threshold
        windows = Windows.of(tokens)
        paragraph_ends, paragraph_offsets = _paragraph_ends(tokens)

        # A sentence can end at a candidate or at a paragraph's end. These arrays have both, in the text's order.
        positions = np.concatenate([windows.positions, paragraph_ends])
        order = np.argsort(positions, kind="stable")
        positions = positions[order]
        offsets = np.concatenate([windows.offsets, paragraph_offsets])[order]
        probabilities = np.concatenate([self.probabilities(windows, threshold), np.ones(len(paragraph_ends))])[order]

        is_end = probabilities >= threshold
        if max_length:
            sentences = _long_sentences(tokens.text_of(positions), offsets, is_end, max_length)
            inner = [row for _, first, last in sentences for row in range(first, last)]
            # Which candidate is the likeliest must not depend on the device either.
            probabilities[inner] = self._scorer.exact(windows, order[inner])
            for start, first, last in sentences:
                edges = np.append(start, offsets[first : last + 1])
                is_end[first + _shorten(edges, probabilities[first:last], max_length)] = True
        rows = np.flatnonzero(is_end)
        return [
            list(zip(offsets[group].tolist(), probabilities[group].tolist(), strict=True))
            for group in tokens.group_by_text(positions[rows], rows)
        ]

    def split(
        self, texts: Sequence[str], threshold: float | None = None, max_length: int | None = None
    ) -> list[list[str]]:
        """Each text's sentences, with their trailing space, so that they join to it."""
        return [
            cut(text, [offset for offset, _ in ends[:-1]])
            for text, ends in zip(texts, self.ends(texts, threshold, max_length), strict=True)
        ]


def _paragraph_ends(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """The last token of each paragraph, and the offset at which the paragraph ends in its text."""
    is_break = tokens.kinds == Kind.BREAK
    last_tokens = np.flatnonzero(~is_break[:-1] & is_break[1:])
    # A paragraph takes the line break after it, unless that BREAK opens the next text.
    ends_text = np.isin(last_tokens + 1, tokens.text_starts)
    return last_tokens, tokens.end_offsets(np.where(ends_text, last_tokens, last_tokens + 1))


def _long_sentences(texts: np.ndarray, offsets: np.ndarray, is_end: np.ndarray, limit: int) -> list[tuple[int, ...]]:
    """Each sentence over `limit`: the offset of its start, the row of its first candidate, and the row of its end."""
    sentences = (
        (offsets[previous] if previous >= 0 and texts[previous] == texts[end] else 0, previous + 1, end)
        for previous, end in itertools.pairwise([-1, *np.flatnonzero(is_end).tolist()])
    )
    return [(start, first, end) for start, first, end in sentences if offsets[end] - start > limit]


def _shorten(edges: np.ndarray, probabilities: np.ndarray, limit: int) -> np.ndarray:
    """Which inner candidates to cut at. `edges` holds the sentence's start, their offsets, and its end."""
    cuts, pieces = [], [(0, len(edges) - 1)]
    while pieces:
        start, end = pieces.pop()
        if edges[end] - edges[start] > limit and end - start > 1:
            inner = probabilities[start : end - 1]
            likeliest = np.flatnonzero(inner == inner.max())
            cuts.append(start + int(likeliest[len(likeliest) // 2]))
            pieces += [(start, cuts[-1] + 1), (cuts[-1] + 1, end)]
    return np.array(cuts, int)


@lru_cache(maxsize=8)
def load_splitter(language: str = "bo", path: str | None = None, device: str = "auto") -> Splitter:
    return Splitter(ModelFolder.load(BOUNDARIES, get_language(language).code, path), device)
