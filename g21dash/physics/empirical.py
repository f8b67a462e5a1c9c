"""The empirical models of the EDGES analysis (Bowman et al. 2018): a trough, linear foregrounds and a sinusoid."""

import numpy as np
from numpy.typing import ArrayLike

from g21dash import checks
from g21dash.checks import Array

PIVOT_MHZ = 75.0
FOREGROUNDS = ("edges5", *(f"{family}{terms}" for family in ("linlog", "poly") for terms in range(3, 10)))


def _positive(name: str, value: ArrayLike, unit: str = "MHz") -> Array:
    return checks.numbers(name, value, 1e-15, 1e15, unit)


def flattened_gaussian(freq_mhz: ArrayLike, A: ArrayLike, nu0: ArrayLike, w: ArrayLike, tau: ArrayLike) -> Array:
    """Return, in kelvin, a trough of depth `A` (K), centre `nu0` and full width at half depth `w` (MHz).

    It is a Gaussian for small `tau` and approaches a box as `tau` grows. The arguments broadcast.
    """
    depth = checks.numbers("A", A, -1e30, 1e30, "K")
    flattening = _positive("tau", tau, "")
    offset = 2 * (_positive("freq_mhz", freq_mhz) - _positive("nu0", nu0)) / _positive("w", w)
    at_half_depth = -np.log1p(np.expm1(-flattening) / 2) / flattening
    return -depth * np.expm1(-flattening * np.exp(offset**2 * np.log(at_half_depth))) / np.expm1(-flattening)


def foreground_basis(freq_mhz: ArrayLike, name: str) -> Array:
    """Return the (channels, terms) matrix that turns coefficients in kelvin into a foreground."""
    checks.choice("foreground", name, FOREGROUNDS)
    x = _positive("freq_mhz", freq_mhz)[..., None] / PIVOT_MHZ
    if name == "edges5":
        return x ** np.array([-2.5, -2.5, -2.5, -4.5, -2.0]) * np.log(x) ** np.array([0, 1, 2, 0, 0])
    variable = np.log(x) if name.startswith("linlog") else x
    return x**-2.5 * variable ** np.arange(int(name[-1]))


def sinusoid(freq_mhz: ArrayLike, amplitude: ArrayLike, period: ArrayLike, phase: ArrayLike) -> Array:
    """Return a ripple of `amplitude` (K) and `period` (MHz), with `phase` (radians) at the pivot."""
    angle = 2 * np.pi * (_positive("freq_mhz", freq_mhz) - PIVOT_MHZ) / _positive("period", period)
    shift = checks.numbers("phase", phase, -1e15, 1e15, "rad")
    return checks.numbers("amplitude", amplitude, -1e30, 1e30, "K") * np.sin(angle + shift)
