import ctypes
import importlib.metadata
from types import SimpleNamespace

import pytest
import torch

from tsheg.errors import TshegError
from tsheg.models.device import choose_device

NO_DEVICE = 100


@pytest.mark.parametrize(
    ("build", "driver_status", "torch_finds_gpu", "chosen"),
    [
        ("2.6.0", 0, True, "cuda"),
        ("2.6.0", NO_DEVICE, False, "cpu"),
        ("2.6.0+cpu", 0, False, "cpu"),
        ("2.6.0+rocm6.2", NO_DEVICE, True, "cuda"),
    ],
)
def test_auto_takes_any_gpu_that_torch_can_use(monkeypatch, build, driver_status, torch_finds_gpu, chosen):
    monkeypatch.setattr(importlib.metadata, "version", lambda _: build)
    monkeypatch.setattr(ctypes, "CDLL", lambda _: SimpleNamespace(cuInit=lambda _: driver_status))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: torch_finds_gpu)
    assert choose_device("auto") == chosen and choose_device("cpu") == "cpu"


def test_cuda_without_a_gpu_is_an_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(TshegError, match="finds no GPU"):
        choose_device("cuda")
