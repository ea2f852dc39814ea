"""Making a splitter follow a user's labels, and counting how many it does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tsheg.errors import TshegError
from tsheg.models.boundaries.corrections import Corrections, fit_corrections
from tsheg.models.boundaries.evaluation import cuts_in
from tsheg.models.boundaries.labelled import Labelled, labelled_windows
from tsheg.models.boundaries.scoring import NetworkScorer
from tsheg.models.boundaries.splitter import Splitter
from tsheg.models.folder import ModelFolder
from tsheg.models.sigmoid import logit
from tsheg.text.languages import get_language

MOST_CORRECTIONS = 1000
"""With more, the labels are another way of cutting rather than corrections, and the network itself is trained."""
_SHOWN_CHARACTERS = 20
Place = tuple[int, int]
"""An example's number, and an offset in it."""


def corrected(model: ModelFolder, examples: Sequence[Labelled]) -> ModelFolder:
    """The model, with weights added that put every labelled candidate on its side of the threshold."""
    language = get_language(model.language)
    windows, labels = labelled_windows(examples, language)
    rows = np.flatnonzero(np.isfinite(labels))
    if not len(rows):
        raise TshegError(
            f"no label lies at a mark inside a paragraph of {language.name}; check --language and the offsets"
        )
    threshold = model.settings["threshold"]
    # A correction must hold whether or not the gate is in use, so it starts from the worse of the two scores.
    is_end, scorer = labels[rows] >= 0.5, NetworkScorer(model, "cpu")
    both = np.array([scorer.exact_logits(windows, rows), scorer.logits(windows, threshold)[rows]])
    leads = np.where(is_end, both.min(axis=0), both.max(axis=0)) - logit(threshold)
    corrections = fit_corrections(windows, rows, is_end, leads).plus(Corrections.stored_in(model.weights))
    return replace(model, weights=model.weights | corrections.to_weights())


def disagreements(model: ModelFolder, examples: Sequence[Labelled]) -> set[Place]:
    """The labels that the model does not follow."""
    places: set[Place] = set()
    for number, (example, cuts) in enumerate(zip(examples, cuts_in(Splitter(model, "cpu"), examples), strict=True)):
        wrong = {cut for cut in cuts if example.label_at(cut) < 0.5}
        missed = {end for end in example.ends - set(cuts) if not _ends_a_line(example.text, end)}
        places |= {(number, offset) for offset in wrong | missed}
    return places


def _ends_a_line(text: str, offset: int) -> bool:
    """There a sentence always ends."""
    before, after = text[:offset], text[offset:]
    gap = before[len(before.rstrip()) :] + after[: len(after) - len(after.lstrip())]
    return not after.strip() or "\n" in gap or "\r" in gap


@dataclass(frozen=True)
class Outcome:
    examples: Sequence[Labelled]
    before: set[Place]
    after: set[Place]

    def __str__(self) -> str:
        if not self.before and not self.after:
            return "The starting model already followed every label."
        lines = [f"It now follows {len(self.before - self.after)} of {len(self.before)} corrections."]
        if self.after:
            lines.append(
                f"Labels not followed: {len(self.after)}. Each is labelled both ways, or is at no candidate "
                "(see docs/sentences.md and docs/languages.md):"
            )
        for number, offset in sorted(self.after)[:10]:
            text = self.examples[number].text
            lines.append(
                f"  {text[max(offset - _SHOWN_CHARACTERS, 0) : offset] + '‖' + text[offset:][:_SHOWN_CHARACTERS]!r}"
            )
        return "\n".join(lines)
