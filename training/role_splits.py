"""The training and held-out parts of the tagged and role-labelled corpora.

python training/role_splits.py DATA FOLDER
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

from tsheg.formats.lines import text_lines

_MIN_ARC_SHARE = 0.05


def _text(path: Path) -> str:
    return "".join(text_lines(str(path)))


def _is_held_out(page: str) -> bool:
    """Both sides of every tenth folio. `11a` in one corpus is `011a` in the other."""
    return int(re.sub(r"\D", "", page) or 0) % 10 == 9


def _by_document(path: Path) -> dict[str, str]:
    documents: dict[str, str] = defaultdict(str)
    for block in _text(path).split("\n\n"):
        if found := re.search(r"# sent_id = [^:]+:([^:]+):", block):
            documents[found[1]] += block.strip("\n") + "\n\n"
    return documents


def _is_labelled(page: str) -> bool:
    heads = [line.split("\t")[6] for line in page.splitlines() if line[:1].isdigit()]
    return sum(head != "0" for head in heads) >= _MIN_ARC_SHARE * len(heads)


def write_role_files(data: Path, folder: Path) -> None:
    """tags, classical and modern, each as train and test."""
    files: dict[str, list[str]] = defaultdict(list)

    def add(name: str, is_test: bool, text: str) -> None:
        files[name.format("test" if is_test else "train")].append(text)

    for path in sorted(data.glob("pos/*.gz")):
        _, *pages = re.split(r"# page_id = (\S+)\n", _text(path))
        for page, text in zip(pages[::2], pages[1::2], strict=True):
            add("tags.{}.txt", _is_held_out(page), text + "\n")
    for path in sorted(data.glob("roles/classical/*.gz")):
        for page, text in _by_document(path).items():
            if _is_labelled(text):
                add("classical.{}.conllu", _is_held_out(page), text)
    for path in sorted(data.glob("roles/modern/*.gz")):
        for number, text in enumerate(_by_document(path).values()):
            add("modern.{}.conllu", path.name.startswith("tibettimes") and number % 10 == 9, text)
    folder.mkdir(exist_ok=True)
    for name, texts in files.items():
        (folder / name).write_text("".join(texts), encoding="utf-8")


if __name__ == "__main__":
    write_role_files(*map(Path, sys.argv[1:]))
