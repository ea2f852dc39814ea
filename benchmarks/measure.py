"""Timing a command from outside, with the memory of all its processes. Pages that they share count in each."""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Run:
    wall: float
    cpu: float
    peak_gb: float
    shuffled: int
    stages: dict[str, float]


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_build(crawl: object, *options: str) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        return measure([sys.executable, "-m", "tsheg", "build", str(crawl), "--output", folder, *options])


def measure(command: list[str], environment: Mapping[str, str] = os.environ, folder: str | None = None) -> Run:
    with tempfile.TemporaryFile("w+") as log:
        start, cpu, peak = time.monotonic(), _children_cpu(), 0
        debugging = {**environment, "TSHEG_DEBUG": "1"}
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=log, env=debugging, cwd=folder)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
            time.sleep(0.1)
        wall, cpu = time.monotonic() - start, _children_cpu() - cpu
        log.seek(0)
        text = log.read()
    if process.returncode:
        raise RuntimeError(text[-2000:])
    stages = {
        name: float(seconds) for name, seconds in re.findall(r"^([\w ]+) took ([\d.]+) CPU-seconds", text, re.MULTILINE)
    }
    shuffled = sum(map(int, re.findall(r"shuffled (\d+) bytes", text)))
    return Run(wall, cpu, peak / 1e9, shuffled, stages)
