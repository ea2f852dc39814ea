"""Which documents are held out for validation."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from tsheg.errors import UsageError
from tsheg.formats.corpus import DOCUMENTS, SPLITS
from tsheg.text.hashes import stable_hash
from tsheg.transforms.stage import TableFunction, TableStage
from tsheg.transforms.tables import conform, with_column

SPLIT = pa.field("split", pa.string())
_NEEDS = pa.schema([DOCUMENTS.field("doc_id")])


@dataclass(eq=False, repr=False)
class AssignSplits(TableStage):
    """Give each row its split. A document's id alone decides it, so a document and its sentences agree.

    Args:
        validation_share: About this share of documents is held out.

    Input: any table with `doc_id`, such as documents, sentences or roles.
    Output: the same table with `split`, which is `train` or `validation`.
    """

    validation_share: float = 0.01

    def load(self) -> TableFunction:
        return partial(assign_splits, validation_share=self.validation_share)


def assign_splits(table: pa.Table, validation_share: float = 0.01) -> pa.Table:
    """`AssignSplits` for one table."""
    if not 0 <= validation_share <= 1:
        raise UsageError(f"AssignSplits: validation_share must be from 0 to 1, not {validation_share}")
    table = conform(table, _NEEDS, "AssignSplits")
    return with_column(table, SPLIT, splits_of(table["doc_id"], validation_share))


def splits_of(doc_ids: pa.ChunkedArray, validation_share: float) -> pa.Array:
    encoded = doc_ids.fill_null("").combine_chunks().dictionary_encode()
    draws = np.array([stable_hash(doc_id) / 2**64 for doc_id in encoded.dictionary.to_pylist()])
    is_validation = (draws < validation_share)[encoded.indices.to_numpy()]
    return pa.array(SPLITS).take(is_validation.astype(np.int8))
