"""A stored role model of format 1. Its CRF finds each chunk's head word, verb and relation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tsheg.models.folder import ModelFolder
from tsheg.models.roles import transformations
from tsheg.models.roles.annotated import LIGHT_NOUN
from tsheg.models.roles.arcs.features import facts_of, reach, verb_features
from tsheg.models.roles.arcs.phrases import Arc, chunks_of
from tsheg.models.roles.chunks import Chunk
from tsheg.models.roles.clauses import Clause, is_verb
from tsheg.models.roles.crf import Crf

OUTSIDE = "none"
# Below a half, as F is best there: a word's probability is spread over several verbs and relations.
_THRESHOLD = 0.3
_SURELY_LIGHT = 0.8
_WORTH_A_LOOK = 0.1


def _likeliest(shares: dict[str, float]) -> tuple[str, float]:
    """The corpora draw the line between an object and a light verb's noun unevenly: in doubt, it is no light noun."""
    light = shares.get(LIGHT_NOUN, 0)
    if light >= _SURELY_LIGHT:
        return LIGHT_NOUN, light
    relation = max(sorted(shares.keys() - {OUTSIDE, LIGHT_NOUN}), key=shares.__getitem__, default=OUTSIDE)
    return relation, shares[relation] / (1 - light)


class ArcModel:
    def __init__(self, model: ModelFolder) -> None:
        self._crf, self._settings = Crf(model.weights["crf"]), model.settings

    def _guesses(self, clause: Clause, verbs: Sequence[int]) -> list[Arc]:
        """The best verb for each word that may head a chunk."""
        best: dict[int, tuple[float, Arc]] = {}
        for verb in filter(None, verbs):
            features = verb_features(clause, verb, self._settings["valences"], self._settings["features"])
            for at, shares in self._crf.marginals(features, OUTSIDE, _WORTH_A_LOOK).items():
                head, (relation, probability) = reach(clause, verb)[at], _likeliest(shares)
                if head not in best or probability > best[head][0]:
                    best[head] = probability, Arc(head, verb, relation if probability >= _THRESHOLD else OUTSIDE)
        return [best[head][1] for head in sorted(best)]

    def chunks(self, text: str, clause: Clause) -> Iterator[Chunk]:
        guesses = self._guesses(clause, [at for at, word in enumerate(clause) if is_verb(word)])
        guesses = [self._corrected(guess, clause) for guess in guesses if clause[guess.head].syllables]
        return chunks_of([guess for guess in guesses if guess.relation != OUTSIDE], clause, text)

    def _corrected(self, guess: Arc, clause: Clause) -> Arc:
        facts = facts_of(clause, guess.head, guess.verb)
        return replace(guess, relation=transformations.apply(self._settings["transformations"], guess.relation, facts))
