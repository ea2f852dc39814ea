"""Launching a job on the runner that its options name."""

import logging
import math
import os
import re
import signal
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import apache_beam as beam
from apache_beam.metrics import MetricsFilter
from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions
from apache_beam.runners.runner import PipelineRunner, PipelineState, create_runner

import tsheg
from tsheg.errors import TshegError, UsageError
from tsheg.formats import staging, storage
from tsheg.formats.corpus import read_manifest
from tsheg.formats.listing import InputFile, describe_inputs
from tsheg.formats.urls import redact
from tsheg.models.device import device_for_workers
from tsheg.pipelines import dataflow, flink
from tsheg.pipelines.claim import claim
from tsheg.pipelines.job import Job
from tsheg.pipelines.local import local_runner, usable_cores
from tsheg.pipelines.options import runner_name
from tsheg.pipelines.progress import reporting_progress
from tsheg.pipelines.publish import Publish, check_replaceable, is_result_of
from tsheg.pipelines.swap import finish_swap, is_swapping
from tsheg.transforms.metrics import NAMESPACE, SHUFFLED_BYTES
from tsheg.transforms.shuffle import ShuffleOptions

log = logging.getLogger(__name__)

# Less text than this does not repay a worker's start.
_BYTES_PER_WORKER = 4 << 20
_ASSUMED_CLUSTER_WORKERS = 8
_LAST_EXCEPTION = re.compile(
    r"^(?:Caused by: )?([\w.]*(?:Error|Exception)|[\w.]+(?=: .* \[while running )): (.+)$", re.MULTILINE
)


def run(job: Job, options: PipelineOptions, workers: int | None = None) -> dict[str, Any] | None:
    """Run the job to its end and return the manifest; or None, if the options ask only for a template or a dry run."""
    # Opens every model, so that a wrong one fails here and not on a worker.
    job.recipe()
    _check_output_path(job)
    runner = runner_name(options)
    job = replace(job, workers=workers or _ASSUMED_CLUSTER_WORKERS)
    if runner == "dataflow":
        with dataflow.configured(job, options, workers):
            if dataflow.is_detached(options):
                _submit(job, options)
                return None
            return _run_elsewhere(job, options)
    if runner == "flink":
        flink.configure(options, workers)
    return _run_here(job, options, workers) if runner == "local" else _run_elsewhere(job, options)


def _run_elsewhere(job: Job, options: PipelineOptions) -> dict[str, Any] | None:
    files = job.list_files()
    job = job.for_files(files)
    return _run_unless_done(job, files, lambda: _wait_for(_submit(job, options)))


def _run_here(job: Job, options: PipelineOptions, workers: int | None) -> dict[str, Any] | None:
    files = job.list_files()
    job = replace(job.for_files(files), workers=workers or _default_workers(options, files))
    # First, as a process cannot fork once it has started a thread or asked for the GPU.
    with local_runner(options, job.workers) as runner:
        job = replace(job, device=device_for_workers(job.device))
        return _run_unless_done(job, files, lambda: _run_with_spill(job, options, runner))


def _run_unless_done(job: Job, files: list[InputFile], run_stages: Callable[[], None]) -> dict[str, Any] | None:
    # A missing file fails here and not on a worker.
    job.excluded_files()
    with claim(job.output, job.run_id, "launcher"):
        if is_swapping(job.output):
            finish_swap(job.output)
        if (manifest := read_manifest(job.output)) and is_result_of(manifest, job, describe_inputs(files)):
            if manifest["tsheg_version"] == tsheg.__version__:
                log.info("the corpus is up to date")
            else:
                log.info("tsheg %s built this corpus; --overwrite builds it again", manifest["tsheg_version"])
            return manifest
        check_replaceable(job)
        log.info("input files: %d (%.1f MB)", len(files), sum(file.size for file in files) / 1e6)
        if storage.names_in(job.work_folder):
            log.info("resuming: batches that an earlier run finished are not done again")
        with reporting_progress(job.work_folder), _keeping_interrupts(), _plain_errors():
            run_stages()
    return read_manifest(job.output)


def _wait_for(result: Any) -> None:
    try:
        state = result.wait_until_finish()
    except KeyboardInterrupt:
        # The job must not outlive the claim.
        result.cancel()
        raise
    if state != PipelineState.DONE:
        raise TshegError(f"the job ended in the state {state}; the same command resumes it")


def _check_output_path(job: Job) -> None:
    if storage.is_local(job.output) and os.path.isfile(job.output):
        raise TshegError(f"{job.output}: the output must be a folder, and this is a file")
    for path in job.inputs:
        if f"{_resolved(path)}/".startswith(f"{_resolved(job.output)}/"):
            raise UsageError(f"{redact(path)}: an input cannot lie in the output folder; choose another --output")


def _resolved(path: str) -> str:
    return os.path.realpath(path) if storage.is_local(path) else path


def _default_workers(options: PipelineOptions, files: list[InputFile]) -> int:
    if (asked := options.view_as(DirectOptions).direct_num_workers) > 1:
        return asked
    return max(1, min(usable_cores(), math.ceil(sum(file.estimated_text_bytes for file in files) / _BYTES_PER_WORKER)))


def _pipeline(job: Job, options: PipelineOptions, runner: PipelineRunner) -> beam.Pipeline:
    pipeline = beam.Pipeline(runner, options)
    job.stages(pipeline) | Publish(job)
    return pipeline


def _submit(job: Job, options: PipelineOptions) -> Any:
    try:
        pipeline = _pipeline(job, options, create_runner(options.get_all_options()["runner"]))
    except ValueError as error:
        raise UsageError(" ".join(str(error).split())) from error
    return pipeline.run()


def _run_with_spill(job: Job, options: PipelineOptions, runner: PipelineRunner) -> None:
    with _spill_folder(job) as spill:
        options.view_as(ShuffleOptions).spill_folder = spill
        result = runner.run_pipeline(_pipeline(job, options, runner), options)
    totals: Counter[str] = Counter()
    for counter in result.metrics().query(MetricsFilter().with_namespace(NAMESPACE))["counters"]:
        totals[counter.key.metric.name] += counter.committed
    log.debug("shuffled %d bytes", totals.pop(SHUFFLED_BYTES, 0))
    for stage, microseconds in totals.most_common():
        log.debug("%s took %.2f CPU-seconds", stage, microseconds / 1e6)


@contextmanager
def _spill_folder(job: Job) -> Iterator[str]:
    """Beside the output if possible: /tmp is often small, or in memory."""
    if not storage.is_local(job.output):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            yield folder
        return
    staging.clear(job.output, "shuffle")
    folder = f"{job.output}/{staging.STAGING}/shuffle/{job.run_id}"
    os.makedirs(folder)
    try:
        yield folder
    finally:
        staging.clear(job.output, "shuffle")


@contextmanager
def _keeping_interrupts() -> Iterator[None]:
    """Ctrl-C inside a stage comes out of Beam, or of a library under it, as some other exception."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        interrupted.set()
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except Exception as error:
        if interrupted.is_set():
            raise KeyboardInterrupt from error
        raise
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def _plain_errors() -> Iterator[None]:
    """A worker's exception arrives as the text of its traceback."""
    try:
        yield
    except UsageError:
        raise
    except Exception as error:
        in_traceback = _LAST_EXCEPTION.findall(str(error))
        kind, message = in_traceback[-1] if in_traceback else (type(error).__name__, str(error))
        message = message.partition(" [while running ")[0]
        raise TshegError(message if kind.endswith("TshegError") else f"the job failed: {kind}: {message}") from error
