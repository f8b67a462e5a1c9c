"""Maximally smooth fits (Sathyanarayana Rao et al. 2015; Bevins et al. 2021, MNRAS 502, 4405).

The foreground is a polynomial none of whose derivatives, from the second on, changes sign in the band. It cannot follow
a turning point, however many terms it has.
"""

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from scipy.linalg import solve_triangular
from scipy.optimize import least_squares, nnls

from g21dash import checks
from g21dash.analysis import open_models
from g21dash.checks import Array
from g21dash.networks.metrics import rms
from g21dash.parallel import one_thread
from g21dash.parameters import Priors, from_cube
from g21dash.spectrum import Spectrum

VARIABLES = ("log", "linear")
TERMS = (3, 12)


@dataclass(frozen=True)
class SmoothFit:
    """The best values of the signal's parameters, and the signal and the residual in K on the spectrum's channels."""

    values: dict[str, float]
    signal_k: Array = field(repr=False)
    residual_k: Array = field(repr=False)

    @property
    def rms_mk(self) -> float:
        return 1e3 * rms(self.residual_k)


class _Cones:
    """Weighted least squares under each choice of the derivatives' signs, as a projection on a cone.

    A derivative is monotonic if the next keeps its sign, so it is enough to hold each at the two ends of the band.
    """

    def __init__(self, variable: Array, weight: Array, terms: int) -> None:
        x = 2 * (variable - variable[0]) / np.ptp(variable) - 1
        self._axes, triangle = np.linalg.qr(chebyshev.chebvander(x, terms - 1) * weight[:, None])
        ends = np.vstack([chebyshev.chebval([-1, 1], chebyshev.chebder(np.eye(terms), m)).T for m in range(2, terms)])
        faces = solve_triangular(triangle, ends.T, trans="T")
        self._faces = faces / np.linalg.norm(faces, axis=0)
        self.signs = np.repeat(list(itertools.product([1, -1], repeat=terms - 2)), 2, axis=1)

    def residual(self, weighted: Array, signs: Array) -> Array:
        free, faces = weighted @ self._axes, self._faces * signs
        return weighted - self._axes @ (free + faces @ nnls(faces, -free, maxiter=1000)[0])  # Moreau's decomposition

    def best_signs(self, weighted: Array) -> Array:
        return min(self.signs, key=lambda signs: np.sum(self.residual(weighted, signs) ** 2))


@one_thread()
def smooth_fit(
    spectrum: Spectrum,
    terms: int = 7,
    signal: Any = "none",
    *,
    variable: str = VARIABLES[0],
    priors: Priors | None = None,
) -> SmoothFit:
    """Fit a maximally smooth foreground, alone or together with a signal.

    Parameters
    ----------
    spectrum : Spectrum
        Its errors, if it has any, weight the channels.
    terms : int
        Of the polynomial, from 3 to 12.
    signal, priors : as for `ForwardModel.build`
    variable : {"log", "linear"}
        Whether the polynomial is in log frequency or in frequency.

    Returns
    -------
    SmoothFit
        A best fit with no errors.
    """
    freq, data, weight = spectrum.freq_mhz, spectrum.temperature_k, 1 / open_models.noise_shape(spectrum)
    count = checks.whole("terms", terms, TERMS[0], min(TERMS[1], len(freq) // 2))
    cones = _Cones(np.log(freq) if checks.choice("variable", variable, VARIABLES) == "log" else freq, weight, count)
    model = open_models.open_model(spectrum, "linlog5", signal, False).with_priors(priors or {})
    free = model.signal_parameters

    def less_signal(cube: Array) -> Array:
        return (data - model.evaluate(from_cube(free, cube), signal_only=True)) * weight

    def descend(cube: Array) -> tuple[float, Array]:
        for _ in range(2):
            signs = cones.best_signs(less_signal(cube))
            found = least_squares(lambda c: cones.residual(less_signal(c), signs), cube, bounds=(0, 1), max_nfev=50)  # noqa: B023
            cube = found.x
        return found.cost, cube

    best = np.zeros(0)
    if free:
        starts = (
            np.clip(open_models.fitted(spectrum, model)[1][model.columns(free)], 1e-6, 1 - 1e-6),
            np.full(len(free), 0.5),
        )
        best = min(map(descend, starts), key=lambda found: found[0])[1]
    values, left = from_cube(free, best), less_signal(best)
    return SmoothFit(
        values, model.evaluate(values, signal_only=True), cones.residual(left, cones.best_signs(left)) / weight
    )
