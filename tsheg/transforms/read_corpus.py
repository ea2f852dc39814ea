"""The sentences of a built corpus as parts, so that it can be mined again."""

from dataclasses import dataclass

import apache_beam as beam

from tsheg.formats import storage
from tsheg.formats.corpus import SENTENCES
from tsheg.formats.listing import describe_inputs, list_inputs, sentence_files
from tsheg.transforms.parts import Part, Result, Spread, Stage, digest_of, new_source
from tsheg.transforms.read import partition_count


@dataclass(eq=False, repr=False)
class ReadSentences(Stage):
    corpus: str
    folder: str

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        return (
            begin
            | beam.Create([storage.absolute(self.corpus)])
            | beam.FlatMap(_list_parts, storage.absolute(self.folder), new_source(begin.pipeline))
            | Spread()
            | beam.Map(_copy_sentences)
        )


def _list_parts(corpus: str, folder: str, first_part: int) -> list[Part]:
    files = sentence_files(corpus)
    partitions = partition_count(sum(file.estimated_text_bytes for file in files))
    return [
        Part(number, folder, digest_of(file), partitions, {"sentences": file.path})
        for number, file in enumerate(files, first_part)
    ]


def _copy_sentences(part: Part) -> Part:
    def copy() -> Result:
        sentences = part.read("sentences", SENTENCES.names)
        inputs = describe_inputs(list_inputs([part.files["sentences"]]))
        return {"sentences": sentences}, {"counts": {"sentences": len(sentences)}, "inputs": inputs}

    return part.advance("read", None, copy)
