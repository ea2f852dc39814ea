"""Past a limit, the record or file is refused by name, and nothing else is."""

import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from support import faults, kept, page, read, story, zipped

from tsheg.formats import limits


@pytest.mark.parametrize("depth", [102, 700, 100_000])
@pytest.mark.parametrize("brackets", [('{"a":', "}"), ("[", "]")])
def test_deep_json_is_refused(tmp_path, depth, brackets):
    deep, sound = brackets[0] * depth + "1" + brackets[1] * depth, json.dumps({"text": story(0)})
    assert faults(read(tmp_path, "a.json", deep))[-1] == ("file", "too_deep")
    for content in (f"{sound}\n{deep}\n{sound}", f"[{sound}, {deep}, {sound}]"):
        records = read(tmp_path, "a.json", content)
        assert len(kept(records)) == 2 and faults(records) == [("document", "too_deep")]


@pytest.mark.parametrize(
    "column",
    [
        lambda: pa.DictionaryArray.from_arrays(pa.array([0] * 5000), ["ཀ" * 500_000]),
        lambda: pa.nulls(20_000_000, pa.string()),
        lambda: pa.ListArray.from_arrays([0, 20_000_000], pa.nulls(20_000_000, pa.string())),
    ],
    ids=["one value many times", "many rows", "one long list"],
)
def test_a_tiny_parquet_file_that_expands_to_gigabytes_is_refused_at_once(tmp_path, column):
    sink = io.BytesIO()
    pq.write_table(pa.table({"text": column()}), sink, compression="zstd", store_schema=False, write_statistics=False)
    records = read(tmp_path, "a.parquet", sink.getvalue())
    assert len(sink.getvalue()) < 100_000 and [record.reason for record in records] == ["too_expanded"]


def test_packed_files_that_expand_too_far_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION", 1 << 20)
    endless = b'{"text": "' + b"a" * (1 << 26)
    for name, content in {"a.jsonl.gz": gzip.compress(endless), "a.txt.zst": zstandard.compress(endless)}.items():
        assert faults(read(tmp_path, name, content))[-1] == ("file", "too_expanded")
    records = read(tmp_path, "a.zip", zipped({"a.txt": endless, "b.txt": story(0)}))
    assert [(record.member, record.reason) for record in records] == [("/a.txt", "too_expanded"), ("/b.txt", None)]


def test_archives_nest_only_so_deep(tmp_path):
    content = zipped({"a.txt": story(0)})
    for _ in range(limits.DEEPEST_ARCHIVE - 1):
        content = zipped({"a.zip": content})
    assert kept(read(tmp_path, "a.zip", content)) == [story(0)]
    assert faults(read(tmp_path, "a.zip", zipped({"a.zip": content}))) == [("file", "too_deep")]


def test_a_page_over_the_limit_is_a_fault_of_its_file(tmp_path):
    records = read(tmp_path, "a.html", page(story(0)), max_record_bytes=1000)
    assert faults(records) == [("document", "too_large"), ("file", "too_large")]


SOUND = {
    "a.jsonl": b'{"text": "a b", "id": [1, {"a": 2}]}\n' * 3,
    "a.json": b'{"data": {"items": [{"text": "a"}, {"text": "b"}]}, "k": {"text": "c"}}',
    "a.csv": b'id,text\n1,"a\nb"\n2,c\n',
    "a.txt": b"1\ta b c\n2\td e f\n\n<p>g</p>",
    "a.warc": b"WARC/1.0\r\nWARC-Type: response\r\nContent-Length: 23\r\n\r\nHTTP/1.1 200 OK\r\n\r\n<p>a\r\n\r\n" * 2,
    "a.rss": b"<rss><channel><item><title>a</title><description>b</description></item></channel></rss>",
    "wiki_00": b'<doc id="1" title="a">\na\n\nb\n</doc>\n',
    "a.zip": zipped({"a.txt": "a b c", "b.jsonl.gz": gzip.compress(b'{"text": "a"}', mtime=0)}),
}


@pytest.mark.parametrize("name", SOUND)
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=3)), min_size=1, max_size=4))
def test_no_damage_raises_an_exception(tmp_path_factory, name, edits):
    content = bytearray(SOUND[name])
    for place, removed, added in edits:
        start = int(place * len(content))
        content[start : start + removed] = added
    for record in read(tmp_path_factory.mktemp("damaged"), name, content):
        assert record.text.encode() is not None and (record.unit == "document" or record.reason)
