"""The splitters of the other five languages on held-out text, beside other tools.

python benchmarks/boundaries_languages.py
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import blingfire
import pysbd
from peers import cuts_of
from shared_data import DATA, print_table, rows

import tsheg
from tsheg.models.boundaries.evaluation import score_cuts
from tsheg.models.boundaries.labelled import Labelled
from tsheg.text.thai import import_pythainlp

Keep = Callable[[int, dict], bool]
EUROPEAN: dict[str, Keep] = {
    "en/wmt": lambda _, row: row["id"] >= "newstest2017",
    "de/wmt": lambda _, row: row["id"] >= "newstest2017",
    "ro/wmt_dev2016": lambda number, _: number % 2 == 1,
    "tr/wmt_dev2016": lambda *_: True,
    **{f"{code}/flores": lambda *_: True for code in ("en", "de", "ro", "tr")},
}
THAI: dict[str, Keep] = {
    "th/orchid": lambda number, _: number % 10 == 9,
    "th/flores": lambda *_: True,
    "th/ud_tud": lambda _, row: row["split"] == "test",
    "th/tsb_prose": lambda *_: True,
}
MARK = re.compile(r"""[.!?;:…]+["'“”‘’«»)\]]*\s+""")


def held_out(name: str, keep: Keep) -> list[Labelled]:
    documents = [row for number, row in enumerate(rows(DATA / f"sentences/{name}.jsonl.gz")) if keep(number, row)]
    return [Labelled.from_sentences(paragraph, row["id"]) for row in documents for paragraph in row["paragraphs"]]


def at_marks(example: Labelled) -> Labelled:
    """A headline without a final mark is no tool's to find."""
    marks = frozenset(mark.end() for mark in MARK.finditer(example.text))
    return replace(example, ends=example.ends & marks, not_ends=marks - example.ends)


def f1(split: Callable[[str], list[str]], examples: list[Labelled]) -> float:
    return score_cuts(examples, (cuts_of(example, split(example.text)) for example in examples)).f1


def main() -> None:
    body = []
    for name, keep in EUROPEAN.items():
        examples, code = list(map(at_marks, held_out(name, keep))), name[:2]
        tools = [
            partial(tsheg.split, language=code),
            pysbd.Segmenter(code if code in ("en", "de") else "en").segment,
            lambda text: blingfire.text_to_sentences(text).split("\n"),
            MARK.split,
        ]
        body.append([name, sum(len(each.ends) for each in examples), *(f"{f1(tool, examples):.2f}" for tool in tools)])
    print_table(["Set", "Ends", "tsheg", "pysbd", "blingfire", "Every mark"], body)

    import_pythainlp()
    from pythainlp import sent_tokenize

    tools = [
        partial(tsheg.split, language="th"),
        partial(tsheg.split, language="th", model="shipped:boundaries-th-maxent"),
        partial(sent_tokenize, engine="crfcut"),
    ]
    body = [[name, *(f1(tool, held_out(name, keep)) for tool in tools)] for name, keep in THAI.items()]
    print_table(["Set", "Bi-LSTM", "Maximum entropy and rules", "crfcut"], body)


if __name__ == "__main__":
    main()
