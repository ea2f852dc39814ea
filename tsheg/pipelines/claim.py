"""One live run to an output folder, on stores that have no locks."""

import json
import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from tsheg.errors import TshegError
from tsheg.formats import storage
from tsheg.formats.staging import STAGING, is_staged
from tsheg.formats.urls import redact

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 3.0
_MISSED_BEATS = 5


def _this_machine() -> list[object]:
    """Containers can share a host name, but not their first process."""
    return [socket.gethostname(), round(psutil.Process(psutil.pids()[0]).create_time())]


def _is_running(process: int, started: float) -> bool:
    try:
        found = psutil.Process(process)
        return abs(found.create_time() - started) < 2 and found.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _is_live(path: str) -> bool:
    """Ask the system about a run on this machine. Watch the heartbeat of one elsewhere, as clocks may differ."""
    content = storage.read_if_there(path)
    if content is None:
        return False
    holder = json.loads(content)
    if holder["machine"] == _this_machine():
        return _is_running(holder["process"], holder["started"])
    log.info("waiting to see whether the run on %s is still alive", holder["machine"][0])
    for _ in range(_MISSED_BEATS):
        time.sleep(HEARTBEAT_SECONDS)
        if (later := storage.read_if_there(path)) != content:
            return later is not None
    return False


@contextmanager
def claim(output: str, run_id: str, role: str) -> Iterator[None]:
    """Write our own file, then look for others': of two runs that start at once, at least one sees the other."""
    folder = f"{output}/{STAGING}/claims"
    own = f"{folder}/{run_id}.{role}.json"
    process = psutil.Process()
    holder = {"machine": _this_machine(), "process": process.pid, "started": process.create_time()}
    released = threading.Event()

    def write() -> None:
        storage.write(own, json.dumps(holder | {"beat": time.time()}).encode())

    def keep_beating() -> None:
        while not released.wait(HEARTBEAT_SECONDS):
            # A missed beat is harmless, and a full disk is reported by the job.
            with suppress(TshegError, OSError):
                write()

    write()
    heart = threading.Thread(target=keep_beating, daemon=True)
    heart.start()
    try:
        for name in storage.names_in(folder):
            if name.endswith(".json") and is_staged(f"{folder}/{name}") and not name.startswith(run_id):
                # When two start together, the one whose id sorts first gives the other a moment to withdraw.
                if _is_live(f"{folder}/{name}") and (name < run_id or _is_still_live(f"{folder}/{name}")):
                    raise TshegError(f"{redact(output)}: another run is writing to this folder")
                storage.remove(f"{folder}/{name}")
        yield
    finally:
        released.set()
        heart.join()
        storage.remove(own)
        storage.remove_empty_folders(folder, f"{output}/{STAGING}")


def _is_still_live(path: str) -> bool:
    time.sleep(1)
    return _is_live(path)
