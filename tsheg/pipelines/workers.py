"""The local runner's worker processes. They speak to the launcher through pipes, so no port is opened."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import cast

from apache_beam.portability.api import beam_fn_api_pb2 as fn_api
from apache_beam.runners.worker import statesampler
from apache_beam.runners.worker.bundle_processor import BundleProcessor
from apache_beam.runners.worker.data_plane import InMemoryDataChannel, InMemoryDataChannelFactory

from tsheg.errors import TshegError
from tsheg.process import set_up_logging, tune_process

Encoded = tuple[str, bytes]
"""Encoded elements, and the transform that reads or wrote them."""
_BUNDLE = "bundle"


@dataclass(frozen=True)
class Bundle:
    """One worker's share of a stage, finished."""

    outputs: list[Encoded]
    response: bytes


class Workers:
    def __init__(self, processes: dict[Connection, BaseProcess]) -> None:
        self._processes = processes

    def run_stage(self, stage: fn_api.ProcessBundleDescriptor, elements: list[Encoded]) -> Iterator[Bundle]:
        """A worker asks for an element whenever it is free, so that none waits long for the others."""
        waiting, busy = iter(elements), list(self._processes)[: len(elements)]
        for pipe in busy:
            with self._talking_to(pipe):
                pipe.send(stage.SerializeToString())
        while busy:
            # An idle worker's pipe is watched too, for its death.
            for pipe in cast(list[Connection], wait(self._processes)):
                with self._talking_to(pipe):
                    if (message := pipe.recv()) is None:
                        pipe.send(next(waiting, None))
                        continue
                if isinstance(message, str):
                    raise RuntimeError(message)
                busy.remove(pipe)
                yield message

    @contextmanager
    def _talking_to(self, pipe: Connection) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError):
            process = self._processes[pipe]
            process.join(5)
            advice = "if memory ran out, lower --workers; the same command resumes the run"
            raise TshegError(f"a worker died (exit code {process.exitcode}); {advice}") from None


@contextmanager
def start_workers(count: int) -> Iterator[Workers]:
    # A fork inherits the imports, which take seconds. It is not safe beside another thread, such as an object store's.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork") if can_fork else multiprocessing.get_context("spawn")
    # A collection would write to every inherited object, and so copy it.
    gc.freeze()
    processes: dict[Connection, BaseProcess] = {}
    try:
        for number in range(count):
            ours, theirs = context.Pipe()
            with theirs, _ignoring_interrupts():
                process = context.Process(target=_serve, args=(theirs, number), daemon=True)
                process.start()
            processes[ours] = process
        yield Workers(processes)
    finally:
        for pipe, worker in processes.items():
            worker.kill()
            pipe.close()
        for worker in processes.values():
            worker.join()


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    """A worker inherits this from its first instant. The launcher handles Ctrl-C, for all."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _serve(pipe: Connection, number: int) -> None:
    threading.Thread(target=_exit_with, args=(multiprocessing.parent_process(),), daemon=True).start()
    set_up_logging()
    tune_process()
    end_stages_promptly()
    _see_own_gpu(number)
    try:
        while True:
            stage = fn_api.ProcessBundleDescriptor.FromString(pipe.recv())
            try:
                pipe.send(_run_bundle(stage, pipe))
            except Exception:
                pipe.send(traceback.format_exc())
    except (EOFError, OSError):
        os._exit(1)


def end_stages_promptly() -> None:
    """Each of the job's forty stages ends by waiting for Beam's profiler to wake, by default for up to 200 ms."""
    statesampler.StateSampler = partial(statesampler.StateSampler, sampling_period_ms=10)


def _exit_with(launcher: BaseProcess) -> None:
    launcher.join()
    os._exit(1)


def _see_own_gpu(number: int) -> None:
    """Each process on a GPU takes hundreds of MB of it. So a GPU serves one worker, and the rest use their cores."""
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    os.environ["CUDA_VISIBLE_DEVICES"] = str(number) if listed is None else "".join(listed.split(",")[number:][:1])


class _AskingChannel(InMemoryDataChannel):
    def __init__(self, pipe: Connection) -> None:
        super().__init__()
        self._pipe = pipe

    def input_elements(self, instruction_id: str, expected: Iterable[str]) -> Iterator[fn_api.Elements.Data]:
        while True:
            self._pipe.send(None)
            if (element := self._pipe.recv()) is None:
                return
            yield fn_api.Elements.Data(instruction_id=instruction_id, transform_id=element[0], data=element[1])


def _run_bundle(stage: fn_api.ProcessBundleDescriptor, pipe: Connection) -> Bundle:
    channel = _AskingChannel(pipe)
    # The job has no side inputs, state or timers, so it needs no state handler.
    processor = BundleProcessor(frozenset(), stage, None, InMemoryDataChannelFactory(channel))
    processor.process_bundle(_BUNDLE)
    response = fn_api.ProcessBundleResponse(monitoring_infos=processor.monitoring_infos())
    processor.shutdown()
    outputs = [(output.transform_id, output.data) for output in channel.inverse().input_elements(_BUNDLE, ())]
    return Bundle(outputs, response.SerializeToString())
