import json
import shutil
import signal
import subprocess
import time

import psutil
import pytest
from support import NO_MWES, SAMPLE, TSHEG, all_rows, build, messy_crawl, rows, story, write_texts

from tsheg.errors import TshegError
from tsheg.formats import storage
from tsheg.pipelines import claim


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A crawl of several batches, and the rows of a clean run."""
    folder = tmp_path_factory.mktemp("large")
    crawl = messy_crawl(folder / "crawl", stories=1500)
    build(crawl, folder / "clean")
    return crawl, all_rows(folder / "clean")


def start(crawl, output):
    command = [*TSHEG, "build", crawl, "--output", output, "--workers", "2"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for(process, output, stage):
    while not list(output.glob(f"_staging/parts/{stage}/*.json")):
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)
    return psutil.Process(process.pid).children()


def test_a_run_killed_at_several_stages_resumes(large, tmp_path, interruptible):
    crawl, expected = large
    finished = {}
    for stage, kill in [
        ("CleanDocuments", signal.SIGKILL),
        ("SplitSentences", signal.SIGINT),
        ("SegmentWords", signal.SIGKILL),
    ]:
        process = start(crawl, tmp_path)
        workers = wait_for(process, tmp_path, stage)
        process.send_signal(kill)
        assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode
        assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(workers, 1)[1])
        assert not (tmp_path / "manifest.json").exists()
        assert all(path.stat().st_mtime_ns == written for path, written in finished.items())
        finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob("_staging/parts/*/*.json")}
    process = start(crawl, tmp_path)
    assert process.wait(120) == 0, process.communicate()
    assert all_rows(tmp_path) == expected and not (tmp_path / "_staging").exists()


def test_a_second_run_is_refused_and_a_dead_worker_ends_the_first(large, tmp_path):
    process = start(large[0], tmp_path)
    workers = wait_for(process, tmp_path, "CleanDocuments")
    workers[0].suspend()
    with pytest.raises(TshegError, match="another run"):
        build(SAMPLE, tmp_path, overwrite=True)
    workers[0].kill()
    assert "a worker died" in process.communicate(timeout=60)[1].splitlines()[-1]
    assert process.returncode == 1


def fail_at(monkeypatch, function, should_fail):
    real = getattr(storage, function)

    def failing(*arguments):
        if should_fail(*arguments):
            raise OSError(28, "No space left on device")
        real(*arguments)

    monkeypatch.setattr(storage, function, failing)


def test_checkpoints_of_changed_inputs_or_settings_are_not_reused(tmp_path, monkeypatch):
    source = write_texts(tmp_path / "in.jsonl", [story(0)])
    for text in (story(0), story(1)):
        write_texts(source, [text])
        with monkeypatch.context() as patch, pytest.raises(TshegError, match="No space left"):
            fail_at(patch, "write", lambda path, _: path.endswith("report.html"))
            build(source, tmp_path / "out", NO_MWES)
    build(source, tmp_path / "out", NO_MWES | {"sentences.threshold": 1})
    assert [row["text"] for row in rows(tmp_path / "out", "sentences")] == story(1).split("\n")


@pytest.mark.parametrize(
    ("function", "name"),
    [("write", "swap.json"), ("remove", "mwes/part-00000.parquet"), ("move", "README.md"), ("move", "manifest.json")],
)
def test_an_interrupted_swap_is_finished_by_the_rerun(corpus, tmp_path, monkeypatch, function, name):
    output = shutil.copytree(corpus, tmp_path / "out")
    with monkeypatch.context() as patch, pytest.raises(TshegError):
        fail_at(patch, function, lambda path, *_: path.endswith(name))
        build(SAMPLE, output, NO_MWES, overwrite=True)
    assert (output / "manifest.json").exists() == (name == "swap.json")
    if name == "swap.json":
        assert all_rows(output) == all_rows(corpus)
    build(SAMPLE, output, NO_MWES, overwrite=True)
    assert len(rows(output, "documents")) == 9 and not (output / "mwes").exists()


def test_a_claim_from_another_machine_holds_while_its_heart_beats(tmp_path, monkeypatch):
    monkeypatch.setattr(claim, "HEARTBEAT_SECONDS", 0.05)
    with claim.claim(str(tmp_path), "a" * 32, "launcher"):
        (path,) = tmp_path.glob("_staging/claims/*.json")
        left_behind = json.loads(path.read_text())
        monkeypatch.setattr(claim, "_this_machine", lambda: ["elsewhere", 0])
        with pytest.raises(TshegError, match="another run"), claim.claim(str(tmp_path), "b" * 32, "launcher"):
            pass
    storage.write(str(path), json.dumps(left_behind).encode())
    with claim.claim(str(tmp_path), "b" * 32, "launcher"):
        assert not path.exists()
