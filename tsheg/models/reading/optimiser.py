"""The training loop of every LSTM. This needs torch."""

import logging
from collections.abc import Callable, Iterable

import numpy as np
import torch
from torch import Tensor, nn

log = logging.getLogger(__name__)

_WARM_UP_STEPS = 50


def fast_arithmetic() -> torch.autocast:
    """bfloat16 on a CPU that has instructions for it, where it more than doubles an LSTM's speed."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def optimise(
    name: str, parameters: Iterable[nn.Parameter], loss: Callable[[int], Tensor], steps: int, rate: float
) -> None:
    """Lower `loss(step)` with AdamW, at a rate that falls to nothing."""
    parameters = list(parameters)
    optimiser = torch.optim.AdamW(parameters, rate, weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / _WARM_UP_STEPS, 1 - step / steps)
    )
    recent = []
    # Vanishing gradients would otherwise slow an LSTM several times over.
    torch.set_flush_denormal(True)
    for step in range(steps):
        optimiser.zero_grad()
        with fast_arithmetic():
            value = loss(step)
        value.backward()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
        schedule.step()
        recent.append(value.item())
        if (step + 1) * 10 // steps > step * 10 // steps:
            log.info("%s: step %d of %d, loss %.4f", name, step + 1, steps, np.mean(recent))
            recent.clear()
    torch.set_flush_denormal(False)
