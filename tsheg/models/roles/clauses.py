"""Text as clauses of words, which is what the tagger and the role labeller read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from tsheg.text.language import Kind
from tsheg.text.tibetan import TIBETAN, TSHEG
from tsheg.text.tokens import tokenise

PUNCTUATION = "punc"
_NOT_STEMS = {"པ", "བ", "རྒྱུ", "མཁན", "བཞིན", "གི", "གྱི", "ཀྱི", "ཡ", "སྟངས", "ཐབས", "ཚུལ", "ས", "མ", "མི"}


@dataclass(frozen=True)
class Word:
    start: int
    end: int
    """Before any trailing space."""
    syllables: tuple[str, ...]
    """Their keys. Empty for punctuation."""
    is_fused: bool = False
    tag: str = ""

    @property
    def form(self) -> str:
        return TSHEG.join(self.syllables)

    @property
    def stem_index(self) -> int:
        """Which syllable is the verb: not a noun that the segmenter joined to it, a negation or a nominaliser."""
        return next((at for at in reversed(range(len(self.syllables))) if self.syllables[at] not in _NOT_STEMS), 0)

    @property
    def stem(self) -> str:
        return self.syllables[self.stem_index] if self.syllables else ""


Clause = list[Word]


@lru_cache(maxsize=1 << 16)
def _describe(piece: str) -> tuple[tuple[str, ...], bool]:
    """Its syllables, and whether it closes a clause."""
    described = [(TIBETAN.kind_of(token), TIBETAN.key_of(token)) for token in tokenise(piece, TIBETAN)]
    names = {Kind.NUMBER: "0", Kind.FOREIGN: "a"}
    syllables = tuple(names.get(kind, key) for kind, key in described if kind >= Kind.NUMBER)
    return syllables, any(kind in (Kind.MARK, Kind.BREAK) for kind, _ in described[-1:])


def clauses(pieces: Sequence[str], tags: Sequence[str] = ()) -> Iterator[Clause]:
    """From pieces that join to a text. A clause runs to a shad, as the labelled corpora's units do."""
    clause: Clause = []
    start, previous = 0, TSHEG
    for number, piece in enumerate(pieces):
        syllables, is_last = _describe(piece)
        if piece.strip():
            is_fused = bool(syllables) and "\u0f40" <= previous[-1] <= "\u0fbc" and "\u0f40" <= piece[0] <= "\u0f6c"
            clause.append(Word(start, start + len(piece.rstrip()), syllables, is_fused, tags[number] if tags else ""))
        if is_last and clause:
            yield clause
            clause = []
        start, previous = start + len(piece), piece or previous
    if clause:
        yield clause


def with_tags(clause: Clause, tags: Sequence[str]) -> Clause:
    return [replace(word, tag=tag) for word, tag in zip(clause, tags, strict=True)]


@lru_cache(maxsize=256)
def coarse(tag: str) -> str:
    """Merge the tenses, which say nothing of roles, and which the modern labels lack."""
    for verb in ("n.v", "v"):
        if tag.startswith(f"{verb}."):
            return tag if tag == f"{verb}.cop" else verb
    return "n.count" if tag == "n.mass" else tag


def is_verb(word: Word) -> bool:
    return word.tag.startswith(("v.", "n.v.")) or word.tag in ("v", "n.v")
