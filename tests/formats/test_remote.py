"""Servers on loopback that lack what a client would like."""

import gzip
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import faults, kept, read_path, story, zipped

from tsheg.errors import TshegError
from tsheg.formats.listing import list_inputs

TEXTS = list(map(story, range(40)))
LINES = "".join(json.dumps({"text": text}) + "\n" for text in TEXTS).encode()


@pytest.fixture
def server():
    """Serves each path's content and headers, with no ETag and no ranges."""
    files = {}

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            url = urlsplit(self.path)
            content, headers = files.get(unquote(url.path), (b"", None))
            self.send_response(404 if headers is None else 200)
            for name, value in {"Content-Length": len(content), **(headers or {})}.items():
                self.send_header(name, value)
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        threading.Thread(target=served.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{served.server_port}", files
        served.shutdown()


def test_a_changed_file_is_seen_without_an_etag(server):
    url, files = server
    versions = []
    for content in (b"one", b"one", b"two"):
        files["/a.txt"] = content, {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
        versions.append(list_inputs([f"{url}/a.txt"])[0].version)
    assert versions[0] == versions[1] != versions[2]


def test_files_are_read_without_ranges(server):
    url, files = server
    table = io.BytesIO()
    pq.write_table(pa.table({"text": TEXTS}), table)
    files |= {
        "/a.jsonl": (LINES + b" " * (6 << 20), {}),
        "/packed.jsonl": (gzip.compress(LINES), {"Content-Encoding": "gzip"}),
        "/a.parquet": (table.getvalue(), {}),
        "/a.zip": (zipped({"a.jsonl": LINES}), {}),
    }
    for name in files:
        records = read_path(f"{url}{name}?signature=abc")
        assert kept(records) == TEXTS and not faults(records), name


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
def test_an_object_that_google_unpacks_as_it_serves_it_is_whole(server, monkeypatch, name):
    url, files = server
    options = {"token": "anon", "endpoint_url": url, "project": "none"}
    for protocol in ("gs", "gcs"):
        monkeypatch.setitem(fsspec.config.conf, protocol, options)
    packed = gzip.compress(LINES)
    listed = {"kind": "storage#object", "bucket": "b", "name": name, "size": len(packed), "contentEncoding": "gzip"}
    files[f"/storage/v1/b/b/o/{name}"] = (
        json.dumps(listed | {"etag": "a"}).encode(),
        {"Content-Type": "application/json"},
    )
    files["/storage/v1/b/b/o"] = b'{"kind": "storage#objects"}', {"Content-Type": "application/json"}
    files[f"/download/storage/v1/b/b/o/{name}"] = packed, {"Content-Encoding": "gzip"}
    records = read_path(f"gs://b/{name}")
    assert kept(records) == TEXTS and not faults(records)


def test_a_web_servers_refusal_is_given_with_its_status(server):
    with pytest.raises(TshegError, match=r"/gone: cannot be listed \(404") as refusal:
        list_inputs([f"{server[0]}/gone?hunter2"])
    assert "hunter2" not in str(refusal.value)
