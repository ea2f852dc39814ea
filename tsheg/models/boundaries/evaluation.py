"""Scoring sentence ends inside paragraphs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from tsheg.models.boundaries.labelled import Labelled, label_offsets, labelled_windows
from tsheg.models.boundaries.splitter import Splitter
from tsheg.models.scores import Scores


def evaluate(splitter: Splitter, examples: Sequence[Labelled], threshold: float | None = None) -> Scores:
    """A true end where the splitter has no candidate counts as missed."""
    return score_cuts(examples, cuts_in(splitter, examples, threshold))


def cuts_in(splitter: Splitter, examples: Sequence[Labelled], threshold: float | None = None) -> list[list[int]]:
    """Where the splitter cuts inside each example's paragraphs, with offsets as the labels give them."""
    windows, _ = labelled_windows(examples, splitter.language)
    is_end = splitter.probabilities(windows, threshold) >= (splitter.threshold if threshold is None else threshold)
    decisions = windows.tokens.group_by_text(windows.positions, is_end)
    return [
        np.array(offsets, int)[ends].tolist()
        for offsets, ends in zip(label_offsets(examples, windows), decisions, strict=True)
    ]


def score_cuts(examples: Sequence[Labelled], cuts: Iterable[Iterable[int]]) -> Scores:
    """Score any tool's cuts. Where examples list their non-ends, a cut at an unlabelled place is not counted."""
    documents: dict[str | int, tuple[set, set]] = defaultdict(lambda: (set(), set()))
    for number, (example, offsets) in enumerate(zip(examples, cuts, strict=True)):
        predicted, true = documents[example.document or number]
        true.update((number, end) for end in example.ends if example.text[end:].strip())
        predicted.update(
            (number, offset)
            for offset in offsets
            if example.not_ends is None or offset in example.ends or offset in example.not_ends
        )
    return Scores.of(list(documents.values()))
