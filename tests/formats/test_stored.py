"""What earlier releases wrote must still open. Never rebuild the folders in tests/stored; add one for a new version."""

import json
import shutil

import pytest
from support import STORED, build, rows

import tsheg
from tsheg.errors import TshegError
from tsheg.formats.export import pretraining_text


def test_a_corpus_of_version_1_is_exported_and_mined(tmp_path):
    text = "".join(pretraining_text(str(STORED), None))
    assert text.startswith("ཁ་སང་གཡུ་མཚོ་") and text.count("\n\n") == 8
    build(STORED, tmp_path, command="mine")
    assert "གངས་རི་ཞིབ་འཇུག་ཁང" in {row["text"] for row in rows(tmp_path, "mwes")}


def test_a_corpus_from_a_newer_release_is_refused(tmp_path):
    manifest = shutil.copytree(STORED, tmp_path / "corpus") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(TshegError, match="newer tsheg"):
        list(pretraining_text(str(manifest.parent), None))


def test_models_of_version_1_give_what_they_gave():
    models = STORED.with_name("model-1")
    assert tsheg.roles("ཁོས་རྟ་ཉོས། མོ་རི་ནས་བབས།", models=[models / "roles"]) == [
        {"start": 0, "end": 2, "role": "AG", "predicate": 7},
        {"start": 4, "end": 7, "role": "PT", "predicate": 7},
        {"start": 12, "end": 18, "role": "SE", "predicate": 21},
    ]
    sentences = ["The cat sat; then it left. ", "It came back."]
    assert tsheg.split("".join(sentences), "en", model=models / "boundaries") == sentences
