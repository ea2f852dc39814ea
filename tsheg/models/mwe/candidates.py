"""Counted n-grams with their words' names and the statistics that judge them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from tsheg.models.mwe.pairs import Totals
from tsheg.models.mwe.stream import CLASS_MASK
from tsheg.models.mwe.tables import HashTable, inside_word, syllables
from tsheg.text.arrays import flatten, running_total
from tsheg.text.hashes import combine_hashes
from tsheg.text.language import Language, WordClass


@dataclass(frozen=True)
class Candidates:
    counted: pa.Table
    """Rows of `count_ngrams`."""
    vocabulary: Mapping[int, str]
    """The name of each word's hash."""
    totals: Totals
    language: Language

    def __len__(self) -> int:
        return len(self.counted)

    def select(self, rows: np.ndarray) -> "Candidates":
        return replace(self, counted=self.counted.filter(rows))

    def column(self, name: str) -> np.ndarray:
        return self.counted[name].to_numpy()

    @cached_property
    def words(self) -> np.ndarray:
        """All candidates' words, one candidate after another."""
        return flatten(self.counted["words"])[0]

    @cached_property
    def firsts(self) -> np.ndarray:
        return running_total(flatten(self.counted["words"])[1])[:-1]

    @cached_property
    def lasts(self) -> np.ndarray:
        return np.append(self.firsts[1:], len(self.words))[: len(self)] - 1

    @cached_property
    def names(self) -> list[list[str]]:
        flat = [self.vocabulary[word] for word in self.words.tolist()]
        return [flat[first : last + 1] for first, last in zip(self.firsts.tolist(), self.lasts.tolist(), strict=True)]

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The two words of every adjacent pair."""
        return np.delete(self.words, self.lasts), np.delete(self.words, self.firsts)

    def over_pairs(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """Each candidate's first, last, least and mean of a value for each pair."""
        counts = self.lasts - self.firsts
        starts = running_total(counts)[:-1]
        return {
            "first": values[starts],
            "last": values[starts + counts - 1],
            "least": np.minimum.reduceat(values, starts),
            "mean": np.add.reduceat(values, starts) / counts,
        }

    @cached_property
    def couplings(self) -> np.ndarray:
        """The coupling degree of each pair."""
        return self.totals.coupling(*self.pairs)

    @cached_property
    def association(self) -> dict[str, np.ndarray]:
        return self.over_pairs(self.totals.association(*self.pairs))

    def of_edge_words(self, function: Callable[[str], Any], edge: np.ndarray) -> tuple[list, np.ndarray]:
        """`function` of each distinct name among the `firsts` or the `lasts`, and each candidate's place there."""
        distinct, places = np.unique(self.words[edge], return_inverse=True)
        return [function(self.vocabulary[word]) for word in distinct.tolist()], places

    def edge_syllables(self, table: HashTable) -> tuple[np.ndarray, np.ndarray]:
        """The inside-word shares of each candidate's first syllable, and of its last."""

        def shares(edge: np.ndarray, which: int) -> np.ndarray:
            parts, places = self.of_edge_words(lambda name: syllables(name, self.language)[which], edge)
            return inside_word(table, parts, self.language)[places]

        return shares(self.firsts, 0), shares(self.lasts, -1)

    def features(self, edge_syllables: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        """The learned score's input. Nothing in it names a phrase or a content word, so it cannot memorise them."""
        frequency, totals = self.column("frequency"), self.totals
        log_frequency = np.log(frequency)
        classes = np.eye(len(WordClass))[(self.words & CLASS_MASK).astype(int)]
        inner = np.add.reduceat(classes, self.firsts) - classes[self.firsts] - classes[self.lasts]
        lengths = np.column_stack(
            [
                np.take(*self.of_edge_words(lambda name: len(syllables(name, self.language)), edge))
                for edge in (self.firsts, self.lasts)
            ]
        )
        pair_counts = np.log(np.maximum(totals.count(combine_hashes(*self.pairs)), 1))
        columns = [
            log_frequency,
            np.log(self.column("documents") / frequency),
            np.minimum(self.lasts - self.firsts, 4),
            self.lasts - self.firsts == 1,
            np.minimum(lengths, 4),
            np.equal(lengths, 1),
            np.minimum(inner, 1),
            *edge_syllables,
            *self.association.values(),
            *(log_frequency - counts for counts in self.over_pairs(pair_counts).values()),
            np.sqrt(np.maximum(self.over_pairs(self.couplings)["least"], 0)),
            self.column("pair_entropy") / log_frequency,
        ]
        for side, edge in (("left", self.firsts), ("right", self.lasts)):
            count = np.maximum(totals.count(self.words[edge]), 1)
            neighbours = flatten(self.counted[f"{side}_classes"])[0].reshape(len(self), -1)
            columns += [
                classes[edge],
                np.log(count / totals.words),
                np.log(frequency / count),
                *np.sqrt(totals.edge_shares(self.words[edge])),
                self.column(f"{side}_entropy") / log_frequency,
                np.minimum(self.column(f"{side}_entropy"), 3),
                self.column(f"{side}_commonest") / frequency,
                np.sqrt(neighbours / frequency[:, None]),
            ]
        return np.column_stack(columns)
