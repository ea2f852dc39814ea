"""The documents of a built corpus, from which a larger one grows."""

from collections.abc import Iterator

from tsheg.formats import storage
from tsheg.formats.corpus import DOCUMENTS, kept_columns
from tsheg.formats.listing import InputFile
from tsheg.formats.readers.record import OldDocument, Record


def read_old_documents(file: InputFile) -> Iterator[Record]:
    """A file that cannot be read stops the run, as its documents would come back from the crawl in any split."""
    assert file.corpus
    columns = kept_columns(file.corpus.keep_fields)
    for row in storage.read_table(file.path, [*DOCUMENTS.names, *columns.values()]).to_pylist():
        record = Record(None, row["text"], row["source_id"], row["url"], row["title"], row["date"])
        record.kept_fields = {name: row[column] for name, column in columns.items() if row[column] is not None}
        record.old = OldDocument(row["doc_id"], row["source"], file.corpus.split, file.corpus.is_without_furniture)
        yield record
