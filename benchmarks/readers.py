"""Each reader on real articles, at one and ten times the size: python benchmarks/readers.py [FORM...]"""

import csv
import gzip
import html
import io
import json
import sys
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import docx
import pyarrow as pa
import pyarrow.parquet as pq
from shared_data import DATA

from tsheg.formats.lines import json_rows
from tsheg.formats.listing import list_inputs
from tsheg.formats.readers import read_records
from tsheg.settings import InputSettings

ARTICLES = 400
ROUNDS = 3


def rows_of(texts: list[str], field: str = "text") -> list[dict]:
    return [{"id": number, "url": f"https://a.example/{number}", field: text} for number, text in enumerate(texts)]


def as_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode()


def json_lines(texts: list[str]) -> bytes:
    return b"\n".join(map(as_json, rows_of(texts)))


def keyed(texts: list[str], field: str) -> bytes:
    return as_json({f"k{row['id']}": row for row in rows_of(texts, field)})


def table(texts: list[str]) -> bytes:
    sink = io.StringIO()
    csv.writer(sink).writerows([("id", "text"), *enumerate(texts)])
    return sink.getvalue().encode()


def stray_quotes(texts: list[str]) -> bytes:
    lines = (line.replace('"', "").replace(",", "") for text in texts for line in text.split("\n"))
    return "".join(["id,note,text\n", *(f'{number},a","{line}\n' for number, line in enumerate(lines))]).encode()


def parquet(texts: list[str]) -> bytes:
    sink = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows_of(texts)), sink)
    return sink.getvalue()


def as_html(text: str) -> str:
    return "".join(f"<p>{html.escape(line)}</p>" for line in text.split("\n"))


def warc(texts: list[str]) -> bytes:
    blocks = (f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<html>{as_html(text)}".encode() for text in texts)
    record = b"WARC/1.0\r\nWARC-Type: response\r\nContent-Length: %d\r\n\r\n%s\r\n\r\n"
    return b"".join(gzip.compress(record % (len(block), block), 6) for block in blocks)


def feed(texts: list[str]) -> bytes:
    items = "".join(f"<item><description><![CDATA[{as_html(text)}]]></description></item>" for text in texts)
    return f'<rss version="2.0"><channel>{items}</channel></rss>'.encode()


def wiki(texts: list[str]) -> bytes:
    return "".join(f'<doc id="1" title="a">\na\n\n{text}\n</doc>\n' for text in texts).encode()


def zipped(members: dict[str, bytes]) -> bytes:
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return sink.getvalue()


def tarred(texts: list[str]) -> bytes:
    sink = io.BytesIO()
    with tarfile.open(fileobj=sink, mode="w:gz", compresslevel=6) as archive:
        for number, text in enumerate(texts):
            header = tarfile.TarInfo(f"{number}.txt")
            header.size = len(text.encode())
            archive.addfile(header, io.BytesIO(text.encode()))
    return sink.getvalue()


def word_files(texts: list[str]) -> bytes:
    members = {}
    for start in range(0, len(texts), 10):
        document, sink = docx.Document(), io.BytesIO()
        for line in "\n".join(texts[start : start + 10]).split("\n"):
            document.add_paragraph(line)
        document.save(sink)
        members[f"{start}.docx"] = sink.getvalue()
    return zipped(members)


FORMS: dict[str, tuple[str, Callable[[list[str]], bytes]]] = {
    "JSON Lines": ("a.jsonl", json_lines),
    "JSON Lines, gzip": ("a.jsonl.gz", lambda texts: gzip.compress(json_lines(texts), 6)),
    "JSON array": ("a.json", lambda texts: as_json(rows_of(texts))),
    "Keyed JSON": ("a.json", lambda texts: keyed(texts, "text")),
    "Keyed JSON, unknown text field": ("a.json", lambda texts: keyed(texts, "story")),
    "CSV": ("a.csv", table),
    "CSV, a stray quote on each row": ("a.csv", stray_quotes),
    "Parquet": ("a.parquet", parquet),
    "Text, one document": ("a.txt", lambda texts: "\n".join(texts).encode()),
    "Text, blank lines between documents": ("a.txt", lambda texts: "\n\n".join(texts).encode()),
    "WARC, gzip": ("a.warc.gz", warc),
    "RSS": ("a.rss", feed),
    "WikiExtractor": ("wiki_00", wiki),
    "zip of a .txt for each article": (
        "a.zip",
        lambda texts: zipped({f"{n}.txt": t.encode() for n, t in enumerate(texts)}),
    ),
    "tar.gz of the same": ("a.tar.gz", tarred),
    "zip of a .docx for each ten": ("a.zip", word_files),
}


def seconds_to_read(path: Path) -> float:
    start = time.process_time()
    for record in read_records(list_inputs([str(path)])[0], InputSettings()):
        assert record.reason in (None, "no_text_field"), record
    return time.process_time() - start


def main() -> None:
    written = json_rows(str(DATA / "crawls/tibet_cn.jsonl.xz"), lambda row: row["text"])
    texts = ["\n".join(filter(None, map(str.strip, text.splitlines()))) for text in written][::3][:ARTICLES]
    megabytes = sum(len(text.encode()) for text in texts) / 1e6
    print(f"| Form | {megabytes:.1f} MB | {10 * megabytes:.0f} MB | Ratio | MB a CPU-second |\n|---|---|---|---|---|")
    for form in sys.argv[1:] or FORMS:
        name, write = FORMS[form]
        times = []
        for copies in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, name)
                path.write_bytes(write([f"{copy} {text}" for copy in range(copies) for text in texts]))
                times.append(min(seconds_to_read(path) for _ in range(ROUNDS)))
        small, large = times
        print(
            f"| {form} | {small:.3f} | {large:.2f} | {large / small:.1f} | {10 * megabytes / large:.0f} |", flush=True
        )


if __name__ == "__main__":
    main()
