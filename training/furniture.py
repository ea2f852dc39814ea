"""Train the shipped model of Tibetan furniture.

    python training/furniture.py DATA

furniture-bo.tsv labels lines of DATA's news/ and crawls/tibet_cn by their place. `start` is where the furniture starts
in the normalised paragraph. furniture-bo-written.tsv has invented lines. A language model made both.
"""

import argparse
import random
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sources import HERE, table

from tsheg.formats.lines import json_rows
from tsheg.models.boundaries.splitter import load_splitter
from tsheg.models.folder import FURNITURE, SHIPPED, ModelFolder, Provenance
from tsheg.models.furniture.candidates import Candidates
from tsheg.models.furniture.features import SLOTS, features_of
from tsheg.models.furniture.scorer import Scorer
from tsheg.settings import FilterSettings
from tsheg.text.foreign import remove_other_scripts
from tsheg.text.paragraphs import Paragraphs
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens

FURNITURE_KINDS = ("credit", "stamp", "notice", "prompt", "navigation", "placeholder")
THRESHOLD, INVERSE_PENALTY, UNIT = 0.8, 5, 1 / 1024
PROSE_PARAGRAPHS = 3000
FURNITURE_WEIGHT, WRITTEN_WEIGHT, UNLABELLED_WEIGHT = 2, 0.3, 0.2
PROVENANCE = Provenance(
    "7,167 model-labelled lines and paragraph endings of Tibetan web text: Tibet Times and tibetcm "
    "(tibetan-nlp/modern-tibetan-corpus), the Nanhai corpus (Esukhia), articles gathered by OpenPecha and MonlamAI, "
    "Wikipedia, and two scrapes of PRC sites (tianhao99, bmwj); the other lines of those documents; and invented lines "
    "that a language model wrote. No person has checked the labels.",
    "Weights: Apache-2.0. The Nanhai corpus is CC BY 4.0 (its citation file says CC BY-NC); the rest is publishers' "
    "web text with no stated licence. No text is in the weights.",
    "python training/furniture.py DATA",
)


@dataclass
class Document:
    source: str
    id: str
    paragraphs: list[str]
    labels: dict[int, tuple[str, int | None]] = field(default_factory=dict)
    """For the number of a paragraph, its label and where its furniture starts."""
    doubted: set[int] = field(default_factory=set)
    """The paragraphs that were labelled because a model doubted them, and so are no fair test."""

    @property
    def is_held_out(self) -> bool:
        """A quarter, which played no part in choosing features and thresholds."""
        return zlib.crc32(f"{self.source} {self.id}".encode()) % 4 == 0


def labelled_documents(data: Path) -> list[Document]:
    labels = defaultdict(list)
    for row in table(HERE / "furniture-bo.tsv"):
        labels[row["source"], row["id"]].append(row)
    documents = []
    for path in [*sorted(data.glob("news/*.jsonl.gz")), data / "crawls/tibet_cn.jsonl.xz"]:
        for record in json_rows(str(path), dict):
            if (name := (path.name.partition(".")[0], str(record["id"]))) in labels:
                documents.append(document := Document(*name, TIBETAN.normalise(record["text"]).split("\n")))
                for row in labels.pop(name):
                    document.labels[int(row["paragraph"])] = row["label"], int(row["start"]) if row["start"] else None
                    if row["chosen_by"] == "doubt":
                        document.doubted.add(int(row["paragraph"]))
    return documents


def prose_lines(real: list[Document]) -> list[dict]:
    """Short sentences from inside long paragraphs. In furniture's places, they teach that a place is not enough."""
    long = [line for each in real for line in each.paragraphs if 600 < len(line) < 6000]
    split = load_splitter("bo", None, "cpu").split(random.Random(0).sample(long, min(len(long), PROSE_PARAGRAPHS)))
    short = sorted({sentence.strip() for sentences in split for sentence in sentences[1:-3] if len(sentence) < 70})
    return [{"kind": "prose", "text": sentence} for sentence in short]


def written_documents(lines: list[dict], real: list[Document]) -> list[Document]:
    """Each invented line among real prose: before it, inside it, after it, and at the end of its last paragraph."""
    generator = random.Random(0)
    prose = [
        each.paragraphs[number]
        for each in real
        for number, (label, _) in each.labels.items()
        if label == "content" and len(each.paragraphs[number]) > 150 and each.paragraphs[number].endswith(("།", "ག"))
    ]
    documents = []
    for row in lines:
        line, is_furniture = TIBETAN.normalise(row["text"]), row["kind"] in FURNITURE_KINDS
        # A notice stands at an end. The same words inside an article are its own.
        inside = [] if row["kind"] == "notice" else [generator.choice([1, 3, 5])]
        for place in (0, *inside, 6, None):
            paragraphs, start = generator.sample(prose, 6), 0
            if place is None:
                place, start = 5, len(paragraphs[5]) + 1
                paragraphs[5] += " " + line
            else:
                paragraphs.insert(place, line)
            label = ("furniture", start) if is_furniture else ("content", None)
            documents.append(Document("written", row["kind"], paragraphs, {place: label}))
    return documents


def examples(documents: list[Document]) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """The features, the label and the weight of each candidate. One with a weight of 0 has no label."""
    texts = ["\n".join(each.paragraphs) for each in documents]
    paragraphs = Paragraphs(texts, Tokens.of(texts, TIBETAN))
    is_open = np.ones(len(paragraphs.starts), bool)
    remove_other_scripts(paragraphs, is_open, FilterSettings())
    candidates = Candidates.of(paragraphs, is_open)
    numbers = candidates.paragraphs
    offsets = paragraphs.offsets(numbers, candidates.starts) - paragraphs.offsets(numbers, paragraphs.starts[numbers])
    places = numbers - np.searchsorted(paragraphs.owners, paragraphs.owners[numbers])
    rows = zip(paragraphs.owners[numbers], places, offsets, strict=True)
    counts = Counter(line for each in documents for line in each.paragraphs)
    labels, weights = np.array([_label(documents[owner], place, offset, counts) for owner, place, offset in rows]).T
    shape = len(numbers), SLOTS
    features = features_of(paragraphs.tokens, candidates)
    matrix = sum(sparse.csr_array((scales[rows], (rows, slots)), shape) for rows, slots, scales in features)
    return matrix, labels.astype(bool), weights


def _label(document: Document, place: int, offset: int, counts: Counter[str]) -> tuple[bool, float]:
    is_written = document.source == "written"
    if place not in document.labels:
        # Nearly all furniture stands near an end, or is short. A line that recurs was labelled only once.
        line, after = document.paragraphs[place], len(document.paragraphs) - 1 - place
        is_plain = after > 2 and (place > 3 or len(line) > 220) and counts[line] == 1
        return False, UNLABELLED_WEIGHT * (is_plain and not is_written)
    label, start = document.labels[place]
    weight = WRITTEN_WEIGHT if is_written else 1
    if start is not None and abs(offset - start) <= 2:
        return True, FURNITURE_WEIGHT * weight
    # A part of some furniture is neither.
    return False, weight * (label != "unsure" and (start is None or offset < start))


def train(documents: list[Document], written: list[dict]) -> Scorer:
    matrix, labels, weights = examples(documents + written_documents(written + prose_lines(documents), documents))
    used = np.flatnonzero(weights)
    matrix = matrix[used]
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    model = LogisticRegression(C=INVERSE_PENALTY, solver="liblinear").fit(matrix, labels[used], weights[used])
    return Scorer(np.round(model.coef_[0] / UNIT).astype(np.int16), UNIT, float(model.intercept_[0]), THRESHOLD)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, default=SHIPPED / f"{FURNITURE}-bo")
    arguments = parser.parse_args()
    scorer = train(labelled_documents(arguments.data), table(HERE / "furniture-bo-written.tsv"))
    settings = {"unit": scorer.unit, "bias": round(scorer.bias, 4), "threshold": scorer.threshold}
    ModelFolder(FURNITURE, "bo", settings, {"weights": scorer.weights}, PROVENANCE).save(arguments.output)
