"""Signals that are one absorption trough, with no history behind it."""

import numpy as np

from g21dash.checks import Array
from g21dash.parameters import Parameter, Values
from g21dash.physics.component import Signal

# fmt: off
_PARAMETERS = (
    Parameter("A", "<i>A</i>", "K", "Depth", "Depth of the trough: positive for absorption.",
              0.5, (0.0, 2.0), (-0.5, 3.0)),
    Parameter("nu0", "<i>ν</i><sub>0</sub>", "MHz", "Centre", "Frequency of the middle of the trough.",
              78.0, (60.0, 90.0), (30.0, 200.0), (0.1, 1e5)),
    Parameter("w", "<i>w</i>", "MHz", "Width", "Full width of the trough at half its depth.",
              19.0, (5.0, 40.0), (1.0, 100.0), (1e-9, 1e5)),
    Parameter("tau", "<i>τ</i>", "", "Flattening", "Flatness of the floor: a Gaussian near 0, then ever more a box.",
              7.0, (0.1, 20.0), (0.01, 30.0), (1e-12, 1e6)),
)
# fmt: on


class Trough(Signal):
    """A trough whose depth is `A`, centre `nu0` and full width at half depth `w`."""


class Gaussian(Trough):
    def temperature(self, channels: Array, values: Values) -> Array:
        return -values["A"] * np.exp(-np.log(2) * (2 * (channels - values["nu0"]) / values["w"]) ** 2)


class FlattenedGaussian(Trough):
    """The profile of the EDGES analysis (Bowman et al. 2018, Nature 555, 67)."""

    def temperature(self, channels: Array, values: Values) -> Array:
        tau, offset = values["tau"], 2 * (channels - values["nu0"]) / values["w"]
        at_half_depth = -np.log1p(np.expm1(-tau) / 2) / tau
        return -values["A"] * np.expm1(-tau * np.exp(offset**2 * np.log(at_half_depth))) / np.expm1(-tau)


GAUSSIAN = Gaussian("gaussian", "Gaussian", _PARAMETERS[:3], amplitudes=("A",))
FLATTENED_GAUSSIAN = FlattenedGaussian("flattened-gaussian", "Flattened Gaussian", _PARAMETERS, amplitudes=("A",))
