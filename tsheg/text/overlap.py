"""Finding the words of a benchmark in other text. Only the language's own words count: no digits, marks or spacing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tsheg.text.arrays import is_in_sorted, ranges, running_total
from tsheg.text.language import Kind, Language
from tsheg.text.tokens import Tokens, combine_hashes, shingles

EXCLUDED, OVERLAPS = "excluded", "it overlaps an excluded text"
# A shorter item is a common phrase too, so it must fill whole clauses. A still shorter one must fill a paragraph.
_SHORTEST_ANYWHERE, _SHORTEST_CLAUSE = 8, 4


@dataclass(frozen=True)
class Benchmark:
    runs: dict[int, np.ndarray]
    """For each length, the sorted hashes of the runs of words that must not occur."""
    openings: np.ndarray
    """The sorted hashes of the first words of all runs that count anywhere."""
    opening_length: int

    @classmethod
    def of(cls, items: Sequence[str], language: Language, min_overlap: int) -> "Benchmark":
        """Each line is an item too, since a file of titles may be read as one text."""
        opening_length = min(_SHORTEST_ANYWHERE, min_overlap)
        texts = {each for item in map(language.normalise, items) for each in (item, *item.split("\n"))}
        tokens = Tokens.of(texts, language)
        positions = np.flatnonzero(tokens.kinds == Kind.NATIVE)
        runs, openings = defaultdict(list), [np.empty(0, np.uint64)]
        for words in filter(len, tokens.group_by_text(positions, tokens.hashes[positions])):
            length = min(len(words), min_overlap)
            runs[length].append(shingles(words, length))
            if length >= opening_length:
                openings.append(shingles(words, opening_length)[: len(words) - length + 1])
        distinct_runs = {length: np.unique(np.concatenate(hashes)) for length, hashes in runs.items()}
        return cls(distinct_runs, np.unique(np.concatenate(openings)), opening_length)

    def overlapping(self, tokens: Tokens) -> np.ndarray:
        """For each token, whether it is a word of an overlap."""
        positions = np.flatnonzero(tokens.kinds == Kind.NATIVE)
        words, texts = tokens.hashes[positions], tokens.text_of(positions)
        is_break = tokens.kinds == Kind.BREAK
        # Whether a paragraph or a clause starts at each word. One more element stands for the end.
        starts_paragraph, starts_clause = (
            np.diff(running_total(is_edge)[positions], prepend=-1, append=-1) != 0
            for is_edge in (is_break, is_break | (tokens.kinds == Kind.MARK))
        )
        is_overlap = np.zeros(len(tokens.ids), bool)
        firsts, hashes = np.arange(len(words)), np.zeros(len(words), np.uint64)
        # A run starts at every word, and grows by a word at each step.
        for length in range(1, max(self.runs, default=0) + 1):
            fitting = np.searchsorted(firsts, len(words) - length, side="right")
            firsts = firsts[:fitting]
            hashes = combine_hashes(hashes[:fitting], words[firsts + length - 1])
            if length == self.opening_length:
                is_promising = is_in_sorted(hashes, self.openings)
                firsts, hashes = firsts[is_promising], hashes[is_promising]
            if length not in self.runs:
                continue
            is_placed = texts[firsts] == texts[firsts + length - 1]
            if length < self.opening_length:
                is_edge = starts_clause if length >= _SHORTEST_CLAUSE else starts_paragraph
                is_placed &= is_edge[firsts] & is_edge[firsts + length]
            found = firsts[is_placed][is_in_sorted(hashes[is_placed], self.runs[length])]
            is_overlap[positions[ranges(found, np.full(len(found), length))]] = True
        return is_overlap
