"""What each choice in the Tibetan splitter's training gains, by three-fold cross-validation over documents.

    python benchmarks/boundaries_choices.py READER

READER is a file in which the pretrained teacher is kept between runs; making it takes about 30 minutes. Each fold is
scored on its randomly sampled excerpts. The dev set plays no part.
"""

import contextlib
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from shared_data import DATA, print_table, training_module

from tsheg.formats.lines import read_texts
from tsheg.models.boundaries import training
from tsheg.models.boundaries.evaluation import evaluate
from tsheg.models.boundaries.labelled import labelled_windows, read_labelled
from tsheg.models.boundaries.splitter import Splitter
from tsheg.models.folder import Provenance
from tsheg.models.reading.reader import pretrain
from tsheg.models.scores import Scores
from tsheg.text.hashes import stable_hash
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens


def main(reader_path: Path) -> None:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.symlink(DATA, "data")
        random, hard, ours = map(read_labelled, training_module("retrain").tibetan_boundaries()[0][1:4])
        if not reader_path.exists():
            torch.save(pretrain(Tokens.of(read_texts("news.jsonl"), TIBETAN), 4, 0, "cpu"), reader_path)
    reader = torch.load(reader_path, weights_only=False)

    def small(examples: list) -> torch.nn.Module:
        return training.train(examples, TIBETAN, training.Recipe())

    def teacher(examples: list) -> torch.nn.Module:
        return training.fit(training.new_teacher(reader), *labelled_windows(examples, TIBETAN), epochs=6, rate=2e-3)

    choices = {
        "Syllables, components and clause features": (small, random + hard),
        "+ more hard cases": (small, random + hard + ours),
        "+ a pretrained teacher": (teacher, random + hard + ours),
    }
    body = []
    for name, (train, examples) in choices.items():
        counts = []
        for fold in range(3):
            network = train([each for each in examples if stable_hash(each.document) % 3 != fold])
            splitter = Splitter(network.to_folder("bo", 0.5, Provenance("", "", "")))
            counts.append(
                evaluate(splitter, [each for each in random if stable_hash(each.document) % 3 == fold]).counts
            )
        body.append([name, Scores(np.concatenate(counts))])
    print_table(["Model", "Scores"], body)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
