"""What the job costs, counted and not timed: its shuffles, writes, scans and repeated work."""

import gzip
import json
import shutil
import zipfile
from collections import Counter

import apache_beam as beam
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import NO_MWES, SAMPLE, all_rows, build, column, edit, run_stages, story, write_texts, zipped

from tsheg.errors import TshegError
from tsheg.formats import storage
from tsheg.formats.listing import list_inputs
from tsheg.pipelines.job import plan_job
from tsheg.pipelines.publish import Publish
from tsheg.settings import InputSettings
from tsheg.text.tokens import Tokens
from tsheg.transforms import ReadRecords, digests, read, shuffle
from tsheg.transforms.read_plan import divide, group_files
from tsheg.transforms.tables import order_of

EVERYTHING = {"mwes.mark_spans": True, "mwes.keep_discarded": True}
TEXTS = [story(seed) for seed in range(60)]


@pytest.mark.parametrize("settings", [{}, EVERYTHING | {"roles.enabled": True}])
def test_the_graph_has_few_shuffles(tmp_path, settings):
    job = plan_job("build", [str(SAMPLE)], str(tmp_path), None, settings, [], "cpu", False)
    pipeline = beam.Pipeline("FnApiRunner")
    job.stages(pipeline) | Publish(job)
    urns = Counter(step.spec.urn for step in pipeline.to_runner_api().components.transforms.values())
    assert 0 < urns["beam:transform:group_by_key:v1"] <= 14


@pytest.mark.parametrize("settings", [{}, NO_MWES, EVERYTHING])
def test_text_is_written_three_times_and_never_shuffled(tmp_path, monkeypatch, small_batches, settings):
    marker, written, write = TEXTS[7].partition(" ")[0], [], storage.write

    def counting(path, content):
        if path.endswith((".arrow", ".parquet")):
            source = pa.BufferReader(content)
            table = pq.read_table(source) if path.endswith(".parquet") else pa.ipc.open_file(source).read_all()
            written.append(marker in str(table.to_pydict()))
        write(path, content)

    def noting(self, table):
        shuffled.update(table.column_names)
        return serialise(self, table)

    shuffled, serialise = set(), shuffle._SerialiseFn._block
    monkeypatch.setattr(storage, "write", counting)
    monkeypatch.setattr(shuffle._SerialiseFn, "_block", noting)
    build(write_texts(tmp_path / "in.jsonl", [*TEXTS, edit(TEXTS[0], 0.01)]), tmp_path / "out", settings)
    assert sum(written) == 3
    assert "word_hashes" in shuffled and "text" not in shuffled


@pytest.fixture
def scanned(monkeypatch):
    """The texts that are cut into syllables."""
    texts, scan = [], Tokens.of.__func__

    def counting(cls, given, language):
        texts.extend(given := list(given))
        return scan(cls, given, language)

    monkeypatch.setattr(Tokens, "of", classmethod(counting))
    return texts


def test_text_is_scanned_once_on_each_side_of_deduplication(tmp_path, scanned):
    original, copy = TEXTS[0] + " ཆར་པ་བབས་སོང་།", edit(TEXTS[0], 0.01)
    source = write_texts(tmp_path / "in.jsonl", [original, copy, TEXTS[1]])
    build(source, tmp_path / "out", EVERYTHING | {"roles.enabled": True})
    assert Counter(scanned) == {original: 2, copy: 1, TEXTS[1]: 2}


def fail_to_publish(monkeypatch, *arguments):
    def fail(*_):
        raise OSError("unplugged")

    with monkeypatch.context() as patch, pytest.raises(TshegError, match="unplugged"):
        patch.setattr("tsheg.pipelines.publish.begin_swap", fail)
        build(*arguments)


@pytest.mark.parametrize("settings", [{"roles.enabled": True}, EVERYTHING])
def test_a_resumed_run_scans_nothing_and_gives_the_same_rows(tmp_path, monkeypatch, scanned, settings):
    build(SAMPLE, tmp_path / "clean", settings)
    fail_to_publish(monkeypatch, SAMPLE, tmp_path / "out", settings)
    scanned.clear()
    build(SAMPLE, tmp_path / "out", settings)
    assert scanned == [] and all_rows(tmp_path / "out") == all_rows(tmp_path / "clean")


def test_changed_code_does_not_resume_from_the_old_codes_checkpoints(tmp_path, monkeypatch, scanned, request):
    package = shutil.copytree(digests._PACKAGE / "transforms", tmp_path / "package")
    monkeypatch.setattr(digests, "_PACKAGE", package)
    request.addfinalizer(digests.code_digest.cache_clear)
    digests.code_digest.cache_clear()
    fail_to_publish(monkeypatch, SAMPLE, tmp_path / "out", NO_MWES)
    first_run = scanned.copy()
    with open(package / "clean.py", "a") as file:
        file.write("CHANGED = True\n")
    digests.code_digest.cache_clear()
    build(SAMPLE, tmp_path / "out", NO_MWES)
    assert scanned == first_run * 2


def write_large(path):
    if path.suffix == ".parquet":
        pq.write_table(pa.table({"text": TEXTS}), path, row_group_size=5, compression="none")
    elif path.suffix == ".txt":
        path.write_text("\n\n".join(TEXTS))
    elif path.suffix == ".json":
        path.write_text(json.dumps(TEXTS, ensure_ascii=False))
    else:
        content = write_texts(path.with_name("lines"), TEXTS).read_bytes()
        path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


@pytest.mark.parametrize("name", ["a.jsonl", "a.txt", "a.parquet", "a.jsonl.gz", "a.json"])
def test_a_large_file_is_shared_among_workers_and_each_record_read_once(tmp_path, small_batches, name):
    path = write_large(tmp_path / name)
    (whole,) = group_files(list_inputs([str(path)]))
    tasks = divide(whole, InputSettings(), workers=3)
    can_be_cut = name not in ("a.jsonl.gz", "a.json")
    assert len(tasks) >= 3 and all(bool(task.file_range) == can_be_cut for task in tasks)
    assert {task.readers for task in tasks} == {1 if can_be_cut else 3}

    def read_with(workers):
        tables = run_stages(
            tmp_path, lambda pipeline: pipeline | ReadRecords([path], tmp_path / "work", workers=workers)
        )
        return sorted(tables, key=order_of)

    shared = read_with(3)
    assert [text.strip() for text in column(shared, "text")] == TEXTS and shared == read_with(1)


def test_readers_that_take_turns_agree_on_a_growing_file_and_stop_at_a_failing_one(tmp_path, small_batches):
    path = write_large(tmp_path / "a.jsonl.gz")
    first, second = divide(*group_files(list_inputs([str(path)])), InputSettings(), workers=2)

    def texts(task):
        return column([table for table in read._read(task, InputSettings()) if isinstance(table, pa.Table)], "text")

    early = texts(first)
    path.write_bytes(path.read_bytes() * 2)
    assert sorted(early + texts(second)) == sorted(TEXTS)
    path.unlink()
    with pytest.raises(TshegError, match=r"a\.jsonl\.gz: cannot be read"):
        texts(second)


def test_readers_that_take_turns_go_past_a_locked_member(tmp_path, small_batches):
    members = {f"{number}.txt": text for number, text in enumerate(TEXTS)}
    content = bytearray(zipped(members, zipfile.ZIP_STORED))
    # The flag for a password, in the first member's header and in its entry in the index.
    content[6] |= 1
    content[content.index(b"PK\x01\x02") + 8] |= 1
    (path := tmp_path / "a.zip").write_bytes(content)
    assert len(divide(*group_files(list_inputs([str(path)])), InputSettings(), workers=3)) == 3
    tables = run_stages(tmp_path, lambda pipeline: pipeline | ReadRecords([path], tmp_path / "work", workers=3))
    assert Counter(column(tables, "reason")) == {None: len(TEXTS) - 1, "unreadable": 1}


def test_a_file_that_cannot_be_opened_is_not_shared(tmp_path, small_batches):
    path = write_large(tmp_path / "a.jsonl.gz")
    (task,) = group_files(list_inputs([str(path)]))
    path.unlink()
    assert divide(task, InputSettings(), workers=2) == [task]


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(b""), lambda path: path.unlink()])
def test_staged_files_that_are_empty_or_gone_are_made_again(tmp_path, monkeypatch, damage):
    build(SAMPLE, tmp_path / "clean")
    fail_to_publish(monkeypatch, SAMPLE, tmp_path / "out")
    staged = [path for path in tmp_path.glob("out/_staging/parts/*/*") if path.suffix in (".arrow", ".parquet")]
    assert {path.suffix for path in staged} == {".arrow", ".parquet"}
    for path in staged:
        damage(path)
    build(SAMPLE, tmp_path / "out")
    assert all_rows(tmp_path / "out") == all_rows(tmp_path / "clean")


def test_mining_a_corpus_counts_its_sentences_once_whatever_the_settings(tmp_path):
    built = build(SAMPLE, tmp_path / "corpus", NO_MWES)
    mined = build(tmp_path / "corpus", tmp_path / "mined", EVERYTHING, command="mine")
    assert mined["counts"]["sentences"] == built["counts"]["sentences"]
