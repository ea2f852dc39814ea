"""What the segmenter knows of each token."""

import numpy as np

from tsheg.models.words.lattice import PADDING, SYLLABLE
from tsheg.text.hashes import stable_hash
from tsheg.text.kernels import kernel
from tsheg.text.language import Kind
from tsheg.text.spellings import Fact
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tibetan_grammar import FUSED_PARTICLES, fused_particle
from tsheg.text.tokens import Tokens

_SPELLING = np.dtype(
    [
        *[("key", "u8"), ("stem", "u8"), ("particle", "u1"), ("kind", "i1"), ("runs_on", "?")],
        *[("starts_with_shad", "?"), ("particle_offset", "i4"), ("length", "i4")],
    ],
    align=True,
)


def _describe(spelling: str) -> tuple:
    kind, key = TIBETAN.kind_of(spelling), TIBETAN.key_of(spelling)
    is_native = kind == Kind.NATIVE
    particle = fused_particle(key) if is_native else ""
    offset = max(spelling.rfind(particle), 0) if particle else 0
    hashed = stable_hash(key if is_native else f"kind {Kind.BREAK if kind == Kind.MARK else kind}")
    stem, number = (
        (stable_hash(key.removesuffix(particle)), FUSED_PARTICLES.index(particle) + 1) if offset else (hashed, 0)
    )
    runs_on = is_native and not any(map(str.isspace, spelling))
    return hashed, stem, number, kind, runs_on, spelling[0] == "།", offset, len(spelling)


SPELLING = Fact.of_spelling(_describe, _SPELLING)


def lay_out(tokens: Tokens, keep_texts_apart: bool) -> tuple[np.ndarray, np.ndarray]:
    """The lattice's input, and each token's place within its padding. Texts are kept apart by a second BREAK."""
    doubled = tokens.text_starts if keep_texts_apart else tokens.text_starts[:0]
    text, places = np.empty(len(tokens.ids) + len(doubled) + 2 * PADDING, SYLLABLE), np.empty(len(tokens.ids), np.int64)
    _fill(tokens.ids, tokens.table(SPELLING), doubled, text, places)
    return text, places


@kernel
def _fill(ids: np.ndarray, facts: np.ndarray, doubled: np.ndarray, text: np.ndarray, places: np.ndarray) -> None:
    """The first token and the last are BREAKs, and fill the padding."""
    at, done = -PADDING, 0
    for place in range(len(text)):
        position = np.uint64(min(max(at, 0), len(ids) - 1))
        token, syllable = facts[np.uint32(ids[position])], text[place]
        syllable.key, syllable.stem, syllable.particle = token.key, token.stem, token.particle
        syllable.joins = token.runs_on
        text[place - 1].joins &= token.kind == Kind.NATIVE
        if 0 <= at < len(ids):
            places[at] = place - PADDING
        if done < len(doubled) and at == doubled[done]:
            done += 1
        else:
            at += 1
