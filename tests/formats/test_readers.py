import bz2
import csv
import gzip
import io
import json
import lzma

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard
from support import page, read, story

from tsheg.errors import TshegError
from tsheg.formats.listing import InputFile, list_inputs
from tsheg.formats.readers import read_records
from tsheg.models.articles.extract import extract_article
from tsheg.settings import InputSettings

ROWS = [{"id": str(n), "url": f"https://a.example/{n}", "title": 'ཀ; "ཁ", ག', "text": story(n)} for n in range(3)]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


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
    "a.parquet.gz": gzip.compress(parquet()),
    "a.jsonl.xz": lzma.compress(JSONL.encode()),
    "unpacked-by-the-browser.jsonl.gz": JSONL,
    "packed-twice.jsonl.gz": gzip.compress(gzip.compress(JSONL.encode())),
    "packed.jsonl": gzip.compress(JSONL.encode()) + bytes(100),
    "indented.txt": json.dumps(ROWS, indent=2),
    "indented-keyed.txt": json.dumps({row["id"]: row for row in ROWS}, indent=2),
    "array.jsonl": json.dumps(ROWS) + "\n",
    "arrays.jsonl": json.dumps(ROWS[:2]) + "\n" + json.dumps(ROWS[2:]),
    "indented.jsonl": "".join(json.dumps(row, indent=2) + "\n" for row in ROWS),
    "commas.jsonl": JSONL.replace("}\n", "},\n"),
    "run-together.jsonl": JSONL.replace("}\n", "}", 1),
    "pages.jsonl": json.dumps({"results": ROWS[:1]}) + "\n" + json.dumps({"results": ROWS[1:]}),
    "split.json": json.dumps({"columns": list(ROWS[0]), "data": [list(row.values()) for row in ROWS]}),
    "lists.json": json.dumps({name: [row[name] for row in ROWS] for name in ROWS[0]}),
    "csv.txt": delimited(","),
    "why?.csv": delimited(","),
    "mac.csv": delimited(",").replace("\r\n", "\r"),
    "api-pages.jsonl": json.dumps({"content": ROWS[:1]}) + "\n" + json.dumps({"content": ROWS[1:]}),
    "keyed-twice.json": json.dumps({"articles": {"a": {"b": ROWS[0]}, "c": {"d": ROWS[1], "e": ROWS[2]}}}),
    "blocks.jsonl": "".join(
        json.dumps(row | {"text": [{"type": "p", "text": line} for line in row["text"].split("\n")]}) + "\n"
        for row in ROWS
    ),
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
    reasons = ["invalid_json", "invalid_encoding", "invalid_record", "too_deep", "too_large", None, None, None]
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
    [("a.pdf", "unknown_type"), ("a.parquet", "corrupt"), ("a.docx", "corrupt"), ("a.warc", "corrupt")],
)
def test_an_unreadable_file_is_listed(tmp_path, name, reason):
    assert [(r.unit, r.reason) for r in read(tmp_path, name, b"%PDF-1.4 and so on\n")] == [("file", reason)]


def test_an_ambiguous_file_lists_its_fields(tmp_path):
    content = json.dumps({"content": "ཀ", "body": "ཁ", "page": {"main": "ག"}}) + "\n"
    problem = read(tmp_path, "a.jsonl", content)[-1]
    assert problem.unit == "file" and "--text-field from: content, body, page.main" in problem.detail
    assert [record.text for record in read(tmp_path, "a.jsonl", content, text_field="page.main")] == ["ག"]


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
    ],
)
def test_loosely_written_files(tmp_path, name, content, texts):
    assert [record.text for record in read(tmp_path, name, content) if not record.reason] == texts


def test_a_parquet_timestamp_out_of_range_costs_nothing(tmp_path):
    pq.write_table(pa.table({"text": ["ཀ"], "date": pa.array([10**15], pa.timestamp("ms"))}), tmp_path / "a")
    assert [record.text for record in read(tmp_path, "a.parquet", (tmp_path / "a").read_bytes())] == ["ཀ"]


def test_a_failing_store_is_not_taken_for_a_corrupt_file():
    with pytest.raises(TshegError, match="cannot be read"):
        list(read_records(InputFile("memory://gone.jsonl", 1, ""), InputSettings()))


@pytest.mark.parametrize(
    ("text", "label", "saved"),
    [
        (story(0), "gb2312", lambda html: html.encode()),
        (story(0), "iso-8859-1", lambda html: html.encode()),
        (story(0), "", lambda html: html.encode().replace(b"<footer>", b"<footer>\xa9")),
        (story(0), "", lambda html: html.encode("gb18030")),
        (story(0), "gbk", lambda html: html.encode("gb18030").replace(b"</footer>", b"\xb0</footer>")),
        ("Die Brücke wird später für größere Wagen geöffnet.", "latin1", lambda html: html.encode("cp1252", "ignore")),
        ("สะพานแห่งใหม่จะเปิดใช้ในปีหน้า", "tis-620", lambda html: html.encode("cp874", "ignore")),
    ],
    ids=range(7),
)
def test_a_page_is_decoded_whatever_its_label(tmp_path, text, label, saved):
    (record,) = read(tmp_path, "a.html", saved(page(text, label)))
    assert extract_article(record.text).text == text


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.csv"])
def test_one_bad_byte_costs_only_itself(tmp_path, name):
    text = story(0, 1)
    content = {"a.txt": text, "a.jsonl": f'{{"text": "{text}"}}', "a.csv": f"text\n{text}"}[name]
    (record,) = read(tmp_path, name, content.encode().replace("། ".encode(), "། ".encode() + b"\xa9", 1))
    assert (record.text.replace("\ufffd", ""), record.reason) == (text, None)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("logo.PNG", b"anything"),
        ("style.css?ver=6.1", b"a"),
        ("app.min.js@v=2", b"a"),
        ("font.woff2", b"a"),
        ("thumb.php?id=7", b"\xff\xd8\xff\xe0"),
        ("css?family=Sans", b"@font-face { }"),
        ("manifest.json", b'{"name": "a", "short_name": "a", "icons": []}'),
        ("cookies.txt", b"# Netscape HTTP Cookie File\n"),
        ("sitemap.xml", b'<?xml version="1.0"?>\n<urlset xmlns="x">'),
        ("pages.jsonl", b'{"format":"json-pages-1.0","id":"pages"}\n{"text":"menu"}'),
    ],
)
def test_a_sites_assets_are_listed_as_no_text(tmp_path, name, content):
    assert [(record.unit, record.reason) for record in read(tmp_path, name, content)] == [("file", "not_text")]


@pytest.mark.parametrize(("text", "codec"), [(story(0), "gb18030"), ("It costs £3bn. " * 9, "cp1252")], ids=range(2))
def test_text_in_an_unlabelled_legacy_encoding_is_refused_with_the_cause(tmp_path, text, codec):
    problem = read(tmp_path, "a.txt", text.encode(codec))[-1]
    assert (problem.unit, problem.reason) == ("file", "invalid_encoding") and "save it as UTF-8" in problem.detail


def test_a_page_named_like_a_script_is_read(tmp_path):
    assert read(tmp_path, "Node.js", page(story(0)))[0].is_html


def test_a_page_under_a_servers_warning_is_read(tmp_path):
    assert read(tmp_path, "a.php?id=1", "<br />\n<b>Warning</b>: a\n" + page(story(0)))[0].is_html


def test_a_saved_page_that_ends_inside_a_paragraph_loses_that_paragraph(tmp_path):
    whole, rest = read(tmp_path, "a.html", page(story(0))[:-150])
    assert extract_article(whole.text).text == story(0).rpartition("\n")[0]
    assert (rest.unit, rest.reason) == ("paragraph", "truncated")
    without_end_tags = "<!doctype html><title>a</title><p>" + story(0).replace("\n", "<p>")
    assert [record.text for record in read(tmp_path, "a.html", without_end_tags)] == [without_end_tags]


def test_a_parsers_own_exception_costs_only_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr("feedparser.parse", lambda *_, **__: [][0])
    assert [(r.unit, r.reason) for r in read(tmp_path, "a.rss", "<rss></rss>")] == [("file", "corrupt")]
