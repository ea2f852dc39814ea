"""Sentences whose chunks are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from tsheg.errors import TshegError
from tsheg.formats.lines import is_json_lines, json_rows
from tsheg.formats.urls import redact
from tsheg.models.roles.chunks import CUT, INSIDE, LAST, PREDICATE, ROLES, VERB, Chunk, label_of
from tsheg.models.roles.edges import letters_end
from tsheg.models.roles.sentences import Sentences
from tsheg.models.words.segmenter import Segmenter
from tsheg.text.tibetan import TIBETAN, TSHEG
from tsheg.text.tokens import Tokens


class Predicate(TypedDict):
    """From the light noun to the last auxiliary."""

    start: int
    end: int
    verb: int


@dataclass(frozen=True)
class Labelled:
    text: str
    chunks: list[Chunk]
    predicates: list[Predicate]
    document: str = ""


def read_labelled(path: str) -> list[Labelled]:
    """JSON Lines of `text` and `chunks`, as `tsheg roles --jsonl` writes them, and perhaps `predicates`."""
    if not is_json_lines(path):
        raise TshegError(f"{redact(path)}: not a .jsonl file of `text` and `chunks`; CoNLL-U has no chunks to score")
    return list(json_rows(path, from_row))


def from_row(row: dict[str, Any]) -> Labelled:
    text, chunks, free_from = row["text"], [], 0
    if not isinstance(text, str):
        raise TypeError("`text` must be a string")
    for given in sorted(row["chunks"], key=lambda chunk: chunk["start"]):
        start, end, role, verb = given["start"], given["end"], given["role"], given["predicate"]
        if not all(isinstance(offset, int) and 0 <= offset <= len(text) for offset in (start, end, verb)):
            raise ValueError(f"`start`, `end` and `predicate` must lie in the text: whole numbers up to {len(text)}")
        if start < free_from:
            raise ValueError(f"the chunk at {start} overlaps the one before")
        if role not in ROLES:
            raise ValueError(f"{role!r} is no role; choose from {', '.join(ROLES)}")
        # People differ on whether a chunk has its last tsheg.
        end = start + len(text[start:end].rstrip(f"{TSHEG}༌ "))
        if not start < end <= verb < len(text):
            raise ValueError(f"the chunk at {start} must hold some text and end before its verb")
        chunks.append(Chunk(start=start, end=end, role=role, predicate=verb))
        free_from = end
    predicates = [
        Predicate(start=each["start"], end=each["end"], verb=each["verb"]) for each in row.get("predicates", [])
    ]
    if not all(0 <= each["start"] <= each["verb"] < each["end"] <= len(text) for each in predicates):
        raise ValueError("a predicate must lie in the text and hold its verb")
    return Labelled(text, chunks, predicates, str(row.get("document", "")))


def labelled_sentences(examples: Sequence[Labelled], segmenter: Segmenter) -> tuple[Sentences, np.ndarray]:
    """The examples' tokens, and the label of each."""
    tokens = Tokens.of((example.text for example in examples), TIBETAN)
    labels = np.zeros(len(tokens.ids), np.int64)
    for example, text_start in zip(examples, tokens.edges[tokens.text_starts].tolist(), strict=False):
        token_at = np.searchsorted(tokens.edges, text_start + np.arange(len(example.text)), side="right") - 1
        for predicate in example.predicates:
            labels[token_at[predicate["start"] : predicate["end"]]] = PREDICATE
            labels[token_at[predicate["verb"]]] = VERB
        labels[token_at[[chunk["predicate"] for chunk in example.chunks]]] = VERB
        for chunk in example.chunks:
            last = token_at[chunk["end"] - 1]
            whole_end = tokens.edges[last] - text_start + letters_end(tokens.spellings[tokens.ids[last]], is_cut=False)
            labels[token_at[chunk["start"] : chunk["end"]]] = label_of(chunk["role"], INSIDE)
            labels[last] = label_of(chunk["role"], CUT if chunk["end"] < whole_end else LAST)
    sentences = Sentences.of(tokens, segmenter)
    return sentences, labels[sentences.positions]
