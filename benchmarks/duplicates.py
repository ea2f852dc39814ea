"""Lightly edited copies of real articles: how many are caught, and whether any distinct texts are merged.

python benchmarks/duplicates.py
"""

import json
import random
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

import pyarrow.parquet as pq
from shared_data import DATA, news, print_table, rows, run_tsheg

generator = random.Random(0)


def change_syllables(share: float) -> Callable[[str], str]:
    def edit(text: str) -> str:
        syllables = text.split("་")
        for _ in range(max(1, round(share * len(syllables)))):
            at = generator.randrange(len(syllables))
            other = generator.choice(syllables)
            syllables[at : at + 1] = generator.choice([[], [other], [syllables[at], other]])
        return "་".join(syllables)

    return edit


def change_clause(text: str, replacement: str) -> str:
    """One clause, of at most a twentieth of the text."""
    clauses = re.split("(?<=། )", text)
    if short := [at for at, clause in enumerate(clauses) if len(clause) < len(text) / 20]:
        clauses[generator.choice(short)] = replacement
    return "".join(clauses)


EDITS: dict[str, Callable[[str], str]] = {
    "1% of syllables": change_syllables(0.01),
    "3% of syllables": change_syllables(0.03),
    "a clause cut": lambda text: change_clause(text, ""),
    "a clause replaced": lambda text: change_clause(text, "གནས་ཚུལ་འདི་ཁ་སང་ཐོན་འདུག "),
    "a byline and a date added": lambda text: f"གསར་འགོད་པ་བཀྲ་ཤིས། ༢༠༢༠།༡།༢\n{text}\nརྩོམ་སྒྲིག་པ་ཉི་མ།",
    "the last 5% cut": lambda text: text[: len(text) * 95 // 100],
}


def originals(records: dict[str, str]) -> dict[str, str]:
    """For each id, the id of the document that it was kept as."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.jsonl").write_text(
            "".join(json.dumps({"id": k, "text": v}) + "\n" for k, v in records.items())
        )
        run_tsheg("build", f"{folder}/in.jsonl", "-o", f"{folder}/out", "--no-mwes")
        kept = {row["doc_id"]: row["source_id"] for row in pq.read_table(f"{folder}/out/documents").to_pylist()}
        copies = [row for row in pq.read_table(f"{folder}/out/rejected").to_pylist() if row["duplicate_of"]]
        # A copy that keeps a paragraph of its own counts as not caught.
        copies = [row for row in copies if row["unit"] == "document"]
    return {name: name for name in kept.values()} | {row["source_id"]: kept[row["duplicate_of"]] for row in copies}


def main() -> None:
    # Tibet Times has lost its paragraphs. The other sources have prose in paragraphs, and verse.
    with_paragraphs = [*rows(DATA / "crawls/tibet_cn.jsonl.xz"), *news("monlam_web")]
    sample = [
        text
        for source in (news("tibettimes"), with_paragraphs)
        for text in generator.sample([row["text"] for row in source if len(row["text"]) > 500], 1200)
    ]
    articles = {str(number): text for number, text in enumerate(sample)}
    articles = {name: articles[name] for name, kept in originals(articles).items() if kept == name}
    kinds = {name: list(EDITS)[number % len(EDITS)] for number, name in enumerate(articles)}
    footer = "\n".join(row["text"] for row in news("tibetcm"))[:6000]
    short = [row["text"][:600] for row in news("bangchen")[:8]]
    fates = originals(
        articles
        | {f"{name} copy": EDITS[kinds[name]](text) for name, text in articles.items()}
        | {f"footed{number}": f"{text} {footer}" for number, text in enumerate(short)}
    )
    body = []
    for kind in EDITS:
        caught = [fates[name] == fates[f"{name} copy"] for name in articles if kinds[name] == kind]
        body.append([kind, len(caught), 100 * sum(caught) / len(caught)])
    print_table(["Edit", "Copies", "Caught, %"], body)
    print("Wrong merges:", sum(name.split()[0] != kept.split()[0] for name, kept in fates.items()))


if __name__ == "__main__":
    main()
