"""How much furniture is removed, and how much content is lost, on labelled lines that the model has not seen.

    python benchmarks/cleaning.py

Each line is judged within its own document. What a site's repetition adds is not counted.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
from shared_data import DATA, print_table

from tsheg.models.furniture.removal import remove_furniture
from tsheg.models.furniture.scorer import Scorer
from tsheg.settings import FilterSettings
from tsheg.text.foreign import remove_other_scripts
from tsheg.text.paragraphs import Paragraphs
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens

sys.path.append(str(Path(__file__).resolve().parents[1] / "training"))
from furniture import Document, labelled_documents, read_tsv, train, written_documents

UNSEEN_LINES = 581
# Sources that share a site or its translators are left out together.
SITES = [
    {"tibet_cn", "aid_tibet_news"},
    {"tibettimes"},
    {"monlam_web", "monlam_docx"},
    {"tibetcm", "openpecha_notebooks", "bangchen"},
    {"nanhai_unsegmented", "wcm_wikipedia"},
]


def verdicts(documents: list[Document], scorer: Scorer) -> list[tuple[bool, bool, str]]:
    """For each labelled line: whether it has furniture, whether it was treated wrongly, and its text."""
    texts = ["\n".join(each.paragraphs) for each in documents]
    paragraphs = Paragraphs(texts, Tokens.of(texts, TIBETAN))
    is_open = np.ones(len(paragraphs.starts), bool)
    remove_other_scripts(paragraphs, is_open, FilterSettings())
    remove_furniture(paragraphs, is_open, scorer)
    found = []
    for first, document in zip(np.searchsorted(paragraphs.owners, range(len(texts))), documents, strict=True):
        for place, (label, start) in document.labels.items():
            if place in document.doubted:
                continue
            line = document.paragraphs[place]
            # An ending without Tibetan letters is furniture by definition, so only those letters count.
            left, content = letters(paragraphs.text(first + place)), letters(line[:start])
            if start is not None:
                found.append((True, left > content, line))
            if label != "unsure" and content:
                found.append((False, left < content, line))
    return found


def letters(text: str) -> int:
    return sum("ཀ" <= each <= "ཬ" for each in text)


def row(name: str, found: list[tuple[bool, bool, str]]) -> list:
    lines, wrong = Counter(each[0] for each in found), Counter(each[0] for each in found if each[1])
    removed, lost = 1 - wrong[True] / lines[True], wrong[False] / lines[False]
    return [name, lines[True], 100 * removed, lines[False], f"{100 * lost:.2f}"]


def main() -> None:
    documents, written = labelled_documents(DATA), read_tsv("furniture-bo-written.tsv")
    held_out = [each for each in documents if each.is_held_out]
    scorer = train([each for each in documents if not each.is_held_out], written)
    new_sites = []
    for sources in SITES:
        others = [each for each in documents if each.source not in sources]
        new_sites += verdicts([each for each in documents if each.source in sources], train(others, written))
    # The first lines of the file were written apart from the rest.
    unseen, seen = written[:UNSEEN_LINES], written[UNSEEN_LINES:]
    invented = verdicts(written_documents(unseen, held_out), train(documents, seen))
    body = [
        row("A held-out quarter of the documents", verdicts(held_out, scorer)),
        row("Of those, tibet_cn", verdicts([each for each in held_out if each.source == "tibet_cn"], scorer)),
        row("Each site, by a model trained on the others", new_sites),
        row("Invented notices, prompts, doses and mantras", invented),
    ]
    print_table(["Lines", "With furniture", "Removed, %", "With content", "Lost, %"], body)


if __name__ == "__main__":
    main()
