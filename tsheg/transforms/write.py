"""Each part's share of the corpus's files, staged under the names that they will have."""

from dataclasses import dataclass

import apache_beam as beam
import numpy as np
import pyarrow as pa

from tsheg.formats.corpus import SPLITS
from tsheg.text.tokens import stable_hash
from tsheg.transforms.parts import Part, Result, Stage

SPLIT_TABLES = ("documents", "sentences", "roles")


@dataclass(eq=False, repr=False)
class AssignSplits(Stage):
    """Gives each part `sentences.train`, `sentences.validation` and so on. A document's id decides its split."""

    validation_share: float = 0.01

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        return parts | beam.Map(_assign, self.validation_share)


def _assign(part: Part, share: float) -> Part:
    def divide() -> Result:
        tables, rows = {}, {}
        for name in (name for name in SPLIT_TABLES if name in part.files):
            table = part.read(name)
            is_held_out = _is_validation(table["doc_id"], share)
            for split, piece in zip(SPLITS, (table.filter(~is_held_out), table.filter(is_held_out)), strict=True):
                rows[f"{name}.{split}"] = len(piece)
                if len(piece):
                    tables[f"{name}.{split}"] = piece
        return tables, {"tallies": {"splits": rows}}

    return part.advance("write", share, divide)


def _is_validation(doc_ids: pa.ChunkedArray, share: float) -> np.ndarray:
    encoded = doc_ids.combine_chunks().dictionary_encode()
    draws = np.array([stable_hash(doc_id) / 2**64 for doc_id in encoded.dictionary.to_pylist()])
    return (draws < share)[encoded.indices.to_numpy()]
