"""The training and held-out parts of the corpora with parts of speech.

python training/tag_splits.py DATA FOLDER
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

from tsheg.formats.lines import text_lines


def _text(path: Path) -> str:
    return "".join(text_lines(str(path)))


def _is_held_out(page: str) -> bool:
    """Both sides of every tenth folio."""
    return int(re.sub(r"\D", "", page) or 0) % 10 == 9


def _by_document(path: Path) -> dict[str, str]:
    documents: dict[str, str] = defaultdict(str)
    for block in _text(path).split("\n\n"):
        if found := re.search(r"# sent_id = [^:]+:([^:]+):", block):
            documents[found[1]] += block.strip("\n") + "\n\n"
    return documents


def write_tag_files(data: Path, folder: Path) -> None:
    """tags and modern, each as train and test."""
    files: dict[str, list[str]] = defaultdict(list)

    def add(name: str, is_test: bool, text: str) -> None:
        files[name.format("test" if is_test else "train")].append(text)

    for path in sorted(data.glob("pos/*.gz")):
        _, *pages = re.split(r"# page_id = (\S+)\n", _text(path))
        for page, text in zip(pages[::2], pages[1::2], strict=True):
            add("tags.{}.txt", _is_held_out(page), text + "\n")
    for path in sorted(data.glob("roles/modern/*.gz")):
        for number, text in enumerate(_by_document(path).values()):
            add("modern.{}.conllu", path.name.startswith("tibettimes") and number % 10 == 9, text)
    folder.mkdir(exist_ok=True)
    for name, texts in files.items():
        (folder / name).write_text("".join(texts), encoding="utf-8")


if __name__ == "__main__":
    write_tag_files(*map(Path, sys.argv[1:]))
