"""Web pages through the whole job."""

import json

import pyarrow as pa
import pytest
from support import NO_MWES, assert_invariants, build, page, rows, story, write_jsonl

from tsheg.errors import UsageError
from tsheg.settings import load_settings
from tsheg.transforms.clean import clean_documents

ENGLISH = page("Nothing on this page is in the wanted script. &#8220;Not a word&#8221;").encode("ascii", "ignore")
THAI = "เมื่อวานนี้ฝนตกหนักมากจนน้ำท่วมถนนหน้าโรงเรียน วันนี้เราจึงต้องเดินไปตลาดด้วยกัน"


def response(url, body, charset="utf-8"):
    block = f"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset={charset}\r\n\r\n".encode() + body
    head = f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\nContent-Length: {len(block)}\r\n\r\n"
    return head.encode() + block + b"\r\n\r\n"


def as_references(html, form):
    return "".join(each if each.isascii() else form.format(ord(each)) for each in html).encode()


def test_a_general_crawl(tmp_path):
    headlines = story(9, paragraphs=25, sentences=1).split("\n")
    index = "<html><ul>" + "".join(f'<li><a href="/{at}">{text}</a></li>' for at, text in enumerate(headlines))
    entries = [
        response("https://a.example/0", page(story(0)).encode()),
        response("https://a.example/1", page(story(1), "gb2312").encode("gb18030"), "gb2312"),
        response("https://a.example/2", page(story(2)).encode("utf-16"), "utf-16"),
        response("https://a.example/3", as_references(page(story(3)), "&#{};")),
        response("https://a.example/4", as_references(page(story(4)), "&#x{:04X};")),
        response("https://a.example/garbled", page(story(5)).encode().decode("latin-1").encode()),
        response("https://a.example/ruined", page(story(6)).encode().decode("cp1252", "replace").encode()),
        response("https://a.example/", index.encode()),
        response("https://b.example/english", ENGLISH),
        response("https://b.example/chinese", ENGLISH.replace(b"Nothing", "没有藏文".encode("gbk")), "gbk"),
    ]
    (tmp_path / "a.warc").write_bytes(b"".join(entries))
    build(tmp_path / "a.warc", tmp_path / "out", NO_MWES)
    assert {row["text"] for row in rows(tmp_path / "out", "documents")} == set(map(story, range(6)))
    rejected = {row["url"]: (row["reason"], row["text"]) for row in rows(tmp_path / "out", "rejected")}
    assert rejected["https://b.example/english"] == rejected["https://b.example/chinese"] == ("wrong_script", "")
    assert rejected["https://a.example/ruined"][0] == "mojibake"
    reason, text = rejected["https://a.example/"]
    assert reason == "listing" and text and set(text.split("\n")) <= set(headlines)
    assert_invariants(tmp_path / "out")


@pytest.mark.parametrize(("language", "parsed"), [("bo", []), ("th", [THAI]), ("en", [THAI, "Nothing"])])
def test_only_pages_with_the_script_are_parsed(monkeypatch, language, parsed):
    seen = []
    monkeypatch.setattr("turbohtml.parse", lambda html, **_: seen.append(html) or [][0])
    pages = [ENGLISH.decode().replace("Nothing", THAI), ENGLISH.decode()]
    clean_documents(pa.table({"text": pages}), language)
    assert len(seen) == len(parsed) and all(word in html for word, html in zip(parsed, seen, strict=True))


def test_selectors_apply_to_their_host_by_url_or_folder(tmp_path):
    def two_parts(seed):
        return page(story(seed), layout=f'<article>{{}}</article><div class="ad"><p>{story(seed + 50, 1)}</p></div>')

    urls = ["https://www.a.example/1", "https://b.example/1", "https://other-a.example/1"]
    write_jsonl(tmp_path / "in/a.jsonl", [{"url": url, "html": two_parts(at)} for at, url in enumerate(urls)])
    (tmp_path / "in/a.example").mkdir()
    (tmp_path / "in/a.example/3.html").write_text(two_parts(3))
    hosts = {"A.example": {"keep": ".ad"}, "b.example": {"keep": "article", "drop": ["nav", "h1 + p"]}}
    build(tmp_path / "in", tmp_path / "out", NO_MWES | {"html.hosts": hosts})
    texts = [row["text"] for row in rows(tmp_path / "out", "documents")]
    assert {story(50, 1), story(1).partition("\n")[2], story(53, 1)} < set(texts)
    assert any(text.startswith(story(2)) for text in texts)


@pytest.mark.parametrize(
    ("host", "rule", "message"),
    [("a.example", 'keep = "div >"', r"a\.example\.keep"), ("https://a.example/", 'drop = "p"', "not a host's name")],
)
def test_a_wrong_selector_or_host_is_named_with_its_file(tmp_path, host, rule, message):
    (tmp_path / "c.toml").write_text(f'[html.hosts."{host}"]\n{rule}\n')
    with pytest.raises(UsageError, match=rf"c\.toml: html\.hosts.*{message}"):
        load_settings(str(tmp_path / "c.toml"), {})


def test_taking_selectors_away_builds_the_corpus_again(tmp_path):
    (tmp_path / "a.example").mkdir()
    (tmp_path / "a.example/1.html").write_text(page(story(0)))
    hosts = {"a.example": {"drop": 'p + p, a[href^="https://x.example/share?u="]'}}
    for settings, text in [({"html.hosts": hosts}, story(0, 1)), ({}, story(0))]:
        build(tmp_path / "a.example", tmp_path / "out", NO_MWES | settings, overwrite=True)
        assert [row["text"] for row in rows(tmp_path / "out", "documents")] == [text]
    assert "WCXB" in json.loads((tmp_path / "out/manifest.json").read_text())["models"]["articles"]["data"]


def test_pages_in_a_file_of_another_encoding_are_not_taken_for_foreign(tmp_path):
    write_jsonl(tmp_path / "in/good.jsonl", [{"text": story(1)}])
    (tmp_path / "in/a.jsonl").write_text(json.dumps({"html": page(story(0))}, ensure_ascii=False), "gb18030")
    link = b'<link rel="canonical" href="https://b.example/1?token=SECRET"><title>'
    (tmp_path / "in/b.html").write_bytes(ENGLISH.replace(b"<title>", link))
    build(tmp_path / "in", tmp_path / "out", NO_MWES)
    found = {(row["reason"], row["url"]) for row in rows(tmp_path / "out", "rejected")}
    assert found == {("invalid_encoding", None), ("wrong_script", "https://b.example/1?token=")}


def test_the_manifests_settings_lose_secrets_in_lists_too(tmp_path):
    settings = NO_MWES | {"words.user_words": ["https://bob:SECRET@a.example/"]}
    build(write_jsonl(tmp_path / "a.jsonl", [{"text": story(0)}]), tmp_path / "out", settings)
    manifest = json.loads((tmp_path / "out/manifest.json").read_text())
    assert manifest["settings"]["words"]["user_words"] == ["https://a.example/"]
