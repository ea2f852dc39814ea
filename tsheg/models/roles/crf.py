"""python-crfsuite models, kept as arrays of bytes in a model folder."""

import lzma
import tempfile
import threading
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pycrfsuite

Features = Sequence[Sequence[str]]


@lru_cache(maxsize=1 << 18)
def _hashed(feature: str) -> str:
    """A model stores its features' names, and these should not be words of the training text."""
    return f"{zlib.crc32(feature.encode('utf-8', 'surrogatepass')):x}"


def _items(features: Features) -> list[list[str]]:
    return [list(map(_hashed, row)) for row in features]


def train_crf(sequences: Iterable[tuple[Features, Sequence[str]]], algorithm: str, **parameters: float) -> np.ndarray:
    trainer = pycrfsuite.Trainer(algorithm, parameters, verbose=False)
    for features, labels in sequences:
        trainer.append(_items(features), list(labels))
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(f"{folder}/model")
        return np.frombuffer(lzma.compress(Path(folder, "model").read_bytes()), np.uint8)


class Crf:
    def __init__(self, packed: np.ndarray) -> None:
        # The tagger points into these bytes.
        self._model = lzma.decompress(packed.tobytes())
        self._tagger = pycrfsuite.Tagger()
        self._tagger.open_inmemory(self._model)
        # It holds the sequence that it was last given.
        self._turn = threading.Lock()
        self.labels: list[str] = self._tagger.labels()

    def tag(self, features: Features) -> list[str]:
        with self._turn:
            return self._tagger.tag(_items(features))

    def marginals(self, features: Features, outside: str, least: float) -> dict[int, dict[str, float]]:
        """Each label's probability, at the places where the labels other than `outside` have `least` in all."""
        with self._turn:
            self._tagger.set(_items(features))
            places = (at for at in range(len(features)) if 1 - self._tagger.marginal(outside, at) >= least)
            return {at: {label: self._tagger.marginal(label, at) for label in self.labels} for at in places}
