"""The shipped Tibetan splitter against botok and bo_sent_tokenizer, and its calibration.

python benchmarks/boundaries_tibetan.py
"""

from collections.abc import Callable

import numpy as np
from bo_sent_tokenizer import segment
from peers import botok_sentences, cuts_of
from shared_data import DATA, print_table, training_module

import tsheg
from tsheg.models.boundaries.evaluation import score_cuts
from tsheg.models.boundaries.labelled import Labelled, from_row, labelled_windows, read_labelled
from tsheg.models.boundaries.splitter import load_splitter
from tsheg.text.tibetan import TIBETAN

SETS = ("dev", "outside/modern_aligned", "outside/milarepa", "outside/flores")
TOOLS: dict[str, Callable[[str], list[str]]] = {
    "tsheg": tsheg.split,
    "botok": botok_sentences,
    "bo_sent_tokenizer": lambda text: segment(text, keep_non_bo_and_symbols=True).split("\n"),
}


def cell(split: Callable[[str], list[str]], examples: list[Labelled]) -> str:
    scores = score_cuts(examples, (cuts_of(example, split(example.text)) for example in examples))
    return "{:.1f} ({:.1f}–{:.1f})".format(scores.f1, *scores.interval())


def main() -> None:
    sets = {name: read_labelled(str(DATA / f"sentences/bo/{name}.jsonl.gz")) for name in SETS}
    own = training_module("sources").labelled_ends(DATA, "boundaries-bo-prc-test.tsv")
    sets = {"dev": sets["dev"], "tibet_cn": [example for row in own for example in from_row(row)]} | sets
    body = [[name, *(cell(split, examples) for split in TOOLS.values())] for name, examples in sets.items()]
    print_table(["F1 (95% interval)", *TOOLS], body)

    windows, labels = labelled_windows(sets["dev"], TIBETAN)
    probabilities, labels = load_splitter().probabilities(windows)[np.isfinite(labels)], labels[np.isfinite(labels)]
    edges = [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1]
    bins = np.digitize(probabilities, edges[1:-1])
    body = [
        [f"{edges[at]}–{edges[at + 1]}", rows.sum(), f"{probabilities[rows].mean():.3f}", f"{labels[rows].mean():.3f}"]
        for at in range(len(edges) - 1)
        if (rows := bins == at).any()
    ]
    print_table(["Probability", "Candidates", "Mean probability", "Share that are ends"], body)


if __name__ == "__main__":
    main()
