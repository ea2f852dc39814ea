"""tsheg's local runner beside Beam's own multi-process mode, each with two workers, on the real job.

    unshare --net sh -c 'ip link set lo up && python benchmarks/runners.py [INPUT] [--rounds N]'

Beam's mode opens ports on every interface, and whoever reaches them can feed the job. So run this as shown, in a
network namespace that has only loopback (add --map-root-user unless you are root).

It measures three things: the wall time on the news, whether the launcher ends within 60 s after one of its workers is
killed (as it starts, and mid-job), and the addresses that the launcher and its workers listen on. A shared machine's
speed drifts, so the runners take turns, and the median time is shown.
"""

import argparse
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import apache_beam as beam
import psutil
from apache_beam.portability.api import beam_provision_api_pb2
from apache_beam.runners.portability.fn_api_runner.fn_runner import ExtendedProvisionInfo, FnApiRunner
from measure import measure
from shared_data import DATA, print_table

from tsheg.pipelines.claim import claim
from tsheg.pipelines.job import plan_job
from tsheg.pipelines.local import local_runner
from tsheg.pipelines.options import parse_beam_options
from tsheg.pipelines.publish import Publish
from tsheg.process import set_up_logging, tune_process

WORKERS = 2
PATIENCE_SECONDS = 60
RUNNERS = {"tsheg": "tsheg's local runner", "beam": "Beam's `multi_processing`"}


def launch(runner_name: str, crawl: str, folder: str) -> None:
    """Build a corpus, with this process as the launcher."""
    set_up_logging()
    tune_process()
    job = plan_job("build", [crawl], f"{folder}/corpus", None, {}, [], "cpu", False)
    os.mkdir(f"{folder}/spill")
    flags = [f"--spill_folder={folder}/spill"]

    def run_on(runner: FnApiRunner) -> None:
        with claim(job.output, job.run_id, "launcher"):
            pipeline = beam.Pipeline(runner, options)
            job.stages(pipeline) | Publish(job)
            runner.run_pipeline(pipeline, options)

    if runner_name == "tsheg":
        options, _ = parse_beam_options(flags)
        with local_runner(options, WORKERS) as runner:
            run_on(runner)
    else:
        mode = ["--direct_running_mode=multi_processing", f"--direct_num_workers={WORKERS}"]
        options, _ = parse_beam_options(flags + mode)
        # Beam's workers never call tune_process(), so they get its settings for malloc from the environment.
        os.environ.update(MALLOC_MMAP_THRESHOLD_=str(32 << 20), MALLOC_TRIM_THRESHOLD_=str(128 << 20))
        # They get no options unless they are provisioned. The mode is left out, as 2 would reach them as "2.0".
        worker_options, _ = parse_beam_options(flags)
        provision = beam_provision_api_pb2.ProvisionInfo(pipeline_options=worker_options.to_runner_api())
        run_on(FnApiRunner(provision_info=ExtendedProvisionInfo(provision)))


def launch_command(runner_name: str, crawl: str, folder: str) -> list[str]:
    return [sys.executable, __file__, crawl, "--launch", runner_name, folder]


def wall_seconds(runner_name: str, crawl: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return measure(launch_command(runner_name, crawl, folder)).wall


def has_written(folder: str) -> bool:
    return any(name.endswith((".arrow", ".parquet")) for _, _, names in os.walk(folder) for name in names)


def wait_for_workers(launcher: psutil.Popen, folder: str, mid_job: bool) -> list[psutil.Process]:
    """The worker processes: as soon as they exist, or once the job has written something."""
    while launcher.poll() is None:
        with suppress(psutil.NoSuchProcess):
            # Beam starts each worker through a shell, which is not a worker.
            workers = [child for child in launcher.children(recursive=True) if child.exe() == launcher.exe()]
            if len(workers) == WORKERS and (has_written(folder) or not mid_job):
                return workers
        time.sleep(0.02)
    raise RuntimeError(f"the launcher ended too soon, with status {launcher.returncode}")


def listening_addresses(processes: list[psutil.Process]) -> str:
    sockets = [socket for process in processes for socket in process.net_connections()]
    hosts = [socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN]
    return ", ".join(f"{hosts.count(host)} ports on `{host}`" for host in sorted(set(hosts))) or "nothing"


def inspect_and_kill_a_worker(runner_name: str, crawl: str, mid_job: bool) -> tuple[str, str]:
    """What the launcher does after the kill, and what the job listened on before it."""
    with tempfile.TemporaryDirectory() as folder:
        command = launch_command(runner_name, crawl, folder)
        launcher = psutil.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True)
        try:
            workers = wait_for_workers(launcher, folder, mid_job)
            addresses = listening_addresses([launcher, *workers])
            workers[0].kill()
            killed_at = time.monotonic()
            try:
                status = launcher.wait(PATIENCE_SECONDS)
            except psutil.TimeoutExpired:
                return f"still runs after {PATIENCE_SECONDS} s", addresses
            return f"ends in {time.monotonic() - killed_at:.1f} s with status {status}", addresses
        finally:
            # The launcher leads a process group of its own, which holds all its workers.
            with suppress(ProcessLookupError):
                os.killpg(launcher.pid, signal.SIGKILL)
            launcher.wait()


def compare(crawl: str, rounds: int) -> None:
    # Every launcher and worker inherits the environment variables that this sets, before it imports numpy.
    tune_process()
    times = [{name: wall_seconds(name, crawl) for name in RUNNERS} for _ in range(rounds)]
    rows = []
    for name, label in RUNNERS.items():
        killed_at_start, _ = inspect_and_kill_a_worker(name, crawl, mid_job=False)
        killed_mid_job, addresses = inspect_and_kill_a_worker(name, crawl, mid_job=True)
        wall = statistics.median(each[name] for each in times)
        rows.append([label, wall, killed_at_start, killed_mid_job, addresses])
    print_table(["Runner", "Wall seconds", "A worker is killed as it starts", "Or mid-job", "Listens on"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("input", nargs="?", default=str(DATA / "news"))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--launch", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.launch:
        launch(arguments.launch[0], arguments.input, arguments.launch[1])
    else:
        compare(arguments.input, arguments.rounds)
