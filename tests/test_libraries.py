"""The examples of docs/libraries.md, run as they are written there."""

import gzip
import json
import re
import runpy

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, write_jsonl

import tsheg

PAGE = (ROOT / "docs/libraries.md").read_text()
EXAMPLES = dict(re.findall(r"^## ([^\n]+)\n.*?^```python\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE))
SENTENCES = [("a", "ཁོ་ཡོང་འདུག"), ("a", "ང་ནང་ལ་ཡོད།"), ("b", "ཆར་པ་བབས་སོང་།")]


def script(heading, folder):
    path = folder / "example.py"
    path.write_text(EXAMPLES[heading])
    return str(path)


def test_every_example_has_a_test():
    assert list(EXAMPLES) == ["pandas", "Hugging Face datasets", "spaCy", "datatrove"]
    assert PAGE.count("```python") == len(EXAMPLES)


def test_pandas(tmp_path):
    table = runpy.run_path(script("pandas", tmp_path))["sentences"]
    assert list(zip(table["id"], table["sentence"].str.strip(), strict=True)) == SENTENCES


def test_datasets(tmp_path):
    dataset = runpy.run_path(script("Hugging Face datasets", tmp_path))["sentences"]
    assert dataset.to_list() == [{"id": article, "sentence": sentence} for article, sentence in SENTENCES]


@pytest.fixture(scope="module")
def spacy_example(tmp_path_factory):
    return runpy.run_path(script("spaCy", tmp_path_factory.mktemp("spacy")))


def test_spacy(spacy_example):
    assert spacy_example["sentences"] == ["ཁོ་ཕྱིན་སོང་།", "ངའི་ནང་ལ་ཡོད།", "ཆོས་ཡིན་ནོ། །", "དེ་ནི་མེད་དོ། །"]
    assert [token.text for token in list(spacy_example["doc"].sents)[1]] == ["ང", "འི་", "ནང་", "ལ་", "ཡོད", "།"]


@given(
    pieces=st.lists(st.sampled_from(["ཁོ་", "ངའི་", "འདུག ", "སོང་།", " །", " ", "\n", "\xa0", "\u200b", '"', "”", "a"]))
)
def test_spacy_keeps_the_text_and_finds_the_sentences_of_split(spacy_example, pieces):
    text = "".join(pieces)
    doc = spacy_example["nlp"](text)
    assert [sentence.text_with_ws for sentence in doc.sents] == tsheg.split(text)


def test_datatrove(tmp_path, monkeypatch):
    articles = [{"id": "a", "text": "ཁོ་ཡོང་འདུག  ང་ནང་ལ་ཡོད།"}, {"id": "b", "text": "ཆར་པ་བབས་སོང\u0f0c།"}]
    write_jsonl(tmp_path / "crawl/news.jsonl", articles)
    monkeypatch.chdir(tmp_path)
    runpy.run_path(script("datatrove", tmp_path), run_name="__main__")
    (written,) = (tmp_path / "split").iterdir()
    documents = [json.loads(line) for line in gzip.decompress(written.read_bytes()).splitlines()]
    assert [(row["id"], sentence) for row in documents for sentence in row["metadata"]["sentences"]] == SENTENCES
    assert documents[0]["text"] == "ཁོ་ཡོང་འདུག ང་ནང་ལ་ཡོད།"
