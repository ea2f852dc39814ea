"""`tsheg tokenize` on the news, judged on a site that it has not seen: python benchmarks/tokenizing.py [PART...]"""

import json
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
import regex
from measure import measure
from shared_data import DATA, print_table, run_tsheg
from tokenizers import ByteLevelBPETokenizer, Tokenizer

import tsheg
from tsheg.models.subwords.training import count_words, train_tokenizer
from tsheg.models.words.cutters import load_cutter
from tsheg.settings import WordSettings
from tsheg.text.tibetan import TIBETAN

ENTRIES = 16_000
_SYLLABLE, _SIGN = regex.compile(r"[\u0f40-\u0fbc]+"), regex.compile(r"\p{M}")
# The usual script: a byte-level BPE, then `datasets.map` with blocks of 512 that ignore sentences and words.
_USUAL_SCRIPT = """
import itertools, sys, datasets, tokenizers
corpus, output = sys.argv[1:]
documents = datasets.load_dataset(corpus, "documents", split="train", cache_dir=output)
tokenizer = tokenizers.ByteLevelBPETokenizer()
tokenizer.train_from_iterator(documents["text"][::3], 16000, show_progress=False)
def blocks(batch):
    ids = list(itertools.chain.from_iterable(each.ids for each in tokenizer.encode_batch(batch["text"])))
    return {"input_ids": [ids[at : at + 512] for at in range(0, len(ids), 512)]}
documents.map(blocks, batched=True, remove_columns=documents.column_names)
"""


def scores(tokenizer: Tokenizer, texts: list[str]) -> list[str]:
    tokens = in_stacks = word_edges = hidden_edges = 0
    for text, encoding, words in zip(
        texts, tokenizer.encode_batch(texts, False, False), tsheg.words_batch(texts), strict=True
    ):
        assert tokenizer.decode(encoding.ids) == text
        offsets = encoding.offsets
        tokens += len(offsets)
        # A token that starts before the last one's end starts inside a letter's bytes.
        in_stacks += sum(
            bool(_SIGN.match(text, start) or (start < end and _SYLLABLE.match(text, start)))
            for (_, end), (start, _) in pairwise(offsets)
        )
        edges = {at for at in accumulate(map(len, words)) if text[at - 1] == "་" and _SYLLABLE.match(text, at)}
        word_edges, hidden_edges = word_edges + len(edges), hidden_edges + len(edges - {start for start, _ in offsets})
    syllables = sum(len(_SYLLABLE.findall(text)) for text in texts)
    return [f"{tokens / syllables:.3f}", f"{100 * in_stacks / tokens:.2f}", f"{100 * hidden_edges / word_edges:.1f}"]


def other_limits(folder: Path) -> Iterator[tuple[str, Counter[str]]]:
    """What else merges could be kept within, on a third of the sentences."""
    rows = pq.read_table(folder / "corpus/sentences").to_pylist()[::3]
    texts = [row["text"] + " " for row in rows]
    yield "a phrase between shads", Counter(each for text in texts for each in regex.findall(r"[^\s།]+[\s།]*", text))
    words = Counter[str]()
    for sentence in tsheg.words_batch(texts):
        # A fused particle is no syllable of its own.
        words.update(regex.split(r"(?<![\u0f40-\u0fbc])\|+|\|+(?![\u0f40-\u0fbc])", "|".join(sentence)))
    yield "a word", Counter({word.replace("|", ""): count for word, count in words.items()})
    spans = Counter(row["text"][span["start"] : span["end"]] + "་" for row in rows for span in row["mwes"])
    yield "the default, and expressions", count_words(texts, TIBETAN, load_cutter(TIBETAN, WordSettings())) + spans


def vocabulary(folder: Path) -> None:
    run_tsheg("build", DATA / "crawls/tibet_cn.jsonl.xz", "--output", folder / "unseen", "--no-mwes")
    run_tsheg("tokenize", folder / "corpus", "--output", folder / "tokens")
    unseen = pq.read_table(folder / "unseen/documents")["text"].to_pylist()
    body = [["the default", *scores(Tokenizer.from_file(str(folder / "tokens/tokenizer.json")), unseen)]]
    for name, counts in other_limits(folder):
        trained = train_tokenizer(counts, TIBETAN, ENTRIES, 512)["tokenizer.json"]
        body.append([name, *scores(Tokenizer.from_buffer(trained), unseen)])
    usual = ByteLevelBPETokenizer()
    usual.train_from_iterator(
        pq.read_table(folder / "corpus/documents")["text"].to_pylist(), ENTRIES, show_progress=False
    )
    body.append(["byte-level BPE", *scores(usual, unseen)])
    print_table(["Tokenizer", "Tokens a syllable", "Start inside a stack, %", "Word edges inside a token, %"], body)


def packing(folder: Path) -> None:
    def letters(texts: list[str]) -> np.ndarray:
        return np.cumsum([len("".join(text.split())) for text in texts])

    sentence_ends, body = letters(pq.read_table(folder / "corpus/sentences")["text"].to_pylist()), []
    for length, fill in ((2048, 0.9), (512, 0.9), (256, 0.9), (128, 0.9), (128, 0)):
        output = folder / f"{length}.{fill}"
        run_tsheg("tokenize", folder / "corpus", "--output", output, "--length", length, "--fill", fill)
        ids = pq.read_table(sorted(output.glob("*.parquet")))["input_ids"]
        texts = Tokenizer.from_file(str(output / "tokenizer.json")).decode_batch(ids.to_pylist())
        ends = letters(texts)
        assert ends[-1] == sentence_ends[-1]
        inside = ends[~np.isin(ends, sentence_ends)]
        cut = len(np.unique(np.searchsorted(sentence_ends, inside)))
        full = pc.mean(pc.list_value_length(ids)).as_py() / length
        body.append([length, str(fill), 100 * full, f"{100 * cut / len(sentence_ends):.2f}"])
    print_table(["--length", "--fill", "Full, %", "Sentences cut, %"], body)


def repeated(corpus: Path, output: Path, times: int) -> Path:
    """A larger corpus, whose train files are there several times. Equal files would be packed only once."""
    shutil.copytree(corpus, output)
    manifest = json.loads((corpus / "manifest.json").read_text())
    for name in [name for name in manifest["files"] if "/train-" in name]:
        for copy in range(1, times):
            manifest["files"].append(name.replace("/train-", f"/train-{copy}-"))
            table = pq.read_table(corpus / name)
            renamed = table.set_column(0, "doc_id", pc.binary_join_element_wise(table["doc_id"], str(copy), "-"))
            pq.write_table(renamed, output / manifest["files"][-1], compression="zstd")
    (output / "manifest.json").write_text(json.dumps(manifest))
    return output


def speed(folder: Path) -> None:
    corpus, command = folder / "corpus", [sys.executable, "-m", "tsheg", "tokenize"]
    commands = {
        "one worker": [*command, corpus, "--workers=1", "--output"],
        "two workers": [*command, corpus, "--workers=2", "--output"],
        "two workers, ten times the text": [
            *command,
            repeated(corpus, folder / "large", 10),
            "--workers=2",
            "--output",
        ],
        "the usual script": [sys.executable, "-c", _USUAL_SCRIPT, corpus],
    }
    runs = {name: measure([*map(str, words), str(folder / name)]) for name, words in commands.items()}
    body = [[name, run.wall, run.cpu, f"{run.peak_gb:.2f}"] for name, run in runs.items()]
    print_table(["Run", "Seconds", "CPU-seconds", "Peak GB"], body)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        run_tsheg("build", DATA / "news", "--output", Path(temporary, "corpus"), "--mark-mwes")
        for part in (vocabulary, packing, speed):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(Path(temporary))
