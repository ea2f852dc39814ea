"""The splitters of the other five languages on held-out text, beside other tools.

python benchmarks/boundaries_languages.py
"""

import importlib.metadata
import re
import runpy
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import blingfire
import pysbd
from peers import cuts_of
from shared_data import DATA, print_table, rows, training_module

import tsheg
from tsheg.models.boundaries.evaluation import score_cuts
from tsheg.models.boundaries.labelled import Labelled, from_row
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


def european_tools(code: str) -> dict[str, Callable[[str], list[str]]]:
    return {
        "tsheg": partial(tsheg.split, language=code),
        "pysbd": pysbd.Segmenter(code if code in ("en", "de") else "en").segment,
        "blingfire": lambda text: blingfire.text_to_sentences(text).split("\n"),
        "Every mark": MARK.split,
    }


def golden_rules(split: Callable[[str], list[str]]) -> str:
    """pysbd installs its 48 hard cases beside itself."""
    path = importlib.metadata.distribution("pysbd").locate_file("benchmarks/english_golden_rules.py")
    rules = runpy.run_path(str(path))["GOLDEN_EN_RULES"]
    return f"{sum([each.strip() for each in split(text)] == wanted for text, wanted in rules)}/{len(rules)}"


def main() -> None:
    body = []
    for name, keep in EUROPEAN.items():
        examples, code = list(map(at_marks, held_out(name, keep))), name[:2]
        tools = european_tools(code).values()
        body.append([name, sum(len(each.ends) for each in examples), *(f"{f1(tool, examples):.2f}" for tool in tools)])
    print_table(["Set", "Ends", *european_tools("en")], body)

    print("Golden Rules:", *(f"{name} {golden_rules(tool)}" for name, tool in european_tools("en").items()), end="\n\n")

    import_pythainlp()
    from pythainlp import sent_tokenize

    tools = [
        partial(tsheg.split, language="th"),
        partial(tsheg.split, language="th", model="shipped:boundaries-th-open"),
        partial(tsheg.split, language="th", model="shipped:boundaries-th-maxent"),
        partial(sent_tokenize, engine="crfcut"),
    ]
    news = training_module("sources").labelled_ends(DATA, "boundaries-th-news-test.tsv")
    sets = {"th/thaigov": [example for row in news for example in from_row(row)]}
    sets |= {name: held_out(name, keep) for name, keep in THAI.items()}
    body = [[name, *(f1(tool, examples) for tool in tools)] for name, examples in sets.items()]
    print_table(["Set", "Default", "Without ORCHID", "Maximum entropy and rules", "crfcut"], body)


if __name__ == "__main__":
    main()
