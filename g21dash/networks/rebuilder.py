"""A second MLP, which gives the quantiles of the signal itself from the same inputs.

The parameters that fit a spectrum lie on a thin, curved sheet. A few Gaussians follow it only loosely, so the signals
of their draws scatter more than the data allow. The signal at one frequency has a far plainer posterior.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import ndtri

from g21dash.checks import Array
from g21dash.networks.layers import forward
from g21dash.parameters import from_cube
from g21dash.physics.forward import ForwardModel

BAND_LEVELS = (0.025, 0.16, 0.5, 0.84, 0.975)
NODES = 96  # frequencies, evenly spaced in their logarithm. The trough's depth is one more target.
OUTPUTS = 3 * (NODES + 1)  # medians, then the logarithms of the 68% band's reach below and above them
_LEAST_K = 1e-6  # the narrowest half-band, which covers the interpolation between the nodes
_SIGMAS = ndtri(BAND_LEVELS)[:, None]
_FITTED = 100_000  # spectra that set the line


def _nodes(model: ForwardModel) -> Array:
    return np.geomspace(model.freq_mhz[0], model.freq_mhz[-1], NODES)


def wanted(model: ForwardModel, cube: Array) -> Array:
    """The signal in K at each node and then its depth, shape (N, `NODES` + 1), at points of the unit cube."""
    signals = model.on(_nodes(model)).evaluate(from_cube(model.parameters, cube), signal_only=True)
    return np.column_stack([signals, np.maximum(-signals.min(axis=1), 0)])


@dataclass(frozen=True)
class Rebuilder:
    """Its layers model only what a straight line through the inputs misses.

    Attributes
    ----------
    nodes_mhz : (`NODES`,)
    line : (inputs + 1, `NODES` + 1) that regression, in K.
    step : the scatter about it, which is the layers' unit.
    reach : (5, `NODES` + 1) where each of `BAND_LEVELS` lay on the validation set, in units of the stated reach.
    weights : kernel and bias of each layer in turn.
    """

    nodes_mhz: Array
    line: Array
    step: Array
    reach: Array
    weights: list[np.ndarray]

    @classmethod
    def untrained(cls, model: ForwardModel, inputs: Array, kelvin: Array) -> "Rebuilder":
        """For inputs (N, I) and what is `wanted` of them."""
        design, kelvin = np.c_[inputs[:_FITTED], np.ones(len(inputs[:_FITTED]))], kelvin[:_FITTED]
        line = np.linalg.lstsq(design, kelvin)[0].astype(float)
        return cls(_nodes(model), line, np.array(np.std(kelvin - design @ line)), np.zeros(0), [])

    def encode(self, inputs: Array, kelvin: Array) -> Array:
        return (kelvin - inputs @ self.line[:-1] - self.line[-1]) / self.step

    def _stated(self, inputs: Array, activation: str) -> tuple[Array, Array, Array]:
        middle, *logs = np.split(forward(self.weights, activation, inputs).astype(float), 3, axis=1)
        below, above = np.exp(np.clip(logs, -50, 50))
        return middle, below, above

    def calibrated(self, inputs: Array, encoded: Array, activation: str) -> "Rebuilder":
        """The same with the `reach` that these unseen spectra need."""
        middle, below, above = self._stated(inputs, activation)
        missed = (encoded - middle) / np.where(encoded < middle, below, above)
        return replace(self, reach=np.quantile(missed, BAND_LEVELS, axis=0))

    def quantiles(self, inputs: Array, activation: str, freq_mhz: Array) -> tuple[Array, Array]:
        """At `BAND_LEVELS`, in K: the signal (N, 5, F) at `freq_mhz`, and its depth (N, 5)."""
        middle, below, above = (part[:, None] for part in self._stated(inputs, activation))
        missed = middle + self.reach * np.where(self.reach < 0, below, above)
        kelvin = (inputs @ self.line[:-1] + self.line[-1])[:, None] + self.step * missed
        curves = CubicSpline(self.nodes_mhz, kelvin[..., :-1], axis=-1)
        # The depth was learned on the nodes, and the true minimum lies between two of them.
        low, high = self.nodes_mhz[[0, -1]]
        fine = CubicSpline(self.nodes_mhz, kelvin[:, 2, :-1], axis=-1)(np.geomspace(low, high, 1024))
        depth = kelvin[..., -1:] + (kelvin[:, 2, :-1].min(axis=1) - fine.min(axis=1))[:, None, None]
        return _floored(curves(freq_mhz)), np.maximum(_floored(depth)[..., 0], 0)


def _floored(levels_k: Array) -> Array:
    """Quantiles (N, 5, F) in order, and no closer than `_LEAST_K` for each sigma."""
    away = np.maximum(np.abs(levels_k - levels_k[:, 2:3]), _LEAST_K * np.abs(_SIGMAS))
    return np.sort(levels_k[:, 2:3] + np.sign(_SIGMAS) * away, axis=1)
