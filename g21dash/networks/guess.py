"""A first guess at the parameters, and what its spectrum leaves unexplained, as more inputs for the next MLP.

A feature can span a million times its noise, which is finer than an MLP resolves. The misfit of a guess is far
smaller, so the next MLP finds in it the detail that the first one lost.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from g21dash.checks import Array
from g21dash.networks.layers import forward, line_through, on_line

_UNIT = np.sqrt(12)  # standardises a uniform prior
_FITTED = 50_000  # spectra that set the whitening
_LINEAR = 3.0  # a misfit beyond so many typical ones counts by its logarithm

# The scaled features of the noiseless spectra at points (N, D) of the prior's cube.
Predictor = Callable[[Array], Array]


@dataclass(frozen=True)
class Guess:
    """Its layers model only what a straight line through its I inputs misses.

    Attributes
    ----------
    line : (I + 1, D) that regression, on the prior's unit scale.
    step : (D,) the scatter about it, which is the layers' unit.
    whitening : (X, X) turns the misfit of the X features into independent numbers of about 1.
    weights : kernel and bias of each layer in turn.
    """

    line: Array
    step: Array
    whitening: Array
    weights: list[np.ndarray]

    @classmethod
    def untrained(cls, inputs: Array, cube: Array) -> "Guess":
        return cls(*line_through(inputs, cube), np.zeros(0), [])

    def encode(self, inputs: Array, cube: Array) -> Array:
        return (cube - on_line(self.line, inputs)) / self.step

    def _cube(self, inputs: Array, activation: str) -> Array:
        found = on_line(self.line, inputs) + self.step * forward(self.weights, activation, inputs)
        return np.clip(np.nan_to_num(found), 0, 1)

    def whitened(self, scaled: Array, inputs: Array, activation: str, predict: Predictor) -> "Guess":
        """The same with the `whitening` for these spectra. Each counts alike, however badly it is guessed."""
        misfit = scaled[:_FITTED] - predict(self._cube(inputs[:_FITTED], activation))
        usual = np.median(np.abs(misfit), axis=0)
        misfit /= usual
        _, sizes, axes = np.linalg.svd(misfit / np.linalg.norm(misfit, axis=1, keepdims=True), full_matrices=False)
        whitening = axes.T / sizes
        return replace(self, whitening=whitening / usual[:, None] / (2 * np.median(np.abs(misfit @ whitening))))

    def extended(self, scaled: Array, inputs: Array, activation: str, predict: Predictor) -> Array:
        """The next MLP's inputs: the `scaled` features, their misfit, and the guess made from this one's `inputs`."""
        cube = self._cube(inputs, activation)
        misfit = (scaled - predict(cube)) @ self.whitening
        return np.hstack([scaled, _LINEAR * np.arcsinh(misfit / _LINEAR), _UNIT * (cube - 0.5)])


def guessed(inputs: Array, count: int) -> Array:
    """The point of the cube, of `count` parameters, in inputs that a guess has `extended`."""
    return np.clip(inputs[:, -count:] / _UNIT + 0.5, 0, 1)
