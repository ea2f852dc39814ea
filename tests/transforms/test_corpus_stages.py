"""The sources, and the stages that see the whole corpus, as a Beam user calls them."""

import json
from collections import Counter

import apache_beam as beam
import pyarrow as pa
import pytest
from support import FOOTER, SAMPLE, STORED, column, edit, page, rows, run_stages, story, write_texts

from tsheg.errors import UsageError
from tsheg.settings import DuplicateSettings, ExpressionSettings, InputSettings
from tsheg.transforms import (
    DOCUMENTS,
    EXPRESSIONS,
    RECORDS,
    SENTENCES,
    CleanDocuments,
    Deduplicate,
    FindBoilerplate,
    MarkExpressions,
    MineExpressions,
    ReadRecords,
    ReadSentences,
    SegmentWords,
    SelectDocuments,
    SelectRejected,
    SplitSentences,
    ToRecords,
    clean_documents,
    segment_words,
    select_documents,
    split_sentences,
)

INSTITUTE = "གངས་རི་ཞིབ་འཇུག་ཁང"


def cleaned(*texts):
    return clean_documents(pa.table({"text": pa.array(texts, pa.string())}))


def selected(records):
    return {"documents": records | SelectDocuments(), "rejected": records | SelectRejected()}


def test_strings_and_dicts_become_records(tmp_path):
    row = beam.Row(body=story(3), stars=5)
    elements = [story(0), page(story(1)), {"content": story(2), "link": "https://a.example/?token=x"}, row, {"a": 1}, 7]
    settings = InputSettings(keep_fields=("stars",))
    tables = run_stages(tmp_path, lambda pipeline: pipeline | beam.Create(elements) | ToRecords(tmp_path, settings))
    assert {table.schema for table in tables} == {RECORDS.append(pa.field("stars", pa.string()))}
    records = {record["text"]: record for table in tables for record in table.to_pylist()}
    assert Counter(column(tables, "reason")) == {None: 4, "no_text_field": 1, "invalid_record": 1}
    assert records[page(story(1))]["is_html"] and records[story(3)]["stars"] == "5"
    assert "token=x" not in records[story(2)]["url"]


def test_the_stages_from_strings_give_the_rows_of_a_build(tmp_path, small_batches):
    def make(pipeline):
        records = pipeline | beam.Create(map(json.loads, SAMPLE.read_text().splitlines())) | ToRecords(tmp_path)
        documents = records | CleanDocuments() | Deduplicate() | FindBoilerplate() | SelectDocuments()
        sentences = documents | SplitSentences()
        return {"documents": documents, "sentences": sentences, "mwes": sentences | SegmentWords() | MineExpressions()}

    found = run_stages(tmp_path, make)
    assert {table.schema for table in found["documents"]} == {DOCUMENTS}
    for name in ("documents", "sentences"):
        pairs = zip(column(found[name], "doc_id"), column(found[name], "text"), strict=True)
        assert sorted(pairs) == sorted((row["doc_id"], row["text"]) for row in rows(STORED, name))
    (expressions,) = found["mwes"]
    assert expressions.schema == EXPRESSIONS and INSTITUTE in expressions["text"].to_pylist()


@pytest.mark.parametrize("second", [range(5, 12), range(2, 60), range(5)])
def test_two_sources_can_be_flattened(tmp_path, small_batches, second):
    def make(pipeline):
        files = pipeline | ReadRecords([write_texts(tmp_path / "a.jsonl", map(story, range(5)))], tmp_path / "work")
        strings = pipeline | beam.Create(map(story, second)) | ToRecords(tmp_path / "work")
        return selected((files, strings) | beam.Flatten() | CleanDocuments() | Deduplicate())

    found = run_stages(tmp_path, make)
    assert sorted(column(found["documents"], "text")) == sorted(map(story, {*range(5), *second}))
    assert column(found["rejected"], "reason") == ["duplicate"] * len(set(second) & set(range(5)))


def test_a_table_that_comes_twice_is_kept_once_and_rejected_once(tmp_path):
    table = cleaned(story(0), story(0), edit(story(0), 0.01) + " ཁ་སྣོན་བྱས།", story(1), "short")
    stages = Deduplicate(folder=tmp_path) | FindBoilerplate(folder=tmp_path)
    found = run_stages(tmp_path, lambda pipeline: selected(pipeline | beam.Create([table, table]) | stages))
    assert len(column(found["documents"], "text")) == 2
    assert Counter(column(found["rejected"], "reason")) == {"near_duplicate": 4, "duplicate": 2, "wrong_script": 2}
    assert set(column(found["rejected"], "duplicate_of")) == {None, *column(found["documents"], "doc_id")}


@pytest.mark.parametrize(("near", "reasons"), [(True, {"duplicate", "near_duplicate"}), (False, {"duplicate"})])
def test_deduplicating_gives_the_same_tables_with_reasons(tmp_path, near, reasons):
    tables = [cleaned(story(0), story(1) + " ཁ་སྣོན་བྱས།"), cleaned(story(0), edit(story(1), 0.01), story(2)), cleaned()]
    stage = Deduplicate(settings=DuplicateSettings(near=near), folder=tmp_path)
    found = sorted(run_stages(tmp_path, lambda pipeline: pipeline | beam.Create(tables) | stage), key=len)
    assert column(found, "text") == column(tables, "text") and found[0].schema == tables[0].schema
    assert sorted(filter(None, column(found, "reason"))) == sorted(reasons)


def test_keys_that_were_rounded_as_pandas_does_are_refused():
    records = cleaned(story(0), "short")
    rounded = records["content_key"].cast(pa.float64(), safe=False)
    with pytest.raises(UsageError, match="SelectDocuments needs the column 'content_key' as uint64, not double"):
        select_documents(records.drop_columns("content_key").append_column("content_key", rounded))


def test_a_users_own_words_are_mined(tmp_path):
    sentences = [[f"{word}་", "གངས་རི་", "ཞིབ་འཇུག་", f"{word}་"] for word in "ཀཁཅཆ"]
    table = pa.table({"doc_id": range(4), "index": [0] * 4, "words": sentences})
    stage = MineExpressions(settings=ExpressionSettings(min_score=0), folder=tmp_path)
    found = run_stages(tmp_path, lambda pipeline: pipeline | beam.Create([table]) | stage)
    assert column(found, "text") == ["གངས་རི་ཞིབ་འཇུག"] and column(found, "frequency") == [4]


def test_boilerplate_is_counted_across_tables_and_removed_by_selecting(tmp_path):
    tables = [cleaned(*(f"{story(seed, 1)}\n{FOOTER}" for seed in range(start, start + 6))) for start in (0, 6)]

    def make(pipeline):
        records = pipeline | beam.Create(tables) | FindBoilerplate(folder=tmp_path)
        return selected(records) | {"records": records}

    found = run_stages(tmp_path, make)
    assert column(found["records"], "boilerplate_counts") == [[0, 12]] * 12
    assert sorted(column(found["documents"], "text")) == sorted(story(seed, 1) for seed in range(12))
    assert column(found["rejected"], "text") == [FOOTER] * 12
    edited = found["records"][0].drop_columns("text").append_column("text", [["one line"] * 6])
    with pytest.raises(UsageError, match="SelectDocuments: the column 'text' has other paragraphs"):
        select_documents(edited)


def test_expressions_are_mined_and_marked_under_a_users_own_ids(tmp_path):
    texts = [row["text"] for row in rows(STORED, "documents")]
    documents = pa.table({"doc_id": [f"article {number}" for number in range(len(texts))], "text": texts})
    tables = [segment_words(split_sentences(part)) for part in (documents[:4], documents[4:], documents[:0])]

    def make(pipeline):
        words = pipeline | beam.Create(tables)
        mined, discarded = words | MineExpressions(settings=ExpressionSettings(keep_discarded=True), folder=tmp_path)
        return {"mined": mined, "discarded": discarded, "marked": words | MarkExpressions(mined, folder=tmp_path)}

    found = run_stages(tmp_path, make)
    (institute,) = (row for row in found["mined"][0].to_pylist() if row["text"] == INSTITUTE)
    sentences = {(row["doc_id"], row["index"]): row for table in found["marked"] for row in table.to_pylist()}
    assert sorted(column(found["marked"], "text")) == sorted(column(tables, "text"))
    assert institute["frequency"] == 4 and "score" in column(found["discarded"], "filter")
    for example in institute["examples"]:
        sentence = sentences[example["doc_id"], example["index"]]
        assert INSTITUTE in [sentence["text"][span["start"] : span["end"]] for span in sentence["mwes"]]


def test_no_tables_give_no_documents_and_no_expressions(tmp_path):
    def make(pipeline):
        records = (
            pipeline | beam.Create([]) | ToRecords(tmp_path) | CleanDocuments() | Deduplicate() | FindBoilerplate()
        )
        return records | SelectDocuments() | SplitSentences() | SegmentWords() | MineExpressions()

    assert run_stages(tmp_path, make) == [EXPRESSIONS.empty_table()]


def test_a_built_corpus_is_a_source(tmp_path):
    (table,) = run_stages(tmp_path, lambda pipeline: pipeline | ReadSentences(STORED, tmp_path))
    assert table.schema == SENTENCES and table.to_pylist() == rows(STORED, "sentences")


def test_a_corpus_wide_stage_without_a_folder_says_so_before_the_run():
    with pytest.raises(UsageError, match="Deduplicate needs a work folder"):
        beam.Pipeline("FnApiRunner") | beam.Create([cleaned(story(0))]) | Deduplicate()
