import bz2
import csv
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard
from support import story

from tsheg.errors import TshegError
from tsheg.formats.html import extract_article
from tsheg.formats.listing import InputFile, list_inputs
from tsheg.formats.readers import read_records
from tsheg.settings import InputSettings

ROWS = [{"id": str(n), "url": f"https://a.example/{n}", "title": 'ཀ; "ཁ", ག', "text": story(n)} for n in range(3)]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def read(tmp_path, name, content, **settings):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_records(list_inputs([str(tmp_path / name)])[0], InputSettings(**settings)))


def delimited(delimiter):
    sink = io.StringIO()
    csv.writer(sink, delimiter=delimiter).writerows([["ID", "URL", "Title", "Text "], *(row.values() for row in ROWS)])
    return sink.getvalue()


def parquet():
    sink = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(ROWS), sink)
    return sink.getvalue()


def scraped(row):
    body = {"Audio": "none", "Text": row["text"].split("\n")}
    return {"data": {"title": row["title"], "body": body, "meta_data": {"URL": row["url"]}}, "Message": "Success"}


FILES = {
    "a.jsonl": JSONL,
    "A.JSONL.GZ": gzip.compress(JSONL.encode()),
    "a.jsonl.zst": zstandard.compress(JSONL.encode()),
    "a.jsonl.bz2": bz2.compress(JSONL.encode()),
    "bom [1] *?::#%20.jsonl": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "utf16.jsonl": JSONL.encode("utf-16"),
    "lines.json": JSONL,
    "no-suffix": JSONL,
    "array.json": json.dumps(ROWS, indent=2),
    "utf16.json": json.dumps(ROWS).encode("utf-16"),
    "wrapped.json": json.dumps({"count": 3, "tags": ["a"], "articles": ROWS}),
    "keyed.json": json.dumps({row["id"]: scraped(row) for row in ROWS}, indent=4),
    "content.jsonl": JSONL.replace('"text"', '"Content"'),
    "a.csv": delimited(","),
    "excel.csv": "\ufeffsep=;\r\nMy crawl;;\r\n" + delimited(";") + ";;;\r\n",
    "a.tsv": delimited("\t").encode("utf-16"),
    "excel.txt": delimited("\t").encode("utf-16"),
    "lines.txt": JSONL,
    "columns.json": json.dumps({name: {str(n): row[name] for n, row in enumerate(ROWS)} for name in ROWS[0]}),
    "a.parquet": parquet(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_records(tmp_path, name):
    records = read(tmp_path, name, FILES[name])
    assert [(r.source_id, r.url, r.title, r.text, r.reason) for r in records] == [(*row.values(), None) for row in ROWS]


def test_one_object_is_one_record(tmp_path):
    (record,) = read(tmp_path, "a.json", json.dumps(ROWS[0] | {"comments": [{"text": "ཀ"}]}, indent=1))
    assert record.text == ROWS[0]["text"]


def test_a_bad_record_costs_only_itself(tmp_path):
    lines = [b"{oops", b'{"text": "\xff"}', b'{"text": 7}', b"[" * 9000, b'{"text": "' + b"a" * 20_000 + b'"}']
    records = read(tmp_path, "a.jsonl", b"\n".join([*lines, JSONL.encode()]), max_record_bytes=10_000)
    reasons = ["invalid_json", "invalid_encoding", "invalid_record", "invalid_json", "too_large", None, None, None]
    assert [(record.position, record.reason) for record in records] == list(enumerate(reasons, start=1))


def test_a_stray_quote_does_not_swallow_rows(tmp_path):
    records = read(tmp_path, "a.tsv", 'id\ttext\n1\t"ཀ\n2\tཁ\n3\t"ག" ང\n')
    assert [record.text for record in records] == ['"ཀ', "ཁ", '"ག" ང']


MANY = [{"text": story(n)} for n in range(300)]
MANY_LINES = "".join(json.dumps(row) + "\n" for row in MANY).encode()


@pytest.mark.parametrize(
    ("name", "whole"),
    [
        ("a.jsonl", MANY_LINES),
        ("a.jsonl.gz", gzip.compress(MANY_LINES)),
        ("a.jsonl.zst", zstandard.compress(MANY_LINES)),
        ("a.json", json.dumps(MANY).encode()),
        ("a.json.gz", gzip.compress(json.dumps(MANY).encode())),
        ("a.csv", ("text\n" + "".join(f'"{row["text"]}"\n' for row in MANY)).encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_truncated_file_keeps_what_was_readable(tmp_path, name, whole):
    records = read(tmp_path, name, whole[: len(whole) // 2 - 40])
    sound = [record.text for record in records if not record.reason]
    assert len(sound) > 120 and sound == [row["text"] for row in MANY[: len(sound)]]
    assert records[-1].unit == "file"


@pytest.mark.parametrize(
    ("name", "reason"),
    [("a.pdf", "unknown_type"), ("a.parquet", "corrupt"), ("a.txt.gz", "corrupt"), ("a.warc", "corrupt")],
)
def test_an_unreadable_file_is_listed(tmp_path, name, reason):
    assert [(r.unit, r.reason) for r in read(tmp_path, name, b"%PDF-1.4 and so on\n")] == [("file", reason)]


def test_an_endless_record_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr("tsheg.formats.readers.record._LONGEST_SKIP", 1 << 22)
    records = read(tmp_path, "a.jsonl.gz", gzip.compress(b"a" * (1 << 20)) * 50, max_record_bytes=1000)
    assert [record.reason for record in records] == ["too_large", "endless_record"]


def test_an_ambiguous_file_lists_its_fields(tmp_path):
    content = json.dumps({"content": "ཀ", "body": "ཁ", "page": {"main": "ག"}}) + "\n"
    problem = read(tmp_path, "a.jsonl", content)[-1]
    assert problem.unit == "file" and "--text-field from: content, body, page.main" in problem.detail
    assert [record.text for record in read(tmp_path, "a.jsonl", content, text_field="page.main")] == ["ག"]


def page(text, charset="utf-8", layout="<article>{}</article>", paragraph="<p>{}</p>"):
    body = layout.format("<h1>ཁ་བྱང་།</h1>" + "".join(map(paragraph.format, text.split("\n"))))
    return (
        f'<!doctype html><html><head><meta charset="{charset}"><title>ཁ་བྱང་།</title>'
        '<meta property="article:published_time" content="2021-03-04"></head><body>'
        f'<nav><a href="/">མདུན་ངོས།</a></nav>{body}<footer>པར་དབང་།</footer></body></html>'
    )


@pytest.mark.parametrize(
    "layout", [{}, {"layout": "<table><tr><td>{}</td></tr></table>", "paragraph": "{}<br>"}], ids=["article", "table"]
)
@pytest.mark.parametrize(("label", "codec"), [("utf-8", "utf-8"), ("gb2312", "gb18030"), ("utf-8", "utf-16")])
def test_a_page_gives_its_article(tmp_path, layout, label, codec):
    (record,) = read(tmp_path, "a.HTM", page(story(0), label, **layout).encode(codec))
    article = extract_article(record.text)
    assert (article.text, article.title, article.date) == (story(0), "ཁ་བྱང་།", "2021-03-04")


def test_markup_in_a_field_is_removed():
    assert extract_article("<p>ཀ<b>ཁ</b>&amp;&#1;</p><script>x</script>ག<br>ང").text.split() == ["ཀཁ&", "ག", "ང"]


def warc(kind, block, media_type="application/http; msgtype=response"):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <urn:x>\r\nWARC-Target-URI: https://a.example/1\r\n"
    return f"{head}Content-Type: {media_type}\r\nContent-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


def response(body, status="200 OK", headers="Content-Type: text/html; charset=gbk"):
    return warc("response", f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n".encode() + body)


def test_warc_and_wet(tmp_path):
    html, zipped = page(story(0)), "Content-Type: text/html\r\nContent-Encoding: gzip"
    entries = [
        warc("warcinfo", b"software: none", "text/plain"),
        response(html.encode("gb18030")),
        response(gzip.compress(html.encode()), headers=zipped),
        warc("conversion", story(1).encode(), "text/plain"),
        response(b"gone", "404 Not Found"),
        response(b"GIF", headers="Content-Type: image/gif"),
        response(b"not gzip", headers=zipped),
        response(gzip.compress(b" " * 1_000_000), headers=zipped),
        response(html.encode())[:-500],
    ]
    records = read(tmp_path, "a.warc.gz", b"".join(map(gzip.compress, entries)), max_record_bytes=100_000)
    assert [record.text for record in records[:3]] == [html, html, story(1)]
    reasons = ["http_status", "not_text", "invalid_record", "too_large", "truncated"]
    assert [record.reason for record in records[3:]] == reasons
    assert records[0].url == "https://a.example/1"


def test_real_scraper_output(data):
    records = list(read_records(list_inputs([str(data / "crawls/bangchen_books.json.gz")])[0], InputSettings()))
    assert len(records) == 29
    assert all(record.url and record.title and record.date and not record.reason for record in records)


@pytest.mark.parametrize(
    ("layout", "paragraph"),
    [
        ('<div class="TRS_Editor">{}</div>', "<div>{}</div>"),
        ("<div><font size=3>{}</font></div>", "{}<br>"),
        ("<center><b>{}</b></center>", "{}<br>"),
        ("<article><p>ཀ</p>{}</article>", "<div><span>{}</span></div>"),
    ],
)
def test_paragraphs_without_p_are_kept(layout, paragraph):
    text = extract_article(page(story(0, 5), layout=layout, paragraph=paragraph)).text
    assert text.endswith(story(0, 5))


def test_damaged_markup_keeps_its_lines():
    markup = "ཀ\nཁ&#x1B;&#65535;<br>ག</body></html>" + "<font>ང<br>" * 400
    assert extract_article(markup).text.split() == ["ཀ", "ཁ", "གང", *["ང"] * 399]


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.json", '{broken\n{"text": "ཀ"}\n{"text": "ཁ"}\n', ["ཀ", "ཁ"]),
        ("a.json", '[{"text": "ཀ"}, {"text": "\\q }"}, {"text": "ཁ"}]', ["ཀ", "ཁ"]),
        ("a.json", '{"data": {"items": [{"text": "ཀ"}, {"text": "ཁ"}]}}', ["ཀ", "ཁ"]),
        ("a.json", '{"comments": [{"text": "ཁ"}], "title": "t", "data": {"content": "ཀ"}}', ["ཀ"]),
        ("a.tsv", 'id\ttext\n1\t"ཀ\n2\tཁ"\n', ['"ཀ', 'ཁ"']),
        ("a.csv", "text\n\"['ཀ\\xa0', 'ཁ']\"\n['ག' ང']\n", ["ཀ\xa0\nཁ", "['ག' ང']"]),
        ("a.jsonl", '{"text": "ཀ&nbsp;&ldquo;&#3905;&#xF42; ?a&copy=1 &notit;"}', ["ཀ\xa0“ཁག ?a&copy=1 &notit;"]),
        ("a.txt", "ཀ\tཁ\ntext", ["ཀ\tཁ\ntext"]),
        ("a.warc", response(b"<p>a</p>", headers="Content-Encoding: gzip"), ["<p>a</p>"]),
    ],
)
def test_loosely_written_files(tmp_path, name, content, texts):
    assert [record.text for record in read(tmp_path, name, content) if not record.reason] == texts


@pytest.mark.parametrize("kept", [20, 60, 170, -20])
def test_a_warc_cut_anywhere_is_truncated(tmp_path, kept):
    records = read(tmp_path, "a.warc", response(b"<p>a</p>") + warc("request", b"GET / " * 20)[:kept])
    assert [record.unit for record in records] == ["document", "file"]


def test_a_parquet_timestamp_out_of_range_costs_nothing(tmp_path):
    pq.write_table(pa.table({"text": ["ཀ"], "date": pa.array([10**15], pa.timestamp("ms"))}), tmp_path / "a")
    assert [record.text for record in read(tmp_path, "a.parquet", (tmp_path / "a").read_bytes())] == ["ཀ"]


def test_a_failing_store_is_not_taken_for_a_corrupt_file():
    with pytest.raises(TshegError, match="cannot be read"):
        list(read_records(InputFile("memory://gone.jsonl", 1, ""), InputSettings()))
