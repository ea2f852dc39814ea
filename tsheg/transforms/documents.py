"""Carrying out the verdicts: each record becomes a document or a rejected row."""

from dataclasses import dataclass

import apache_beam as beam
import numpy as np
import pyarrow as pa

from tsheg.formats.corpus import DOCUMENTS, REJECTED, doc_id
from tsheg.formats.notes import document_notes
from tsheg.text.tokens import stable_hash
from tsheg.transforms.boilerplate import NO_BOILERPLATE
from tsheg.transforms.parts import Part, Result, Stage, rows_of, table_digest
from tsheg.transforms.read import KEPT_PREFIX
from tsheg.transforms.verdicts import BOILERPLATE, NEAR_DUPLICATE, REASONS, verdicts_of


@dataclass(eq=False, repr=False)
class SelectDocuments(Stage):
    """Gives each part its `documents` table, and `rejected` if anything was."""

    language: str = "bo"

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        return parts | beam.Map(_select_part, self.language)


def _select_part(part: Part, language: str) -> Part:
    verdicts, boilerplate = verdicts_of(part), part.held.get("boilerplate", NO_BOILERPLATE)
    # By row, not address: adding a file renumbers the parts but leaves this one's work good.
    verdicts = verdicts.drop_columns(["address", "original"]).append_column(
        "row", pa.array(rows_of(verdicts["address"].to_numpy()))
    )
    depends_on = (language, table_digest(verdicts), table_digest(boilerplate))
    part = part.advance("select", depends_on, lambda: _select(part, verdicts, boilerplate, language))
    return part.holding(verdicts=None, boilerplate=None)


def _as_dict(table: pa.Table, key: str, value: str) -> dict:
    return dict(zip(table[key].to_pylist(), table[value].to_pylist(), strict=True))


def _select(part: Part, verdicts: pa.Table, boilerplate: pa.Table, language: str) -> Result:
    table = part.read("records")
    records = table.to_pylist()
    for verdict in verdicts.to_pylist():
        records[verdict["row"]] |= _explain(verdict)
    keys = _as_dict(part.read("keys", ["row", "key"]), "row", "key")
    common = _as_dict(boilerplate, "key", "documents")
    paragraphs = part.read("paragraphs", ["row", "key"])
    first_paragraphs = np.searchsorted(paragraphs["row"].to_numpy(), np.arange(len(records)))
    paragraph_keys = paragraphs["key"].to_pylist()

    documents, rejected = [], []
    for row, record in enumerate(records):
        if record["reason"]:
            # A kept document is named by its content, which a rejected one may share.
            place = stable_hash(f"{record['source']}\n{record['position']}")
            rejected.append(record | {"doc_id": doc_id(place) if record["unit"] == "document" else None})
            continue
        record |= {"doc_id": doc_id(keys[row]), "language": language}
        kept = []
        for number, text in enumerate(record["text"].split("\n")):
            if count := common.get(paragraph_keys[first_paragraphs[row] + number]):
                removal = {"unit": "paragraph", "reason": REASONS[BOILERPLATE], "detail": f"in {count} documents"}
                rejected.append(record | removal | {"text": text})
            else:
                kept.append(text)
        documents.append(record | {"text": "\n".join(kept)})
    tables = {"documents": _with_kept_fields(documents, table.column_names)}
    if rejected:
        tables["rejected"] = pa.Table.from_pylist(rejected, REJECTED)
    return tables, document_notes(documents, rejected)


def _with_kept_fields(documents: list[dict], columns: list[str]) -> pa.Table:
    kept = [pa.field(name, pa.string()) for name in columns if name.startswith(KEPT_PREFIX)]
    table = pa.Table.from_pylist(documents, pa.schema([*DOCUMENTS, *kept]))
    return table.rename_columns([name.removeprefix(KEPT_PREFIX) for name in table.column_names])


def _explain(verdict: dict) -> dict:
    if verdict["reason"] == BOILERPLATE:
        return {"reason": REASONS[BOILERPLATE], "detail": "too short without paragraphs that many documents share"}
    detail = f"similarity {verdict['similarity']:.2f}" if verdict["reason"] == NEAR_DUPLICATE else None
    return {"reason": REASONS[verdict["reason"]], "detail": detail, "duplicate_of": doc_id(verdict["original_key"])}
