"""Scoring chunks against arcs: a chunk is right if it holds the head word, names the verb and has the role."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from tsheg.models.roles.annotated import LIGHT_NOUN, Annotated, Span
from tsheg.models.roles.labeller import Chunk, Labeller
from tsheg.models.roles.rules import role_of
from tsheg.models.roles.training import gold_clauses, word_at
from tsheg.models.scores import Scores

CORE = dict.fromkeys(["AG", "EX", "RE", "PO"], "subject") | dict.fromkeys(["PT", "BL"], "object")
Item = tuple[int, Span, Span, str]
"""The example's number, a head (or a wrong chunk), a verb and a name."""
Matches = list[tuple[set[Item], set[Item]]]


def label_examples(labeller: Labeller, examples: Sequence[Annotated], gold_tags: bool) -> list[list[Chunk]]:
    if not gold_tags:
        return labeller.label([example.text for example in examples])
    return [
        [
            chunk
            for clause in gold_clauses(example, labeller.segmenter, labeller.tagger)
            for chunk in labeller.model.chunks(example.text, clause)
        ]
        for example in examples
    ]


def _true_roles(example: Annotated, labeller: Labeller) -> Iterator[tuple[Span, Span, str]]:
    tagged = gold_clauses(example, labeller.segmenter, labeller.tagger)
    for head_span, verb_span, relation in example.arcs:
        # An arc across a shad has no marker to go by, and counts as missed under its relation's name.
        role: str | None = relation
        for clause in tagged:
            head, verb = word_at(clause, head_span), word_at(clause, verb_span, is_verb=True)
            if head is not None and verb is not None:
                role = role_of(relation, clause, head, verb)
        if role and relation != LIGHT_NOUN:
            yield head_span, verb_span, role


def match_roles(labeller: Labeller, examples: Sequence[Annotated], chunks: Sequence[list[Chunk]]) -> Matches:
    return _match(examples, chunks, lambda example: list(_true_roles(example, labeller)), str)


def match_core(examples: Sequence[Annotated], chunks: Sequence[list[Chunk]]) -> Matches:
    """Subjects and objects, which the corpora label themselves: this score owes nothing to the rule bank."""
    return _match(examples, chunks, lambda example: [arc for arc in example.arcs if arc[2] in CORE.values()], CORE.get)


def _match(
    examples: Sequence[Annotated],
    chunks: Sequence[list[Chunk]],
    truth: Callable[[Annotated], list[tuple[Span, Span, str]]],
    name_of: Callable[[str], str | None],
) -> Matches:
    """Only verbs that have labels count. A light verb's noun is not scored, nor a copula's unlabelled subject."""
    documents: dict[str | int, tuple[set[Item], set[Item]]] = defaultdict(lambda: (set(), set()))
    for number, (example, found) in enumerate(zip(examples, chunks, strict=True)):
        predicted, true = documents[example.document or number]
        wanted = truth(example)
        true.update((number, *arc) for arc in wanted)
        for chunk in found:
            arcs = [arc for arc in example.arcs if arc[1][0] <= chunk["predicate"] < arc[1][1]]
            if not arcs or not (name := name_of(chunk["role"])):
                continue
            verb, relations = arcs[0][1], {relation for _, _, relation in arcs}
            if chunk["role"] == "RE" and "complement" in relations and "subject" not in relations:
                continue
            held = [arc for arc in wanted if arc[1:] == (verb, name) and _holds(chunk, arc[0], example.text)]
            if held:
                predicted.add((number, *held[0]))
            elif not any(relation == LIGHT_NOUN and _holds(chunk, head, example.text) for head, _, relation in arcs):
                predicted.add((number, (chunk["start"], chunk["end"]), verb, name))
    return list(documents.values())


def _holds(chunk: Chunk, head: Span, text: str) -> bool:
    """A labelled head can be a whole name or phrase. The chunk must hold its last syllable."""
    last = head[0] + len(text[head[0] : head[1]].rstrip("་༌")) - 1
    return chunk["start"] <= last < chunk["end"]


def scores(matches: Matches, name: str | None = None) -> Scores:
    """Of all roles, or of one."""
    return Scores.of(
        [
            (
                {item for item in predicted if name in (None, item[3])},
                {item for item in true if name in (None, item[3])},
            )
            for predicted, true in matches
        ]
    )
