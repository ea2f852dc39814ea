"""What the benchmarks share. They read ../shared/data, or the folder in TSHEG_DATA."""

import importlib
import os
import subprocess
import sys
from pathlib import Path
from types import ModuleType

from tsheg.formats.lines import json_rows

DATA = Path(os.environ.get("TSHEG_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")


def rows(path: Path) -> list[dict]:
    return list(json_rows(str(path), dict))


def news(pattern: str = "*") -> list[dict]:
    return [row for path in sorted(DATA.glob(f"news/{pattern}.jsonl.gz")) for row in rows(path)]


def training_module(name: str) -> ModuleType:
    """A script of training/, which has the project's own labels."""
    sys.path.append(str(Path(__file__).resolve().parents[1] / "training"))
    return importlib.import_module(name)


def run_tsheg(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "tsheg", *map(str, arguments)], check=True, capture_output=True)


def print_table(header: list[str], body: list[list]) -> None:
    for row in [header, ["---"] * len(header), *body]:
        print("| " + " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
    print(flush=True)
