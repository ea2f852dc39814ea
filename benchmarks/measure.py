"""Timing one `tsheg build` from outside, with the memory of all its processes."""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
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
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        command = [sys.executable, "-m", "tsheg", "build", str(crawl), "--output", folder, *options]
        start, cpu, peak = time.monotonic(), _children_cpu(), 0
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=log, env=os.environ | {"TSHEG_DEBUG": "1"})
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
        name: float(seconds) for name, seconds in re.findall(r"^(\w+) took ([\d.]+) CPU-seconds", text, re.MULTILINE)
    }
    stages["start-up, Beam and the rest"] = cpu - sum(stages.values())
    return Run(wall, cpu, peak / 1e9, int(re.search(r"shuffled (\d+) bytes", text)[1]), stages)
