"""Progress, read off the checkpoints on storage, so that it works on any runner."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tsheg.formats import storage

log = logging.getLogger(__name__)

# `Resumable` leaves a JSON file for each finished batch, in a folder with the stage's name.
_STAGES = {
    "CleanDocuments": "cleaned",
    "SplitSentences": "split",
    "LabelRoles": "given roles",
    "SegmentWords": "segmented",
    "PackSequences": "packed",
}


def _describe(folder: str) -> str:
    done = {
        label: sum(name.endswith(".json") for name in storage.names_in(f"{folder}/{stage}"))
        for stage, label in _STAGES.items()
    }
    return ", ".join(f"{count} {label}" for label, count in done.items() if count)


@contextmanager
def reporting_progress(folder: str) -> Iterator[None]:
    finished, start = threading.Event(), time.monotonic()

    def watch() -> None:
        last = ""
        # Ever less often, as a long job's folders are slow to list.
        while not finished.wait(min(2 + (time.monotonic() - start) / 20, 120)):
            with suppress(OSError):
                if (state := _describe(folder)) and state != last:
                    log.info("%4.0f s  batches: %s", time.monotonic() - start, last := state)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
