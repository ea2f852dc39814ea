"""How well cleaning tells furniture from content and Dzongkha from Tibetan, and what `--exclude` costs.

    python benchmarks/cleaning.py [furniture] [dzongkha] [exclusion]

Each labelled line is judged within its own document, by a model that has not seen it. What a site's repetition adds is
not counted.
"""

import gzip
import re
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from shared_data import DATA, news, print_table, rows

from tsheg.models.furniture.removal import remove_furniture
from tsheg.models.furniture.scorer import Scorer
from tsheg.settings import ExclusionSettings, FilterSettings
from tsheg.text.foreign import remove_other_scripts
from tsheg.text.paragraphs import Paragraphs
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import Tokens
from tsheg.transforms import clean_documents

sys.path.append(str(Path(__file__).resolve().parents[1] / "training"))
from furniture import Document, labelled_documents, train, written_documents
from sources import HERE, table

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


def without_endings(document: Document) -> Document:
    return replace(document, labels={place: label for place, label in document.labels.items() if not label[1]})


def letters(text: str) -> int:
    return sum("ཀ" <= each <= "ཬ" for each in text)


def row(name: str, found: list[tuple[bool, bool, str]]) -> list:
    lines, wrong = Counter(each[0] for each in found), Counter(each[0] for each in found if each[1])
    removed, lost = 1 - wrong[True] / lines[True], wrong[False] / lines[False]
    return [name, lines[True], 100 * removed, lines[False], f"{100 * lost:.2f}"]


def furniture() -> None:
    documents, written = labelled_documents(DATA), table(HERE / "furniture-bo-written.tsv")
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
        row("Of those, whole lines only", verdicts(list(map(without_endings, held_out)), scorer)),
        row("Of those, tibet_cn", verdicts([each for each in held_out if each.source == "tibet_cn"], scorer)),
        row("Each site, by a model trained on the others", new_sites),
        row("Invented notices, prompts, doses and mantras", invented),
    ]
    print_table(["Lines", "With furniture", "Removed, %", "With content", "Lost, %"], body)


def cleaned(texts: list[str], exclude: ExclusionSettings | None = None) -> pa.Table:
    batches = (pa.table({"text": texts[start : start + 300]}) for start in range(0, len(texts), 300))
    return pa.concat_tables(clean_documents(batch, exclude=exclude) for batch in batches)


def real_texts() -> list[str]:
    return [each["text"] for each in (*news(), *rows(DATA / "crawls/tibet_cn.jsonl.xz"))]


def dzongkha() -> None:
    def joined(name: str, count: int) -> list[str]:
        lines = [each["text"] for each in rows(DATA / f"languages/{name}.jsonl.gz") if each["lang"] == "dzo"]
        return ["\n".join(lines[start : start + count]) for start in range(0, len(lines), count)]

    classical = "".join(
        line.partition("\t")[0].strip() for path in sorted(DATA.glob("pos/*")) for line in text_lines(path)
    )
    groups = {
        "Dzongkha news articles": joined("dzo_news", 1),
        "Dzongkha, 25 short sentences": joined("dzo_short", 25),
        "Dzongkha, 10 messages of software": joined("dzo_software", 10),
        "Dzongkha, 5 short sentences": joined("dzo_short", 5),
        "Tibetan articles": real_texts(),
        "Classical Tibetan, 500 characters": [
            classical[start : start + 500] for start in range(0, len(classical), 500)
        ],
    }
    body = []
    for name, texts in groups.items():
        forms = texts, [re.sub("[ ༉]", "", re.sub("(?<=[ཀ-ྼ]) (?<![ཀག] )", "་", text)) for text in texts]
        shares = (cleaned(form)["reason"].to_pylist().count("wrong_language") / len(form) for form in forms)
        body.append([name, len(texts), *(f"{100 * share:.2f}" for share in shares)])
    print_table(["Texts", "Count", "Taken for Dzongkha, %", "Without spaces, %"], body)


def text_lines(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def exclusion() -> None:
    titles = ExclusionSettings(files=(str(DATA / "tasks/tncc_title.jsonl.gz"),))
    before, after = (pc.sum(cleaned(real_texts(), each)["syllable_count"]).as_py() for each in (None, titles))
    print(f"TNCC's titles exclude {1 - after / before:.1%} of the syllables")


if __name__ == "__main__":
    for part in (furniture, dzongkha, exclusion):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
