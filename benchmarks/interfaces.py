"""Every feature through each interface, on a small and a large input, beside the fastest peer and the floor.

    python benchmarks/interfaces.py [--against FOLDER] [WORD...]

Each cell is CPU time in a new process, on text that the process has not seen. A function or a stage is called once
first on other text; a command's start-up counts. The floor only reads the input and writes as much output. WORDs choose
rows. FOLDER is a checkout of another version, whose dependencies must be importable; its times get columns too.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import smart_open
from measure import measure
from readers import FORMS, json_lines
from shared_data import DATA, news, print_table, rows
from speed import measure_datatrove, megabytes

import tsheg

HERE = Path(__file__).resolve().parent
WORK = Path(tempfile.mkdtemp())
SMALL_CALLS, SMALL_DOCUMENTS, PEERS_MEGABYTES = 500, 5, 1.5
FORMATS = (
    *("JSON Lines", "JSON Lines, gzip", "JSON array", "CSV", "Parquet", "Text, blank lines between documents"),
    *("WARC, gzip", "RSS", "WikiExtractor", "tar.gz of the same", "zip of a .docx for each ten"),
)
Times = tuple[float, float]
"""The seconds for the small input and for the large."""


@dataclass(frozen=True)
class Row:
    name: str
    texts: list[str]
    """The large input's."""
    time: Callable[[Path], Times]
    """With the version of tsheg in that folder."""
    peer: str = ""
    language: str = "bo"
    floor_tables: int = 0
    files: Sequence[Path] = field(default_factory=list)


def environment(version: Path) -> dict[str, str]:
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(version), os.environ.get("PYTHONPATH", "")])}


def time_calls(tool: str, language: str, small: list[str], large: list[str], version: Path) -> Times:
    (WORK / "texts.json").write_text(json.dumps({"first": small[:20], "small": small[20:], "large": large}))
    command = [sys.executable, str(HERE / "timed_calls.py"), tool, language, str(WORK / "texts.json")]
    found = subprocess.run(command, env=environment(version), capture_output=True, text=True, check=True)
    return tuple(json.loads(found.stdout.splitlines()[-1]))


def time_command(arguments: str, small: Path, large: Path, version: Path) -> Times:
    """`{}` in the arguments is the input."""

    def seconds(path: Path) -> float:
        with tempfile.TemporaryDirectory() as folder:
            words = [str(path) if word == "{}" else word for word in arguments.split()]
            return measure([sys.executable, "-m", "tsheg", *words], environment(version), folder).cpu

    # The first run compiles whatever is new.
    seconds(small)
    return seconds(small), seconds(large)


def paragraphs(name: str) -> list[str]:
    found = rows(next(DATA.glob(f"sentences/{name}.jsonl.*")))
    return [text for row in found for text in ([row["text"]] if "text" in row else map("".join, row["paragraphs"]))]


def sentences(language: str) -> list[str]:
    found = rows(next(DATA.glob(f"sentences/{language}/**/flores.jsonl.gz")))
    return [sentence for row in found for paragraph in row["paragraphs"] for sentence in paragraph][:SMALL_CALLS]


def up_to(size: float, texts: list[str]) -> list[str]:
    return texts[:: max(1, round(megabytes(texts) / size))]


def saved(name: str, content: bytes) -> Path:
    path = Path(tempfile.mkdtemp(dir=WORK), name)
    path.write_bytes(content)
    return path


def functions(tibetan: list[str]) -> Iterator[Row]:
    def row(name: str, language: str, large: list[str], peer: str, small: list[str] | None = None) -> Row:
        timed = partial(time_calls, f"tsheg:{name}", language, small or sentences(language), large)
        return Row(f"`tsheg.{name}`{f', {language}' * (name == 'split')}", large, timed, peer, language)

    yield row("split", "bo", tibetan, "bo_sent_tokenizer")
    for language, name in {"en": "europarl", "de": "europarl", "ro": "mlqe", "tr": "splitexp"}.items():
        yield row("split", language, paragraphs(f"{language}/{name}"), "blingfire")
    yield row("split", "th", paragraphs("th/thaigov_unlabelled"), "crfcut")
    yield row("spans", "bo", tibetan, "bo_sent_tokenizer")
    yield row("words", "bo", tibetan, "botok")
    yield row("roles", "bo", up_to(2, tibetan), "")
    yield row("normalise", "bo", tibetan, "botok's normaliser")
    pages = [page["html"] for page in rows(next(DATA.glob("pages/swapped.jsonl.*")))]
    yield row("extract", "bo", pages, "resiliparse", sorted(pages, key=len)[:40])


def commands(tibetan: list[str], site: list[str]) -> Iterator[Row]:
    def on_lines(arguments: str, texts: list[str], peer: str) -> Row:
        small, large = (saved("a.txt", "\n".join(each).encode()) for each in (sentences("bo")[:1], texts))
        return Row(
            f"`{arguments}`", texts, partial(time_command, f"{arguments} {{}}", small, large), peer, files=[large]
        )

    yield on_lines("split", tibetan, "bo_sent_tokenizer")
    yield on_lines("words", tibetan, "botok")
    yield on_lines("words --pos", up_to(2, tibetan), "botok")
    yield on_lines("roles", up_to(2, tibetan), "")

    few, crawl = saved("a.jsonl", json_lines(site[:SMALL_DOCUMENTS])), DATA / "crawls/tibet_cn.jsonl.xz"
    build = "build {} -o out --workers 1"
    all_news, files = [row["text"] for row in news()], sorted(DATA.glob("news/*"))
    yield Row("`build`, news", all_news, partial(time_command, build, few, DATA / "news"), "datatrove", "bo", 2, files)
    yield Row("`build`, tibet_cn", site, partial(time_command, build, few, crawl), "datatrove", "bo", 2, [crawl])
    yield Row("`build --roles`", site, partial(time_command, f"{build} --roles", few, crawl), "", "bo", 2, [crawl])

    @cache
    def built(source: Path) -> Path:
        folder = Path(tempfile.mkdtemp(dir=WORK))
        measure([sys.executable, "-m", "tsheg", "build", str(source), "-o", str(folder)])
        return folder

    def on_corpus(arguments: str, version: Path) -> Times:
        return time_command(arguments, built(few), built(DATA / "news"), version)

    yield Row("`mine`", all_news, partial(on_corpus, "mine {} -o out --workers 1"), floor_tables=1)
    yield Row("`export`", all_news, partial(on_corpus, "export {} -o out.txt"), floor_tables=1)
    yield Row("`tokenize`", all_news, partial(on_corpus, "tokenize {} -o out --workers 1"), "tokenizers", "bo", 1)


def formats(site: list[str]) -> Iterator[Row]:
    texts = ["\n".join(filter(None, map(str.strip, text.splitlines()))) for text in site]

    def timed(form: str, version: Path) -> Times:
        name, write = FORMS[form]
        small, large = saved(name, write(texts[:SMALL_DOCUMENTS])), saved(name, write(texts))
        return time_command("build {} -o out --workers 1 --no-mwes", small, large, version)

    for form in FORMATS:
        yield Row(
            f"`build --no-mwes`: {form}".replace("the same", "text"), texts, partial(timed, form), "datatrove", "bo", 2
        )


def stages(tibetan: list[str]) -> Iterator[Row]:
    short = [sentence for pieces in tsheg.split_batch(tibetan) for sentence in pieces]
    inputs = {
        "CleanDocuments": (tibetan, "datatrove"),
        "CleanDocuments+Deduplicate+FindBoilerplate+SelectDocuments": (tibetan, "datatrove"),
        "SplitSentences": (tibetan, "bo_sent_tokenizer"),
        "SegmentWords": (short, "botok"),
        "SegmentWords+MineExpressions": (short, ""),
        "LabelRoles": (up_to(4, short), ""),
    }
    for names, (texts, peer) in inputs.items():
        timed = partial(time_calls, f"stages:{names}", "bo", sentences("bo")[:40], texts)
        first, *others = names.split("+")
        yield Row(f"`{first}`{f' to `{others[-1]}`' if others else ''}", texts, timed, peer, floor_tables=1)


PEER_RATES: dict[tuple[str, str], float] = {}


def peer_rate(row: Row) -> float:
    """The slow ones are linear, so they get a sample, once."""
    if (row.peer, row.language) not in PEER_RATES:
        texts = up_to(PEERS_MEGABYTES if row.peer in ("botok", "datatrove", "crfcut") else 30, row.texts)
        if row.peer == "datatrove":
            seconds = sum(measure_datatrove(texts).stages.values())
        else:
            _, seconds = time_calls(f"peer:{row.peer}", row.language, texts[:21], texts, HERE.parent)
        PEER_RATES[row.peer, row.language] = megabytes(texts) / seconds
    return PEER_RATES[row.peer, row.language]


def floor_seconds(row: Row) -> float:
    """To read the files or decode the texts; then to write that many Parquet tables, or to encode the texts."""
    encoded, start = [text.encode() for text in row.texts], time.process_time()
    for path in row.files:
        with smart_open.open(path, encoding="utf-8") as file:
            list(map(json.loads if ".jsonl" in path.name else str.strip, file))
    texts = row.texts if row.files else list(map(bytes.decode, encoded))
    for _ in range(row.floor_tables):
        pq.write_table(pa.table({"text": texts}), WORK / "floor.parquet", compression="zstd", use_dictionary=False)
    if not row.floor_tables:
        list(map(str.encode, texts))
    return time.process_time() - start


def rate(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def cells(row: Row, against: Path | None) -> list[str]:
    size, (small, large) = megabytes(row.texts), row.time(HERE.parent)
    found = [row.name, f"{small * 1e6:,.0f} µs" if small < 0.01 else f"{small:.2f} s", rate(size), rate(size / large)]
    found += [f"{row.peer} {rate(peer_rate(row))}" if row.peer else "none", rate(size / floor_seconds(row))]
    if against:
        try:
            found += [f"{theirs / ours:.1f}" for theirs, ours in zip(row.time(against), (small, large), strict=True)]
        except (subprocess.CalledProcessError, RuntimeError):
            found += ["lacks it", ""]
    print(*found, sep=" | ", file=sys.stderr)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--against", type=Path)
    given = parser.parse_args()
    tibetan = [row["text"] for pattern in ("tibetcm", "monlam_web") for row in news(pattern)]
    site = [row["text"] for row in rows(DATA / "crawls/tibet_cn.jsonl.xz")]
    every = [*functions(tibetan), *commands(tibetan, site), *formats(site), *stages(tibetan)]
    chosen = [row for row in every if not given.words or any(word in row.name for word in given.words)]
    header = ["Work", "Small input", "Large, MB", "MB a CPU-second", "Fastest peer", "Floor"]
    header += ["Times as fast, small", "Large"] * bool(given.against)
    print_table(header, [cells(row, given.against and given.against.resolve()) for row in chosen])


if __name__ == "__main__":
    try:
        main()
    finally:
        shutil.rmtree(WORK)
