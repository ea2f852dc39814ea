"""Logits to probabilities, and back."""

import math

import numpy as np


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits.astype(float)))


def logit(probability: float) -> float:
    """It stays finite at 0 and 1."""
    probability = min(max(probability, 1e-9), 1 - 1e-9)
    return math.log(probability / (1 - probability))
