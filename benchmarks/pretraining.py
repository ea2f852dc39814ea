"""Whether cleaning, the tokenizer and masking make a better model: python benchmarks/pretraining.py [FOLDER]

FOLDER keeps the crawl, the corpora and each finished run, so that a second call does only what is left. Empty it
after a change to this benchmark.
"""

import hashlib
import itertools
import json
import logging
import multiprocessing
import pickle
import statistics
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dirty_crawl
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import small_model
import torch
from shared_data import print_table, run_tsheg
from small_model import LENGTH, SEQUENCES_A_STEP, Batch, Model
from tokenizers import ByteLevelBPETokenizer
from transformers import AutoTokenizer, PreTrainedTokenizerFast

import tsheg
from tsheg.masking import MaskingCollator
from tsheg.pipelines.local import usable_cores
from tsheg.process import tune_process
from tsheg.transforms import pack_sequences

TOKENS, SEEDS, ENTRIES = 3_200_000, (0, 1, 2), 16_000
MASKED_TOKENS = 2 * TOKENS
"""A masked model learns from 15% of its tokens, and so needs more."""
CORPORA = ("uncleaned", "datatrove", "tsheg")


@dataclass(frozen=True)
class Run:
    corpus: str = "tsheg"
    """Empty for no pretraining."""
    tokenizer: str = "tsheg"
    masking: str | None = None
    """None for a causal model."""


COMPARISONS = {
    "Corpus": {corpus: Run(corpus) for corpus in CORPORA},
    "Tokenizer": {tokenizer: Run(tokenizer=tokenizer) for tokenizer in ("byte-level", "tsheg")},
    "Masking": {unit: Run(masking=unit) for unit in ("token", "word", "expression")},
}


def kept(path: Path, make: Callable[[], Any]) -> Any:
    if not path.exists():
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def clean_three_ways(crawl: dirty_crawl.Crawl, folder: Path) -> dict[str, list[str]]:
    # datatrove takes seconds to import, which the training processes are spared.
    import fineweb2_job

    dirty_crawl.write_warc(crawl.pages, folder / "crawl.warc.gz")
    # Marking the expressions changes no text.
    run_tsheg("build", folder / "crawl.warc.gz", "--output", folder / "corpus", "--mark-mwes", "--overwrite")
    by_datatrove, left = kept(folder / "datatrove.pickle", lambda: fineweb2_job.clean(crawl.pages))
    print(f"{len(dirty_crawl.tncc('test'))} test titles, {len(crawl.articles)} articles.")
    print(f"{len(crawl.pages)} pages. Left after each of datatrove's steps: {left}\n")
    return {
        "uncleaned": list(map(dirty_crawl.visible_text, crawl.pages.values())),
        "datatrove": by_datatrove,
        "tsheg": pq.read_table(folder / "corpus/documents")["text"].to_pylist(),
    }


def train_tokenizers(articles: list[str], folder: Path) -> None:
    """On the articles that went into the crawl, and so on none of the three corpora."""
    (folder / "articles.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in articles))
    run_tsheg("build", folder / "articles.jsonl", "--output", folder / "articles", "--no-mwes", "--overwrite")
    run_tsheg("tokenize", folder / "articles", "--output", folder / "tsheg", "--vocab-size", ENTRIES, "--overwrite")
    usual = ByteLevelBPETokenizer()
    usual.train_from_iterator(articles, ENTRIES, show_progress=False, special_tokens=["[SEP]"])
    PreTrainedTokenizerFast(tokenizer_object=usual, sep_token="[SEP]").save_pretrained(folder / "byte-level")
    packing = ("--tokenizer", folder / "tsheg", "--length", LENGTH, "--overwrite")
    run_tsheg("tokenize", folder / "corpus", "--output", folder / "sequences", *packing)


def encode(tokenizer: Any, texts: list[str]) -> list[list[int]]:
    return tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]


def size_of(texts: list[str]) -> int:
    return sum(len(text.encode()) for text in texts)


def token_stream(tokenizer: Any, documents: list[str]) -> torch.Tensor:
    """Every corpus is packed in the same plain way: its documents end to end, with separators."""
    return torch.cat([torch.tensor([tokenizer.sep_token_id, *encode(tokenizer, [text])[0]]) for text in documents])


def describe(corpora: dict[str, list[str]], articles: list[str], folder: Path) -> None:
    def runs(texts: list[str]) -> list[int]:
        return [hash(run) for text in texts for run in dirty_crawl.runs(tsheg.normalise(text), 12)]

    true_runs, body = set(runs(articles)), []
    for run in dict.fromkeys([*COMPARISONS["Corpus"].values(), *COMPARISONS["Tokenizer"].values()]):
        tokenizer, documents = AutoTokenizer.from_pretrained(folder / run.tokenizer), corpora[run.corpus]
        np.save(folder / f"{run.corpus}.{run.tokenizer}.npy", stream := token_stream(tokenizer, documents))
        found = runs(documents)
        megabytes, once = size_of(documents) / 1e6, len(true_runs.intersection(found))
        shares = [100 * once / len(true_runs), 100 * once / len(found)]
        body.append([run.corpus, run.tokenizer, len(documents), megabytes, f"{len(stream):,}", *shares])
    print_table(["Corpus", "Tokenizer", "Documents", "MB", "Tokens", "Articles kept, %", "Article text, once, %"], body)


def causal_batches(stream: torch.Tensor) -> Iterator[Batch]:
    while True:
        # Each epoch cuts the stream at other places.
        windows = stream[torch.randint(LENGTH, ()) :].unfold(0, LENGTH + 1, LENGTH)
        epoch = small_model.shuffled(len(windows), SEQUENCES_A_STEP)
        for rows in itertools.islice(epoch, len(windows) // SEQUENCES_A_STEP):
            yield {"input_ids": windows[rows, :-1], "labels": windows[rows, 1:]}


def masked_batches(folder: Path, collate: MaskingCollator) -> Iterator[Batch]:
    sequences = pq.read_table(sorted(folder.glob("*.parquet"))).to_pylist()
    for rows in small_model.shuffled(len(sequences), SEQUENCES_A_STEP):
        yield collate([sequences[row] for row in rows])


def train_and_score(run: Run, seed: int, tests: dict[str, list[str]], folder: Path) -> dict[str, float]:
    tune_process()
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    tokenizer = AutoTokenizer.from_pretrained(folder / run.tokenizer)
    model = Model(len(tokenizer), is_causal=not run.masking)
    scores = {}
    if run.masking:
        batches = masked_batches(folder / "sequences", MaskingCollator(tokenizer, run.masking))
        small_model.pretrain(model, batches, MASKED_TOKENS)
        # Each way of hiding favours the model that was trained with it, so both are tried.
        texts = tests["Same sites"] + tests["Word files"]
        table = pa.table({"doc_id": range(len(texts)), "paragraph": [0] * len(texts), "text": texts})
        rows = pack_sequences(table, str(folder / run.tokenizer), LENGTH).to_pylist()
        for name, by_word in (("Tokens hidden", False), ("Words hidden", True)):
            scores[name] = small_model.masked_bits(model, rows, tokenizer.mask_token_id, by_word) / size_of(texts)
    elif run.corpus:
        stream = torch.from_numpy(np.load(folder / f"{run.corpus}.{run.tokenizer}.npy"))
        small_model.pretrain(model, causal_batches(stream), TOKENS)
        for name, texts in tests.items():
            scores[name] = small_model.causal_bits(model, encode(tokenizer, texts), tokenizer.sep_token_id) / size_of(
                texts
            )

    # A title opens with the token that opened a text in pretraining.
    opening = tokenizer.cls_token_id if run.masking else tokenizer.sep_token_id
    train, test = (titles(split, tokenizer, opening) for split in ("train", "test"))
    return scores | {"TNCC": small_model.fine_tuned_accuracy(model, train, test)}


def titles(split: str, tokenizer: Any, opening: int) -> list[tuple[list[int], int]]:
    texts, labels = zip(*dirty_crawl.tncc(split), strict=True)
    classes = sorted({label for _, label in dirty_crawl.tncc("train")})
    return [
        ([opening, *ids], classes.index(label))
        for ids, label in zip(encode(tokenizer, list(texts)), labels, strict=True)
    ]


def finished_run(run: Run, seed: int, tests: dict[str, list[str]], folder: Path) -> dict[str, float]:
    """A result is kept under a digest of the tokens that it was trained on."""
    data = sorted(folder.glob("sequences/*.parquet" if run.masking else f"{run.corpus}.{run.tokenizer}.npy"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in [*data, folder / run.tokenizer / "tokenizer.json"]))
    path = folder / f"{run.corpus}.{run.tokenizer}.{run.masking}.{seed}.{digest.hexdigest()[:8]}.pickle"
    scores = kept(path, lambda: train_and_score(run, seed, tests, folder))
    print(path.stem, json.dumps(scores), file=sys.stderr)
    return scores


def spread(values: list[float]) -> str:
    digits = 1 if values[0] > 10 else 4
    return f"{statistics.mean(values):.{digits}f} ± {statistics.stdev(values):.{digits}f}"


def main(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    crawl = kept(folder / "crawl.pickle", dirty_crawl.construct)
    corpora = clean_three_ways(crawl, folder)
    train_tokenizers(crawl.articles, folder)
    describe(corpora, crawl.articles, folder)

    untrained = Run(corpus="")
    runs = dict.fromkeys([*(run for compared in COMPARISONS.values() for run in compared.values()), untrained])
    jobs = [(run, seed) for seed in SEEDS for run in runs]
    with multiprocessing.get_context("spawn").Pool(usable_cores()) as pool:
        results = pool.starmap(finished_run, [(*job, crawl.tests, folder) for job in jobs], chunksize=1)
    scores = dict(zip(jobs, results, strict=True))
    for title, compared in COMPARISONS.items():
        names = list(scores[next(iter(compared.values())), SEEDS[0]])
        body = [
            [label, *(spread([scores[run, seed][name] for seed in SEEDS]) for name in names)]
            for label, run in compared.items()
        ]
        print_table([title, *names], body)
    print("TNCC without pretraining:", spread([scores[untrained, seed]["TNCC"] for seed in SEEDS]))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.ERROR)
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1] if sys.argv[1:] else temporary))
