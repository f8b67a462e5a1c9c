"""One more MLP, which gives the quantiles of the signal itself from the same inputs.

The parameters that fit a spectrum lie on a thin, curved sheet. A few Gaussians follow it only loosely, so the signals
of their draws scatter more than the data allow. The signal at one frequency has a far plainer posterior.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import ndtri

from g21dash.checks import Array
from g21dash.networks.layers import forward, line_through, on_line
from g21dash.networks.metrics import rms
from g21dash.parameters import from_cube
from g21dash.physics.component import NONE
from g21dash.physics.forward import ForwardModel

BAND_LEVELS = (0.025, 0.16, 0.5, 0.84, 0.975)
NODES = 96  # frequencies, evenly spaced in their logarithm. The trough's depth is one more target.
OUTPUTS = 3 * (NODES + 1)  # medians, then the logarithms of the 68% band's reach below and above them
_LEAST_K = 1e-6  # the narrowest half-band, which covers the interpolation between the nodes
_SIGMAS = ndtri(BAND_LEVELS)[:, None]


def _nodes(model: ForwardModel) -> Array:
    return np.geomspace(model.freq_mhz[0], model.freq_mhz[-1], NODES)


def _signals(model: ForwardModel, cube: Array | None, freq_mhz: Array) -> Array:
    """In K, shape (N, F), at points of the unit cube. With no points, one row of zeros."""
    if cube is None:
        return np.zeros((1, len(freq_mhz)))
    alone = ForwardModel.build(signal=model.parts.signal, foreground=NONE, cmb=False, freq_mhz=freq_mhz)
    return alone.evaluate(alone.own(from_cube(model.parameters, cube)), signal_only=True)


def wanted(model: ForwardModel, cube: Array | None) -> Array:
    """The signal at each node and then its depth, shape (N, `NODES` + 1), as for `_signals`."""
    signals = _signals(model, cube, _nodes(model))
    return np.column_stack([signals, np.maximum(-signals.min(axis=1), 0)])


@dataclass(frozen=True)
class Rebuilder:
    """Its layers model only what the signal of the last `Guess` misses, or with none, a line through the inputs.

    Attributes
    ----------
    nodes_mhz : (`NODES`,)
    line : (inputs + 1, `NODES` + 1) that regression, in K, or zeros after a guess.
    step : the scatter about the regression, which is the layers' unit.
    reach : (5, `NODES` + 1) where each of `BAND_LEVELS` lay on the validation set, in units of the stated reach.
    weights : kernel and bias of each layer in turn.
    """

    nodes_mhz: Array
    line: Array
    step: Array
    reach: Array
    weights: list[np.ndarray]

    @classmethod
    def untrained(cls, model: ForwardModel, inputs: Array, kelvin: Array, guessed: bool) -> "Rebuilder":
        """For inputs (N, I) and what is `wanted` of them, less that of their guess if they hold one."""
        line, scatter = line_through(inputs, kelvin)
        if guessed:  # a line would follow the few bad guesses, and spoil all the good ones
            line = np.zeros_like(line)
        return cls(_nodes(model), line, np.array(rms(scatter)), np.zeros(0), [])

    def encode(self, inputs: Array, kelvin: Array) -> Array:
        return (kelvin - on_line(self.line, inputs)) / self.step

    def _stated(self, inputs: Array, activation: str) -> tuple[Array, Array, Array]:
        middle, *logs = np.split(forward(self.weights, activation, inputs).astype(float), 3, axis=1)
        below, above = np.exp(np.clip(logs, -50, 50))
        return middle, below, above

    def calibrated(self, inputs: Array, encoded: Array, activation: str) -> "Rebuilder":
        """The same with the `reach` that these unseen spectra need."""
        middle, below, above = self._stated(inputs, activation)
        missed = (encoded - middle) / np.where(encoded < middle, below, above)
        return replace(self, reach=np.quantile(missed, BAND_LEVELS, axis=0))

    def quantiles(
        self, inputs: Array, activation: str, model: ForwardModel, guess: Array | None, freq_mhz: Array
    ) -> tuple[Array, Array]:
        """At `BAND_LEVELS`, in K: the signal (N, 5, F) at `freq_mhz`, and its depth (N, 5).

        If the inputs hold a `guess`, the layers give only the difference from its signal.
        """
        middle, below, above = (part[:, None] for part in self._stated(inputs, activation))
        missed = middle + self.reach * np.where(self.reach < 0, below, above)
        learned = on_line(self.line, inputs)[:, None] + self.step * missed
        at_nodes = learned + wanted(model, guess)[:, None]
        spline, fine = CubicSpline(self.nodes_mhz, learned[..., :-1], axis=-1), model.thinned(1024).freq_mhz
        # The depth was learned on the nodes, and the deepest channel lies between two of them.
        lowest = (spline(fine)[:, 2] + _signals(model, guess, fine)).min(axis=1)
        depth = at_nodes[..., -1:] + (at_nodes[:, 2, :-1].min(axis=1) - lowest)[:, None, None]
        curves = spline(freq_mhz) + _signals(model, guess, freq_mhz)[:, None]
        return _floored(curves), np.maximum(_floored(depth)[..., 0], 0)


def _floored(levels_k: Array) -> Array:
    """Quantiles (N, 5, F) in order, and no closer than `_LEAST_K` for each sigma."""
    away = np.maximum(np.abs(levels_k - levels_k[:, 2:3]), _LEAST_K * np.abs(_SIGMAS))
    return np.sort(levels_k[:, 2:3] + np.sign(_SIGMAS) * away, axis=1)
