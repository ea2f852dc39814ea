"""tsheg replaces or deletes only what it can show that it wrote."""

import json
import os
import shutil
import threading

import pytest
from support import NO_MWES, SAMPLE, STORED, build, rows, tsheg

from tsheg.errors import TshegError
from tsheg.formats import storage
from tsheg.formats.export import write_export
from tsheg.models.folder import SHIPPED, foreign_files

IN_THE_WAY = ["README.md", "report.html", "manifest.json", "documents/train-00007.parquet", "roles/a.parquet"]


def put(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    return path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("name", [*IN_THE_WAY, "sentences"])
def test_a_folder_that_was_never_a_corpus_is_refused(tmp_path, name, overwrite):
    mine = put(tmp_path / name)
    with pytest.raises(TshegError, match=f"{name} is not tsheg's") as refusal:
        build(SAMPLE, tmp_path, NO_MWES, overwrite=overwrite)
    assert contents(tmp_path) == {mine: b"mine"} and "--overwrite" not in str(refusal.value)


@pytest.mark.parametrize("name", [*IN_THE_WAY[:2], *IN_THE_WAY[3:], "sentences/train-00000.parquet"])
def test_a_file_that_was_edited_or_added_in_a_corpus_is_kept(corpus, tmp_path, name):
    output = shutil.copytree(corpus, tmp_path / "out")
    put(output / name)
    before = contents(output)
    with pytest.raises(TshegError, match=f"{name} is not tsheg's"):
        build(SAMPLE, output, NO_MWES, overwrite=True)
    assert contents(output) == before


def test_a_corpus_without_fingerprints_is_replaced_unless_its_card_was_edited(tmp_path):
    card = shutil.copytree(STORED, tmp_path / "out") / "README.md"
    written = card.read_text()
    card.write_text(written + "Please cite us.\n")
    with pytest.raises(TshegError, match=r"README\.md is not tsheg's"):
        build(SAMPLE, card.parent, NO_MWES, overwrite=True)
    card.write_text(written)
    assert "mwes" not in build(SAMPLE, card.parent, NO_MWES, overwrite=True)["counts"]


def test_files_beside_a_corpus_and_in_its_staging_folder_stay(tmp_path):
    staged = ["mine.txt", "swap.json", "manifest.json", "parts/README.md", "parts/read/a.json", "shuffle/a/b"]
    mine = [put(tmp_path / "_staging" / name) for name in [*staged, "claims/mine.json"]]
    build(SAMPLE, tmp_path, NO_MWES)
    assert contents(tmp_path / "_staging") == dict.fromkeys(mine, b"mine")
    mine += [put(tmp_path / "notes.txt"), put(tmp_path / "documents/notes.jsonl")]
    build(SAMPLE, tmp_path, NO_MWES | {"filters.min_length": 2}, overwrite=True)
    assert all(path.read_text() == "mine" for path in mine)


def test_a_file_put_there_during_an_interrupted_swap_is_kept(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("unplugged")

    with monkeypatch.context() as patch, pytest.raises(TshegError, match="unplugged"):
        patch.setattr(storage, "move", fail)
        build(SAMPLE, tmp_path, NO_MWES)
    mine = put(tmp_path / "README.md")
    with pytest.raises(TshegError, match="is not tsheg's"):
        build(SAMPLE, tmp_path, NO_MWES)
    mine.rename(tmp_path / "mine.md")
    build(SAMPLE, tmp_path, NO_MWES)
    assert len(rows(tmp_path, "documents")) == 9


def test_export_writes_through_a_link_and_touches_no_neighbour(tmp_path):
    target, neighbour = put(tmp_path / "elsewhere/text.txt"), put(tmp_path / "elsewhere/text.txt.partial")
    target.chmod(0o600)
    (tmp_path / "link").symlink_to(target)
    write_export(iter(["ཀ\n"]), str(tmp_path / "link"), overwrite=True)
    assert (tmp_path / "link").is_symlink() and target.stat().st_mode & 0o777 == 0o600
    assert contents(target.parent) == {target: "ཀ\n".encode(), neighbour: b"mine"}


def test_export_writes_through_a_named_pipe(tmp_path):
    pipe, received = tmp_path / "pipe", []
    os.mkfifo(pipe)
    reader = threading.Thread(target=lambda: received.append(pipe.read_text()), daemon=True)
    reader.start()
    write_export(iter(["ཀ\n"]), str(pipe), overwrite=True)
    reader.join(30)
    assert received == ["ཀ\n"] and pipe.is_fifo()


def test_training_replaces_only_an_unchanged_model(tmp_path):
    model = shutil.copytree(SHIPPED / "words-bo", tmp_path / "model")
    assert foreign_files(model) == []
    for folder in (model, tmp_path / "project"):
        mine = put(folder / "README.md")
        result = tsheg("train", "words", SAMPLE, "-o", folder, "--overwrite")
        assert result.returncode == 1 and "README.md is not tsheg's" in result.stderr and mine.read_text() == "mine"


def test_a_note_in_the_manifest_is_kept(corpus, tmp_path):
    manifest = shutil.copytree(corpus, tmp_path / "out") / "manifest.json"
    manifest.write_text(manifest.read_text().replace("{", '{"note": "mine",', 1))
    with pytest.raises(TshegError, match=r"manifest\.json is not tsheg's"):
        build(SAMPLE, manifest.parent, NO_MWES, overwrite=True)


def test_a_part_of_the_crawl_cannot_be_the_output(tmp_path):
    for name in ("a/sample.jsonl", "b/sample.jsonl"):
        shutil.copy(SAMPLE, put(tmp_path / name))
    with pytest.raises(TshegError, match=r"sample\.jsonl would not be read"):
        build(tmp_path, tmp_path / "b", NO_MWES, overwrite=True)


def test_a_name_in_an_old_manifest_does_not_get_a_file_deleted(tmp_path):
    manifest = build(SAMPLE, tmp_path / "out", NO_MWES)
    (tmp_path / "mine.txt").write_text("mine")
    manifest["fingerprints"]["../mine.txt"] = "4 bytes"
    (tmp_path / "out/manifest.json").write_text(json.dumps(manifest))
    build(SAMPLE, tmp_path / "out", NO_MWES | {"validation_share": 0.5}, overwrite=True)
    assert (tmp_path / "mine.txt").read_text() == "mine"
