"""The recipe of the English, German, Romanian and Turkish splitters."""

import itertools
import random
import re
from collections.abc import Callable, Iterator

from recipe import DATA, Recipe, write
from sources import rows, written
from variants import short_paragraphs, varied

_SPACES = re.compile(r"""["”’')]*\s*""")
_MARK = re.compile(r"""[.!?;:…]+["'“”‘’«»)\]]*\s+""")
# A line of WMT or of a treebank may hold two sentences. After a word this long, a stop is no abbreviation's.
_PLAIN_STOP = re.compile(r"[a-zçğıöşüäßăâîșț]{6}\. +(?=[A-ZÇĞİÖŞÜÄ])")
_SPLITEXP_END, _SPLITEXP_QUOTED = 0, 2
_VARIED_SHARE = 0.25
_NOTES = {
    "en": "The WMT news test sets of 2008 to 2016, and a quarter of the EWT treebank (Universal Dependencies).",
    "de": "The WMT news test sets of 2008 to 2016, and the dev part of the GSD treebank (Universal Dependencies).",
    "ro": "Half of WMT's newsdev2016, RONEC (Dumitrescu and Avram), MLQE (Facebook Research), the dev parts of the "
    "RRT and SiMoNERo treebanks (Universal Dependencies), and some English WMT news.",
    "tr": "WMT's newstest2017, SplitExp (Özbey and Dinçsoy), and the dev part of the BOUN treebank (Universal "
    "Dependencies).",
}
_LICENCES = {
    "ro": " MLQE is CC BY-SA 4.0 and RONEC is MIT.",
    "tr": " SplitExp's labels are MIT, over publishers' text.",
}


def _wmt(code: str) -> list[dict]:
    """2017 and 2018 are held out."""
    return [row for row in rows(DATA, f"sentences/{code}/wmt") if row["id"] < "newstest2017"]


def _treebank(name: str) -> list[dict]:
    return [row for row in rows(DATA, f"sentences/{name}") if row.get("split") != "test"]


_SETS: dict[str, Callable[[], list[dict]]] = {
    "en": lambda: _wmt("en") + _treebank("en/ud_ewt")[::4],
    "de": lambda: _wmt("de") + _treebank("de/ud_gsd"),
    # Romanian has little running news, so it also learns from English, which punctuates as it does.
    "ro": lambda: [
        *rows(DATA, "sentences/ro/wmt_dev2016")[::2],
        *rows(DATA, "sentences/ro/ronec"),
        *(row for name in ("mlqe", "ud_rrt", "ud_simonero") for row in _treebank(f"ro/{name}")),
        *_wmt("en")[::3],
    ],
    "tr": lambda: rows(DATA, "sentences/tr/wmt") * 3 + _treebank("tr/ud_boun"),
}


def _labelled(sentences: list[str], doubted: set[str]) -> dict:
    """The plain stops inside the `doubted` sentences get no label."""
    text, edges = "".join(sentences), list(itertools.accumulate(map(len, sentences), initial=0))
    unlabelled = {
        start + stop.end()
        for start, sentence in zip(edges, sentences, strict=False)
        if sentence in doubted
        for stop in _PLAIN_STOP.finditer(sentence)
    }
    not_ends = {mark.end() for mark in _MARK.finditer(text)} - unlabelled - set(edges)
    return {"text": text, "ends": edges[1:-1], "not_ends": sorted(not_ends)}


def _splitexp() -> Iterator[dict]:
    """It never counts a mark inside a quotation as an end, so those get no label."""
    for row in rows(DATA, "sentences/tr/splitexp"):
        text = row["text"]
        types = {_SPACES.match(text, at + 1).end(): kind for at, kind in zip(row["indexes"], row["types"], strict=True)}
        ends = [offset for offset, kind in types.items() if kind == _SPLITEXP_END]
        not_ends = [offset for offset, kind in types.items() if kind not in (_SPLITEXP_END, _SPLITEXP_QUOTED)]
        # Its line breaks follow most ends, which would leave few to learn from.
        yield {"text": re.sub(r"(?<=\.)\n", " ", text), "ends": ends, "not_ends": not_ends}


def examples(code: str, seed: int = 0) -> list[dict]:
    chance = random.Random(seed)
    runs = [paragraph for row in _SETS[code]() for paragraph in row["paragraphs"]]
    real = {sentence for run in runs for sentence in run}
    whole_words = {word.lower() for sentence in real for word in sentence.split() if word.isalpha() and len(word) > 2}
    runs = [varied(run, code, _VARIED_SHARE, whole_words, chance) for run in runs]
    paragraphs = [part for run in runs for part in short_paragraphs(run, chance)]
    # The written sentences count several times, in new company each time.
    samples = written(f"boundaries-{code}-written.txt")
    sentences = [
        sentence for paragraph in samples for sentence in paragraph if sentence[0].isupper() or sentence[0] in '"“„'
    ]
    paragraphs += samples * 3
    for _ in range(3):
        paragraphs += short_paragraphs(chance.sample(sentences, len(sentences)), chance)
    return [*(_labelled(paragraph, real) for paragraph in paragraphs), *(_splitexp() if code == "tr" else ())]


def european_text(code: str) -> list[str]:
    """For the gate: the training text varied in several ways, and its sentences in new company."""
    chance, runs = random.Random(0), [paragraph for row in _SETS[code]() for paragraph in row["paragraphs"]]
    sentences = [sentence for run in runs for sentence in run]
    runs += [run for _ in range(4) for run in short_paragraphs(chance.sample(sentences, len(sentences)), chance)]
    return [*(row["text"] for seed in range(4) for row in examples(code, seed)), *map("".join, runs)]


def european_boundaries(code: str) -> Recipe:
    labelled = examples(code)
    arguments = ["boundaries", write("train.jsonl", labelled), "--language", code, "--components", "4000"]
    # Distilling from four teachers on the same text steadies the result, which otherwise varies with the seed.
    arguments += ["--unlabelled", write("text.jsonl", ({"text": row["text"]} for row in labelled))]
    return (
        [
            *arguments,
            "--epochs",
            "2",
            "--distilling-epochs",
            "6",
            "--threshold",
            "0.4" if code in ("en", "de") else "0.5",
        ],
        f"{_NOTES[code]} Abbreviations and ordinals were added to some sentences by rule, and a model wrote a few "
        "hundred more.",
        "Weights: CC BY-SA 4.0, as the treebanks are. The WMT sets state no licence." + _LICENCES.get(code, ""),
    )
