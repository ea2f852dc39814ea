"""Precision in the top N expressions of the whole news, by the labels in expressions_top.tsv.

    python benchmarks/expressions_top.py CORPUS UNLABELLED

CORPUS is the built news. Phrases without a label are written to UNLABELLED, with the systems' lists mixed.
"""

import random
import sys
from pathlib import Path

import numpy as np
from expressions import MODEL, pmi_scores
from shared_data import DATA, print_table

from tsheg.formats.corpus import DISCARDED_BY
from tsheg.models.mwe.judge import Judge, one_for_each_text, rank
from tsheg.models.mwe.labels import phrase_key, read_labels
from tsheg.models.mwe.mining import corpus_candidates
from tsheg.settings import ExpressionSettings, Settings
from tsheg.text.tibetan import TIBETAN

HERE = Path(__file__).resolve().parent
DEPTHS = (100, 200, 400, 800, 1000)
SYSTEMS = {
    "Learned score (default)": ExpressionSettings(),
    "Learned score, by frequency": ExpressionSettings(rank_by="frequency"),
    "Paper's filters, by variety": ExpressionSettings(method="paper", rank_by="variety"),
    "Paper's filters, by frequency": ExpressionSettings(method="paper", rank_by="frequency"),
}


def main(corpus: str, unlabelled: str) -> None:
    candidates = corpus_candidates(corpus, TIBETAN, Settings())
    candidates = candidates.select(~candidates.column("is_piece"))
    lists = {}
    for name, settings in SYSTEMS.items():
        judged = Judge(MODEL, settings).judge(candidates)
        accepted, _ = one_for_each_text(judged.filter(judged[DISCARDED_BY].is_null()))
        lists[name] = rank(accepted, settings)["text"].to_pylist()
    lists["PMI (NLTK)"] = judged["text"].take(np.argsort(-pmi_scores(corpus, candidates), kind="stable")).to_pylist()

    trained_on = read_labels(str(DATA / "expressions/labelled.tsv")) | read_labels(
        str(HERE.parent / "training/mwes-bo-hard.tsv")
    )
    default = lists["Learned score (default)"]
    lists["Default, without phrases that training saw"] = [
        text for text in default if phrase_key(text) not in trained_on
    ]
    verdicts = dict(line.split() for line in (HERE / "expressions_top.tsv").read_text().splitlines())
    found = {name: [verdicts.get(f"{phrase_key(text):016x}") for text in top[:1000]] for name, top in lists.items()}
    body = [[name, *(100 * each[:depth].count("yes") / depth for depth in DEPTHS)] for name, each in found.items()]
    print_table(["Unsure counts as wrong", *(f"P@{depth}" for depth in DEPTHS)], body)

    missing = sorted(
        {text for top in lists.values() for text in top[:1000] if f"{phrase_key(text):016x}" not in verdicts}
    )
    random.Random(0).shuffle(missing)
    Path(unlabelled).write_text("".join(f"{text}\n" for text in missing))
    print(f"{len(missing)} phrases have no label, and count as wrong")


if __name__ == "__main__":
    main(*sys.argv[1:])
