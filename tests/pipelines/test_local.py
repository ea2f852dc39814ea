import os
import shutil
import subprocess
import sys
import time

import psutil
import pytest
from support import STORED, TSHEG, all_rows

from tsheg.errors import TshegError
from tsheg.pipelines.run import _plain_errors

# In a process of its own, as a fork depends on there being no other thread.
SCRIPT = """
import os, sys, threading, time
from pathlib import Path
import apache_beam as beam
from apache_beam.metrics import Metrics, MetricsFilter
from apache_beam.options.pipeline_options import PipelineOptions
from tsheg.pipelines.local import local_runner

folder = Path(sys.argv[1])

def work(number):
    # Part 0 ends only when all the others have, so its worker must be given no other.
    deadline = time.monotonic() + 60
    while number == 0 and len(list(folder.glob("*.done"))) < 9:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    Metrics.counter("test", "sum").inc(number)
    (folder / f"{number}.done").write_text(os.environ["CUDA_VISIBLE_DEVICES"])

if __name__ == "__main__":
    if sys.argv[2] == "beside a thread":
        threading.Thread(target=time.sleep, args=(600,), daemon=True).start()
    options = PipelineOptions([])
    with local_runner(options, 2) as runner:
        pipeline = beam.Pipeline(runner, options)
        pipeline | beam.Create(range(10)) | beam.Map(work)
        result = runner.run_pipeline(pipeline, options)
    counters = result.metrics().query(MetricsFilter().with_namespace("test"))["counters"]
    print(sum(counter.committed for counter in counters))
"""


@pytest.mark.parametrize(
    ("start", "listed", "seen"), [("alone", None, {"0", "1"}), ("beside a thread", "7", {"7", ""})]
)
def test_a_free_worker_takes_the_next_element_and_no_two_share_a_gpu(tmp_path, start, listed, seen):
    (tmp_path / "job.py").write_text(SCRIPT)
    environment = {name: value for name, value in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    environment |= {"CUDA_VISIBLE_DEVICES": listed} if listed else {}
    command = [sys.executable, tmp_path / "job.py", tmp_path, start]
    assert subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout == b"45\n"
    assert {path.read_text() for path in tmp_path.glob("*.done")} == seen


def test_several_workers_give_the_same_rows_and_open_no_port(crawl, corpus, tmp_path):
    command = [*TSHEG, "build", crawl, "--output", tmp_path, "--workers", "3", "--direct_runner_bundle_repeat=1"]
    launcher = psutil.Popen(command)
    while not list(tmp_path.glob("_staging/parts/read/*.json")):
        assert launcher.poll() is None
        time.sleep(0.01)
    processes = [launcher, *launcher.children()]
    assert len(processes) == 4 and not any(process.net_connections() for process in processes)
    assert launcher.wait(120) == 0
    assert all_rows(tmp_path) == all_rows(corpus)


@pytest.mark.parametrize("before", ["", "threading.Thread(target=time.sleep, args=(600,), daemon=True).start()"])
def test_a_workers_error_is_one_plain_line(tmp_path, before):
    damaged = shutil.copytree(STORED, tmp_path / "corpus") / "sentences/train-00000.parquet"
    damaged.write_text("not Parquet")
    launcher = f"import threading, time, tsheg.cli\n{before}\ntsheg.cli.main()"
    command = [sys.executable, "-c", launcher, "mine", tmp_path / "corpus", "-o", tmp_path / "out", "--workers", "2"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert result.stderr.splitlines()[-1].startswith(f"tsheg: error: {damaged}: damaged Parquet")


def test_an_exception_of_any_name_is_found_in_a_traceback():
    traceback = "Traceback:\n  File a.py\npyarrow.lib.ArrowInvalid: too long [while running 'Map']\n"
    with pytest.raises(TshegError, match=r"^the job failed: pyarrow\.lib\.ArrowInvalid: too long$"), _plain_errors():
        raise RuntimeError(traceback)
