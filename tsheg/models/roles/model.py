"""A role model: the CRF over the network's scores and its own features, then the rule bank, then learned rules."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tsheg.models.folder import ModelFolder
from tsheg.models.roles import rules, transformations
from tsheg.models.roles.chain import best_paths
from tsheg.models.roles.chunks import CUT, FINAL, GRAMMAR, IMPOSSIBLE, LABELS, PLACE_OF_LABEL, VERB, Chunk, Run, runs_of
from tsheg.models.roles.edges import letters_end, with_pairs_whole
from tsheg.models.roles.features import PLAIN_GROUPS, Tagged, feature_hashes
from tsheg.models.roles.field import Field
from tsheg.models.roles.folded import FoldedNetwork
from tsheg.models.roles.sentences import Sentences
from tsheg.text.spellings import Fact
from tsheg.text.tokens import IS_NATIVE, IS_WORD, KEY, Tokens

METHOD = "chunks"
BLOCK_ROWS = 2048
_OF_SYLLABLES_ONLY = np.where((np.arange(LABELS) == VERB) | (PLACE_OF_LABEL == CUT))[0]
# A chunk does not start or end in a mark.
_IS_SOLID = Fact(lambda spellings, ids: spellings.values(IS_WORD, ids) | (spellings.values(KEY, ids) == "%"), bool)


class Parsed(NamedTuple):
    """A sentence with its chunks."""

    start: int
    """The position of its first token."""
    keys: list[str]
    runs: list[Run]

    def corrected(self, role_rules: Sequence[transformations.Rule]) -> "Parsed":
        runs = []
        for run, facts in zip(self.runs, rules.facts_of(self.runs, self.keys), strict=True):
            if (role := transformations.apply(role_rules, run.role, facts)) != rules.NO_CHUNK:
                runs.append(run if role == run.role else run._replace(role=role))
        return Parsed(self.start, self.keys, runs)

    def with_rule_bank(self) -> "Parsed":
        runs = list(rules.with_edges_mended(self.runs, self.keys))
        return Parsed(self.start, self.keys, runs).corrected(rules.ROLE_RULES)


def parse(sentences: Sentences, scores: np.ndarray, transitions: np.ndarray) -> list[Parsed]:
    """The best chunks of each sentence."""
    spellings, ids, edges = sentences.tokens.spellings, sentences.ids, sentences.edges
    scores[(~spellings.values(IS_NATIVE, ids)).nonzero()[0][:, None], _OF_SYLLABLES_ONLY] = IMPOSSIBLE
    runs = runs_of(best_paths(scores, edges, GRAMMAR + transitions, FINAL), scores[:, VERB], edges)
    keys = spellings.values(KEY, ids).tolist()
    keys_of_sentences = (keys[first:end] for first, end in itertools.pairwise(edges.tolist()))
    return list(map(Parsed, sentences.starts.tolist(), keys_of_sentences, runs))


def chunks_by_text(tokens: Tokens, texts: Sequence[str], parsed: Sequence[Parsed]) -> list[list[Chunk]]:
    offsets, is_solid = tokens.start_offsets(np.arange(len(tokens.ids))).tolist(), tokens.values(_IS_SOLID).tolist()
    found: list[list[Chunk]] = [[] for _ in texts]
    for sentence, text in zip(parsed, tokens.text_of(np.array([each.start for each in parsed])).tolist(), strict=True):
        free_from = 0
        for run in sentence.runs:
            first, last = sentence.start + run.first, sentence.start + run.last
            while first <= last and not (is_solid[first] and is_solid[last]):
                first, last = first + (not is_solid[first]), last - (not is_solid[last])
            if first <= last:
                is_cut = run.is_cut and last == sentence.start + run.last
                end = offsets[last] + letters_end(tokens.spelling(last), is_cut)
                start, end = with_pairs_whole(texts[text], offsets[first], end)
                verb = offsets[sentence.start + run.verb]
                found[text].append({"start": max(start, free_from), "end": end, "role": run.role, "predicate": verb})
                free_from = end
    return found


class ChunkModel:
    def __init__(self, model: ModelFolder) -> None:
        self._settings, self._field = model.settings, Field.stored_in(model.weights)
        self._network = FoldedNetwork(model.weights)
        self.needs_tags = not set(model.settings["features"]) <= set(PLAIN_GROUPS)

    def chunks(self, texts: Sequence[str], sentences: Sentences, tagged: Tagged | None) -> list[list[Chunk]]:
        """Each text's chunks. They do not depend on the other texts in the batch."""
        parsed: list[Parsed] = []
        for block in sentences.blocks(BLOCK_ROWS):
            hashes = feature_hashes(block, tagged, self._settings["valences"], self._settings["features"])
            found = parse(block, self._field.scores(hashes) + self._network.scores(block), self._field.transitions)
            parsed += (each.with_rule_bank().corrected(self._settings["transformations"]) for each in found)
        return chunks_by_text(sentences.tokens, texts, parsed)
