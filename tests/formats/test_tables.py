import csv
import io
import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import ROOT, faults, kept, read, story

A, B, C = (story(seed, 1, 2) for seed in range(3))


def parquet(table, **options):
    sink = io.BytesIO()
    pq.write_table(pa.table(table), sink, **options)
    return sink.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f'id, text\n1, "{A}\n{B}"\n2, "{C}"\n'),
        ("a.csv", f"id,text\n1,\"['{A}'\n '{B}']\"\n2,['{C}']\n"),
        ("a.csv", f"id,text\n1,\"['{A}', '{B}']\"\n2,{C}"),
        ("a.csv", f"id,text\n1,{A}\n{B}\n2,{C}\n"),
        ("a.tsv", f"id\ttext\n1\t{A}\n{B}\n2\t{C}\n"),
        ("a.tsv", f"id\ttext\tdate\n1\t{A}\n{B}\t2020\n2\t{C}\t2021\n"),
        ("a.tsv", f"text\tid\n{A}\n{B}\t1\n{C}\t2\n"),
        ("a.tsv", f"1\t{A}\n{B}\n2\t{C}\n"),
        ("a.csv", f'1,"{A}\n{B}"\n2,{C}\n'),
    ],
    ids=range(9),
)
def test_a_cell_of_several_paragraphs_is_whole(tmp_path, name, content):
    records = read(tmp_path, name, content)
    assert kept(records) == [f"{A}\n{B}", C] and not faults(records)


def test_a_paragraph_with_commas_goes_on_an_unquoted_text(tmp_path):
    assert (
        kept(read(tmp_path, "a.csv", "id,text\n1,One.\nThen, two.\n2,Three.\n3,Four.\n4,Five.\n5,Six.\n"))[0]
        == "One.\nThen, two."
    )


def test_short_rows_are_not_glued(tmp_path):
    assert kept(read(tmp_path, "a.tsv", f"id\ttext\tdate\n1\t{A}\n2\t{B}\n3\t{C}\t2020\n")) == [A, B, C]


@pytest.mark.parametrize("row", [f"1,{A},{B}", f"1,\"['{A}' ... '{B}']\""], ids=range(2))
def test_a_row_that_cannot_be_told_is_listed_with_its_text(tmp_path, row):
    refused, sound = read(tmp_path, "a.csv", f"id,text\n{row}\n2,{C}\n")
    assert (refused.reason, refused.text, sound.text) == ("invalid_record", f"{row}\n", C) and refused.detail


def test_stray_quotes_on_every_row_do_not_reread_the_file(tmp_path, monkeypatch):

    lines_parsed = []
    real = csv.reader
    monkeypatch.setattr(
        csv, "reader", lambda lines, **options: real((lines_parsed.append(1) or each for each in lines), **options)
    )
    records = read(tmp_path, "a.csv", "id,note,text\n" + "".join(f'{n},a","{A}\n' for n in range(2000)))
    assert kept(records) == [f'"{A}'] * 2000 and len(lines_parsed) < 3 * 2000


def test_an_unknown_header_is_named_and_not_read_as_a_row(tmp_path):
    problem = read(tmp_path, "a.csv", f"id,story\n1,{A}\n2,{B}\n")[-1]
    assert problem.unit == "file" and problem.detail.endswith("--text-field from: id, story")


@pytest.mark.parametrize(
    "row",
    [
        {"content": A, "warc_headers": {"warc-target-uri": "U", "warc-date": "D", "content-type": "text/plain"}},
        {"text": A, "meta": {"warc_headers": {"warc-target-uri": "U", "warc-date": "D"}}},
        {"f": "a.warc.gz", "o": 1, "u": "U", "ts": "D", "lang": ["bod_Tibt"], "text": A},
        {"text": A, "timestamp": "D", "url": "U", "source": "mC4"},
        {"text": A, "id": "<urn:x>", "dump": "CC", "url": "U", "date": "D", "file_path": "s3://a", "language": "bod"},
        {"text": A, "link": "U", "date": "D", "author": {"url": "other", "date": "other"}},
    ],
    ids=["OSCAR", "OSCAR on the hub", "HPLT", "CulturaX and MADLAD", "FineWeb-2", "nested"],
)
@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_public_corpora_give_text_url_and_date(tmp_path, name, row):
    (record,) = read(tmp_path, name, json.dumps(row) if name == "a.jsonl" else parquet(pa.Table.from_pylist([row])))
    assert (record.text, record.url, record.date) == (A, "U", "D")


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_fields_are_kept_or_named(tmp_path, name):
    row = {"text": A, "id": 1, "Label": 0, "tags": ["ཀ"], "meta": {"by": "x", "at": 2}, "extra": "y", "more": {"a": 1}}
    content = json.dumps(row) if name == "a.jsonl" else parquet(pa.Table.from_pylist([row]))
    (record,) = read(tmp_path, name, content, keep_fields=("label", "tags", "meta.by", "more", "absent"))
    assert record.kept_fields == {"label": "0", "tags": '["ཀ"]', "meta.by": "x", "more": '{"a": 1}'}
    assert record.fields_left_out == ("meta.at", "extra")


def test_nanoseconds_cost_nothing_without_pandas(tmp_path):
    moment = pa.array([1_600_000_000_000_000_001], pa.timestamp("ns"))
    columns = {"text": [A], "seen": moment, "took": moment.cast("int64").cast(pa.duration("ns"))}
    columns |= {"meta": pa.StructArray.from_arrays([moment], ["date"]), "all": pa.ListArray.from_arrays([0, 1], moment)}
    (tmp_path / "a.parquet").write_bytes(parquet(columns))
    script = (
        "import sys; sys.modules['pandas'] = None; from support import read_path;"
        "(record,) = read_path(sys.argv[1], keep_fields=('took', 'all')); print(record.reason, record.date)"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "a.parquet"], cwd=ROOT / "tests", capture_output=True, text=True
    )
    assert result.stdout == "None 2020-09-13 12:26:40.000000001\n", result.stderr


def test_a_damaged_row_group_costs_its_rows(tmp_path):
    texts = list(map(story, range(9)))
    content = bytearray(parquet({"text": texts}, row_group_size=3, compression="zstd"))
    start = pq.read_metadata(io.BytesIO(content)).row_group(1).column(0).dictionary_page_offset
    content[start : start + 40] = bytes(range(40))
    records = read(tmp_path, "a.parquet", content)
    assert kept(records) == texts[:3] + texts[6:] and faults(records) == [("file", "corrupt")]
    assert records[-1].position == 9


PROSE = [
    "Well, it rained, and the road closed.",
    "No bus ran.",
    "Later, the sun came out over the hills.",
    "So it ended.",
]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("text\turl\tnote\n" + "".join(f"{text}\thttps://a.example\n" for text in (A, B, C)), [A, B, C]),
        ("label\ttext\tdate\n" + "".join(f"news\t{text}\n" for text in (A, B, C)), [A, B, C]),
        ("id,text\n" + f"1,{A}\n" * 300 + f'vot,"{B}"\nབོད།,{C}\n', [A] * 300 + [B, C]),
        ("\n".join(PROSE), PROSE),
        ("".join(f"{number};{line}\n" for number, line in enumerate(PROSE)), PROSE),
        ("".join(f"{number},{line}\n" for number, line in enumerate(PROSE)), PROSE),
        (f'"{A}\n{B}"\tnews\n{C}\tsport\n', [f"{A}\n{B}", C]),
        (f"ཀ།\tཁ་ག\nང།\t{A}\nཅ།\t{B}\n", ["ཁ་ག", A, B]),
        (f'"id"\t"text"\n"1"\t7\t"{A}"\n"2"\t8\t"{B}"\n', [A, B]),
        (f"\ufeffid,text\n1,{A}\n\ufeffid,text\n2,{B}\n", [A, B]),
    ],
    ids=range(10),
)
def test_each_row_gives_its_whole_text_and_no_other(tmp_path, content, texts):
    records = read(tmp_path, "a.csv", content)
    assert kept(records) == texts and not faults(records)
