"""Running a pipeline on this machine's cores, with Beam's in-process engine and a watch over its workers."""

import os
import queue
import shlex
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import apache_beam as beam
import psutil
from apache_beam.options.pipeline_options import DirectOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.transforms.environments import SubprocessSDKEnvironment

from tsheg.errors import TshegError


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_locally(pipeline: beam.Pipeline, workers: int) -> beam.runners.runner.PipelineResult:
    """`DirectRunner` would first try to download Prism, so its engine is called by name."""
    direct = pipeline.options.view_as(DirectOptions)
    direct.direct_num_workers, direct.direct_running_mode = 1, "in_memory"
    if workers == 1:
        return FnApiRunner().run_pipeline(pipeline, pipeline.options)

    command = f"exec {shlex.quote(sys.executable)} -P -m tsheg.pipelines.local_worker {os.getpid()}"
    runner = FnApiRunner(SubprocessSDKEnvironment.from_command_string(command))
    direct.direct_num_workers = workers
    outcomes: queue.Queue[object] = queue.Queue()

    def run() -> None:
        try:
            outcomes.put(runner.run_pipeline(pipeline, pipeline.options))
        except Exception as error:
            outcomes.put(error)

    with _reporting_dead_workers(outcomes):
        threading.Thread(target=run, daemon=True).start()
        outcome = outcomes.get()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


@contextmanager
def _reporting_dead_workers(outcomes: "queue.Queue[object]") -> Iterator[None]:
    """Beam notices a dead worker in a thread that nothing waits for, and then hangs."""
    previous = threading.excepthook

    def report(failure: threading.ExceptHookArgs) -> None:
        if failure.thread and failure.thread.name == "run_worker":
            advice = "if memory ran out, lower --workers; the same command resumes the run"
            outcomes.put(TshegError(f"a worker died ({failure.exc_value}); {advice}"))

    threading.excepthook = report
    try:
        yield
    finally:
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                if "tsheg.pipelines.local_worker" in child.cmdline():
                    child.kill()
                    child.wait(5)
        for thread in threading.enumerate():
            if thread.name == "run_worker":
                thread.join(5)
        threading.excepthook = previous
