"""Precision, recall and F1."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scores:
    """Counts of right, predicted and true items, a row for each document. Figures are percentages."""

    counts: np.ndarray

    @classmethod
    def of(cls, documents: Sequence[tuple[Set, Set]]) -> "Scores":
        """Score the (predicted, true) sets of each document."""
        rows = [(len(predicted & true), len(predicted), len(true)) for predicted, true in documents]
        return cls(np.array(rows, np.int64).reshape(-1, 3))

    @property
    def precision(self) -> float:
        right, predicted, _ = self.counts.sum(axis=0)
        return float(100 * right / max(predicted, 1))

    @property
    def recall(self) -> float:
        right, _, true = self.counts.sum(axis=0)
        return float(100 * right / max(true, 1))

    @property
    def f1(self) -> float:
        right, predicted, true = self.counts.sum(axis=0)
        return float(200 * right / max(predicted + true, 1))

    def interval(self) -> tuple[float, float]:
        """The 95% interval of F1, by resampling documents."""
        generator = np.random.default_rng(0)
        samples = [Scores(generator.choice(self.counts, len(self.counts))).f1 for _ in range(1000)]
        low, high = np.percentile(samples, [2.5, 97.5])
        return float(low), float(high)

    def summary(self) -> dict[str, object]:
        return {
            "precision": round(self.precision, 2),
            "recall": round(self.recall, 2),
            "f1": round(self.f1, 2),
            "f1_interval": [round(end, 2) for end in self.interval()],
            "true": int(self.counts[:, 2].sum()),
        }

    def __str__(self) -> str:
        low, high = self.interval()
        return f"P {self.precision:.2f}  R {self.recall:.2f}  F1 {self.f1:.2f} (95% interval {low:.1f} to {high:.1f})"
