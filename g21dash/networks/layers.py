"""Dense layers in NumPy, as Keras computes them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from g21dash.checks import Array

ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "silu": lambda x: x * expit(x),
    "elu": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "sigmoid": expit,
}


def forward(weights: Sequence[np.ndarray], activation: str, inputs: Array) -> np.ndarray:
    """The last layer's values. `weights` are the kernel and the bias of each layer in turn."""
    x = np.clip(inputs, -1e6, 1e6).astype("float32")
    for kernel, bias in zip(weights[:-2:2], weights[1:-2:2], strict=True):
        x = ACTIVATIONS[activation](x @ kernel + bias)
    return x @ weights[-2] + weights[-1]
