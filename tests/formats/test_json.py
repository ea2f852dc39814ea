import gzip
import json
import zlib

import pytest
from support import faults, kept, read, story

from tsheg.formats.readers import json_containers

ROWS = [{"id": seed, "text": story(seed), "tags": [{"name": "a"}]} for seed in range(30)]
TEXTS = [row["text"] for row in ROWS]
FORMS = {
    "array": ROWS,
    "keyed": {f"k{row['id']}": row for row in ROWS},
    "wrapped": {"status": 1, "data": {"page": 1, "items": ROWS}},
}


def written(form, indent=None):
    return json.dumps(FORMS[form], ensure_ascii=False, indent=indent)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("slip", ['"', "\\q", '"}', '", "a": [', '" "'])
def test_a_broken_record_costs_itself(tmp_path, form, indent, slip):
    opening = TEXTS[7][:40]
    records = read(tmp_path, "a.json", written(form, indent).replace(opening, opening + slip))
    assert [text for text in kept(records) if text != opening] == TEXTS[:7] + TEXTS[8:]
    assert any(TEXTS[7][-40:] in record.text for record in records if record.reason)


@pytest.mark.parametrize("form", FORMS)
def test_a_cut_file_keeps_every_whole_record_and_lists_the_cut_one(tmp_path, form):
    content = written(form)
    records = read(tmp_path, "a.json", content[: content.index(TEXTS[20][:40]) + 40])
    assert kept(records) == TEXTS[:20] and faults(records) == [("file", "truncated")]
    assert records[-1].text.endswith(TEXTS[20][:40])


@pytest.mark.parametrize("form", FORMS)
def test_a_file_far_over_the_record_limit_is_streamed(tmp_path, form):
    assert kept(read(tmp_path, "a.jsonl", written(form), max_record_bytes=3500)) == TEXTS


def test_a_record_appended_after_a_crash_is_read(tmp_path):
    lines = [json.dumps(row) + "\n" for row in ROWS[:4]]
    records = read(tmp_path, "a.jsonl", lines[0] + lines[1][:99] + lines[2] + lines[3])
    assert kept(records) == [TEXTS[0], *TEXTS[2:4]] and faults(records) == [("document", "invalid_json")]


def test_every_line_before_damage_in_gzip_is_read_and_every_member_after_it(tmp_path):
    lines = [json.dumps(row).encode() + b"\n" for row in ROWS]
    packer = zlib.compressobj(wbits=31)
    first = packer.compress(b"".join(lines[:10])) + packer.flush(zlib.Z_FULL_FLUSH)
    records = read(tmp_path, "a.jsonl.gz", first + b"\xff" * 50 + gzip.compress(b"".join(lines[20:])))
    assert kept(records) == TEXTS[:10] + TEXTS[20:] and faults(records) == [("file", "corrupt")]


@pytest.mark.parametrize("count", [3, 3000])
def test_keyed_records_with_an_unknown_text_field_are_each_looked_at_once(tmp_path, monkeypatch, count):
    looks = []
    monkeypatch.setattr(json_containers, "plain_name", lambda name: looks.append(name) or name)
    *records, problem = read(tmp_path, "a.json", json.dumps({f"k{n}": {"story": "ཀ"} for n in range(count)}))
    assert len(records) == count and problem.detail.endswith("--text-field from: story") and len(looks) < 5 * count


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"content": "ok", "data": ROWS}),
        "\n".join([json.dumps({"text": "ok", "results": ROWS[:9]}), json.dumps({"results": ROWS[9:]})]),
        json.dumps({f"https://a.example/{number}": text for number, text in enumerate(TEXTS)}),
        "\n".join(map(json.dumps, TEXTS)),
        "{\n" + "\n".join(map(json.dumps, ROWS)),
        "\n".join(json.dumps({"article": {"body": text}, "image": {"text": "a caption"}}) for text in TEXTS),
    ],
    ids=range(6),
)
def test_the_records_are_found(tmp_path, content):
    assert [text for text in kept(read(tmp_path, "a.json", content)) if text != "ok"] == TEXTS


def test_no_member_of_a_long_keyed_file_is_left_over(tmp_path):
    texts = [f"ཀ {number}" for number in range(1005)]
    assert kept(read(tmp_path, "a.json", json.dumps(dict(enumerate(texts))))) == texts


def test_a_broken_record_among_indented_ones_costs_itself(tmp_path):
    content = "\n".join(json.dumps({"author": {"name": "a"}} | row, indent=2, ensure_ascii=False) for row in ROWS)
    records = read(tmp_path, "a.json", content.replace(TEXTS[2][:40], TEXTS[2][:40] + '"'))
    assert kept(records) == TEXTS[:2] + TEXTS[3:] and faults(records) == [("document", "invalid_json")]


def test_a_text_under_an_unknown_name_is_listed_beside_the_records_that_it_holds(tmp_path):
    line = json.dumps({"story": TEXTS[0], "related": [{"text": TEXTS[1]}]}) + "\n"
    assert [record.reason for record in read(tmp_path, "a.jsonl", line * 2)] == ["no_text_field", None] * 2


def test_a_carriage_return_at_the_limit_does_not_count_as_a_line(tmp_path):
    sound = '{"text": "a"}\r\n'
    records = read(tmp_path, "a.jsonl", sound + "x" * 50 + "\r\n" + sound, max_record_bytes=50)
    assert [(record.position, record.reason) for record in records] == [(1, None), (2, "too_large"), (3, None)]
