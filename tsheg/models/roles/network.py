"""The Bi-LSTM that scores each label at each syllable. This needs torch; `folded.py` runs it without."""

import re
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from tsheg.models.reading.reader import Reader, Size
from tsheg.models.roles.chunks import LABELS
from tsheg.models.roles.folded import PREFIX
from tsheg.models.roles.sentences import Sentences
from tsheg.models.roles.word_vectors import WordVectors
from tsheg.models.roles.words import PLACES
from tsheg.text.key_table import KeyTable

_PLACE_SIZE = 8
# Word vectors have length 1. This makes their values as large as the LSTMs' states.
_WORD_SCALE = 4


@dataclass(frozen=True)
class Shape:
    reader: Size
    words: int
    word_size: int
    joint: int
    dropout: float


class RoleNetwork(Reader):
    """The reader's two LSTMs, then a Bi-LSTM over their states and each syllable's word."""

    def __init__(self, shape: Shape, vocabulary: np.ndarray, word_vectors: WordVectors) -> None:
        super().__init__(shape.reader, vocabulary)
        self.word_vocabulary, vectors = word_vectors.table(shape.words, shape.word_size)
        self._word_rows = KeyTable(self.word_vocabulary)
        self.words = nn.Embedding.from_pretrained(torch.from_numpy(_WORD_SCALE * vectors))
        self.places = nn.Embedding.from_pretrained(0.3 * torch.randn(PLACES, _PLACE_SIZE), freeze=False)
        self.dropout = nn.Dropout(shape.dropout)
        inputs = 2 * shape.reader.hidden + shape.reader.embedding + shape.word_size + _PLACE_SIZE
        self.squeeze: nn.Module = nn.Identity()
        """`teaching.squeezed` puts a layer here."""
        self.joint = nn.LSTM(inputs, shape.joint, batch_first=True, bidirectional=True)
        self.output = nn.Linear(2 * shape.joint, LABELS)

    def forward(self, bags: Tensor, sentences: Sentences) -> Tensor:
        """A row of scores for each token. The sentences must be equally long."""
        at = sentences.positions.reshape(len(sentences), -1)
        syllables = self.embed(bags, sentences.tokens.ids[at])
        read = self.dropout(syllables)
        inputs = [
            self.rightwards(read)[0],
            self.leftwards(read.flip(1))[0].flip(1),
            syllables,
            self.words(torch.from_numpy(self._word_rows.rows(sentences.words.hashes[at], missing=0))),
            self.places(torch.from_numpy(sentences.words.places[at]).long()),
        ]
        states = self.joint(self.squeeze(self.dropout(torch.cat(inputs, dim=2))))[0]
        return self.output(self.dropout(states)).flatten(0, 1).float()

    def to_weights(self) -> dict[str, np.ndarray]:
        weights = {_stored_name(name): tensor.half().contiguous().numpy() for name, tensor in self.state_dict().items()}
        weights |= {"vocabulary": self.vocabulary, "word_vocabulary": self.word_vocabulary}
        return {PREFIX + name: array for name, array in weights.items()}


def _stored_name(name: str) -> str:
    """torch has its own names for the two factors of recurrent weights."""
    name = re.sub(r"parametrizations\.(\w+)\.original0", r"\1", name)
    return re.sub(r"parametrizations\.weight_hh(\w+)\.original1", r"narrowing\1", name)
