"""Arcs as chunks: the rules give each head word its phrase and name its role."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tsheg.models.roles.annotated import Annotated, Span
from tsheg.models.roles.arcs.rules import phrase_around, role_of, topic_before
from tsheg.models.roles.chunks import Chunk
from tsheg.models.roles.clauses import Clause, Word

_SYLLABLE = re.compile("[^་༌\\s]+")


@dataclass(frozen=True)
class Arc:
    head: int
    verb: int
    relation: str


def chunks_of(arcs: Sequence[Arc], clause: Clause, text: str) -> Iterator[Chunk]:
    by_head = {arc.head: arc for arc in arcs}
    for arc in arcs:
        if arc.relation == "complement" and (topic := topic_before(clause, arc.head)) is not None:
            by_head.setdefault(topic, Arc(topic, arc.verb, "subject"))
    free_from = 0
    for _, arc in sorted(by_head.items()):
        phrase = phrase_around(clause, arc.head, arc.verb, by_head)
        first, free_from = max(phrase.first, free_from), phrase.last + 1
        if role := role_of(arc.relation, clause, arc.head, arc.verb):
            predicate = _stem_offset(text, clause[arc.verb])
            yield Chunk(start=clause[first].start, end=clause[phrase.last].end, role=role, predicate=predicate)


def _stem_offset(text: str, verb: Word) -> int:
    starts = [syllable.start() for syllable in _SYLLABLE.finditer(text, verb.start, verb.end)]
    return starts[verb.stem_index] if verb.stem_index < len(starts) else verb.start


def labelled_arcs(example: Annotated, clause: Clause) -> list[Arc]:
    """Those that lie inside the clause."""
    found = (
        (_word_at(clause, head), _word_at(clause, verb, is_verb=True), relation)
        for head, verb, relation in example.arcs
    )
    return [Arc(head, verb, relation) for head, verb, relation in found if verb and head is not None and head < verb]


def _word_at(clause: Clause, span: Span, is_verb: bool = False) -> int | None:
    """A labelled word may be several of ours: a name's head is the last of them, a verb's stem the first."""
    inside = [at for at, word in enumerate(clause) if word.start < span[1] and word.end > span[0] and word.syllables]
    inside = [at for at in inside if not clause[at].is_fused] or inside
    return inside[0 if is_verb else -1] if inside else None
