"""Joined, the records of a file's ranges are those of the whole file."""

import gzip
import io
import json
import pickle
import random
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import as_bytes, faults, story, zipped

from tsheg.errors import TshegError
from tsheg.formats import limits
from tsheg.formats.listing import InputFile, list_inputs
from tsheg.formats.readers import ranges as ranges_module
from tsheg.formats.readers import read_records
from tsheg.formats.readers.ranges import cut_into_ranges, read_range
from tsheg.settings import InputSettings

DEFAULTS = InputSettings()
TEXTS = list(map(story, range(120)))
LINES = "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in TEXTS)
BLOCKS = "\n\n".join(TEXTS)
BOM = "\ufeff".encode()


def parquet(columns, rows_in_group, **options):
    sink = io.BytesIO()
    pq.write_table(pa.table(columns), sink, row_group_size=rows_in_group, **options)
    return sink.getvalue()


def saved(folder, name, content):
    (folder / name).write_bytes(as_bytes(content))
    return list_inputs([str(folder / name)])[0]


def checked_ranges(file, size, **options):
    """The ranges, once it is seen that they give the records of the whole file."""
    chosen = InputSettings(**options)
    ranges = pickle.loads(pickle.dumps(cut_into_ranges(file, chosen, size)))
    if ranges:
        joined = [record for each in ranges for record in read_range(file, chosen, each)]
        assert joined == list(read_records(file, chosen))
    return ranges


SCRAPS = [BOM, b"\xff\xfe", b"\xe0\xbd", b"\r", b"\0", b" ", b"\t", b"\x1f\x8b\x08", b"[", b"x" * 39, "ཀ་ཁ། ".encode()]
JSON_SCRAPS = [
    *SCRAPS,
    '{"text": "ཀ་ཁ།", "id": 7}'.encode(),
    b'{"text": "a"}',
    b'{"items": [{"text": "a"}, {"text": "b"}]}',
    b'{"text": "cut',
    b'{"other": 1}',
    b'"a string"',
    b",",
]
ENDS = st.sampled_from([b"\n", b"\n", b"\r\n", b"\r\r\n", b"\n\n", b"\r\n\r\n", b"\n \n", b"\n" + BOM + b"\n"])
LIMITS = st.sampled_from([13, 16, 39, 40, 104, 320, 1 << 24])
SIZES = st.integers(1, 3) | st.integers(1, 150)
BLOCK_SIZES = st.sampled_from([1, 7, 64, 1 << 22])


def messy(scraps):
    line = st.lists(st.sampled_from(scraps) | st.binary(max_size=2), max_size=3).map(b"".join)
    lines = st.lists(st.tuples(line, ENDS).map(b"".join), min_size=3, max_size=20).map(b"".join)
    return st.tuples(lines, line).map(b"".join)


def checked_in_blocks(block_size, *arguments, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranges_module, "_BLOCK_BYTES", block_size)
        return checked_ranges(*arguments, **options)


@settings(max_examples=300)
@given(st.sampled_from([b"", BOM, BOM * 2, b"\n\n", b"{bad\n"]), messy(JSON_SCRAPS), SIZES, LIMITS, BLOCK_SIZES)
def test_messy_json_lines(tmp_path_factory, opening, rest, size, limit, block_size):
    file = saved(tmp_path_factory.mktemp("messy"), "a.jsonl", opening + b'{"text":"a"}\n' * 2 + rest)
    assert checked_in_blocks(block_size, file, size, max_record_bytes=limit) or size > 3


@settings(max_examples=300)
@pytest.mark.parametrize("layout", ["line", "block"])
@given(st.sampled_from([b"", BOM * 2, b"\n \n\n", b"a b\n", b"a b\r\n"]), messy(SCRAPS), SIZES, LIMITS, BLOCK_SIZES)
def test_messy_text(tmp_path_factory, layout, opening, rest, size, limit, block_size):
    file = saved(tmp_path_factory.mktemp("messy"), "a.txt", opening + rest)
    checked_in_blocks(block_size, file, size, max_record_bytes=limit, text_record=layout)


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.jsonl", LINES, {}),
        ("named-wrongly.txt", LINES, {}),
        ("unpacked.jsonl.gz", LINES, {}),
        ("a.txt", BLOCKS, {}),
        ("crlf.txt", BLOCKS.replace("\n", "\r\n"), {}),
        ("a.txt", BLOCKS, {"text_record": "line"}),
        ("a.parquet", parquet({"text": TEXTS, "unused": range(120)}, 2), {}),
    ],
    ids=lambda value: str(value)[:20] if not isinstance(value, bytes) else "",
)
def test_ranges_have_about_the_size_asked_for(tmp_path, name, content, options):
    *ranges, last = checked_ranges(saved(tmp_path, name, content), 30_000, **options)
    assert len(ranges) > 5 and all(30_000 <= each.text_bytes < 37_000 for each in ranges) and last.text_bytes < 37_000


def test_the_form_is_judged_from_the_start_alone(tmp_path):
    export = "\n\n".join(story(seed, paragraphs=4, sentences=1) for seed in range(300))
    file = saved(tmp_path, "a.txt", f"{export}\n\nid\ttext\n1\ta\rb\n\n{LINES}")
    last = checked_ranges(file, 1)[-1]
    assert [(each.lines_are_sentences, each.text_layout) for each in read_range(file, DEFAULTS, last)] == [(True, None)]


def test_a_truncated_last_line_is_named_by_its_number_in_the_file(tmp_path):
    file = saved(tmp_path, "a.jsonl", LINES + '{"text": "cut')
    [record] = read_range(file, DEFAULTS, checked_ranges(file, 1)[-1])
    assert (record.unit, record.detail) == ("file", "the file ends inside line 121")


UNCUT = {
    "a.jsonl.gz": gzip.compress(LINES.encode()),
    "packed.jsonl": gzip.compress(LINES.encode(), compresslevel=0),
    "a.parquet.gz": gzip.compress(parquet({"text": TEXTS}, 10)),
    "a.zip": zipped({"a.jsonl": LINES}, method=0),
    "utf16.jsonl": LINES.encode("utf-16"),
    "returns.jsonl": LINES.replace("\n", "\r", 60),
    "array.json": json.dumps([{"text": text} for text in TEXTS], indent=1),
    "a.csv": "id,text\n" + "1,a b c\n" * 50,
    "table.txt": "id\ttext\n" + "1\ta b c\n\n" * 50,
    "a.warc": b"WARC/1.0\r\nWARC-Type: conversion\r\nContent-Length: 1\r\n\r\na\r\n\r\n" * 9,
    "one-document.txt": "\n".join(TEXTS),
    "one-group.parquet": parquet({"text": TEXTS}, 1000),
    "cut.parquet": parquet({"text": TEXTS}, 10)[:-20],
    "no-text.parquet": parquet({"other": TEXTS}, 10),
    "unreadable-rows.parquet": parquet({"text": range(50)}, 10),
    "no-text.jsonl": '{"other": 1}\n' * 50,
    "empty.jsonl": "",
    "a.bin": bytes(range(32)) * 50,
}


@pytest.mark.parametrize("name", UNCUT)
def test_a_file_with_no_safe_cut_has_no_ranges(tmp_path, name):
    assert cut_into_ranges(saved(tmp_path, name, UNCUT[name]), DEFAULTS, 1) == []


def test_a_small_hidden_or_missing_file_has_no_ranges(tmp_path):
    file = saved(tmp_path, "a.jsonl", LINES)
    assert cut_into_ranges(file, DEFAULTS, file.size) == []
    assert cut_into_ranges(InputFile(file.path, file.size, "", is_hidden=True), DEFAULTS, 1) == []
    assert cut_into_ranges(InputFile(f"{file.path}.gone", file.size, ""), DEFAULTS, 1) == []


def test_a_file_that_shrinks_or_goes_after_it_is_cut_is_at_fault(tmp_path):
    file = saved(tmp_path, "a.jsonl", LINES)
    last = checked_ranges(file, 50_000)[-1]
    saved(tmp_path, "a.jsonl", LINES[:1000])
    assert faults(read_range(file, DEFAULTS, last)) == [("file", "truncated")]
    (tmp_path / "a.jsonl").unlink()
    assert faults(read_range(file, DEFAULTS, last)) == [("file", "unreadable")]


@pytest.mark.parametrize("damaged_group", [0, 5, 11])
@pytest.mark.parametrize("size", [1, 100_000])
def test_damage_in_a_row_group_costs_that_group(tmp_path, damaged_group, size):
    content = bytearray(parquet({"text": TEXTS}, 10, use_dictionary=False, write_page_checksum=True))
    column = pq.ParquetFile(io.BytesIO(content)).metadata.row_group(damaged_group).column(0)
    content[column.data_page_offset + column.total_compressed_size - 50] ^= 0xFF
    file = saved(tmp_path, "a.parquet", content)
    assert checked_ranges(file, size)
    assert faults(read_records(file, DEFAULTS)) == [("file", "corrupt")]


def test_cutting_does_not_multiply_the_allowance_for_expansion(tmp_path, monkeypatch):
    """Each group is far within the limit, and only unpacking shows that together they are not."""
    content = parquet({"text": ["ཀ" * 3000] * 4000}, 200, compression="zstd", write_statistics=False)
    file = saved(tmp_path, "a.parquet", content)
    assert len(cut_into_ranges(file, DEFAULTS, 1)) == 20
    monkeypatch.setattr(limits, "FREE_EXPANSION", 4 << 20)
    assert cut_into_ranges(file, DEFAULTS, 1) == []
    *rows, last = read_records(file, DEFAULTS)
    assert len(rows) > 400 and last.reason == "too_expanded"


def test_cutting_holds_little_of_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(ranges_module, "_BLOCK_BYTES", 1 << 16)
    file = saved(tmp_path, "a.jsonl", LINES + "x" * (20 << 20) + "\n" + LINES)
    tracemalloc.start()
    try:
        assert cut_into_ranges(file, DEFAULTS, 1 << 20)
        assert tracemalloc.get_traced_memory()[1] < 2 << 20
    finally:
        tracemalloc.stop()


_NOISE = [random.Random(seed).randbytes(5000).hex() for seed in range(200)]
REMOTE = {
    "a.jsonl": LINES.encode() * 5,
    "a.txt": "\n\n".join(TEXTS * 5).encode(),
    "a.parquet": parquet({"text": _NOISE}, 10),
}


@pytest.mark.parametrize("name", REMOTE)
def test_a_range_of_a_remote_file_fetches_little_but_its_own_bytes(range_server, name):
    [file] = list_inputs([range_server.add(name, REMOTE[name])])
    ranges = checked_ranges(file, 200_000)
    assert len(ranges) > 5
    footer_or_buffer = 150_000
    for each in ranges:
        range_server.sent.clear()
        assert list(read_range(file, DEFAULTS, each))
        assert sum(range_server.sent) < each.text_bytes + footer_or_buffer and len(range_server.sent) < 10


@pytest.mark.parametrize("name", REMOTE)
def test_a_file_on_a_server_without_ranges_is_not_cut(range_server, name):
    [file] = list_inputs([range_server.add(name, REMOTE[name])])
    first = cut_into_ranges(file, DEFAULTS, 200_000)[0]
    range_server.serves_ranges = False
    assert cut_into_ranges(file, DEFAULTS, 200_000) == []
    with pytest.raises(TshegError, match="no longer served"):
        list(read_range(file, DEFAULTS, first))


@pytest.mark.parametrize("name", REMOTE)
def test_a_failure_of_the_store_at_any_request_stops_the_run(range_server, name):
    [file] = list_inputs([range_server.add(name, REMOTE[name])])
    middle = cut_into_ranges(file, DEFAULTS, 200_000)[2]
    for work in (lambda: cut_into_ranges(file, DEFAULTS, 200_000), lambda: list(read_range(file, DEFAULTS, middle))):
        range_server.sent.clear()
        range_server.answers_left = float("inf")
        work()
        for answers in range(len(range_server.sent)):
            range_server.answers_left = answers
            with pytest.raises(TshegError, match="cannot be read"):
                work()
