"""Training the CRF and the learned rules, on top of a network. This runs without torch."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tsheg.models.folder import ROLES, ModelFolder, Provenance
from tsheg.models.roles import rules, transformations
from tsheg.models.roles.annotated import Annotated
from tsheg.models.roles.arcs.phrases import chunks_of, labelled_arcs
from tsheg.models.roles.chunks import LABELS, VERB, Run, runs_of
from tsheg.models.roles.features import PAPER_GROUPS, PLAIN_GROUPS, SYMBOL, Tagged, feature_hashes, verb_name
from tsheg.models.roles.field import Field, Pace, fit_field
from tsheg.models.roles.folded import FoldedNetwork
from tsheg.models.roles.labelled import Labelled, from_row, labelled_sentences
from tsheg.models.roles.model import BLOCK_ROWS, METHOD, Parsed, parse
from tsheg.models.roles.refiner import fine_words
from tsheg.models.roles.sentences import Sentences
from tsheg.models.roles.tagger import Tagger, completed, projected, tagged_clauses
from tsheg.models.scores import Scores
from tsheg.models.words.segmenter import Segmenter
from tsheg.text.hashes import stable_hash
from tsheg.text.tibetan import TIBETAN

log = logging.getLogger(__name__)

_ARGUMENTS = frozenset(["AG", "PT", "EX", "BO", "PO", "BL", "RE", "CT", "CA", "CE", "TT", "OE"])
_FOLDS = 3
# The boldest wins a tie, so that a handful of labels is learned.
_PACES = [Pace(0.1, 0.3), Pace(0.03, 10), Pace(0.006, 10)]


def from_arcs(examples: Sequence[Annotated], segmenter: Segmenter, tagger: Tagger) -> Iterator[Labelled]:
    """A labelled sentence for each clause that has arcs."""
    for example, words in zip(examples, fine_words(segmenter, [example.text for example in examples]), strict=True):
        text = example.text
        for clause in projected(example, words):
            if arcs := labelled_arcs(example, clause):
                start = clause[0].start
                chunks = [
                    {
                        **chunk,
                        "start": chunk["start"] - start,
                        "end": chunk["end"] - start,
                        "predicate": chunk["predicate"] - start,
                    }
                    for chunk in chunks_of(arcs, completed(clause, tagger), text)
                ]
                yield from_row({"text": text[start : clause[-1].end], "chunks": chunks, "document": example.document})


@dataclass(frozen=True)
class Lessons:
    """Labelled sentences, with all that the CRF reads."""

    sentences: Sentences
    labels: np.ndarray
    tagged: Tagged | None
    """Only for the paper's features."""
    network_scores: np.ndarray

    @classmethod
    def of(
        cls, examples: Sequence[Labelled], segmenter: Segmenter, tagger: Tagger | None, network: dict[str, np.ndarray]
    ) -> "Lessons":
        """With no weights in `network`, the CRF stands alone, as in the paper."""
        sentences, labels = labelled_sentences(examples, segmenter)
        texts, tokens = [example.text for example in examples], sentences.tokens
        tagged = Tagged(tokens, tagged_clauses(texts, tokens, segmenter, tagger)) if tagger else None
        scores = np.zeros((len(labels), LABELS), np.float32)
        if network:
            scores = np.concatenate(list(map(FoldedNetwork(network).scores, sentences.blocks(BLOCK_ROWS))))
        return cls(sentences, labels, tagged, scores)

    def take(self, chosen: np.ndarray) -> "Lessons":
        rows = self.sentences.rows_of(chosen)
        return Lessons(self.sentences.take(chosen), self.labels[rows], self.tagged, self.network_scores[rows])

    def true_runs(self) -> list[list[Run]]:
        return runs_of(self.labels, self.labels == VERB, self.sentences.edges)


@dataclass(frozen=True)
class Fitted:
    field: Field
    valences: dict[str, int]
    groups: Collection[str]

    def parse(self, lessons: Lessons) -> list[Parsed]:
        hashes = feature_hashes(lessons.sentences, lessons.tagged, self.valences, self.groups)
        return parse(lessons.sentences, self.field.scores(hashes) + lessons.network_scores, self.field.transitions)


def _valences(lessons: Lessons) -> dict[str, int]:
    """How many arguments each common verb takes: the most that it has in a fifth of its clauses."""
    counts: dict[str, list[int]] = defaultdict(list)
    symbols = lessons.sentences.tokens.values(SYMBOL)
    for start, runs in zip(lessons.sentences.starts, lessons.true_runs(), strict=True):
        for verb, count in Counter(run.verb for run in runs if run.role in _ARGUMENTS).items():
            counts[verb_name(int(symbols[start + verb]))].append(count)
    return {verb: min(int(np.quantile(seen, 0.8)), 3) for verb, seen in sorted(counts.items()) if len(seen) >= 4}


def fit(lessons: Lessons, pace: Pace, groups: Collection[str] = ()) -> Fitted:
    """By default with the paper's features if the lessons are tagged."""
    groups = groups or (PAPER_GROUPS if lessons.tagged else PLAIN_GROUPS)
    valences = _valences(lessons) if lessons.tagged else {}
    hashes = feature_hashes(lessons.sentences, lessons.tagged, valences, groups)
    return Fitted(fit_field(lessons.sentences, hashes, lessons.network_scores, lessons.labels, pace), valences, groups)


def _splits(lessons: Lessons, documents: Sequence[str]) -> Iterator[tuple[Lessons, Lessons]]:
    """Two thirds of the documents to train on and the third to try, each way round. One document gives nothing."""
    texts = lessons.sentences.tokens.text_of(lessons.sentences.starts).tolist()
    folds = np.array([stable_hash(documents[text] or str(text)) % _FOLDS for text in texts])
    for fold in np.unique(folds) if len(np.unique(folds)) > 1 else ():
        yield lessons.take(np.flatnonzero(folds != fold)), lessons.take(np.flatnonzero(folds == fold))


def choose_pace(lessons: Lessons, documents: Sequence[str]) -> Pace:
    """Where the network agrees with the labels, large steps learn only their noise. Elsewhere they are needed."""
    split = next(_splits(lessons, documents), None)
    if split is None:
        return _PACES[0]
    seen, unseen = split
    true = list(map(set, unseen.true_runs()))

    def f1(pace: Pace) -> float:
        guesses = (set(guess.runs) for guess in fit(seen, pace).parse(unseen))
        return Scores.of(list(zip(guesses, true, strict=True))).f1

    return max(_PACES, key=f1)


def learn_rules(lessons: Lessons, documents: Sequence[str], pace: Pace) -> list[transformations.Rule]:
    """A CRF makes few errors on its own training text, so each third is labelled by a CRF trained on the rest."""
    cases = []
    for seen, unseen in _splits(lessons, documents):
        for guess, true_runs in zip(fit(seen, pace).parse(unseen), unseen.true_runs(), strict=True):
            guess = guess.with_rule_bank()
            truth = {(run.first, run.last): run.role for run in true_runs}
            cases += [
                (run.role, truth.get((run.first, run.last), rules.NO_CHUNK), facts)
                for run, facts in zip(guess.runs, rules.facts_of(guess.runs, guess.keys), strict=True)
            ]
    return transformations.learn(cases)


def train(
    examples: Sequence[Labelled],
    segmenter: Segmenter,
    tagger: Tagger | None,
    network: dict[str, np.ndarray],
    provenance: Provenance,
) -> ModelFolder:
    lessons, documents = Lessons.of(examples, segmenter, tagger, network), [example.document for example in examples]
    log.info("roles: fitting the CRF to %d sentences", len(lessons.sentences))
    pace = choose_pace(lessons, documents)
    fitted, learned = fit(lessons, pace), learn_rules(lessons, documents, pace)
    log.info("roles: rate %g, %d rules learned", pace.rate, len(learned))
    settings = {
        "method": METHOD,
        "features": list(fitted.groups),
        "transformations": learned,
        "valences": fitted.valences,
    }
    return ModelFolder(ROLES, TIBETAN.code, settings, network | fitted.field.to_weights(), provenance)
