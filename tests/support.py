"""Invented Tibetan text, and short ways to run the product."""

import gzip
import importlib.util
import io
import json
import os
import pickle
import random
import subprocess
import sys
import tempfile
import uuid
import zipfile
from pathlib import Path

import pyarrow.parquet as pq

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("TSHEG_DATA") or ROOT.parent / "shared" / "data")
SAMPLE = ROOT / "examples" / "sample.jsonl"
STORED = ROOT / "tests" / "stored" / "corpus-1"
TSHEG = [sys.executable, "-m", "tsheg"]
FOOTER = "དྲ་ཚིགས་འདིའི་པར་དབང་ཉར་ཡོད་པས་ཆོག་མཆན་མེད་པར་བཤུ་མི་ཆོག"

_WHEN = ["ཁ་སང་", "དེ་རིང་", "ན་ནིང་", "ཉེ་ལམ་", "ཞོགས་པར་", "དགོང་མོ་", "དབྱར་ཁར་", "དགུན་ཁར་"]
_WHO = ["དགེ་རྒན་གྱིས་", "སྨན་པས་", "འབྲོག་པས་", "ཞིང་པས་", "སློབ་ཕྲུག་གིས་", "ཚོང་པས་", "གངས་རི་ཞིབ་འཇུག་ཁང་གིས་"]
_WHAT = ["དཔེ་དེབ་", "ཡི་གེ་", "ཁང་པ་", "ཟམ་པ་", "སྨན་", "རི་མོ་", "འཕྲུལ་འཁོར་", "ལོ་ཏོག་"]
_VERBS = ["ཉོས", "བཟོས", "བཙོངས", "བསྐྱལ", "བསྡུས", "བཙལ"]
_ENDINGS = ["་སོང་།", "་འདུག", "་པ་རེད།", "་ཡོད།"]
_SYLLABLES = [a + b + c for a in "ཀཁཅཆཇཉཏཐདནཔཕབམཙཚཞཟཡལཧ" for b in ("", "ི", "ུ", "ེ", "ོ") for c in "ངནམལ"]


def sentence(generator):
    def name():
        return "".join(f"{syllable}་" for syllable in generator.choices(_SYLLABLES, k=3))

    pick = generator.choice
    return f"{pick(_WHEN)}{name()}ནས་{pick(_WHO)}{name()}ལ་{pick(_WHAT)}{pick(_VERBS)}{pick(_ENDINGS)}"


def story(seed, paragraphs=3, sentences=5):
    generator = random.Random(seed)
    return "\n".join(" ".join(sentence(generator) for _ in range(sentences)) for _ in range(paragraphs))


def edit(text, share, seed=0):
    """Replace that share of the syllables."""
    generator = random.Random(seed)
    syllables = text.split("་")
    plain = [at for at, syllable in enumerate(syllables) if not set(syllable) & set("། \n")]
    for at in generator.sample(plain, max(1, round(share * len(syllables)))):
        syllables[at] = generator.choice([other for other in _SYLLABLES[:9] if other != syllables[at]])
    return "་".join(syllables)


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


def write_texts(path, texts):
    return write_jsonl(path, [{"id": str(number), "text": text} for number, text in enumerate(texts)])


def page(text, charset="utf-8", layout="<article>{}</article>", paragraph="<p>{}</p>"):
    body = layout.format("<h1>ཁ་བྱང་།</h1>" + "".join(map(paragraph.format, text.split("\n"))))
    return (
        f'<!doctype html><html><head><meta charset="{charset}"><title>ཁ་བྱང་།</title>'
        '<meta property="article:published_time" content="2021-03-04"></head><body>'
        f'<nav><a href="/">མདུན་ངོས།</a></nav>{body}<footer>པར་དབང་།</footer></body></html>'
    )


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def zipped(members, method=zipfile.ZIP_DEFLATED):
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return sink.getvalue()


def read(folder, name, content, **settings):
    """The records of a file with that name and content."""
    (folder / name).write_bytes(as_bytes(content))
    return read_path(folder / name, **settings)


def read_path(path, **settings):
    from tsheg.formats.listing import list_inputs
    from tsheg.formats.readers import read_records
    from tsheg.settings import InputSettings

    return list(read_records(list_inputs([str(path)])[0], InputSettings(**settings)))


def kept(records):
    return [record.text for record in records if not record.reason]


def faults(records):
    return [(record.unit, record.reason) for record in records if record.reason]


def messy_crawl(folder, stories=60):
    """Stories over a footer, with one exact copy, one edited copy, English, a scrap and a broken line."""
    rows = [{"id": f"s{seed}", "text": f"{story(seed)}\n{FOOTER}"} for seed in range(stories)]
    # Real phrasing in a few, so that there are expressions to find.
    for row, line in zip(rows[2:], SAMPLE.read_text().splitlines()[:9], strict=False):
        row["text"] = f"{json.loads(line)['text']}\n{FOOTER}"
    write_jsonl(folder / "a.jsonl.gz", rows[::2])
    write_jsonl(folder / "b.jsonl", rows[1::2])
    extras = {
        "exact": rows[0]["text"].replace("\n", " ").replace("ང་།", "ང།"),
        "edited": edit(story(1), 0.01),
        "english": "Nothing on this page is written in the language that was asked for, so it has to go.",
        "scrap": "བཀྲ་ཤིས།",
    }
    path = write_jsonl(folder / "c.jsonl", [{"id": name, "text": text} for name, text in extras.items()])
    path.write_text(path.read_text() + "{not json\n")
    return folder


def tsheg(*arguments, stdin="", **options):
    """The command in a process of its own."""
    return subprocess.run([*TSHEG, *map(str, arguments)], input=stdin, capture_output=True, text=True, **options)


def build(inputs, output, settings=None, command="build", overwrite=False, models=(), beam=()):
    """The job in this process. `settings` are like {"mwes.enabled": False}."""
    from tsheg.pipelines.job import plan_job
    from tsheg.pipelines.options import parse_beam_options
    from tsheg.pipelines.run import run

    paths = list(map(str, inputs if isinstance(inputs, list) else [inputs]))
    job = plan_job(command, paths, str(output), None, settings or {}, list(map(str, models)), "cpu", overwrite)
    return run(job, parse_beam_options(beam)[0], workers=1)


def tokenize(
    corpus, output, tokenizer=None, vocab_size=16_000, length=512, fill=0.9, lossy=False, overwrite=False, beam=()
):
    """`tsheg tokenize` in this process."""
    from tsheg.pipelines.options import parse_beam_options
    from tsheg.pipelines.tokenize import run_tokenize
    from tsheg.pipelines.tokenize_job import plan_tokenize

    job = plan_tokenize([str(corpus)], str(output), vocab_size, length, fill, lossy, overwrite)
    return run_tokenize(job, tokenizer and str(tokenizer), parse_beam_options(beam)[0], workers=1)


def sequences(folder):
    return [row for path in sorted(folder.glob("*.parquet")) for row in pq.read_table(path).to_pylist()]


NO_MWES = {"mwes.enabled": False}


def run_stages(folder, make):
    """Run a pipeline. `make` takes it and returns a PCollection or a dict of them; this returns their elements."""
    import apache_beam as beam

    def keep(element, name):
        (folder / f"{uuid.uuid4().hex}.{name}").write_bytes(pickle.dumps(element))

    folder = Path(tempfile.mkdtemp(dir=folder))
    with beam.Pipeline("FnApiRunner") as pipeline:
        outputs = make(pipeline)
        named = outputs if isinstance(outputs, dict) else {"only": outputs}
        for name, elements in named.items():
            elements | f"Keep {name}" >> beam.Map(keep, name)
    found = {name: [pickle.loads(path.read_bytes()) for path in folder.glob(f"*.{name}")] for name in named}
    return found if isinstance(outputs, dict) else found["only"]


def column(tables, name):
    return [value for table in tables for value in table[name].to_pylist()]


def rows(corpus, table):
    return pq.read_table(corpus / table).to_pylist()


class Probability(float):
    """The size of a batch changes the network's rounding, by far less than this."""

    def __eq__(self, other):
        return abs(self - other) < 1e-4

    def __ne__(self, other):
        return not self == other


def all_rows(corpus, without=()):
    """Every table, in a form that compares equal across runs."""
    tables = {}
    for table in sorted(path.name for path in corpus.iterdir() if path.is_dir() and path.name != "_staging"):
        tables[table] = [{key: row[key] for key in row if key not in without} for row in rows(corpus, table)]
    for row in tables.get("sentences", []):
        row["end_probability"] = Probability(row["end_probability"])
    return tables


def assert_invariants(corpus):
    counts = json.loads((corpus / "manifest.json").read_text())["counts"]
    documents = {row["doc_id"]: row["text"] for row in rows(corpus, "documents")}
    rejected = [row for row in rows(corpus, "rejected") if row["unit"] == "document"]
    assert counts["records"] == len(documents) + len(rejected)
    assert all(row["duplicate_of"] in documents for row in rejected if row["duplicate_of"])
    assert not documents.keys() & {row["doc_id"] for row in rejected}
    paragraphs = {}
    indexes = dict.fromkeys(documents, 0)
    for row in rows(corpus, "sentences"):
        assert row["text"] == row["text"].strip() and len(row["text"].splitlines()) == 1
        assert row["index"] == indexes[row["doc_id"]]
        indexes[row["doc_id"]] += 1
        key = row["doc_id"], row["paragraph"]
        paragraphs[key] = paragraphs.get(key, "") + row["text"].replace(" ", "")
    assert paragraphs == {
        (doc_id, number): paragraph.replace(" ", "")
        for doc_id, text in documents.items()
        for number, paragraph in enumerate(text.split("\n"))
    }
    assert counts["sentences"] == sum(indexes.values())


def outcome(folder, records, settings=None):
    """Build from texts or dicts. Gives each kept text by its number, and the rejected rows."""
    numbered = [
        {"id": str(at)} | ({"text": each} if isinstance(each, str) else each) for at, each in enumerate(records)
    ]
    build(write_jsonl(folder / "in.jsonl", numbered), folder / "out", NO_MWES | (settings or {}))
    assert_invariants(folder / "out")
    kept = {int(row["source_id"]): row["text"] for row in rows(folder / "out", "documents")}
    return kept, rows(folder / "out", "rejected")


def cleaned(texts, language="bo", exclude=None, **filters):
    """Each text as `CleanDocuments` leaves it, or None; and the reason and text of each rejected row."""
    import pyarrow as pa

    from tsheg.settings import FilterSettings
    from tsheg.transforms import clean_documents, select_documents, select_rejected

    table = pa.table({"text": texts, "source_id": list(map(str, range(len(texts))))})
    records = clean_documents(table, language, FilterSettings(**filters), exclude=exclude)
    kept = {int(row["source_id"]): row["text"] for row in select_documents(records).to_pylist()}
    rejected = [(row["reason"], row["text"]) for row in select_rejected(records).to_pylist()]
    return [kept.get(number) for number in range(len(texts))], rejected


def project_labels():
    """training/sources.py, which joins the project's own labels to the texts that they point into."""
    specification = importlib.util.spec_from_file_location("sources", ROOT / "training" / "sources.py")
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module
