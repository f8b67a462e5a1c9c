"""Dense layers in NumPy, as Keras computes them, and the straight line that they correct."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from g21dash.checks import Array

_BLOCK = 2048  # rows at a time: few enough to stay in the processor's cache
_FITTED = 50_000  # rows that set a line

ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "silu": lambda x: x * expit(x),
    "elu": lambda x: np.maximum(x, np.expm1(np.minimum(x, 0))),
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "sigmoid": expit,
}


def forward(weights: Sequence[np.ndarray], activation: str, inputs: Array) -> np.ndarray:
    """The last layer's values. `weights` are the kernel and the bias of each layer in turn."""
    if len(inputs) > _BLOCK:
        blocks = np.array_split(inputs, len(inputs) // _BLOCK + 1)
        return np.concatenate([forward(weights, activation, block) for block in blocks])
    x = np.clip(inputs, -1e6, 1e6).astype("float32")
    for kernel, bias in zip(weights[:-2:2], weights[1:-2:2], strict=True):
        x = ACTIVATIONS[activation](x @ kernel + bias)
    return x @ weights[-2] + weights[-1]


def line_through(inputs: Array, targets: Array) -> tuple[Array, Array]:
    """The regression (I + 1, T) of targets (N, T) on inputs (N, I), and the scatter (T,) about it."""
    inputs, targets = inputs[:_FITTED], targets[:_FITTED]
    line = np.asarray(np.linalg.lstsq(np.c_[inputs, np.ones(len(inputs))], targets)[0], float)
    return line, np.maximum(np.std(targets - on_line(line, inputs), axis=0), 1e-12)


def on_line(line: Array, inputs: Array) -> Array:
    return inputs @ line[:-1] + line[-1]
