"""Text whose sentence ends are known."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tsheg.formats.lines import is_json_lines, json_rows, text_lines
from tsheg.models.boundaries.windows import Windows
from tsheg.text.language import Language
from tsheg.text.tokens import Tokens


@dataclass(frozen=True)
class Labelled:
    """Offsets fall just after a candidate and its trailing space."""

    text: str
    ends: frozenset[int]
    not_ends: frozenset[int] | None = None
    """None when every other candidate is no end."""
    document: str = ""
    probabilities: Mapping[int, float] = field(default_factory=dict)
    """Another model's opinion of some candidates, to learn in place of a label."""

    @classmethod
    def from_sentences(cls, sentences: Sequence[str], document: str = "") -> "Labelled":
        """One paragraph. Its last boundary is free, so it is not a label."""
        return cls("".join(sentences), frozenset(itertools.accumulate(map(len, sentences[:-1]))), None, document)

    def label_at(self, offset: int) -> float:
        """1, 0, a probability, or NaN where there is no label."""
        if self.not_ends is not None and offset not in self.ends and offset not in self.not_ends:
            return np.nan
        return self.probabilities.get(offset, float(offset in self.ends))


def read_labelled(path: str) -> list[Labelled]:
    """Read JSON Lines with `ends` or `paragraphs`, or a sentence a line with blank lines between paragraphs."""
    if is_json_lines(path):
        return [example for examples in json_rows(path, from_row) for example in examples]
    lines = (line.strip() + " " for line in text_lines(path))
    return [
        Labelled.from_sentences(list(paragraph))
        for is_blank, paragraph in itertools.groupby(lines, str.isspace)
        if not is_blank
    ]


def from_row(row: dict[str, Any]) -> list[Labelled]:
    if "paragraphs" in row:
        return [Labelled.from_sentences(paragraph) for paragraph in row["paragraphs"]]
    if "sentences" in row:
        return [Labelled.from_sentences(row["sentences"])]
    if "probabilities" in row:
        shares = {int(offset): float(share) for offset, share in row["probabilities"]}
        if not all(0 <= share <= 1 for share in shares.values()):
            raise ValueError("a probability must lie between 0 and 1")
        ends = frozenset(offset for offset, share in shares.items() if share >= 0.5)
        return [Labelled(row["text"], ends, frozenset(shares) - ends, probabilities=shares)]
    for name in row.keys() - {"ends", "not_ends"}:
        if re.fullmatch("(not?.?)?ends?", name, re.IGNORECASE):
            raise ValueError(f"the field {name!r} should be 'ends' or 'not_ends'")
    not_ends = _offsets(row, "not_ends") if "not_ends" in row else None
    ends = _offsets(row, "ends") if "ends" in row or not_ends is None else frozenset[int]()
    if both := ends & (not_ends or frozenset()):
        raise ValueError(f"offset {min(both)} is in both 'ends' and 'not_ends'")
    document = f"{row.get('source', '')}/{row['document']}" if "document" in row else ""
    return [Labelled(row["text"], ends, not_ends, document)]


def _offsets(row: dict[str, Any], name: str) -> frozenset[int]:
    offsets, length = row[name], len(row["text"])
    if not isinstance(offsets, list) or not all(isinstance(at, int) and 0 <= at <= length for at in offsets):
        raise ValueError(f"{name!r} must be a list of offsets from 0 to {length}, counted in characters")
    return frozenset(offsets)


def labelled_windows(examples: Sequence[Labelled], language: Language) -> tuple[Windows, np.ndarray]:
    """The examples' candidates and their labels."""
    windows = Windows.of(Tokens.of((example.text for example in examples), language))
    labels = [
        example.label_at(offset)
        for example, offsets in zip(examples, label_offsets(examples, windows), strict=True)
        for offset in offsets
    ]
    return windows, np.array(labels, np.float32)


def label_offsets(examples: Sequence[Labelled], windows: Windows) -> Iterator[list[int]]:
    """Each example's candidates, moved to their labels where those sit before a closing quote or a space."""
    tokens = windows.tokens
    spans = np.column_stack([tokens.start_offsets(windows.positions), windows.offsets])
    for example, candidates in zip(examples, tokens.group_by_text(windows.positions, spans), strict=True):
        labelled = example.ends | (example.not_ends or frozenset())
        yield [
            # Where the mark is itself a space, the label may stand before it.
            next(
                (offset for offset in range(end, start - example.text[start].isspace(), -1) if offset in labelled), end
            )
            for start, end in candidates.tolist()
        ]
