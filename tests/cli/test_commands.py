import csv
import gzip
import json
import subprocess
import sys

import pytest
from support import SAMPLE, STORED, build, rows, story, tsheg, write_jsonl

from tsheg import split, words
from tsheg.formats.export import _cell


def test_help_and_the_plain_functions_import_neither_beam_nor_torch():
    check = (
        "import sys, tsheg.cli; assert not {'numpy', 'torch', 'apache_beam'} & set(sys.modules);"
        "tsheg.split('ཀ། ཁ', device='cpu'); tsheg.words('ཀ'); assert not {'apache_beam', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True)
    assert "build" in tsheg("--help").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["build", "nowhere", "-o", "out"], 1, "nowhere: no such file"),
        (["build", "*.nothing", "-o", "out"], 1, "no input files"),
        (["build", SAMPLE, "-o", "out", "--wokers", "2"], 2, "--wokers"),
        (["build", SAMPLE, "-o", "out", "--config", "bad.toml"], 2, "bad.toml: filters.min_lenght: no such setting"),
        (["build", "s3://key:hunter2@bucket/a", "-o", "out"], 1, "s3://bucket/a: give the credentials"),
        (["build", SAMPLE], 2, "--output"),
        (["split", "--language", "xx"], 2, "unknown language"),
        (["words", "nowhere"], 1, "nowhere"),
        (["words", "--jsonl", "bad.toml"], 1, "bad.toml, line 1"),
        (["export", STORED, "-o", "out", "--split", "validation"], 1, "fell into the validation split"),
        (["export", STORED, "-o", "out.csv"], 2, "--format"),
        (["export", STORED, "-o", "out", "--top", "5"], 2, "--top is for expressions"),
        (["export", STORED, "-o", "out.tsv", "--split", "train"], 2, "--split is for text"),
        (["export", ".", "-o", "out"], 1, "not a complete corpus"),
    ],
)
def test_a_mistake_is_one_line(tmp_path, arguments, status, message):
    (tmp_path / "bad.toml").write_text("[filters]\nmin_lenght = 3\n")
    result = tsheg(*arguments, cwd=tmp_path)
    assert (result.returncode, len(result.stderr.splitlines())) == (status, 1), result.stderr
    assert message in result.stderr and "hunter2" not in result.stderr and not (tmp_path / "out").exists()


def test_a_truncated_file_gives_status_3_and_is_named(tmp_path):
    whole = write_jsonl(tmp_path / "in/a.jsonl.gz", [{"text": story(seed)} for seed in range(50)])
    whole.write_bytes(whole.read_bytes()[:-300])
    result = tsheg("build", tmp_path / "in", "-o", tmp_path / "out", "--no-mwes")
    assert result.returncode == 3 and "a.jsonl.gz" in result.stdout
    assert [row["reason"] for row in rows(tmp_path / "out", "rejected")] == ["truncated"]
    assert len(rows(tmp_path / "out", "documents")) > 40


def test_split_and_words():
    text = "ཁོ་ཡོང་འདུག ངའི་ནང་ལ་ཡོད།"
    assert tsheg("split", stdin=f"{text}\r\n").stdout == "ཁོ་ཡོང་འདུག\nངའི་ནང་ལ་ཡོད།\n"
    assert tsheg("words", stdin=text).stdout == "ཁོ་ ཡོང་ འདུག ང འི་ ནང་ ལ་ ཡོད །\n"
    texts = [f" {text}\u2028{text}\n", ""]
    given = "".join(json.dumps({"text": each}) + "\n" for each in texts)
    for command, key in (("split", "sentences"), ("words", "words")):
        lines = tsheg(command, "--jsonl", stdin=given).stdout.splitlines()
        assert ["".join(json.loads(line)[key]) for line in lines] == texts


def test_a_file_and_standard_input_have_the_same_line_ends(tmp_path):
    text = "ཁ་བྱང་\nལེའུ་དང་པོ་\rལེའུ་གཉིས་པ་\r\n"
    (tmp_path / "a.txt").write_text(text, newline="")
    lines = tsheg("words", tmp_path / "a.txt").stdout.splitlines()
    assert len(lines) == 3 and lines == tsheg("words", stdin=text).stdout.splitlines()


def test_export(corpus, tmp_path):
    for name in ("text.txt.gz", "list.tsv", "tokens.json"):
        assert tsheg("export", corpus, "-o", tmp_path / name).returncode == 0
    documents = gzip.decompress((tmp_path / "text.txt.gz").read_bytes()).decode().split("\n\n")
    assert len(documents) == len(rows(corpus, "documents"))
    assert "\n".join(documents).splitlines() == [row["text"] for row in rows(corpus, "sentences")]
    expected = [row["text"] for row in rows(corpus, "mwes")]
    table = csv.DictReader((tmp_path / "list.tsv").read_text("utf-8-sig").splitlines(), delimiter="\t")
    assert [row["text"] for row in table] == expected
    assert json.loads((tmp_path / "tokens.json").read_text()) == [f"་{text}་" for text in expected]
    assert _cell("=1+1") == "'=1+1"
    assert "exists already" in tsheg("export", corpus, "-o", tmp_path / "list.tsv").stderr


def test_a_trained_splitter_is_seeded_and_used_everywhere(tmp_path):
    # A convention of its own: only རེད ends a sentence.
    text = story(0, 1, 1200).replace("རེད། ", "རེད།\n")
    (tmp_path / "lines.txt").write_text(text)
    for name in ("a", "b"):
        assert (
            tsheg("train", "boundaries", tmp_path / "lines.txt", "-o", tmp_path / name, "--epochs", 10).returncode == 0
        )
    assert (tmp_path / "a/weights.safetensors").read_bytes() == (tmp_path / "b/weights.safetensors").read_bytes()
    assert "lines.txt" in (tmp_path / "a/README.md").read_text()
    scores = tsheg("evaluate", "boundaries", tmp_path / "lines.txt", "--model", tmp_path / "a", "--json").stdout
    assert json.loads(scores)["f1"] > 99
    unseen = story(1, 1, 30)
    assert all(piece.endswith("རེད། ") for piece in split(unseen, model=tmp_path / "a")[:-1])
    build(write_jsonl(tmp_path / "in.jsonl", [{"text": unseen}]), tmp_path / "out", models=[tmp_path / "a"])
    assert len(rows(tmp_path / "out", "sentences")) == unseen.count("རེད། ") + 1


def test_training_words_and_expression_tables(tmp_path):
    (tmp_path / "words.txt").write_text("ཀ་ཁ་ཅ་ ཆ་ ཇ འི་ །\nཆ་ ཀ་ཁ་ཅ་ ཇ་ །\n" * 200)
    assert tsheg("train", "words", tmp_path / "words.txt", "-o", tmp_path / "words").returncode == 0
    assert words("ཇའི་ཀ་ཁ་ཅ་ཆ་", model=tmp_path / "words") == ["ཇ", "འི་", "ཀ་ཁ་ཅ་", "ཆ་"]
    assert tsheg("train", "mwes", "--segmented", tmp_path / "words.txt", "-o", tmp_path / "mwes").returncode == 0
    manifest = build(SAMPLE, tmp_path / "out", models=[tmp_path / "mwes"])
    assert "words.txt" in manifest["models"]["mwes"]["data"]


def test_a_score_is_not_trained_on_a_few_labels(tmp_path):
    (tmp_path / "labels.tsv").write_text("words\tlabel\nགངས་རི་ཞིབ་འཇུག་ཁང\tyes\n")
    result = tsheg("train", "mwes", "--labels", "labels.tsv", "--corpus", STORED, "-o", "model", cwd=tmp_path)
    assert "needs 1000 labelled phrases" in result.stderr and "1 yes and 0 no" in result.stderr
    assert result.returncode == 1 and not (tmp_path / "model").exists()
