import shutil

import pyarrow.parquet as pq
import pytest
from support import (
    FOOTER,
    NO_MWES,
    SAMPLE,
    STORED,
    all_rows,
    assert_invariants,
    build,
    edit,
    rows,
    story,
    write_jsonl,
    write_texts,
)

from tsheg.errors import TshegError

pytestmark = pytest.mark.usefixtures("small_batches")


def by_id(corpus, table="documents"):
    return {
        row["doc_id"]: row | {"split": path.name.partition("-")[0]}
        for path in corpus.glob(f"{table}/*.parquet")
        for row in pq.read_table(path).to_pylist()
    }


@pytest.fixture
def old(tmp_path):
    records = [{"text": f"{story(seed)}\n{FOOTER}", "topic": str(seed), "id": seed} for seed in range(30)]
    settings = NO_MWES | {"validation_share": 0.4, "input.keep_fields": ["topic"]}
    build(write_jsonl(tmp_path / "first.jsonl", records), tmp_path / "old", settings)
    return tmp_path / "old"


@pytest.mark.parametrize("share", [None, 0, 0.9])
def test_old_documents_stay_as_they_were_and_win_over_new_copies(tmp_path, old, share):
    copies = [f"{story(0)}\n{FOOTER}", story(1), f"{edit(story(2), 0.01)} {story(80, 1, 1)}"]
    longer = f"{story(3)}\n{story(81, 1, 3)}"
    crawl = write_texts(tmp_path / "a.jsonl", [*copies, longer, *map(story, range(40, 60))])
    manifest = build([crawl, old], tmp_path / "new", NO_MWES | {"validation_share": share})
    assert_invariants(tmp_path / "new")
    before, after = by_id(old), by_id(tmp_path / "new")
    assert {doc_id: after[doc_id] for doc_id in before} == before
    assert {row["text"] for doc_id, row in after.items() if doc_id not in before} == {
        story(81, 1, 3),
        *map(story, range(40, 60)),
    }
    assert all(row["split"] == after[doc_id]["split"] for doc_id, row in by_id(tmp_path / "new", "sentences").items())
    assert {row["duplicate_of"] for row in rows(tmp_path / "new", "rejected")} <= before.keys()
    assert manifest["settings"]["validation_share"] == (0.4 if share is None else share)
    assert build([crawl, old], tmp_path / "new", NO_MWES | {"validation_share": share}) == manifest


def test_no_new_document_takes_or_repeats_the_text_of_an_old_one(tmp_path):
    passage, unbroken = story(90, 1), story(91, 1, 40)
    build(write_texts(tmp_path / "a.jsonl", [f"{story(0, 9)}\n{passage}", unbroken]), tmp_path / "old", NO_MWES)
    own = [*map(story, range(1, 13)), story(92, 1, 4)]
    crawl = write_texts(tmp_path / "b.jsonl", [*(f"{text}\n{passage}" for text in own[:-1]), f"{unbroken} {own[-1]}"])
    build([tmp_path / "old", crawl], tmp_path / "new", NO_MWES)
    before, after = by_id(tmp_path / "old"), by_id(tmp_path / "new")
    assert before.items() <= after.items()
    assert {row["text"] for doc_id, row in after.items() if doc_id not in before} == set(own)


def test_growing_by_nothing_changes_nothing(tmp_path, corpus):
    build(corpus, tmp_path / "again")
    assert by_id(tmp_path / "again") == by_id(corpus)
    assert all_rows(tmp_path / "again")["mwes"] == all_rows(corpus)["mwes"]


def test_a_corpus_of_the_first_format_grows_and_expressions_count_over_the_whole(tmp_path):
    institute = "གངས་རི་ཞིབ་འཇུག་ཁང"
    crawl = write_texts(tmp_path / "a.jsonl", [f"{story(0, 1, 1)} {institute}་ཆེན་པོ་འདུག"])
    build([STORED, SAMPLE, crawl], tmp_path / "new")
    assert by_id(STORED).items() <= by_id(tmp_path / "new").items() and len(by_id(tmp_path / "new")) == 10
    count = sum(row["text"].count(institute) for row in rows(tmp_path / "new", "sentences"))
    assert [row["frequency"] for row in rows(tmp_path / "new", "mwes") if row["text"] == institute] == [count]


def test_an_old_corpus_that_was_not_cleaned_loses_its_furniture_and_contacts_but_no_document(tmp_path):
    texts = [f"{story(0)}\nརྩོམ་སྒྲིག་པ། ཟླ་བ་སྒྲོལ་མ།", f"me@a.example {story(1)}", FOOTER, story(2), edit(story(2), 0.01)]
    lax = {"filters.remove_furniture": False, "filters.mask_contacts": False, "duplicates.near": False}
    build(write_texts(tmp_path / "a.jsonl", texts), tmp_path / "old", NO_MWES | lax)
    build(tmp_path / "old", tmp_path / "new", NO_MWES)
    assert by_id(tmp_path / "new").keys() == by_id(tmp_path / "old").keys()
    found = {row["text"] for row in rows(tmp_path / "new", "documents")}
    assert found == {story(0), f"[EMAIL] {story(1)}", *texts[2:]}


def test_what_was_excluded_stays_excluded(tmp_path, old):
    test_set = write_texts(tmp_path / "test.jsonl", [story(0), story(50)])
    build(old, tmp_path / "second", NO_MWES | {"exclude.files": [str(test_set)]})
    inputs = [tmp_path / "second", write_texts(tmp_path / "a.jsonl", [story(50), story(51)])]
    build(inputs, tmp_path / "third", NO_MWES)
    assert {row["text"] for row in rows(tmp_path / "third", "documents")} == set(map(story, [*range(1, 30), 51]))
    test_set.unlink()
    with pytest.raises(TshegError, match=r"test\.jsonl: no such file.*--exclude"):
        build(inputs, tmp_path / "fourth", NO_MWES)


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(b"PAR1"), lambda path: path.unlink()])
def test_a_damaged_old_corpus_stops_the_build(tmp_path, damage):
    old = shutil.copytree(STORED, tmp_path / "old")
    damage(old / "documents/train-00000.parquet")
    with pytest.raises(TshegError, match=r"train-00000\.parquet"):
        build([old, SAMPLE], tmp_path / "new")


def test_a_corpus_in_another_language_is_refused(tmp_path):
    with pytest.raises(TshegError, match="language is bo; set --language"):
        build(STORED, tmp_path / "new", {"language": "th"})
