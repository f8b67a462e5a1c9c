"""The arithmetic of a trained network, in NumPy: spectra in, points or posteriors on the prior's unit scale out."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np

from g21dash.checks import Array
from g21dash.networks.config import TrainingConfig
from g21dash.networks.features import Features
from g21dash.networks.layers import forward
from g21dash.networks.mixture import Mixture, Targets
from g21dash.networks.rebuilder import Rebuilder


@dataclass(frozen=True)
class Estimator:
    """Preprocessing and weights.

    Attributes
    ----------
    features : the tuned recipe's input. For both recipes, they tell which spectra are unlike the training set.
    scaler : (2, inputs) mean and scale of the inputs.
    weights : kernel and bias of each layer in turn.
    targets : the tuned recipe's map to its posterior, or the (2, D) minimum and range of the paper's targets.
    rebuilder : the layers that give the signal's band, if any were trained.
    """

    config: TrainingConfig
    features: Features
    scaler: Array
    weights: list[np.ndarray]
    targets: Targets | Array
    rebuilder: Rebuilder | None = None

    def inputs(self, spectra: Array) -> tuple[Array, np.ndarray]:
        """What the first layer is fed for spectra (N, F), and why each row is unfamiliar ("" if it is not)."""
        features, misfit = self.features.transform(spectra)
        return self.scaled(features if self.config.is_tuned else spectra), self.features.unfamiliar(features, misfit)

    def scaled(self, raw: Array) -> Array:
        """The first layer's inputs for features, or for spectra under the paper's recipe."""
        return (raw - self.scaler[0]) / self.scaler[1]

    def outputs(self, inputs: Array) -> np.ndarray:
        """The last layer's values, as Keras computes them."""
        return forward(self.weights, self.config.activation, inputs)

    def posterior(self, inputs: Array) -> Mixture:
        if not isinstance(self.targets, Targets):
            raise ValueError("The paper's recipe gives point estimates only: use recipe 'tuned' for error bars")
        return Mixture(self.outputs(inputs), self.targets, self.targets.anchor(inputs))

    def point(self, inputs: Array) -> Array:
        """The best estimate, shape (N, D)."""
        if isinstance(self.targets, Targets):
            return self.posterior(inputs).mean()
        return self.targets[0] + self.targets[1] * self.outputs(inputs)

    def rebuilt(self, inputs: Array, freq_mhz: Array) -> tuple[Array, Array] | None:
        """`Rebuilder.quantiles`, if there is one."""
        return self.rebuilder.quantiles(inputs, self.config.activation, freq_mhz) if self.rebuilder else None

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {"scaler": self.scaler, **{f"weights.{i}": w for i, w in enumerate(self.weights)}}
        arrays |= {f"features.{f.name}": getattr(self.features, f.name) for f in fields(Features)[1:]}
        if self.rebuilder:
            arrays |= {f"rebuilder.{f.name}": getattr(self.rebuilder, f.name) for f in fields(Rebuilder)[:-1]}
            arrays |= {f"rebuilder.weights.{i}": w for i, w in enumerate(self.rebuilder.weights)}
        if isinstance(self.targets, Targets):
            return arrays | {f"targets.{f.name}": getattr(self.targets, f.name) for f in fields(Targets)}
        return arrays | {"targets": self.targets}

    @classmethod
    def from_arrays(cls, config: TrainingConfig, arrays: Mapping[str, np.ndarray]) -> "Estimator":
        layers, rebuilder = range(2 * len(config.layers) + 2), None
        if config.rebuild_epochs:
            stored = {f.name: arrays[f"rebuilder.{f.name}"] for f in fields(Rebuilder)[:-1]}
            rebuilder = Rebuilder(**stored, weights=[arrays[f"rebuilder.weights.{i}"] for i in layers])
        return cls(
            config,
            Features(config.model, *(arrays[f"features.{f.name}"] for f in fields(Features)[1:])),
            arrays["scaler"],
            [arrays[f"weights.{i}"] for i in layers],
            Targets(*(arrays[f"targets.{f.name}"] for f in fields(Targets))) if config.is_tuned else arrays["targets"],
            rebuilder,
        )
