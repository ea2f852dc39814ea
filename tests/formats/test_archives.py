import gzip
import io
import json
import tarfile
import zipfile

import docx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import as_bytes, faults, kept, page, read, story, zipped


def tarred(members):
    sink = io.BytesIO()
    with tarfile.open(fileobj=sink, mode="w") as archive:
        for name, content in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(as_bytes(content))
            archive.addfile(header, io.BytesIO(as_bytes(content)))
    return sink.getvalue()


def mixture():
    table, word, document = io.BytesIO(), io.BytesIO(), docx.Document()
    pq.write_table(pa.table({"text": [story(2)]}), table)
    document.add_paragraph(story(3))
    document.save(word)
    return {
        "ཡིག་ཆ/a.txt": story(0),
        "./b.jsonl.gz": gzip.compress(json.dumps({"text": story(1)}).encode()),
        "c.parquet": table.getvalue(),
        "d.docx": word.getvalue(),
        "e.zip": zipped({"f.txt": story(4)}),
        "g.tar": tarred({"h.html": page(story(5))}),
        "__MACOSX/._a.txt": b"\0\5",
        "logo.png": b"\x89PNG",
        "paper.pdf": b"%PDF",
    }


PACKERS = {
    "a.zip": zipped,
    "a.zip.gz": lambda members: gzip.compress(zipped(members)),
    "a.tar": tarred,
    "a.tgz": lambda members: gzip.compress(tarred(members)),
    "download": zipped,
}
ARTICLES = {f"{seed}.txt": story(seed) for seed in range(40)}


@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_holds_anything(tmp_path, name):
    records = read(tmp_path, name, PACKERS[name](mixture()))
    assert kept(records) == [story(0), story(1), story(2), story(3) + "\n", story(4), page(story(5))]
    members = ["/ཡིག་ཆ/a.txt", "/b.jsonl.gz", "/c.parquet", "/d.docx", "/e.zip/f.txt", "/g.tar/h.html"]
    assert [record.member for record in records[:6]] == members
    assert [record.reason for record in records[6:]] == ["hidden_file", "not_text", "unknown_type"]
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tgz"])
def test_a_cut_archive_keeps_its_whole_members(tmp_path, name):
    whole = PACKERS[name](ARTICLES)
    for size in (len(whole) // 2, len(whole) // 1024 * 512 + 512, len(whole) * 2 // 3):
        records = read(tmp_path, name, whole[:size])
        *texts, last = kept(records)
        assert len(texts) > 14 and texts == list(ARTICLES.values())[: len(texts)]
        assert story(len(texts)).startswith(last) and (last.endswith("\n") or last == story(len(texts)))
        assert faults(records)[-1] == ("file", "truncated")


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_damaged_zip_member_costs_itself(tmp_path, method):
    content = bytearray(zipped(ARTICLES, method))
    content[zipfile.ZipFile(io.BytesIO(content)).getinfo("7.txt").header_offset + 200] ^= 0xFF
    records = read(tmp_path, "a.zip", content)
    assert kept(records) == [text for name, text in ARTICLES.items() if name != "7.txt"]
    assert [(record.member, record.reason) for record in records if record.reason] == [("/7.txt", "corrupt")]


def test_a_damaged_tar_header_costs_its_member(tmp_path):
    records = read(tmp_path, "a.tar", tarred(ARTICLES).replace(b"17.txt", b"xx.txt"))
    assert len(kept(records)) == 39 and faults(records) == [("file", "corrupt")]


def test_a_name_in_utf8_is_read_without_its_flag(tmp_path):
    (record,) = read(tmp_path, "a.zip", zipped({"xxx.txt": story(0)}).replace(b"xxx", "ཀ".encode()))
    assert record.member == "/ཀ.txt"


def test_a_spreadsheet_is_not_taken_for_an_archive(tmp_path):
    assert faults(read(tmp_path, "a.xlsx", zipped({"a.txt": story(0)}))) == [("file", "unknown_type")]
