"""tsheg's stages in a pipeline of your own: print the longest sentence of each part.

python examples/own_pipeline.py examples/sample.jsonl work
"""

import sys

import apache_beam as beam
import pyarrow as pa

from tsheg.transforms import CleanDocuments, Deduplicate, LoadTables, ReadRecords, SelectDocuments, SplitSentences


def longest(sentences: pa.Table) -> str:
    return max(sentences["text"].to_pylist(), key=len, default="")


if __name__ == "__main__":
    crawl, work_folder = sys.argv[1:]
    with beam.Pipeline("FnApiRunner") as pipeline:
        (
            pipeline
            | ReadRecords([crawl], work_folder)
            | CleanDocuments()
            | Deduplicate()
            | SelectDocuments()
            | SplitSentences()
            | LoadTables("sentences")
            | beam.Map(longest)
            | beam.Map(print)
        )
