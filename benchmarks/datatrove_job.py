"""datatrove with botok on a JSON list of texts, in a process of its own so that speed.py can watch its memory."""

import json
import sys
import tempfile
import time
from pathlib import Path

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline import dedup, filters
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import ParquetWriter
from datatrove.utils.hashing import HashConfig
from datatrove.utils.word_tokenizers import load_word_tokenizer
from peers import botok_tokenizer

STAGES = ("filters and signatures", "buckets", "clusters", "sentences and Parquet")


def datatrove(texts: list[str]) -> dict[str, float]:
    """The CPU-seconds of each stage."""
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
        seconds = {}
        for number, (name, steps) in enumerate(zip(STAGES, stages, strict=True)):
            start = time.process_time()
            tasks = config.num_buckets if number == 1 else 1
            LocalPipelineExecutor(steps, tasks, workers=1, logging_dir=f"{folder}/log{number}").run()
            seconds[name] = time.process_time() - start
    return seconds


if __name__ == "__main__":
    texts = json.loads(Path(sys.argv[1]).read_text())
    datatrove(texts[:2])
    for stage, seconds in datatrove(texts).items():
        print(f"{stage} took {seconds:.2f} CPU-seconds", file=sys.stderr)
