"""The sentences of a built corpus as tables, so that it can be mined or labelled again."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import TaggedOutput

from tsheg.formats import storage
from tsheg.formats.corpus import SENTENCES
from tsheg.formats.listing import InputFile, describe_inputs, sentence_files
from tsheg.transforms.checkpoints import set_work_folder
from tsheg.transforms.shuffle import Spread
from tsheg.transforms.stage import Stage
from tsheg.transforms.tables import with_order


@dataclass(eq=False, repr=False)
class ReadSentences(Stage):
    """Start a pipeline from the sentences of a built corpus.

    Args:
        corpus: The corpus's folder.
        folder: Where corpus-wide stages keep their checkpoints. All workers must reach it.
        with_notes: Also give a second PCollection, of the counts and file names that a manifest lists.

    Output: sentences (`SENTENCES`), a table for each file.
    """

    corpus: str
    folder: str
    with_notes: bool = False

    def expand(self, begin: beam.pvalue.PBegin) -> Any:
        self.check_is_first(begin)
        set_work_folder(begin.pipeline, self.folder)
        sentences, notes = (
            begin
            | beam.Create([storage.absolute(str(self.corpus))])
            | "List" >> beam.FlatMap(_list_files)
            | Spread()
            | "Read" >> beam.FlatMapTuple(_read).with_outputs("notes", main="sentences")
        )
        return (sentences, notes) if self.with_notes else sentences


def _list_files(corpus: str) -> list[tuple[int, Any]]:
    return [(number, (number, file)) for number, file in enumerate(sentence_files(corpus))]


def _read(number: int, file: InputFile) -> Iterator[Any]:
    sentences = storage.read_table(file.path, SENTENCES.names)
    notes = {"order": (number,), "counts": {"sentences": len(sentences)}, "inputs": describe_inputs([file])}
    yield TaggedOutput("notes", notes)
    yield with_order(sentences, (number,))
