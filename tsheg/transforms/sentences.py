"""Documents to sentences, with the Bi-LSTM."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import apache_beam as beam
import pyarrow as pa
from apache_beam.utils.shared import Shared

from tsheg.formats.corpus import SENTENCES
from tsheg.formats.notes import sentence_notes
from tsheg.models.boundaries.splitter import Splitter
from tsheg.models.folder import BOUNDARIES, ModelFolder
from tsheg.settings import SentenceSettings
from tsheg.transforms.parts import Part, Result, Stage


@dataclass(eq=False, repr=False)
class SplitSentences(Stage):
    """Gives each part its `sentences` table. All candidates of a part's documents are scored in shared batches."""

    language: str = "bo"
    settings: SentenceSettings = field(default_factory=SentenceSettings)
    device: str = "auto"

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        return parts | beam.ParDo(SplitSentencesFn(self.language, self.settings, self.device))


class SplitSentencesFn(beam.DoFn):
    def __init__(self, language: str, settings: SentenceSettings, device: str) -> None:
        self._language, self._settings, self._device = language, settings, device
        self._shared = Shared()

    def setup(self) -> None:
        model = ModelFolder.load(BOUNDARIES, self._language, self._settings.model)
        self._digest = model.digest
        self._splitter = self._shared.acquire(lambda: Splitter(model, self._device), tag=self._digest)

    def process(self, part: Part) -> Iterator[Part]:
        yield part.advance(
            "split",
            (self._digest, self._settings),
            lambda: split_documents(part.read("documents", ["doc_id", "text"]), self._splitter, self._settings),
        )


def split_documents(documents: pa.Table, splitter: Splitter, settings: SentenceSettings) -> Result:
    texts = documents["text"].to_pylist()
    all_ends = splitter.ends(texts, settings.threshold, settings.max_length)
    rows = []
    for doc_id, text, ends in zip(documents["doc_id"].to_pylist(), texts, all_ends, strict=True):
        start = paragraph = 0
        for index, (end, probability) in enumerate(ends):
            rows.append((doc_id, paragraph, index, text[start:end].strip(), probability))
            paragraph += text[end - 1] == "\n"
            start = end
    sentences = (
        pa.table(list(map(list, zip(*rows, strict=True))), schema=SENTENCES) if rows else SENTENCES.empty_table()
    )
    return {"sentences": sentences}, sentence_notes(sentences)
