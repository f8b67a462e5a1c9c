"""The arithmetic of a trained network, in NumPy: spectra in, points or posteriors on the prior's unit scale out."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np

from g21dash.checks import Array
from g21dash.networks import dataset
from g21dash.networks.config import TrainingConfig
from g21dash.networks.features import Features
from g21dash.networks.guess import Guess, guessed
from g21dash.networks.layers import forward
from g21dash.networks.mixture import Mixture, Targets
from g21dash.networks.rebuilder import Rebuilder
from g21dash.networks.stand_in import StandIn
from g21dash.physics.forward import ForwardModel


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
    guesses : each adds to the inputs of the next, and the last one to those of `weights` and `rebuilder`.
    """

    config: TrainingConfig
    features: Features
    scaler: Array
    weights: list[np.ndarray]
    targets: Targets | Array
    rebuilder: Rebuilder | None = None
    guesses: tuple[Guess, ...] = ()

    def inputs(self, spectra: Array) -> tuple[Array, np.ndarray]:
        """What the first layer is fed for spectra (N, F), and why each row is unfamiliar ("" if it is not)."""
        features, misfit = self.features.transform(spectra)
        inputs = self.completed(features if self.config.is_tuned else spectra, StandIn(self.features))
        return inputs, self.features.unfamiliar(features, misfit)

    def scaled(self, raw: Array) -> Array:
        """Standardised features, or spectra under the paper's recipe."""
        return (raw - self.scaler[0]) / self.scaler[1]

    def completed(self, raw: Array, source: ForwardModel | StandIn) -> Array:
        """The first layer's inputs for what came from `source`: `scaled`, and extended by each guess in turn."""
        inputs = scaled = self.scaled(raw)
        for guess in self.guesses:
            inputs = guess.extended(scaled, inputs, self.config.activation, partial(self.noiseless, source))
        return inputs

    def noiseless(self, source: ForwardModel | StandIn, cube: Array) -> Array:
        """What `source` gives without noise at points of the unit cube, `scaled`."""
        return self.scaled(dataset.simulate(source, cube, None, np.random.default_rng(0)))

    def guess(self, inputs: Array) -> Array | None:
        """The last guess, on the unit cube, if any was made."""
        return guessed(inputs, len(self.config.model.parameters)) if self.guesses else None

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
        if not self.rebuilder:
            return None
        return self.rebuilder.quantiles(inputs, self.config.activation, self.config.model, self.guess(inputs), freq_mhz)

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {"scaler": self.scaler, **{f"weights.{i}": w for i, w in enumerate(self.weights)}}
        arrays |= {f"features.{f.name}": getattr(self.features, f.name) for f in fields(Features)[1:]}
        helpers = {"rebuilder": self.rebuilder} if self.rebuilder else {}
        for name, helper in (helpers | {f"guess{i}": guess for i, guess in enumerate(self.guesses)}).items():
            arrays |= {f"{name}.{f.name}": getattr(helper, f.name) for f in fields(helper)[:-1]}
            arrays |= {f"{name}.weights.{i}": w for i, w in enumerate(helper.weights)}
        if isinstance(self.targets, Targets):
            return arrays | {f"targets.{f.name}": getattr(self.targets, f.name) for f in fields(Targets)}
        return arrays | {"targets": self.targets}

    @classmethod
    def from_arrays(cls, config: TrainingConfig, arrays: Mapping[str, np.ndarray]) -> "Estimator":
        def weights(prefix: str) -> list[np.ndarray]:
            return [arrays[f"{prefix}weights.{i}"] for i in range(2 * len(config.layers) + 2)]

        def helper(kind: Any, prefix: str) -> Any:
            return kind(*(arrays[prefix + f.name] for f in fields(kind)[:-1]), weights(prefix))

        return cls(
            config,
            Features(config.model, *(arrays[f"features.{f.name}"] for f in fields(Features)[1:])),
            arrays["scaler"],
            weights(""),
            Targets(*(arrays[f"targets.{f.name}"] for f in fields(Targets))) if config.is_tuned else arrays["targets"],
            helper(Rebuilder, "rebuilder.") if config.rebuild_epochs else None,
            tuple(helper(Guess, f"guess{i}.") for i in range(config.guesses)),
        )
