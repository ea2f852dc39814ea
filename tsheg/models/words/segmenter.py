"""Cutting Tibetan into words with a semi-Markov perceptron over syllables."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from tsheg.errors import TshegError
from tsheg.models.folder import WORDS, ModelFolder
from tsheg.models.words.features import END, FUSED, INSIDE, WEIGHTS
from tsheg.models.words.lattice import PADDING, decode
from tsheg.models.words.lexicon import Lexicon
from tsheg.models.words.syllables import SPELLING, joins_next, weighed_token
from tsheg.text.arrays import code_points, edges_of
from tsheg.text.kernels import kernel
from tsheg.text.pieces import Pieces
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens

_SHAD = ord("།")


class Segmenter:
    def __init__(self, model: ModelFolder, user_words: Iterable[str] = ()) -> None:
        self._weights = model.weights["weights"].copy()
        if len(self._weights) != WEIGHTS:
            raise TshegError("the model of words is damaged: it has the wrong number of weights")
        self._lexicon = Lexicon.of(model.weights["fingerprints"], model.weights["classes"])
        self._token = weighed_token(self._lexicon, self._weights)
        entries = Tokens.of(user_words, TIBETAN).words_by_text()
        self._user_words = {tuple(keys.tolist()) for keys in entries if len(keys)}

    def label(self, tokens: Tokens) -> np.ndarray:
        """Each token's label: INSIDE, END or FUSED."""
        ids = np.empty(len(tokens.ids) + len(tokens.text_starts) + 2 * PADDING, np.uint32)
        is_own = np.ones(len(ids) - 2 * PADDING, bool)
        _keep_texts_apart(tokens.ids, tokens.text_starts, ids, is_own)
        labels = decode(tokens.table(self._token), ids, self._lexicon, self._weights)[is_own]
        if self._user_words:
            self._keep_user_words(tokens.values(SPELLING), labels)
        return labels

    def _keep_user_words(self, text: np.ndarray, labels: np.ndarray) -> None:
        """The longest match from the left wins. A particle may be fused into its last syllable."""
        keys, stems, joins = text["key"], text["stem"], joins_next(text)
        lengths = sorted({len(word) for word in self._user_words}, reverse=True)
        openings = np.array([word[0] for word in self._user_words], np.uint64)
        free_from = 0
        for first in np.flatnonzero(np.isin(keys, openings)).tolist():
            for last in (first + length - 1 for length in lengths):
                if first < free_from or last >= len(labels) or not joins[first:last].all():
                    continue
                head = keys[first:last].tolist()
                is_whole = (*head, int(keys[last])) in self._user_words
                if is_whole or (head and (*head, int(stems[last])) in self._user_words):
                    labels[first - 1] = max(labels[first - 1], END)
                    labels[first:last] = INSIDE
                    labels[last] = END if is_whole else FUSED
                    free_from = last + 1

    def pieces(self, texts: Sequence[str], tokens: Tokens | None = None) -> Pieces:
        """Each text's words, with their tsheg and trailing space, so that they join to it. `tokens` saves a scan."""
        tokens = tokens or Tokens.of(texts, TIBETAN)
        codes, edges = code_points("".join(texts)), np.empty(2 * len(tokens.ids) + 1, np.int64)
        count = _word_edges(tokens.ids, tokens.text_starts, tokens.table(SPELLING), self.label(tokens), codes, edges)
        return Pieces.between(codes, edges[:count], edges_of(texts))

    def words(self, texts: Sequence[str], tokens: Tokens | None = None) -> list[list[str]]:
        return self.pieces(texts, tokens).to_lists()


@kernel
def _keep_texts_apart(ids: np.ndarray, text_starts: np.ndarray, apart: np.ndarray, is_own: np.ndarray) -> None:
    """Features look two tokens away, so each text gets a second BREAK before it. More BREAKs are the padding."""
    for at in range(len(apart)):
        apart[at] = ids[0]
    for text in range(len(text_starts)):
        start = text_starts[text]
        is_own[start + text] = False
        own, places = ids[start : text_starts[min(text + 1, len(text_starts) - 1)]], apart[start + text + 1 + PADDING :]
        for at in range(len(own)):
            places[at] = own[at]


@kernel
def _word_edges(
    ids: np.ndarray,
    text_starts: np.ndarray,
    facts: np.ndarray,
    labels: np.ndarray,
    codes: np.ndarray,
    edges: np.ndarray,
) -> int:
    """Fill `edges` with offsets into `codes`, which are the joined texts, and return how many there are."""
    edges[0], count, text, start = 0, 1, 0, 0
    for at in range(len(ids)):
        token = facts[np.uint32(ids[at])]
        opens_text = at == text_starts[text]
        # The space that stands for a shad is no word: it stays with its syllable, as a line break does.
        is_blank = token.is_break or (token.starts_with_shad and codes[start] != _SHAD)
        # An edge is always written, and kept only if it is one, as the processor cannot guess a branch here.
        edges[count] = start
        count += (opens_text | ((labels[at - 1] != INSIDE) & ~is_blank)) & (start > edges[count - 1])
        edges[count] = start + token.particle_offset
        count += labels[at] == FUSED
        text, start = text + opens_text, start + token.length - opens_text
    return count


@lru_cache(maxsize=4)
def load_segmenter(path: str | None = None, user_words: tuple[str, ...] = ()) -> Segmenter:
    return Segmenter(ModelFolder.load(WORDS, TIBETAN.code, path), user_words)
