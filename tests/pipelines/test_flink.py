"""`make test-flink`. Set TSHEG_FLINK_INPUT to run these on a crawl of your own."""

import json
import os
import subprocess

import pytest
from flink_cluster import Cluster, wait_until
from support import TSHEG, all_rows, messy_crawl, sequences, tsheg

pytestmark = pytest.mark.flink


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("flink"))
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """A crawl of several files and batches, and its corpus from the local runner."""
    folder = tmp_path_factory.mktemp("local")
    crawl = os.environ.get("TSHEG_FLINK_INPUT") or messy_crawl(folder / "crawl", stories=8000)
    assert tsheg("build", crawl, "--output", folder / "corpus").returncode == 0
    return crawl, folder / "corpus"


def assert_same(corpus, expected):
    assert all_rows(corpus) == all_rows(expected)
    ours, theirs = (json.loads((each / "manifest.json").read_text())["counts"] for each in (corpus, expected))
    assert ours == theirs


def test_both_task_managers_work_and_give_the_local_rows(cluster, local, tmp_path):
    result = tsheg("build", local[0], "--output", tmp_path, *cluster.options, timeout=900)
    assert result.returncode == 0, result.stderr
    assert_same(tmp_path, local[1])
    assert cluster.hosts_of("ReadRecords") == cluster.hosts_of("SplitSentences") == {"first", "second"}


def test_packing_gives_the_local_sequences(cluster, local, tmp_path):
    for name, options in (("here", []), ("there", cluster.options)):
        result = tsheg("tokenize", local[1], "--output", tmp_path / name, *options, timeout=900)
        assert result.returncode == 0, result.stderr
    assert sequences(tmp_path / "there") == sequences(tmp_path / "here") != []


def test_killing_a_task_manager_loses_and_doubles_no_row(cluster, local, tmp_path):
    process = subprocess.Popen([*TSHEG, "build", local[0], "--output", tmp_path, *cluster.options])
    try:
        wait_until(lambda: any(tmp_path.glob("_staging/parts/SplitSentences/*.json")), 600)
        cluster.kill("second")
        assert process.wait(900) == 0
    finally:
        process.kill()
    assert cluster.get(f"jobs/{cluster.last_job()}/exceptions")["exceptionHistory"]["entries"]
    assert_same(tmp_path, local[1])
