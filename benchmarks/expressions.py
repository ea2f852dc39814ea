"""Nuo et al.'s ablation, the learned score and a PMI baseline, on the Nanhai news from raw text.

    python benchmarks/expressions.py

The learned score and the PMI threshold are cross-validated over the labelled phrases.
"""

import itertools
import tempfile

import numpy as np
from nltk.collocations import BigramAssocMeasures, BigramCollocationFinder
from shared_data import DATA, print_table, run_tsheg

from tsheg.formats.corpus import DISCARDED_BY
from tsheg.models.folder import MWES, SHIPPED, ModelFolder
from tsheg.models.mwe.candidates import Candidates
from tsheg.models.mwe.judge import THRESHOLD, Judge, learned_score
from tsheg.models.mwe.labels import Labels, read_labels, score_phrases
from tsheg.models.mwe.mining import corpus_candidates, corpus_stream
from tsheg.models.mwe.training import Examples, fit_score, phrase_keys
from tsheg.settings import ExpressionSettings, PaperSettings, Settings
from tsheg.text.tibetan import TIBETAN

FILTERS = {"CA": "context", "CD": "coupling", "IWP": "inside_word"}
MODEL = ModelFolder.load(MWES, "bo")


def cell(found: np.ndarray, labels: Labels) -> str:
    scores = score_phrases(set(found.tolist()), labels)
    return f"{scores.precision:.1f} / {scores.recall:.1f} / {scores.f1:.1f}"


def by_paper(candidates: Candidates, paper: PaperSettings) -> np.ndarray:
    judged = Judge(MODEL, ExpressionSettings(method="paper", paper=paper)).judge(candidates)
    return phrase_keys(candidates)[judged[DISCARDED_BY].is_null().to_numpy(zero_copy_only=False)]


def pmi_scores(corpus: str, candidates: Candidates) -> np.ndarray:
    """NLTK's PMI of each candidate's weakest pair."""
    finder = BigramCollocationFinder.from_words(corpus_stream(corpus, TIBETAN, Settings())[0].words.tolist())
    pairs = zip(*(side.tolist() for side in candidates.pairs), strict=True)
    return candidates.over_pairs(np.array([finder.score_ngram(BigramAssocMeasures.pmi, *pair) for pair in pairs]))[
        "least"
    ]


def above_fitted_threshold(keys: np.ndarray, scores: np.ndarray, labels: Labels) -> np.ndarray:
    found = []
    for fold in range(5):
        known = {key: label for key, label in labels.items() if key % 5 != fold}
        best = max(
            np.arange(0, 12, 0.25), key=lambda least: score_phrases(set(keys[scores > least].tolist()), known).f1
        )
        found.append(keys[(scores > best) & (keys % 5 == fold)])
    return np.concatenate(found)


def held_out_scores(training: Examples, unseen: Examples, folds: int = 5) -> np.ndarray:
    """The score of each of `unseen` by a model that was trained without that phrase."""
    scores = np.empty(len(unseen.keys))
    for fold in range(folds):
        rows = unseen.keys % folds == fold
        scores[rows] = learned_score(fit_score(training.select(training.keys % folds != fold)), unseen.features[rows])
    return scores


def main() -> None:
    labels = read_labels(str(DATA / "expressions/labelled.tsv"))
    extra = read_labels(str(SHIPPED.parents[2] / "training/mwes-bo-hard.tsv"))
    with tempfile.TemporaryDirectory() as folder:
        corpora = {}
        for name, pattern in {"small": "bangchen*", "nanhai": "nanhai*", "all": "*"}.items():
            run_tsheg("build", DATA / "news" / pattern, "-o", f"{folder}/{name}", "--no-mwes")
            corpora[name] = corpus_candidates(f"{folder}/{name}", TIBETAN, Settings())
        by_syllable = Settings(mwes=ExpressionSettings(granularity="syllable"))
        both = [corpus_candidates(f"{folder}/nanhai", TIBETAN, by_syllable), corpora["nanhai"]]
        both = [each.select(np.isin(phrase_keys(each), np.array(list(labels), np.uint64))) for each in both]
        words = both[1].select(~both[1].column("is_piece"))
        pmi = pmi_scores(f"{folder}/nanhai", words)

    body = []
    for used in (each for size in range(4) for each in itertools.combinations(FILTERS, size)):
        paper = PaperSettings(**{setting: name in used for name, setting in FILTERS.items()})
        body.append([" + ".join(["CNG", *used]), *(cell(by_paper(each, paper), labels) for each in both)])
    body.append(["PMI threshold", "", cell(above_fitted_threshold(phrase_keys(words), pmi, labels), labels)])
    inside_word = Judge(MODEL, ExpressionSettings()).inside_word
    training = Examples.of(list(corpora.values()), labels | extra, inside_word)
    unseen = Examples.of([words], labels, inside_word)
    found = unseen.keys[held_out_scores(training, unseen) >= THRESHOLD]
    body.append(["Learned score", "", cell(found, labels)])
    print_table(["P / R / F", "Syllables", "Words"], body)
    print("Learned score:", score_phrases(set(found.tolist()), labels))

    # What a user gets from a random sample of labels in one corpus.
    for count in (40, 250, 1000, 2500):
        sample = unseen.select(np.random.default_rng(0).permutation(len(unseen.keys))[: count * 5 // 4])
        found = unseen.keys[held_out_scores(sample, unseen) >= THRESHOLD]
        print(f"From {count} labels:", score_phrases(set(found.tolist()), labels))


if __name__ == "__main__":
    main()
