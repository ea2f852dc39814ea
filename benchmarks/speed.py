"""tsheg and datatrove with botok, side by side on the real news: CPU time, time by stage and peak memory.

    python benchmarks/speed.py

The peers are linear and slow, so they get every sixtieth document, and their start-up is not counted. tsheg's is.
"""

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from measure import measure_build
from peers import botok_sentences, botok_tokenizer
from shared_data import DATA, news, print_table

import tsheg


def megabytes(texts: list[str]) -> float:
    return sum(len(text.encode()) for text in texts) / 1e6


def rate(work: Callable[[list[str]], object], texts: list[str]) -> float:
    """MB for each CPU-second."""
    work(texts[:2])
    start = time.process_time()
    work(texts)
    return megabytes(texts) / (time.process_time() - start)


def datatrove(texts: list[str]) -> None:
    """Its repetition and quality filters, MinHash, sentences and Parquet."""
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline import dedup, filters
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.pipeline.writers import ParquetWriter
    from datatrove.utils.hashing import HashConfig
    from datatrove.utils.word_tokenizers import load_word_tokenizer

    language = "bod_Tibt"
    tokenizer = load_word_tokenizer(language)
    tokenizer._wt = botok_tokenizer()

    def split(data, rank=0, world_size=1):
        for document in data:
            document.metadata = {"sentences": tokenizer.sent_tokenize(document.text)}
            yield document

    # Its default hash fails with xxhash 4.
    config = dedup.MinhashConfig(hash_config=HashConfig(hash_fc="sha1"))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").mkdir()
        Path(folder, "in/a.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        # The English thresholds would reject Tibetan, and leave the later steps nothing to do.
        quality = filters.GopherQualityFilter(None, None, None, None, None, None, None, None, None, language=language)
        stages = [
            [
                JsonlReader(f"{folder}/in"),
                filters.GopherRepetitionFilter(top_n_grams=((2, 1),), dup_n_grams=((10, 1),), language=language),
                quality,
                dedup.MinhashDedupSignature(f"{folder}/signatures", config, language=language),
            ],
            [dedup.MinhashDedupBuckets(f"{folder}/signatures", f"{folder}/buckets", config=config)],
            [dedup.MinhashDedupCluster(f"{folder}/buckets", f"{folder}/remove", config)],
            [
                JsonlReader(f"{folder}/in"),
                dedup.MinhashDedupFilter(f"{folder}/remove"),
                split,
                ParquetWriter(f"{folder}/out"),
            ],
        ]
        for number, steps in enumerate(stages):
            tasks = config.num_buckets if number == 1 else 1
            LocalPipelineExecutor(steps, tasks, workers=1, logging_dir=f"{folder}/log{number}").run()


def in_batches(function: Callable[[list[str]], object]) -> Callable[[list[str]], object]:
    return lambda texts: [function(texts[start : start + 250]) for start in range(0, len(texts), 250)]


def main() -> None:
    texts = [row["text"] for row in news()]
    sample, size = texts[::60], megabytes(texts)
    peer = rate(datatrove, sample)
    runs = {
        "`build`, one worker": measure_build(DATA / "news", "--workers=1"),
        "`build`, two workers": measure_build(DATA / "news", "--workers=2"),
        "`build --no-mwes`, one worker": measure_build(DATA / "news", "--workers=1", "--no-mwes"),
        "`build --no-mwes`, two workers": measure_build(DATA / "news", "--workers=2", "--no-mwes"),
    }
    print(f"{size:.1f} MB. datatrove with botok: {peer:.3f} MB a CPU-second")
    body = [
        [name, run.wall, run.cpu, f"{size / run.cpu:.2f}", size / run.cpu / peer, f"{run.peak_gb:.2f}"]
        for name, run in runs.items()
    ]
    print_table(["Run", "Wall s", "CPU s", "MB a CPU-second", "Times datatrove", "Peak GB"], body)
    first = next(iter(runs.values()))
    print_table(["Stage", "CPU s"], [[*item] for item in first.stages.items()])
    print(f"Shuffled: {first.shuffled / 1e6 / size:.2f} MB for each MB, and without expressions", end=" ")
    print(f"{runs['`build --no-mwes`, one worker'].shuffled / 1e6 / size:.2f}\n")

    functions = {
        "`split_batch`": (tsheg.split_batch, botok_sentences),
        "`words_batch`": (tsheg.words_batch, botok_tokenizer().tokenize),
    }
    body = []
    for name, (ours, theirs) in functions.items():
        fast, slow = rate(in_batches(ours), texts), rate(lambda each, theirs=theirs: list(map(theirs, each)), sample)
        body.append([name, fast, f"{slow:.3f}", fast / slow])
    fast = rate(lambda each: list(map(tsheg.words, each)), texts[::4])
    body.append(["`words`, a document a call", fast, f"{slow:.3f}", fast / slow])
    print_table(["Function", "MB a CPU-second", "botok", "Times botok"], body)


if __name__ == "__main__":
    main()
