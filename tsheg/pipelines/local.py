"""Running a pipeline on this machine: Beam's in-process engine plans the stages and groups, and workers do the rest."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from apache_beam.coders.coder_impl import create_InputStream
from apache_beam.metrics.monitoring_infos import consolidate
from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions
from apache_beam.portability.api import beam_fn_api_pb2 as fn_api
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.runners.portability.fn_api_runner.execution import BundleContextManager, PartitionableBuffer

from tsheg.pipelines.workers import Encoded, Workers, end_stages_promptly, start_workers


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def local_runner(options: PipelineOptions, workers: int) -> Iterator[FnApiRunner]:
    """`DirectRunner` would first try to download Prism, so its engine is called by name."""
    direct = options.view_as(DirectOptions)
    direct.direct_num_workers, direct.direct_running_mode = 1, "in_memory"
    if workers == 1:
        end_stages_promptly()
        yield FnApiRunner()
        return
    with start_workers(workers) as started:
        yield _ParallelRunner(started)


class _ParallelRunner(FnApiRunner):
    """Beam's own workers each import it again, get a fixed share of a stage, and need ports open to the network."""

    def __init__(self, workers: Workers) -> None:
        super().__init__()
        self._workers = workers

    def _get_bundle_manager(self, context: BundleContextManager) -> "_ParallelStage":
        return _ParallelStage(context, self._workers)


class _ParallelStage:
    """Stands in for Beam's BundleManager."""

    def __init__(self, context: BundleContextManager, workers: Workers) -> None:
        self._context, self._workers = context, workers

    def process_bundle(
        self, inputs: Mapping[str, PartitionableBuffer], outputs: Mapping[str, bytes], *_: Any, dry_run: bool = False
    ) -> tuple[fn_api.InstructionResponse, list]:
        elements = [element for name, buffer in inputs.items() for element in self._elements(name, buffer)]
        reports = []
        for bundle in self._workers.run_stage(self._context.process_bundle_descriptor, elements):
            reports += fn_api.ProcessBundleResponse.FromString(bundle.response).monitoring_infos
            for name, data in () if dry_run else bundle.outputs:
                self._context.get_buffer(outputs[name], name).append(data)
        return fn_api.InstructionResponse(process_bundle={"monitoring_infos": consolidate(reports)}), []

    def _elements(self, name: str, buffer: PartitionableBuffer) -> Iterator[Encoded]:
        coder = self._context.get_input_coder_impl(name)
        for data in buffer:
            stream, start = create_InputStream(data), 0
            while stream.size():
                coder.decode_from_stream(stream, True)
                yield name, data[start : (start := len(data) - stream.size())]
