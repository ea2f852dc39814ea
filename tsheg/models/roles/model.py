"""A role model: the CRF over the network's scores and the paper's features, then the rule bank, then learned rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsheg.models.folder import ModelFolder
from tsheg.models.roles import rules, transformations
from tsheg.models.roles.chain import best_paths
from tsheg.models.roles.chunks import CUT, FINAL, GRAMMAR, IMPOSSIBLE, PLACE_OF_LABEL, VERB, Chunk, Run, runs_of
from tsheg.models.roles.edges import letters_end, with_pairs_whole
from tsheg.models.roles.features import Tagged, feature_hashes
from tsheg.models.roles.field import Field
from tsheg.models.roles.folded import FoldedNetwork
from tsheg.models.roles.sentences import Sentences
from tsheg.text.language import Kind
from tsheg.text.tokens import Tokens

METHOD = "chunks"
BLOCK_ROWS = 4096
# Batches of other sizes round differently, but by far less than this.
_RESCORE_WITHIN = 0.005


@dataclass(frozen=True)
class Parsed:
    """A sentence with its chunks."""

    tokens: Tokens
    start: int
    keys: list[str]
    runs: list[Run]

    def corrected(self, role_rules: Sequence[transformations.Rule]) -> "Parsed":
        facts = rules.facts_of(self.runs, self.keys)
        roles = [transformations.apply(role_rules, run.role, each) for run, each in zip(self.runs, facts, strict=True)]
        runs = [run._replace(role=role) for run, role in zip(self.runs, roles, strict=True) if role != rules.NO_CHUNK]
        return Parsed(self.tokens, self.start, self.keys, runs)

    def with_rule_bank(self) -> "Parsed":
        runs = list(rules.with_edges_mended(self.runs, self.keys))
        return Parsed(self.tokens, self.start, self.keys, runs).corrected(rules.ROLE_RULES)

    def chunks(self, text: str, offsets: np.ndarray) -> Iterator[Chunk]:
        """`offsets` says where each token of the batch starts in its text. A chunk does not start or end in a mark."""
        tokens, free_from = self.tokens, 0
        for run in self.runs:
            run_start, run_end = self.start + run.first, self.start + run.last + 1
            solid = [at for at in range(run_start, run_end) if tokens.is_word[at] or self.keys[at - self.start] == "%"]
            if solid:
                last, is_cut = solid[-1], run.is_cut and solid[-1] == run_end - 1
                end = int(offsets[last]) + letters_end(tokens.spellings[tokens.ids[last]], is_cut)
                start, end = with_pairs_whole(text, int(offsets[solid[0]]), end)
                verb = int(offsets[self.start + run.verb])
                yield Chunk(start=max(start, free_from), end=end, role=run.role, predicate=verb)
                free_from = end


def parse(sentences: Sentences, scores: np.ndarray, transitions: np.ndarray) -> tuple[list[Parsed], np.ndarray]:
    """The best chunks of each sentence, and their lead over the second best."""
    tokens, ids = sentences.tokens, sentences.ids
    is_native = tokens.spelling_kinds[ids] == Kind.NATIVE
    scores[np.ix_(~is_native, [VERB, *np.flatnonzero(PLACE_OF_LABEL == CUT)])] = IMPOSSIBLE
    labels, leads = best_paths(scores, sentences.edges, GRAMMAR + transitions, FINAL)
    keys = [tokens.keys[spelling] for spelling in ids.tolist()]
    spans = zip(sentences.starts.tolist(), sentences.edges[:-1].tolist(), sentences.edges[1:].tolist(), strict=True)
    return [
        Parsed(tokens, start, keys[first:end], list(runs_of(labels[first:end], scores[first:end, VERB])))
        for start, first, end in spans
    ], leads


def chunks_by_text(tokens: Tokens, texts: Sequence[str], parsed: Sequence[Parsed]) -> list[list[Chunk]]:
    offsets = tokens.start_offsets(np.arange(len(tokens.ids)))
    found: list[list[Chunk]] = [[] for _ in texts]
    for sentence, text in zip(parsed, tokens.text_of(np.array([each.start for each in parsed], int)), strict=True):
        found[text] += sentence.chunks(texts[text], offsets)
    return found


class ChunkModel:
    def __init__(self, model: ModelFolder) -> None:
        self._model, self._field = model, Field.stored_in(model.weights)
        self._network = FoldedNetwork(model.weights, np.float32)

    @cached_property
    def _exact_network(self) -> FoldedNetwork:
        return FoldedNetwork(self._model.weights, np.float64)

    def chunks(self, texts: Sequence[str], sentences: Sentences, tagged: Tagged) -> list[list[Chunk]]:
        """Each text's chunks. They do not depend on the other texts in the batch."""
        parsed: list[Parsed] = []
        for block in sentences.blocks(BLOCK_ROWS):
            found, leads = self._parse(block, tagged, self._network)
            if len(close := np.flatnonzero(leads < _RESCORE_WITHIN)):
                exact, _ = self._parse(block.take(close), tagged, self._exact_network)
                for at, sentence in zip(close, exact, strict=True):
                    found[at] = sentence
            parsed += (each.with_rule_bank().corrected(self._model.settings["transformations"]) for each in found)
        return chunks_by_text(sentences.tokens, texts, parsed)

    def _parse(self, sentences: Sentences, tagged: Tagged, network: FoldedNetwork) -> tuple[list[Parsed], np.ndarray]:
        hashes = feature_hashes(sentences, tagged, self._model.settings["valences"], self._model.settings["features"])
        return parse(sentences, self._field.scores(hashes) + network.scores(sentences), self._field.transitions)
