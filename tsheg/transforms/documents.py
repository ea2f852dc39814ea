"""Carrying out the verdicts: each record becomes a document or a rejected row."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.errors import UsageError
from tsheg.formats.corpus import DOCUMENTS, REJECTED, doc_id, kept_columns
from tsheg.text.tokens import stable_hash
from tsheg.transforms.stage import TableFunction, TableStage
from tsheg.transforms.tables import BOILERPLATE_COUNTS, KEYS, RECORDS, conform_records, own_columns, with_column
from tsheg.transforms.verdicts import BOILERPLATE

_NEEDS = pa.schema([*RECORDS, KEYS.field("cleaned_as"), KEYS.field("content_key")])


@dataclass(eq=False, repr=False)
class SelectDocuments(TableStage):
    """Keep the records that have no reason against them, without their boilerplate.

    Args:
        language: The value for the column `language`. By default that of `CleanDocuments`.

    Input: cleaned records (`CLEANED`), with or without `Deduplicate` and `FindBoilerplate` before.
    Output: documents (`DOCUMENTS`), followed by your own columns.
    """

    language: str | None = None

    def load(self) -> TableFunction:
        return partial(select_documents, language=self.language)


@dataclass(eq=False, repr=False)
class SelectRejected(TableStage):
    """Give all that `SelectDocuments` leaves out: records, damaged files and paragraphs, each with its reason.

    Input: the same tables as `SelectDocuments`.
    Output: rejected rows (`REJECTED`).
    """

    def load(self) -> TableFunction:
        return select_rejected


def select_documents(records: pa.Table, language: str | None = None) -> pa.Table:
    """`SelectDocuments` for one table."""
    records = conform_records(records, _NEEDS, "SelectDocuments")
    records = records.filter(pc.is_null(records["reason"]))
    if with_boilerplate := _paragraphs_with_counts(records, "SelectDocuments"):
        texts = records["text"].to_pylist()
        for row, paragraphs in with_boilerplate.items():
            texts[row] = "\n".join(text for text, count in paragraphs if not count)
        records = with_column(records, RECORDS.field("text"), texts)

    made = {
        "doc_id": list(map(doc_id, records["content_key"].to_pylist())),
        "language": [language] * len(records) if language else records["cleaned_as"],
    }
    documents = pa.table([made[name] if name in made else records[name] for name in DOCUMENTS.names], schema=DOCUMENTS)
    own = own_columns(records)
    names = kept_columns(own.values())
    for column, name in own.items():
        documents = documents.append_column(names[name], records[column])
    return documents


def select_rejected(records: pa.Table) -> pa.Table:
    """`SelectRejected` for one table."""
    records = conform_records(records, _NEEDS, "SelectRejected")
    with_boilerplate = _paragraphs_with_counts(records, "SelectRejected")
    # Not Arrow's indices_nonzero, which crashes on an empty table before version 26.
    with_reason = np.flatnonzero(pc.is_valid(records["reason"]))
    rows = sorted({*with_boilerplate, *with_reason.tolist()})
    chosen = records.select(_NEEDS.names).take(pa.array(rows, pa.int64()))
    rejected = []
    for row, record in zip(rows, chosen.to_pylist(), strict=True):
        if record["reason"]:
            rejected.append(record | {"doc_id": _rejected_id(record)})
            continue
        removal = {"doc_id": doc_id(record["content_key"]), "unit": "paragraph", "reason": BOILERPLATE}
        removed = ((text, count) for text, count in with_boilerplate[row] if count)
        rejected += [record | removal | {"text": text, "detail": f"in {count} documents"} for text, count in removed]
    return pa.Table.from_pylist(rejected, REJECTED)


def _rejected_id(record: dict) -> str | None:
    """From the record's place in the input, since a kept document with the same content has the id of that content."""
    if record["unit"] != "document":
        return None
    place = record["position"] or [record["source_id"], record["text"]]
    return doc_id(stable_hash(f"{record['source']}\n{place}"))


def _paragraphs_with_counts(records: pa.Table, stage: str) -> dict[int, list[tuple[str, int]]]:
    """For the row of each kept record that has boilerplate: its paragraphs, each with its boilerplate count."""
    if BOILERPLATE_COUNTS.name not in records.column_names:
        return {}
    found = {}
    columns = (records[name].to_pylist() for name in ("reason", BOILERPLATE_COUNTS.name))
    for row, (reason, counts) in enumerate(zip(*columns, strict=True)):
        if not reason and any(counts or ()):
            paragraphs = records["text"][row].as_py().split("\n")
            if len(paragraphs) != len(counts):
                advice = "change the text before CleanDocuments or after SelectDocuments"
                raise UsageError(f"{stage}: the column 'text' has other paragraphs than CleanDocuments saw; {advice}")
            found[row] = list(zip(paragraphs, counts, strict=True))
    return found
