"""The arithmetic of a trained network, in NumPy: spectra in, points or posteriors on the prior's unit scale out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy.special import expit

from g21dash.checks import Array
from g21dash.networks.config import TrainingConfig
from g21dash.networks.features import Features
from g21dash.networks.mixture import Mixture, Targets

_ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "silu": lambda x: x * expit(x),
    "elu": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "sigmoid": expit,
}


@dataclass(frozen=True)
class Estimator:
    """Preprocessing and weights.

    Attributes
    ----------
    features : the tuned recipe's input. For both recipes, they tell which spectra are unlike the training set.
    scaler : (2, inputs) mean and scale of the inputs.
    weights : kernel and bias of each layer in turn.
    targets : the tuned recipe's map to its posterior, or the (2, D) minimum and range of the paper's targets.
    """

    config: TrainingConfig
    features: Features
    scaler: Array
    weights: list[np.ndarray]
    targets: Targets | Array

    def inputs(self, spectra: Array) -> tuple[Array, np.ndarray]:
        """What the first layer is fed for spectra (N, F), and why each row is unfamiliar ("" if it is not)."""
        features, misfit = self.features.transform(spectra)
        return self.scaled(features if self.config.is_tuned else spectra), self.features.unfamiliar(features, misfit)

    def scaled(self, raw: Array) -> Array:
        """The first layer's inputs for features, or for spectra under the paper's recipe."""
        return (raw - self.scaler[0]) / self.scaler[1]

    def outputs(self, inputs: Array) -> np.ndarray:
        """The last layer's values, as Keras computes them."""
        x = np.clip(inputs, -1e6, 1e6).astype("float32")
        for kernel, bias in zip(self.weights[:-2:2], self.weights[1:-2:2], strict=True):
            x = _ACTIVATIONS[self.config.activation](x @ kernel + bias)
        return x @ self.weights[-2] + self.weights[-1]

    def posterior(self, inputs: Array) -> Mixture:
        if not isinstance(self.targets, Targets):
            raise ValueError("The paper's recipe gives point estimates only: use recipe 'tuned' for error bars")
        return Mixture(self.outputs(inputs), self.targets, self.targets.anchor(inputs))

    def point(self, inputs: Array) -> Array:
        """The best estimate, shape (N, D)."""
        if isinstance(self.targets, Targets):
            return self.posterior(inputs).mean()
        return self.targets[0] + self.targets[1] * self.outputs(inputs)

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {"scaler": self.scaler, **{f"weights.{i}": w for i, w in enumerate(self.weights)}}
        arrays |= {f"features.{f.name}": getattr(self.features, f.name) for f in fields(Features)[1:]}
        if isinstance(self.targets, Targets):
            return arrays | {f"targets.{f.name}": getattr(self.targets, f.name) for f in fields(Targets)}
        return arrays | {"targets": self.targets}

    @classmethod
    def from_arrays(cls, config: TrainingConfig, arrays: Mapping[str, np.ndarray]) -> "Estimator":
        return cls(
            config,
            Features(config.model, *(arrays[f"features.{f.name}"] for f in fields(Features)[1:])),
            arrays["scaler"],
            [arrays[f"weights.{i}"] for i in range(2 * len(config.layers) + 2)],
            Targets(*(arrays[f"targets.{f.name}"] for f in fields(Targets))) if config.is_tuned else arrays["targets"],
        )
