"""Training the role labeller from arcs between head words."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from tsheg.errors import TshegError
from tsheg.models.folder import ROLES, ModelFolder, Provenance
from tsheg.models.roles import transformations
from tsheg.models.roles.annotated import Annotated, Span
from tsheg.models.roles.clauses import Clause, clauses
from tsheg.models.roles.crf import train_crf
from tsheg.models.roles.features import GROUPS, reach, verb_features, verb_key
from tsheg.models.roles.labeller import OUTSIDE, RoleModel
from tsheg.models.roles.refiner import fine_words
from tsheg.models.roles.tagger import Tagger, completed, projected
from tsheg.models.words.segmenter import Segmenter
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import stable_hash

log = logging.getLogger(__name__)

_FITTING = {"c1": 0.3, "c2": 1.5, "max_iterations": 70, "feature.minfreq": 2}


@dataclass(frozen=True)
class Frames:
    """A clause, and for each labelled verb the relation of each of its head words."""

    clause: Clause
    verbs: dict[int, dict[int, str]]
    document: str


def gold_clauses(example: Annotated, segmenter: Segmenter, tagger: Tagger) -> list[Clause]:
    """With the corpus's own words and tags, or as many of them as it gives."""
    if all(example.tags):
        return list(clauses(example.pieces, example.tags))
    return [completed(clause, tagger) for clause in projected(example, fine_words(segmenter, [example.text])[0])]


def word_at(clause: Clause, span: Span, is_verb: bool = False) -> int | None:
    """A labelled word may be several of ours: a name's head is the last of them, a verb's stem the first."""
    inside = [at for at, word in enumerate(clause) if word.start < span[1] and word.end > span[0] and word.syllables]
    inside = [at for at in inside if not clause[at].is_fused] or inside
    return inside[0 if is_verb else -1] if inside else None


def frames_of(example: Annotated, tagged: Sequence[Clause]) -> Iterator[Frames]:
    for clause in tagged:
        verbs: dict[int, dict[int, str]] = {}
        for span in example.auxiliaries:
            if verb := word_at(clause, span, is_verb=True):
                verbs[verb] = {}
        for head_span, verb_span, relation in example.arcs:
            head, verb = word_at(clause, head_span), word_at(clause, verb_span, is_verb=True)
            if verb and head is not None and head < verb:
                verbs.setdefault(verb, {})[head] = relation
        if verbs:
            yield Frames(clause, verbs, example.document)


def training_frames(examples: Sequence[Annotated], segmenter: Segmenter, tagger: Tagger) -> list[Frames]:
    """Each sentence as the labeller will meet it in raw text, and with gold tags too if it has them all."""
    examples = [example for example in examples if example.arcs]
    frames: list[Frames] = []
    for example, pieces in zip(examples, fine_words(segmenter, [example.text for example in examples]), strict=True):
        frames += frames_of(example, list(map(tagger.tag, clauses(pieces))))
        if all(example.tags):
            frames += frames_of(example, gold_clauses(example, segmenter, tagger))
    if not frames:
        raise TshegError("the training text has no arcs from arguments to verbs")
    return frames


def _valences(frames: Sequence[Frames]) -> dict[str, str]:
    """1, 2 or 3 arguments, with how the verb takes its object."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for each in frames:
        for verb, heads in each.verbs.items():
            counts[verb_key(each.clause[verb])].update(["all" if heads else "auxiliary", *set(heads.values())])
    return {
        verb: f"{1 + (seen['object'] + seen['light'] > 0.3 * seen['all']) + (seen['goal'] > 0.2 * seen['all'])}"
        + "l" * (seen["light"] > seen["object"])
        + "a" * (seen["auxiliary"] > seen["all"])
        for verb, seen in sorted(counts.items())
        if seen["all"] + seen["auxiliary"] >= 4
    }


def fit(frames: Sequence[Frames], groups: Collection[str], provenance: Provenance) -> ModelFolder:
    valences = _valences(frames)
    sequences = (
        (
            verb_features(each.clause, verb, valences, groups),
            [heads.get(at, OUTSIDE) for at in reach(each.clause, verb)],
        )
        for each in frames
        for verb, heads in each.verbs.items()
    )
    log.info("roles: %d verbs", sum(len(each.verbs) for each in frames))
    crf = train_crf(sequences, "lbfgs", **_FITTING)
    settings = {"features": list(groups), "transformations": [], "valences": valences}
    return ModelFolder(ROLES, TIBETAN.code, settings, {"crf": crf}, provenance)


def train(frames: Sequence[Frames], provenance: Provenance) -> ModelFolder:
    """A CRF makes few errors on its own training text, so the rules are learned from one that lacks a quarter."""
    is_kept_back = [stable_hash(each.document or str(number // 50)) % 4 == 0 for number, each in enumerate(frames)]
    seen = [each for each, kept in zip(frames, is_kept_back, strict=True) if not kept]
    trial = RoleModel(fit(seen or frames, GROUPS, provenance))
    cases = [
        (
            guess.relation,
            each.verbs[guess.verb].get(guess.head, OUTSIDE),
            transformations.facts_of(each.clause, guess.head, guess.verb),
        )
        for each, kept in zip(frames, is_kept_back, strict=True)
        if kept
        for guess in trial.guesses(each.clause, list(each.verbs))
    ]
    model = fit(frames, GROUPS, provenance)
    model.settings["transformations"] = transformations.learn(cases)
    log.info("roles: %d rules learned", len(model.settings["transformations"]))
    return model
