"""Sentences to chunks with their semantic roles."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import apache_beam as beam
import pyarrow as pa

from tsheg.formats.corpus import SEMANTIC_ROLES
from tsheg.settings import RoleSettings, WordSettings
from tsheg.transforms.parts import Part, Result, Stage


@dataclass(eq=False, repr=False)
class LabelRoles(Stage):
    """After `SplitSentences`, for Tibetan. Gives each part its `roles` table, a row for each chunk."""

    settings: RoleSettings = field(default_factory=RoleSettings)
    words: WordSettings = field(default_factory=WordSettings)

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        paths = (self.settings.model, self.settings.pos_model, self.words.model)
        return parts | beam.ParDo(_LabelRolesFn(tuple(filter(None, paths))))


class _LabelRolesFn(beam.DoFn):
    def __init__(self, paths: tuple[str, ...]) -> None:
        self._paths = paths

    def setup(self) -> None:
        from tsheg.models.roles.labeller import Labeller, role_models

        models = role_models(self._paths)
        self._labeller, self._digests = Labeller.of(models), [model.digest for model in models.values()]

    def process(self, part: Part) -> Iterator[Part]:
        def label() -> Result:
            sentences = part.read("sentences", ["doc_id", "index", "text"]).to_pylist()
            found = self._labeller.label([sentence["text"] for sentence in sentences])
            rows = [
                sentence | chunk | {"text": sentence["text"][chunk["start"] : chunk["end"]]}
                for sentence, chunks in zip(sentences, found, strict=True)
                for chunk in chunks
            ]
            return {"roles": pa.Table.from_pylist(rows, SEMANTIC_ROLES)}, {"counts": {"roles": len(rows)}}

        yield part.advance("roles", self._digests, label)
