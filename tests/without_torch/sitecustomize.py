"""On PYTHONPATH, makes each process look like the base install: torch is neither importable nor listed."""

import runpy
import sys
from importlib.machinery import PathFinder
from pathlib import Path


class _PathFinderWithoutTorch(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name == "torch" else super().find_spec(name, path, target)

    @classmethod
    def find_distributions(cls, *arguments, **options):
        return (found for found in super().find_distributions(*arguments, **options) if found.name != "torch")


sys.meta_path[sys.meta_path.index(PathFinder)] = _PathFinderWithoutTorch
# Python loads only one sitecustomize, and the tests' guard against the network is in the other.
runpy.run_path(str(Path(__file__).parents[1] / "offline" / "sitecustomize.py"))
