"""Carrying out the verdicts: each record becomes a document or a rejected row."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.errors import UsageError
from tsheg.formats.corpus import DOCUMENTS, REJECTED, doc_id, kept_columns
from tsheg.text.hashes import quick_hash, stable_hash
from tsheg.text.paragraphs import without_spans
from tsheg.text.reasons import DUPLICATE
from tsheg.transforms.stage import TableFunction, TableStage
from tsheg.transforms.tables import KEYS, RECORDS, conform_records, own_columns, with_column

_NEEDS = pa.schema([*RECORDS, *map(KEYS.field, ("cleaned_as", "content_key", "text_hash", "removals"))])


@dataclass(eq=False, repr=False)
class SelectDocuments(TableStage):
    """Keep the records that have no reason against them, without their `removals`.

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
    if with_removals := _records_with_removals(records, "SelectDocuments"):
        rows = list(with_removals)
        texts, titles = (records[name].take(rows).to_pylist() for name in ("text", "title"))
        for number, removals in enumerate(with_removals.values()):
            spans = [(each["start"], each["end"]) for each in removals if each["start"] is not None]
            texts[number] = without_spans(texts[number], spans)
            titles[number] = titles[number] if len(spans) == len(removals) else None
        is_changed = np.isin(np.arange(len(records)), rows)
        for name, values in (("text", texts), ("title", titles)):
            column = pc.replace_with_mask(records[name].combine_chunks(), is_changed, pa.array(values, pa.string()))
            records = with_column(records, RECORDS.field(name), column)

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
    with_removals = _records_with_removals(records, "SelectRejected")
    # Not Arrow's indices_nonzero, which crashes on an empty table before version 26.
    with_reason = np.flatnonzero(pc.is_valid(records["reason"]))
    rows = sorted({*with_removals, *with_reason.tolist()})
    chosen = records.select([*RECORDS.names, "content_key"]).take(pa.array(rows, pa.int64()))
    rejected = []
    for row, record in zip(rows, chosen.to_pylist(), strict=True):
        if record["reason"]:
            rejected.append(record | {"doc_id": _rejected_id(record)})
        else:
            in_order = sorted(with_removals[row], key=lambda removal: removal["end"] or 0)
            rejected += [_rejected_paragraph(record, removal) for removal in in_order]
    return pa.Table.from_pylist(rejected, REJECTED)


def _rejected_id(record: dict) -> str | None:
    """From the record's place in the input, since a kept document with the same content has the id of that content."""
    if record["unit"] != "document":
        return None
    place = record["position"] or [record["source_id"], record["text"]]
    return doc_id(stable_hash(f"{record['source']}\n{place}"))


def _rejected_paragraph(record: dict, removal: dict) -> dict:
    own_id = doc_id(record["content_key"])
    text = record["title"] if removal["start"] is None else record["text"][removal["start"] : removal["end"]].strip()
    # A paragraph that was doubled is a copy of one in its own document.
    original = own_id if removal["reason"] == DUPLICATE else removal["duplicate_of"]
    return record | removal | {"doc_id": own_id, "unit": "paragraph", "duplicate_of": original, "text": text}


def _records_with_removals(records: pa.Table, stage: str) -> dict[int, list[dict]]:
    """For the row of each kept record that has any."""
    found = {}
    columns = (records[name].to_pylist() for name in ("reason", "removals", "text_hash"))
    for row, (reason, removals, text_hash) in enumerate(zip(*columns, strict=True)):
        if removals and not reason:
            if quick_hash(records["text"][row].as_buffer() or b"") != text_hash:
                advice = "change the text before CleanDocuments or after SelectDocuments"
                raise UsageError(f"{stage}: the column 'text' has other paragraphs than CleanDocuments saw; {advice}")
            found[row] = removals
    return found
