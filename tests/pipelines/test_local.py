import os
import shutil
import subprocess
import sys
import time

import psutil
import pytest
from support import STORED, TSHEG, all_rows

from tsheg.errors import TshegError, UsageError
from tsheg.pipelines.launch import _plain_errors
from tsheg.pipelines.options import parse_beam_options, runner_name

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


def run_script(script, *arguments, env=None):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True, timeout=120).stdout


@pytest.mark.parametrize(
    ("start", "listed", "seen"), [("alone", None, {"0", "1"}), ("beside a thread", "7", {"7", ""})]
)
def test_a_free_worker_takes_the_next_element_and_no_two_share_a_gpu(tmp_path, start, listed, seen):
    environment = {name: value for name, value in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    environment |= {"CUDA_VISIBLE_DEVICES": listed} if listed else {}
    assert run_script(SCRIPT, tmp_path, start, env=environment) == "45\n"
    assert {path.read_text() for path in tmp_path.glob("*.done")} == seen


# Each check is an assertion inside the pipeline. The script prints how often the most wanted side input was fetched.
SIDE_INPUTS = """
import sys
from collections import Counter
import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.pvalue import AsIter, AsList, AsMultiMap, AsSingleton, TaggedOutput
from apache_beam.runners.worker import statesampler
from apache_beam.testing.util import assert_that, equal_to
from tsheg.pipelines import local

fetches = Counter()
fetch = local._BundleManager._fetch_side_input
local._BundleManager._fetch_side_input = lambda self, key: fetches.update([key]) or fetch(self, key)
sampler = statesampler.StateSampler

def check(label, found, expected):
    assert_that(found, equal_to(expected), label=f"Check {label}")

options = PipelineOptions(sys.argv[2:])
with local.local_runner(options, int(sys.argv[1])) as runner:
    pipeline = beam.Pipeline(runner, options)
    numbers = pipeline | "Numbers" >> beam.Create(range(20))
    tagged = numbers | beam.Map(lambda n: TaggedOutput("odd" if n % 2 else "even", n)).with_outputs("odd", "even", "no")
    odd, even, nothing = tagged.odd, tagged.even, tagged.no

    def add(n, listed, iterated, single, by_key):
        return n + len(listed) + sum(iterated) + single + sum(by_key[3])

    total, by_key = numbers | beam.CombineGlobally(sum), odd | beam.Map(lambda n: (n, 1000))
    added = numbers | beam.Map(add, AsList(odd), AsIter(even), AsSingleton(total), AsMultiMap(by_key))
    check("each kind", added, [n + 10 + 90 + 190 + 1000 for n in range(20)])

    once = pipeline | "Once" >> beam.Create([None])
    views = AsList(nothing), AsIter(nothing), AsSingleton(nothing, default_value=7)
    check("empty sides", once | beam.Map(lambda _, a, b, c: (a, list(b), c), *views), [([], [], 7)])

    no_groups = nothing | "Key" >> beam.Map(lambda n, _: (n, n), AsList(odd)) | beam.GroupByKey()
    no_keys = no_groups | "No keys" >> beam.Map(lambda group, _: group[0], AsIter(even))
    check("empty main", no_keys, [])

    flattened = (odd | beam.Reshuffle(), no_keys, even) | beam.Flatten()
    check("flattened side", once | "Sort" >> beam.Map(lambda _, side: sorted(side), AsIter(flattened)), [[*range(20)]])
    runner.run_pipeline(pipeline, options)
assert statesampler.StateSampler is sampler
print(max(fetches.values()))
"""

STATE_AND_PUT_OFF_WORK = """
import sys
import apache_beam as beam
from apache_beam.io.restriction_trackers import OffsetRange, OffsetRestrictionTracker
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.testing.util import assert_that, equal_to
from tsheg.pipelines.local import local_runner

class Range(beam.RestrictionProvider):
    def initial_restriction(self, stop): return OffsetRange(0, stop)
    def create_tracker(self, restriction): return OffsetRestrictionTracker(restriction)
    def restriction_size(self, stop, restriction): return restriction.size()

class OneNumberAtATime(beam.DoFn):
    def process(self, stop, tracker=beam.DoFn.RestrictionParam(Range())):
        number = tracker.current_restriction().start
        if tracker.try_claim(number):
            yield stop, number
            tracker.defer_remainder()

options = PipelineOptions([])
with local_runner(options, int(sys.argv[1])) as runner:
    pipeline = beam.Pipeline(runner, options)
    batches = pipeline | beam.Create([2, 3]) | beam.ParDo(OneNumberAtATime()) | beam.GroupIntoBatches(9)
    assert_that(batches | beam.FlatMapTuple(lambda _, batch: batch), equal_to([0, 1, 0, 1, 2]))
    runner.run_pipeline(pipeline, options)
"""


@pytest.mark.parametrize(("workers", "repeats"), [(1, 0), (2, 0), (2, 1)])
def test_side_inputs_are_right_and_each_worker_fetches_one_once(workers, repeats):
    most_fetches = int(run_script(SIDE_INPUTS, workers, f"--direct_runner_bundle_repeat={repeats}"))
    assert 1 <= most_fetches <= workers * (1 + repeats)


@pytest.mark.parametrize("workers", [1, 2])
def test_timers_fire_and_work_that_was_put_off_is_done(workers):
    run_script(STATE_AND_PUT_OFF_WORK, workers)


def test_several_workers_give_the_same_rows_and_open_no_port(crawl, corpus, tmp_path):
    command = [*TSHEG, "build", crawl, "--output", tmp_path, "--workers", "3", "--direct_runner_bundle_repeat=1"]
    launcher = psutil.Popen(command)
    while not list(tmp_path.glob("_staging/parts/CleanDocuments/*.json")):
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


def test_inputs_come_back_from_among_beams_options():
    options, inputs = parse_beam_options(["a.txt", "--runner", "FlinkRunner", "b.txt", "--streaming", "c.txt"])
    assert (runner_name(options), inputs) == ("flink", ["a.txt", "b.txt", "c.txt"])


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--nonsense=secret", "has the option --nonsense$"),
        ("--direct_num", "has the option --direct_num$"),
        ("-h", "has the option -h$"),
        ("--direct_num_workers=many", "invalid int value"),
        ("--runner", "expected one argument"),
    ],
)
def test_a_wrong_beam_option_is_a_usage_error(argument, message):
    with pytest.raises(UsageError, match=message):
        parse_beam_options(["a.txt", argument])
