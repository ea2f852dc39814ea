"""Cutting Tibetan into words with a semi-Markov perceptron over syllables."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from tsheg.models.folder import WORDS, ModelFolder
from tsheg.models.words.lattice import END, FUSED, INSIDE, Lexicon, Syllables, decode, fill_lexicon
from tsheg.text.language import Kind
from tsheg.text.pieces import Pieces, code_points
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tibetan_grammar import FUSED_PARTICLES, fused_particle
from tsheg.text.tokens import Tokens, stable_hash

PADDING = 2
_SYLLABLE = np.dtype([("key", "u8"), ("stem", "u8"), ("particle", "u1"), ("offset", "i4"), ("runs_on", "?")])


def _describe(spelling: str) -> tuple[int, int, int, int, bool]:
    """Key, stem, particle, the particle's offset in the spelling, and whether a word can run on."""
    kind, key = TIBETAN.describe(spelling)
    if kind != Kind.NATIVE:
        return (stable_hash(f"kind {Kind.BREAK if kind == Kind.MARK else kind}"),) * 2 + (0, 0, False)
    particle = fused_particle(key)
    offset = spelling.rfind(particle) if particle else 0
    runs_on = not any(map(str.isspace, spelling))
    if offset <= 0:
        return stable_hash(key), stable_hash(key), 0, 0, runs_on
    return (
        stable_hash(key),
        stable_hash(key.removesuffix(particle)),
        FUSED_PARTICLES.index(particle) + 1,
        offset,
        runs_on,
    )


@lru_cache(maxsize=1 << 16)
def _record(spelling: str) -> bytes:
    """Bytes join into an array far faster than tuples do."""
    return np.array(_describe(spelling), _SYLLABLE).tobytes()


def syllables_of(tokens: Tokens) -> tuple[Syllables, np.ndarray]:
    """The lattice's input, and where in each token a fused particle would start."""
    records = np.frombuffer(b"".join(map(_record, tokens.spellings)), _SYLLABLE)
    ids = np.pad(tokens.ids, PADDING, mode="edge")
    keys, stems, particles, offsets, joins = (records[name].take(ids) for name in _SYLLABLE.names or ())
    joins[:-1] &= tokens.spelling_kinds[ids[1:]] == Kind.NATIVE
    return Syllables(keys, stems, particles, joins), offsets[PADDING:-PADDING]


def build_lexicon(fingerprints: np.ndarray, classes: np.ndarray) -> Lexicon:
    size = 1 << (2 * len(fingerprints) + 1).bit_length()
    lexicon = Lexicon(np.zeros(size, np.uint32), np.zeros(size, np.uint8))
    fill_lexicon(lexicon, fingerprints, classes)
    return lexicon


class Segmenter:
    def __init__(self, model: ModelFolder, user_words: Iterable[str] = ()) -> None:
        self._weights = model.weights["weights"]
        self._lexicon = build_lexicon(model.weights["fingerprints"], model.weights["classes"])
        entries = Tokens.of(user_words, TIBETAN).words_by_text()
        self._user_words = {tuple(keys.tolist()) for keys in entries if len(keys)}

    def label(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """Each token's label (INSIDE, END or FUSED), and where in it a fused particle starts."""
        text, offsets = syllables_of(tokens)
        labels = np.empty(len(text.keys), np.int8)
        decode(text, PADDING, len(labels) - PADDING, self._lexicon, self._weights, labels, 0, labels)
        if self._user_words:
            self._keep_user_words(text, labels)
        return labels[PADDING:-PADDING], offsets

    def _keep_user_words(self, text: Syllables, labels: np.ndarray) -> None:
        """The longest match from the left wins. A particle may be fused into its last syllable."""
        lengths = sorted({len(word) for word in self._user_words}, reverse=True)
        openings = np.array([word[0] for word in self._user_words], np.uint64)
        free_from = 0
        for first in np.flatnonzero(np.isin(text.keys, openings)).tolist():
            for last in (first + length - 1 for length in lengths):
                if first < free_from or last >= len(labels) or not text.joins[first:last].all():
                    continue
                head = text.keys[first:last].tolist()
                is_whole = (*head, int(text.keys[last])) in self._user_words
                if is_whole or (head and (*head, int(text.stems[last])) in self._user_words):
                    labels[first - 1] = max(labels[first - 1], END)
                    labels[first:last] = INSIDE
                    labels[last] = END if is_whole else FUSED
                    free_from = last + 1

    def pieces(self, texts: Sequence[str], tokens: Tokens | None = None) -> Pieces:
        """Each text's words, with their tsheg and trailing space, so that they join to it. `tokens` saves a scan."""
        # Features look two tokens away, and must not reach the next text in the batch.
        tokens = (tokens or Tokens.of(texts, TIBETAN)).with_empty_texts_between()
        labels, offsets = self.label(tokens)
        codes, starts = code_points("".join(texts)), tokens.edges[:-1]
        is_start = np.append(False, labels[:-1] != INSIDE) & (tokens.kinds != Kind.BREAK)
        # The space that stands for a shad is no word: it stays with its syllable, as a line break does.
        marks = np.flatnonzero(tokens.kinds == Kind.MARK)
        is_start[marks] &= ~np.strings.isspace(codes[starts[marks]].view("<U1"))
        cuts = np.concatenate([starts[is_start], (starts + offsets)[labels == FUSED]])
        return Pieces.cut(codes, list(map(len, texts)), cuts)

    def words(self, texts: Sequence[str], tokens: Tokens | None = None) -> list[list[str]]:
        return self.pieces(texts, tokens).to_lists()


@lru_cache(maxsize=4)
def load_segmenter(path: str | None = None, user_words: tuple[str, ...] = ()) -> Segmenter:
    return Segmenter(ModelFolder.load(WORDS, TIBETAN.code, path), user_words)
