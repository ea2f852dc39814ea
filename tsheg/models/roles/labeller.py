"""Chunks with their roles and verbs, from tagged clauses or from raw text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypedDict

from tsheg.models.folder import POS, ROLES, WORDS, ModelFolder, models_for
from tsheg.models.roles import transformations
from tsheg.models.roles.clauses import Clause, Word, clauses, is_verb
from tsheg.models.roles.crf import Crf
from tsheg.models.roles.features import reach, verb_features
from tsheg.models.roles.rules import phrase_around, role_of
from tsheg.models.roles.tagger import Tagger
from tsheg.models.words.segmenter import Segmenter
from tsheg.text.tibetan import TIBETAN

OUTSIDE = "none"
# Below a half, as F is best there: a word's probability is spread over several verbs and relations.
_THRESHOLD = 0.35
_WORTH_A_LOOK = 0.1
_SYLLABLE = re.compile("[^་༌\\s]+")


class Chunk(TypedDict):
    start: int
    end: int
    role: str
    predicate: int


@dataclass(frozen=True)
class Guess:
    head: int
    verb: int
    relation: str
    role: str
    probability: float


class RoleModel:
    def __init__(self, model: ModelFolder, use_rules: bool = True) -> None:
        self._crf, self._settings, self._use_rules = Crf(model.weights["crf"]), model.settings, use_rules

    def guesses(self, clause: Clause, verbs: Sequence[int]) -> list[Guess]:
        """The CRF's best verb for each word that may head a chunk. A label is `relation role`."""
        best: dict[int, Guess] = {}
        for verb in filter(None, verbs):
            features = verb_features(clause, verb, self._settings["valences"], self._settings["features"])
            for at, labels in self._crf.marginals(features, OUTSIDE, _WORTH_A_LOOK).items():
                del labels[OUTSIDE]
                by_relation: dict[str, float] = defaultdict(float)
                for label, probability in labels.items():
                    by_relation[label.partition(" ")[0]] += probability
                relation = max(by_relation, key=by_relation.__getitem__)
                label = max((label for label in labels if label.startswith(f"{relation} ")), key=labels.__getitem__)
                head = reach(clause, verb)[at]
                if head not in best or by_relation[relation] > best[head].probability:
                    best[head] = Guess(head, verb, relation, label.partition(" ")[2], by_relation[relation])
        return [
            guess if guess.probability >= _THRESHOLD else replace(guess, relation=OUTSIDE, role="")
            for _, guess in sorted(best.items())
        ]

    def chunks(self, text: str, clause: Clause) -> Iterator[Chunk]:
        guesses = self.guesses(clause, [at for at, word in enumerate(clause) if is_verb(word)])
        if self._use_rules:
            guesses = [self._corrected(guess, clause) for guess in guesses]
        guesses = [guess for guess in guesses if guess.relation != OUTSIDE and clause[guess.head].syllables]
        heads, free_from = {guess.head for guess in guesses}, 0
        for guess in guesses:
            phrase = phrase_around(clause, guess.head, guess.verb, heads)
            first, free_from = max(phrase.first, free_from), phrase.last + 1
            if guess.role:
                predicate = _stem_offset(text, clause[guess.verb])
                yield Chunk(
                    start=clause[first].start, end=clause[phrase.last].end, role=guess.role, predicate=predicate
                )

    def _corrected(self, guess: Guess, clause: Clause) -> Guess:
        facts = transformations.facts_of(clause, guess.head, guess.verb)
        relation = transformations.apply(self._settings["transformations"], guess.relation, facts)
        return replace(guess, relation=relation, role=role_of(relation, clause, guess.head, guess.verb) or "")


def _stem_offset(text: str, verb: Word) -> int:
    starts = [syllable.start() for syllable in _SYLLABLE.finditer(text, verb.start, verb.end)]
    return starts[verb.stem_index] if verb.stem_index < len(starts) else verb.start


class Labeller:
    def __init__(self, segmenter: Segmenter, tagger: Tagger, model: RoleModel) -> None:
        self.segmenter, self.tagger, self.model = segmenter, tagger, model

    @classmethod
    def of(cls, models: dict[str, ModelFolder]) -> "Labeller":
        return cls(Segmenter(models[WORDS]), Tagger(models[POS]), RoleModel(models[ROLES]))

    def label(self, texts: Sequence[str]) -> list[list[Chunk]]:
        return [
            [chunk for clause in clauses(pieces) for chunk in self.model.chunks(text, self.tagger.tag(clause))]
            for text, pieces in zip(texts, self.segmenter.words(texts), strict=True)
        ]


def role_models(paths: Sequence[str] = ()) -> dict[str, ModelFolder]:
    return models_for((WORDS, POS, ROLES), TIBETAN.code, paths)


@lru_cache(maxsize=2)
def load_labeller(paths: tuple[str, ...] = ()) -> Labeller:
    """Each of `paths` stands in for the shipped model of its task: words, pos or roles."""
    return Labeller.of(role_models(paths))
