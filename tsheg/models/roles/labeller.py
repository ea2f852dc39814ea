"""Chunks with their roles and verbs, from tagged clauses or from raw text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypedDict

from tsheg.models.folder import POS, ROLES, WORDS, ModelFolder, models_for
from tsheg.models.roles import transformations
from tsheg.models.roles.annotated import LIGHT_NOUN
from tsheg.models.roles.clauses import Clause, Word, clauses, is_verb
from tsheg.models.roles.crf import Crf
from tsheg.models.roles.features import reach, verb_features
from tsheg.models.roles.refiner import fine_words
from tsheg.models.roles.rules import phrase_around, role_of, topic_before
from tsheg.models.roles.tagger import Tagger
from tsheg.models.words.segmenter import Segmenter
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens

OUTSIDE = "none"
# Below a half, as F is best there: a word's probability is spread over several verbs and relations.
_THRESHOLD = 0.3
_SURELY_LIGHT = 0.8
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


def _likeliest(shares: dict[str, float]) -> tuple[str, float]:
    """The corpora draw the line between an object and a light verb's noun unevenly: in doubt, it is no light noun."""
    light = shares.get(LIGHT_NOUN, 0)
    if light >= _SURELY_LIGHT:
        return LIGHT_NOUN, light
    relation = max(sorted(shares.keys() - {OUTSIDE, LIGHT_NOUN}), key=shares.__getitem__, default=OUTSIDE)
    return relation, shares[relation] / (1 - light)


class RoleModel:
    """The CRF finds each chunk's head, verb and relation; the rule bank gives its edges and names its role."""

    def __init__(self, model: ModelFolder) -> None:
        self._crf, self._settings = Crf(model.weights["crf"]), model.settings

    def guesses(self, clause: Clause, verbs: Sequence[int]) -> list[Guess]:
        """The best verb for each word that may head a chunk."""
        best: dict[int, tuple[float, Guess]] = {}
        for verb in filter(None, verbs):
            features = verb_features(clause, verb, self._settings["valences"], self._settings["features"])
            for at, shares in self._crf.marginals(features, OUTSIDE, _WORTH_A_LOOK).items():
                head, (relation, probability) = reach(clause, verb)[at], _likeliest(shares)
                if head not in best or probability > best[head][0]:
                    best[head] = probability, Guess(head, verb, relation if probability >= _THRESHOLD else OUTSIDE)
        return [best[head][1] for head in sorted(best)]

    def chunks(self, text: str, clause: Clause) -> Iterator[Chunk]:
        guesses = self.guesses(clause, [at for at, word in enumerate(clause) if is_verb(word)])
        guesses = [self._corrected(guess, clause) for guess in guesses if clause[guess.head].syllables]
        guesses = [guess for guess in guesses if guess.relation != OUTSIDE]
        by_head = {guess.head: guess for guess in guesses}
        for guess in guesses:
            if guess.relation == "complement" and (topic := topic_before(clause, guess.head)) is not None:
                by_head.setdefault(topic, Guess(topic, guess.verb, "subject"))
        free_from = 0
        for _, guess in sorted(by_head.items()):
            phrase = phrase_around(clause, guess.head, guess.verb, by_head)
            first, free_from = max(phrase.first, free_from), phrase.last + 1
            if role := role_of(guess.relation, clause, guess.head, guess.verb):
                predicate = _stem_offset(text, clause[guess.verb])
                yield Chunk(start=clause[first].start, end=clause[phrase.last].end, role=role, predicate=predicate)

    def _corrected(self, guess: Guess, clause: Clause) -> Guess:
        facts = transformations.facts_of(clause, guess.head, guess.verb)
        return replace(guess, relation=transformations.apply(self._settings["transformations"], guess.relation, facts))


def _stem_offset(text: str, verb: Word) -> int:
    starts = [syllable.start() for syllable in _SYLLABLE.finditer(text, verb.start, verb.end)]
    return starts[verb.stem_index] if verb.stem_index < len(starts) else verb.start


class Labeller:
    def __init__(self, segmenter: Segmenter, tagger: Tagger, model: RoleModel) -> None:
        self.segmenter, self.tagger, self.model = segmenter, tagger, model

    @classmethod
    def of(cls, models: dict[str, ModelFolder]) -> "Labeller":
        return cls(Segmenter(models[WORDS]), Tagger(models[POS]), RoleModel(models[ROLES]))

    def label(self, texts: Sequence[str], tokens: Tokens | None = None) -> list[list[Chunk]]:
        return [
            [chunk for clause in clauses(pieces) for chunk in self.model.chunks(text, self.tagger.tag(clause))]
            for text, pieces in zip(texts, fine_words(self.segmenter, texts, tokens), strict=True)
        ]


def role_models(paths: Sequence[str] = ()) -> dict[str, ModelFolder]:
    return models_for((WORDS, POS, ROLES), TIBETAN.code, paths)


@lru_cache(maxsize=2)
def load_labeller(paths: tuple[str, ...] = ()) -> Labeller:
    """Each of `paths` stands in for the shipped model of its task: words, pos or roles."""
    return Labeller.of(role_models(paths))
