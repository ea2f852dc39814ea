"""Sentences to the stream of words that expressions are mined from."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import apache_beam as beam

from tsheg.models.mwe.stream import WordStream
from tsheg.models.words.cutters import load_cutter
from tsheg.settings import WordSettings
from tsheg.text.languages import get_language
from tsheg.transforms.parts import Part, Result, Stage


@dataclass(eq=False, repr=False)
class SegmentWords(Stage):
    """Gives each part its `words` table, whose ids index its `names` table."""

    language: str = "bo"
    settings: WordSettings = field(default_factory=WordSettings)
    granularity: str = "word"

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        return parts | beam.ParDo(_SegmentWordsFn(self.language, self.settings, self.granularity))


class _SegmentWordsFn(beam.DoFn):
    def __init__(self, language: str, settings: WordSettings, granularity: str) -> None:
        self._language, self._settings, self._granularity = language, settings, granularity

    def setup(self) -> None:
        self._cutter = load_cutter(get_language(self._language), self._settings, self._granularity)

    def process(self, part: Part) -> Iterator[Part]:
        def segment() -> Result:
            pieces = self._cutter.cut(part.read("sentences", ["text"])["text"].to_pylist())
            return WordStream.of(pieces, get_language(self._language), self._settings.segmented).to_tables(), {}

        yield part.advance("words", (self._cutter.digest, self._settings, self._granularity), segment)


def word_stream(part: Part, language: str) -> WordStream:
    return WordStream.from_tables(part.read("names"), part.read("words"), get_language(language))
