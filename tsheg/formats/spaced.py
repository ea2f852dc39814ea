"""A corpus's sentences with the space after each, which only its documents still hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import pyarrow as pa

from tsheg.errors import TshegError
from tsheg.formats import storage
from tsheg.formats.corpus import SPANS, split_of_file
from tsheg.formats.listing import InputFile
from tsheg.formats.urls import redact

SPACE = pa.field("space", pa.string())
# A batch ends with a short sequence, so small files are read together.
_SMALLEST_BATCH_BYTES = 2 << 20


@dataclass(frozen=True)
class Batch:
    """Files of sentences that follow one another in a split."""

    split: str
    files: tuple[InputFile, ...]

    @property
    def text_bytes(self) -> int:
        return sum(file.estimated_text_bytes for file in self.files)

    def read(self) -> pa.Table:
        return pa.concat_tables([_read_spaced(file.path) for file in self.files])


def batches_of(sentence_files: Sequence[InputFile]) -> Iterator[Batch]:
    for split, files in groupby(sentence_files, lambda file: split_of_file(file.path)):
        batch = Batch(split, ())
        for file in files:
            if batch.text_bytes >= _SMALLEST_BATCH_BYTES:
                yield batch
                batch = Batch(split, ())
            batch = Batch(split, (*batch.files, file))
        yield batch


def _read_spaced(path: str) -> pa.Table:
    """A file of sentences holds the same documents as the file of its name in documents/."""
    corpus, _, name = path.rpartition("/sentences/")
    sentences = storage.read_table(path, ["doc_id", "paragraph", "text", SPANS.name])
    documents = storage.read_table(f"{corpus}/documents/{name}", ["doc_id", "text"]).to_pydict()
    texts = dict(zip(documents["doc_id"], documents["text"], strict=True))
    spaces: list[str] = []
    rows = zip(sentences["doc_id"].to_pylist(), sentences["text"].to_pylist(), strict=True)
    for doc_id, of_document in groupby(rows, lambda row: row[0]):
        try:
            spaces += _spaces_after([sentence for _, sentence in of_document], texts[doc_id])
        except (KeyError, ValueError):
            raise TshegError(f"{redact(path)}: the sentences of {doc_id} are not its text in documents/") from None
    return sentences.append_column(SPACE, pa.array(spaces, SPACE.type))


def _spaces_after(sentences: list[str], document: str) -> list[str]:
    gaps, end = [], 0
    for sentence in sentences:
        start = document.index(sentence, end)
        gaps.append(document[end:start])
        end = start + len(sentence)
    # Only a sentence that the user has deleted leaves text in a gap, and it must not come back.
    return [gap if not gap.strip() else "\n" for gap in gaps[1:]] + [""]
