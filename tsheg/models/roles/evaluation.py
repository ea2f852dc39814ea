"""Scoring chunks: one is right if its start, its end and its role are."""

from collections import defaultdict
from collections.abc import Sequence

from tsheg.models.roles.chunks import Chunk
from tsheg.models.roles.labelled import Labelled
from tsheg.models.scores import Scores


def score_chunks(
    examples: Sequence[Labelled], found: Sequence[Sequence[Chunk]], role: str | None = None, with_verb: bool = False
) -> Scores:
    """Of all roles, or of one. `with_verb` also asks for the right verb."""

    def items(number: int, chunks: Sequence[Chunk]) -> list[tuple]:
        return [
            (number, chunk["start"], chunk["end"], chunk["role"], with_verb and chunk["predicate"])
            for chunk in chunks
            if role in (None, chunk["role"])
        ]

    documents: dict[str | int, tuple[set, set]] = defaultdict(lambda: (set(), set()))
    for number, (example, chunks) in enumerate(zip(examples, found, strict=True)):
        predicted, true = documents[example.document or number]
        predicted.update(items(number, chunks))
        true.update(items(number, example.chunks))
    return Scores.of(list(documents.values()))
