"""The texts that the shipped models learn from, and which of them are held out."""

import csv
import re
import zlib
from functools import cache
from pathlib import Path

from tsheg.formats.lines import json_rows

HERE = Path(__file__).resolve().parent
Key = tuple[str, str]
"""A document's source and id."""


def rows(data: Path, name: str) -> list[dict]:
    (path,) = data.glob(f"{name}.jsonl.*")
    return list(json_rows(str(path), dict))


def table(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


@cache
def texts(data: Path) -> dict[Key, str]:
    """Every document that the project's own labels point into."""
    news = [row for path in sorted((data / "news").iterdir()) for row in json_rows(str(path), dict)]
    return (
        {(row["source"], row["id"]): row["text"] for row in news}
        | {("tibet_cn", row["id"]): row["text"] for row in rows(data, "crawls/tibet_cn")}
        | {("thaigov", row["id"]): row["text"] for row in rows(data, "sentences/th/thaigov_unlabelled")}
    )


def is_held_out(source: str, identifier: str) -> bool:
    """The documents that the project's own test sets come from."""
    if source in ("tibet_cn", "thaigov"):
        return zlib.crc32(identifier.encode()) % {"tibet_cn": 5, "thaigov": 6}[source] == 0
    return zlib.crc32(f"{source}/{identifier}".encode()) % 10 == 0


def tibetan_text(data: Path) -> list[str]:
    """The Tibetan documents that no test set comes from."""
    kept_back = {(row["source"], row["id"]) for row in table(data / "sentences/bo/reserved.tsv")}
    kept_back |= {(row["source"], row["document"]) for row in rows(data, "sentences/bo/dev")}
    return [
        text
        for key, text in texts(data).items()
        if key[0] != "thaigov" and key not in kept_back and not is_held_out(*key)
    ]


def labelled_ends(data: Path, name: str) -> list[dict]:
    """One of the project's tables of sentence ends, as rows that `tsheg train boundaries` reads."""
    return [
        {"source": row["source"], "document": row["id"], "text": texts(data)[row["source"], row["id"]]}
        | {column: list(map(int, row[column].split())) for column in ("ends", "not_ends")}
        for row in table(HERE / name)
    ]


def written(name: str) -> list[list[str]]:
    """The paragraphs of one of the project's files of model-written sentences. Each sentence ends in a space."""
    blocks = (HERE / name).read_text(encoding="utf-8").strip().split("\n\n")
    return [[line.strip() + " " for line in block.strip().splitlines()] for block in blocks]


def labelled_roles(data: Path, name: str) -> list[dict]:
    """One of the project's tables of roles, as rows that `tsheg train roles` reads.

    A label is `AG:0-2`, or `V:8-15@12` for a predicate and its verb. A chunk belongs to the next predicate.
    """
    examples = []
    for row in table(HERE / name):
        chunks: list[dict] = []
        predicates = []
        for role, start, end, verb in re.findall(r"(\w+):(\d+)-(\d+)@?(\d*)", row["labels"]):
            span = {"start": int(start), "end": int(end)}
            if verb:
                predicates.append(span | {"verb": int(verb)})
                chunks = [{"predicate": int(verb)} | chunk for chunk in chunks]
            else:
                chunks.append(span | {"role": role})
        text = texts(data)[row["source"], row["id"]][int(row["start"]) : int(row["end"])]
        document = f"{row['source']}/{row['id']}"
        examples.append({"text": text, "chunks": chunks, "predicates": predicates, "document": document})
    return examples
