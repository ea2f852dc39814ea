"""A worker process of the local runner: Beam's own, but it dies with its launcher."""

import os
import signal
import sys
import threading
import time

from tsheg.process import tune_process


def _exit_without(launcher: int) -> None:
    while os.getppid() == launcher:
        time.sleep(0.2)
    os._exit(1)


def _report_unless_orphaned(failure: threading.ExceptHookArgs) -> None:
    """A killed launcher breaks every connection. The pause lets this worker exit before it reports that."""
    time.sleep(1)
    threading.__excepthook__(failure)


def main() -> None:
    tune_process()
    threading.excepthook = _report_unless_orphaned
    threading.Thread(target=_exit_without, args=(int(sys.argv[1]),), daemon=True).start()
    # The launcher handles Ctrl-C, for all.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    from apache_beam.runners.worker import sdk_worker_main

    sdk_worker_main.main([])
    # Tearing down torch and Beam takes a second, and everything is written.
    os._exit(0)


if __name__ == "__main__":
    main()
