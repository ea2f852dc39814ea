"""Retrain a shipped model: prepare its files from the data, then run `tsheg train` on them.

    python training/retrain.py DATA MODEL [--output DIR]

DATA is the folder that docs/training.md describes. MODEL is a folder's name in tsheg/models/weights;
`articles-any` and `furniture-bo` have scripts of their own, articles.py and furniture.py.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from european_ends import european_boundaries, european_text
from recipe import COLLECTORS, DATA, NANHAI, NANHAI_LICENCE, WEB_TEXT, Recipe, write
from sources import HERE, labelled_ends, labelled_roles, tibetan_text
from tag_splits import write_tag_files
from thai_ends import thai_boundaries, thai_maxent, thai_text

from tsheg.models.folder import SHIPPED


def _unlabelled_tibetan() -> list[str]:
    return ["--unlabelled", write("news.jsonl", ({"text": text} for text in tibetan_text(DATA)))]


def tibetan_boundaries() -> Recipe:
    own = [row for name in ("hard", "prc") for row in labelled_ends(DATA, f"boundaries-bo-{name}.tsv")]
    files = ["data/sentences/bo/train.jsonl.gz", "data/sentences/bo/train_hard.jsonl.gz", write("own.jsonl", own)]
    return (
        ["boundaries", *files, *_unlabelled_tibetan(), "--reading-epochs", "4", "--distilling-epochs", "10"],
        "63,000 model-labelled candidates in Tibetan news and literary web text, which no person has checked, and the "
        f"rest of that text unlabelled. {COLLECTORS} The dev, test and reserved documents were left out.",
        f"Weights: Apache-2.0. {WEB_TEXT} {NANHAI_LICENCE}",
    )


def tibetan_words() -> Recipe:
    return (
        ["words", "data/words/nanhai_news.train.jsonl.gz"],
        f"The training articles of the segmented news in {NANHAI}.",
        f"Weights: Apache-2.0. {NANHAI_LICENCE}",
    )


def tibetan_expressions() -> Recipe:
    # Corpora of several sizes, so that the score does not lean on one size's frequencies.
    sources = {"small": "bangchen*", "medium": "nanhai*", "large": "*"}
    for name, pattern in sources.items():
        subprocess.run(
            [sys.executable, "-m", "tsheg", "build", f"data/news/{pattern}", "-o", name, "--no-mwes"], check=True
        )
    Path("hard.tsv").write_bytes((HERE / "mwes-bo-hard.tsv").read_bytes())
    arguments = ["mwes", "--segmented", "data/words/nanhai_news.train.jsonl.gz"]
    arguments += ["--labels", "data/expressions/labelled.tsv", "--labels", "hard.tsv"]
    return (
        arguments + [argument for name in sources for argument in ("--corpus", name)],
        "Score: the statistics of 7,400 model-labelled phrases in Tibetan news and literary web text; no person has "
        f"checked the labels. Inside-word and coupling tables: the training articles of {NANHAI}.",
        f"Weights: Apache-2.0. {WEB_TEXT} {NANHAI_LICENCE}",
    )


def tibetan_tags() -> Recipe:
    write_tag_files(DATA, Path())
    return (
        ["pos", "tags.train.txt", "modern.train.conllu"],
        "Nine tenths of the pages of the SOAS classical corpus, tagged by the Tibetan in Digital Communication "
        "project, and the tagged words of the modern corpus of Lexicography in Motion (Jamyang Dakpa, Tashi "
        "Dhondhup), without every tenth Tibet Times article.",
        "Weights: Apache-2.0. The classical corpus is CC BY 4.0; the modern labels are MIT, over publishers' text.",
    )


def tibetan_roles() -> Recipe:
    examples = labelled_roles(DATA, "roles-bo.tsv")
    return (
        ["roles", write("roles.jsonl", examples), *_unlabelled_tibetan(), "--no-tags"],
        f"{len(examples):,} model-labelled sentences of Tibetan news and literary web text, which no person has "
        f"checked, and the rest of that text unlabelled. {COLLECTORS} The test and reserved documents were left out.",
        f"Weights: Apache-2.0. {WEB_TEXT} {NANHAI_LICENCE}",
    )


RECIPES: dict[str, Callable[[], Recipe]] = {
    "boundaries-bo": tibetan_boundaries,
    "words-bo": tibetan_words,
    "mwes-bo": tibetan_expressions,
    "pos-bo": tibetan_tags,
    "roles-bo": tibetan_roles,
    **{f"boundaries-{code}": partial(european_boundaries, code) for code in ("en", "de", "ro", "tr")},
    "boundaries-th": partial(thai_boundaries, with_orchid=True),
    "boundaries-th-open": partial(thai_boundaries, with_orchid=False),
    "boundaries-th-maxent": thai_maxent,
}
GATE_TEXTS: dict[str, Callable[[], list[str]]] = {
    "boundaries-bo": partial(tibetan_text, DATA),
    **{f"boundaries-{code}": partial(european_text, code) for code in ("en", "de", "ro", "tr")},
    "boundaries-th": partial(thai_text, with_orchid=True),
    "boundaries-th-open": partial(thai_text, with_orchid=False),
}


def _train(model: str, *arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "tsheg", "train", *arguments, "-o", model, "--overwrite"], check=True)


def retrain(data: Path, model: str, output: Path, gate_only: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # Links, so that the command on the card names no path of the machine that ran it.
        os.symlink(data, "data")
        output.mkdir(parents=True, exist_ok=True)
        os.symlink(output, model)
        if not gate_only:
            arguments, note, licence = RECIPES[model]()
            note += f" `python training/retrain.py DATA {model}` prepares the files and runs the command."
            _train(model, *arguments, "--data-note", note, "--licence", licence)
        if model in GATE_TEXTS:
            plain = write("plain.jsonl", ({"text": text} for text in GATE_TEXTS[model]()))
            _train(model, "gate", plain, "--language", model.split("-")[1], "--from", model)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", choices=RECIPES)
    parser.add_argument("--output", type=Path, help="by default, the shipped model's own folder")
    parser.add_argument("--gate-only", action="store_true", help="keep the splitter in that folder, and train its gate")
    given = parser.parse_args()
    retrain(given.data.resolve(), given.model, (given.output or SHIPPED / given.model).resolve(), given.gate_only)
