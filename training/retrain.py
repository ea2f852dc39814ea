"""Retrain a shipped model: prepare its files from the data, then run `tsheg train` on them.

    python training/retrain.py DATA MODEL [--output DIR]

DATA is the folder that docs/training.md describes. MODEL is a folder's name in tsheg/models/weights;
`articles-any` and `furniture-bo` have scripts of their own, articles.py and furniture.py.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from role_splits import write_role_files

from tsheg.cli import main
from tsheg.formats.lines import json_rows
from tsheg.models.folder import SHIPPED

HERE = Path(__file__).resolve().parent
NANHAI = "Esukhia's Nanhai corpus"
NANHAI_LICENCE = "Nanhai is CC BY 4.0; its citation file says CC BY-NC."
WEB_TEXT = "The web text has no stated licence, and none of it is in the weights."
MODERN_ROLES = (
    "the modern corpus of Lexicography in Motion (Jamyang Dakpa, Tashi Dhondhup), "
    "without every tenth Tibet Times article."
)
ROLES_LICENCE = (
    "Weights: Apache-2.0. The classical corpus is CC BY 4.0; the modern labels are MIT, over publishers' text."
)
Recipe = tuple[list[str], str, str]
"""The arguments of `tsheg train`, and the card's notes on data and licence. Recipes run in a folder with `data`."""


def rows(name: str | Path) -> list[dict]:
    return list(json_rows(f"data/{name}.jsonl.gz", dict))


def write(name: str, content: Iterable[dict]) -> str:
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in content))
    return name


def table(path: str | Path) -> list[dict]:
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def tibetan_boundaries() -> Recipe:
    held_out = {(row["source"], row["id"]) for row in table("data/sentences/bo/reserved.tsv")}
    held_out |= {(row["source"], row["document"]) for row in rows("sentences/bo/dev")}
    news = [row for path in sorted(Path("data/news").iterdir()) for row in json_rows(str(path), dict)]
    texts = {(row["source"], row["id"]): row["text"] for row in news if (row["source"], row["id"]) not in held_out}
    hard = (
        {"source": row["source"], "document": row["id"], "text": texts[row["source"], row["id"]]}
        | {name: list(map(int, row[name].split())) for name in ("ends", "not_ends")}
        for row in table(HERE / "boundaries-bo-hard.tsv")
    )
    files = ["data/sentences/bo/train.jsonl.gz", "data/sentences/bo/train_hard.jsonl.gz", write("hard.jsonl", hard)]
    return (
        ["boundaries", *files, "--unlabelled", write("news.jsonl", ({"text": text} for text in texts.values()))],
        "48,000 model-labelled candidates in Tibetan news and literary web text, which no person has checked, and the "
        "rest of that text unlabelled. It was collected by tibetan-nlp, Esukhia, OpenPecha, Monlam AI, bmwj and "
        "Greenhorntc. The dev and reserved documents were left out.",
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


def _wmt(code: str) -> list[dict]:
    """2017 and 2018 are held out."""
    return [row for row in rows(f"sentences/{code}/wmt") if row["id"] < "newstest2017"]


def _treebank(name: str) -> list[dict]:
    return [row for row in rows(f"sentences/{name}") if row.get("split") != "test"]


def european_boundaries(code: str) -> Recipe:
    """The two small languages also learn from a large one that punctuates as they do."""
    sets: dict[str, Callable[[], list[dict]]] = {
        "en": lambda: _wmt("en") + _treebank("en/ud_ewt")[::4],
        "de": lambda: _wmt("de") + _treebank("de/ud_gsd"),
        "ro": lambda: [
            *rows("sentences/ro/wmt_dev2016")[::2],
            *rows("sentences/ro/ronec"),
            *(row for name in ("mlqe", "ud_rrt", "ud_simonero") for row in _treebank(f"ro/{name}")),
            *_wmt("en")[::3],
        ],
        "tr": lambda: rows("sentences/tr/wmt") * 2 + _treebank("tr/ud_boun") + _wmt("de")[::4],
    }
    # Some WMT lines hold two sentences, and longer training learns those faults.
    epochs = "2" if code in ("en", "de") else "3"
    notes = {
        "en": "The WMT news test sets of 2008 to 2016, and a quarter of the EWT treebank (Universal Dependencies).",
        "de": "The WMT news test sets of 2008 to 2016, and the dev part of the GSD treebank (Universal Dependencies).",
        "ro": "Half of WMT's newsdev2016, RONEC (Dumitrescu and Avram), MLQE (Facebook Research), the dev parts of the "
        "RRT and SiMoNERo treebanks (Universal Dependencies), and some English WMT news.",
        "tr": "WMT's newstest2017, the dev part of the BOUN treebank (Universal Dependencies), and German WMT news.",
    }
    return (
        [
            "boundaries",
            write("train.jsonl", sets[code]()),
            "--language",
            code,
            "--components",
            "4000",
            "--epochs",
            epochs,
        ],
        notes[code],
        "Weights: CC BY-SA 4.0, as the treebanks are. The WMT sets state no licence."
        + (" MLQE is CC BY-SA 4.0 and RONEC is MIT." if code == "ro" else ""),
    )


def thai_boundaries(method: str) -> Recipe:
    orchid = [row for number, row in enumerate(rows("sentences/th/orchid")) if number % 10 != 9]
    # Users have news, which ORCHID's technical reports are not, so the news counts three times.
    news = _treebank("th/ud_tud") + rows("sentences/th/ud_pud")
    arguments = ["boundaries", write("train.jsonl", orchid + 3 * news), "--language", "th", "--method", method]
    if method == "bilstm":
        texts = ({"text": "".join(paragraph)} for row in orchid + 2 * news for paragraph in row["paragraphs"])
        arguments += ["--unlabelled", write("text.jsonl", texts), "--reading-epochs", "6", "--epochs", "2"]
        arguments += ["--distilling-epochs", "16", "--threshold", "0.4"]
    return (
        arguments,
        "Nine tenths of NECTEC's ORCHID corpus, the training and dev parts of the TUD treebank, and the Thai PUD "
        "treebank (both Universal Dependencies). Words come from PyThaiNLP's dictionary"
        + (", and tags from its ORCHID tagger." if method == "maxent" else "."),
        "Non-commercial: ORCHID is CC BY-NC-SA, and so are these weights. The treebanks are CC BY-SA.",
    )


def tibetan_tags() -> Recipe:
    write_role_files(Path("data"), Path())
    return (
        ["pos", "tags.train.txt", "modern.train.conllu"],
        "Nine tenths of the pages of the SOAS classical corpus, tagged by the Tibetan in Digital Communication "
        f"project, and the tagged words of {MODERN_ROLES}",
        ROLES_LICENCE,
    )


def tibetan_roles() -> Recipe:
    write_role_files(Path("data"), Path())
    return (
        ["roles", "classical.train.conllu", "modern.train.conllu"],
        "Nine tenths of the labelled pages of the classical corpus of Lexicography in Motion (Samyo Rode, Nikolai "
        f"Solmsdorf), and {MODERN_ROLES}",
        ROLES_LICENCE,
    )


RECIPES: dict[str, Callable[[], Recipe]] = {
    "boundaries-bo": tibetan_boundaries,
    "words-bo": tibetan_words,
    "mwes-bo": tibetan_expressions,
    "pos-bo": tibetan_tags,
    "roles-bo": tibetan_roles,
    **{f"boundaries-{code}": partial(european_boundaries, code) for code in ("en", "de", "ro", "tr")},
    "boundaries-th": partial(thai_boundaries, "bilstm"),
    "boundaries-th-maxent": partial(thai_boundaries, "maxent"),
}


def retrain(data: Path, model: str, output: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # Links, so that the command on the card names no path of the machine that ran it.
        os.symlink(data, "data")
        output.mkdir(parents=True, exist_ok=True)
        os.symlink(output, model)
        arguments, note, licence = RECIPES[model]()
        note += f" `python training/retrain.py DATA {model}` prepares the files and runs the command."
        sys.argv[1:] = ["train", *arguments, "-o", model, "--overwrite", "--data-note", note, "--licence", licence]
        main()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", choices=RECIPES)
    parser.add_argument("--output", type=Path, help="by default, the shipped model's own folder")
    given = parser.parse_args()
    retrain(given.data.resolve(), given.model, (given.output or SHIPPED / given.model).resolve())
