"""The paragraphs of a batch of texts, from which cleaning takes whole ones and endings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from tsheg.text.arrays import ranges
from tsheg.text.language import Kind
from tsheg.text.spellings import Fact
from tsheg.text.tokens import Tokens


@dataclass(frozen=True)
class Removal:
    """A paragraph or its ending that leaves a text. The offsets count characters."""

    start: int
    end: int
    reason: str
    detail: str


class Paragraphs:
    """Each array has an element for each paragraph. What is left of one is the tokens from its start to its end."""

    def __init__(self, texts: Sequence[str], tokens: Tokens) -> None:
        self.texts, self.tokens = texts, tokens
        # Each paragraph lies between two BREAK tokens.
        breaks = np.flatnonzero(tokens.kinds == Kind.BREAK)
        self.owners = tokens.text_of(breaks[:-1])
        """The index of the text that holds it."""
        self.starts, self.ends, self._whole_ends = breaks[:-1] + 1, breaks[1:].copy(), breaks[1:]
        self.removals: list[list[Removal]] = [[] for _ in texts]

    @property
    def are_left(self) -> np.ndarray:
        return self.starts < self.ends

    @property
    def lengths(self) -> np.ndarray:
        """In syllables, words and numbers."""
        return self.tokens.words_before[self.ends] - self.tokens.words_before[self.starts]

    def count(self, values: Fact | np.ndarray) -> np.ndarray:
        """The sum over each paragraph of a fact, or of a truth value for each token."""
        return self.tokens.sum_between(values, self.starts, self.ends)

    def sum_by_text(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.owners, values, len(self.texts))

    def offsets(self, numbers: np.ndarray | int, positions: np.ndarray | int) -> np.ndarray:
        """Where tokens of those paragraphs start in their own texts."""
        edges = self.tokens.edges
        return edges[positions] - edges[self.tokens.text_starts[self.owners[numbers]]]

    def token_at(self, number: int, offset: int) -> int:
        """The inverse of `offsets`."""
        edges = self.tokens.edges
        return int(np.searchsorted(edges, edges[self.tokens.text_starts[self.owners[number]]] + offset))

    def text(self, number: int) -> str:
        start, end = self.offsets(number, self.starts[number]), self.offsets(number, self.ends[number])
        return self.texts[self.owners[number]][start:end]

    def remove(self, number: int, reason: str, detail: str, start: int | None = None) -> None:
        """All that is left of the paragraph, or its tokens from `start` on."""
        start = self.starts[number] if start is None else start
        from_offset, to_offset = int(self.offsets(number, start)), int(self.offsets(number, self.ends[number]))
        self.removals[self.owners[number]].append(Removal(from_offset, to_offset, reason, detail))
        self.ends[number] = start

    def restore(self, owner: int) -> None:
        """Undo every removal from one text."""
        first, after_last = np.searchsorted(self.owners, [owner, owner + 1])
        self.ends[first:after_last] = self._whole_ends[first:after_last]
        self.removals[owner] = []

    def remaining_tokens(self) -> Tokens:
        return self.tokens.without(ranges(self.ends, self._whole_ends - self.ends))

    def remaining_texts(self) -> list[str]:
        return [
            without_spans(text, [(each.start, each.end) for each in removals])
            for text, removals in zip(self.texts, self.removals, strict=True)
        ]


def without_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text without those paragraphs and endings, and without the spaces and lines that they leave."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        pieces.append(text[done:start])
        done = end
    if not pieces:
        return text
    lines = "".join([*pieces, text[done:]]).split("\n")
    return "\n".join(filter(None, map(str.strip, lines)))
