"""Putting a staged corpus in place of the old one, in steps that can be repeated after a crash."""

import json
from concurrent.futures import ThreadPoolExecutor

from tsheg.errors import TshegError
from tsheg.formats import storage
from tsheg.formats.corpus import MANIFEST, SCHEMAS, STAGING, present_files
from tsheg.formats.urls import redact

_THREADS = 16


def _journal(output: str) -> str:
    return f"{output}/{STAGING}/swap.json"


def begin_swap(output: str, moves: dict[str, str], manifest: str) -> None:
    """Record the swap. `moves` gives the staged file of each name in the corpus."""
    with ThreadPoolExecutor(_THREADS) as pool:
        if not all(pool.map(storage.exists, moves.values())):
            raise TshegError(f"{redact(output)}: staged files were removed during the run; run the command again")
    relative = {name: path.removeprefix(f"{output}/") for name, path in moves.items()}
    storage.write(_journal(output), json.dumps({"moves": relative, "manifest": manifest}).encode())


def is_swapping(output: str) -> bool:
    return storage.exists(_journal(output))


def finish_swap(output: str) -> None:
    """Carry out the recorded swap, from wherever it stopped. No manifest stands beside a mixture of files."""
    journal = json.loads(storage.read(_journal(output)))
    if journal:
        _replace_files(output, journal["moves"], journal["manifest"])
    for name in storage.names_in(f"{output}/{STAGING}"):
        if name not in ("claims", "swap.json"):
            storage.remove(f"{output}/{STAGING}/{name}")
    storage.remove(_journal(output))


def _replace_files(output: str, moves: dict[str, str], manifest: str) -> None:
    def move(name: str) -> None:
        if storage.exists(f"{output}/{moves[name]}"):
            storage.move(f"{output}/{moves[name]}", f"{output}/{name}")
        elif not storage.exists(f"{output}/{name}"):
            raise TshegError(f"{redact(output)}: {name} is missing; remove {STAGING}/ and build with --overwrite")

    storage.remove(f"{output}/{MANIFEST}")
    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(storage.remove, (f"{output}/{name}" for name in present_files(output) if name not in moves)))
        storage.remove_empty_folders(*(f"{output}/{table}" for table in SCHEMAS))
        list(pool.map(move, moves))
    storage.write(f"{output}/{STAGING}/{MANIFEST}", manifest.encode())
    storage.move(f"{output}/{STAGING}/{MANIFEST}", f"{output}/{MANIFEST}")


def discard_staging(output: str) -> None:
    """As an empty swap: half-removed parts would have receipts for files that are gone."""
    storage.write(_journal(output), b"{}")
    finish_swap(output)
