"""tsheg's stages in a pipeline of your own: count a crawl's sentences and print the longest.

python examples/own_pipeline.py examples/sample.jsonl work
"""

import sys

import apache_beam as beam

from tsheg.transforms import CleanDocuments, Deduplicate, ReadRecords, SelectDocuments, SplitSentences

if __name__ == "__main__":
    crawl, work_folder = sys.argv[1:]
    with beam.Pipeline("FnApiRunner") as pipeline:
        sentences = (
            pipeline
            | ReadRecords([crawl], work_folder)
            | CleanDocuments()
            | Deduplicate()
            | SelectDocuments()
            | SplitSentences()
            | beam.FlatMap(lambda table: table["text"].to_pylist())
        )
        count = beam.pvalue.AsSingleton(sentences | beam.combiners.Count.Globally())
        longest = sentences | beam.combiners.Top.Of(1, key=len)
        longest | beam.Map(lambda top, count: print(f"{count} sentences; the longest is {top[0]}"), count)
