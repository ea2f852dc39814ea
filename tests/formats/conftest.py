import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class RangeServer(ThreadingHTTPServer):
    """Serves files and ranges of them on loopback, and counts what it sends."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files = {}
        self.sent = []
        """The size of each answer to a GET."""
        self.serves_ranges = True
        self.answers_left = float("inf")
        """After so many answers to a GET, it fails."""

    def add(self, name, content):
        self.files[f"/{name}"] = content
        return f"http://127.0.0.1:{self.server_port}/{name}"


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        if (content := self.server.files.get(self.path)) is None:
            self.send_error(404)
            return b""
        is_range = self.server.serves_ranges and "Range" in self.headers
        if is_range:
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            content = content[first : last + 1]
        self.send_response(206 if is_range else 200)
        self.send_header("Content-Length", len(content))
        self.send_header("ETag", "1")
        self.end_headers()
        return content

    def do_GET(self):
        if self.server.answers_left <= 0:
            self.send_error(503)
            return
        self.server.answers_left -= 1
        content = self.do_HEAD()
        self.server.sent.append(len(content))
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def range_server():
    with RangeServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
