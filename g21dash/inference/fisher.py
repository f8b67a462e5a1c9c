"""What an observation could measure: derivatives, the Fisher forecast, and its average over the prior."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import brentq

from g21dash import checks
from g21dash.checks import Array
from g21dash.display import Displayed, Summary
from g21dash.parameters import HOURS, Parameter, Values, check_hours, from_cube
from g21dash.physics.forward import ForwardModel

PRIOR_PRECISION = 12.0  # of a uniform prior on 0..1
STEP = 1e-5


def jacobian(
    model: ForwardModel, values: Values, parameters: Sequence[Parameter], step: float = STEP, signal_only: bool = False
) -> Array:
    """The spectrum's derivatives, by central differences wherever they are not known exactly.

    A signal's `common_factor` only ever multiplies its other parameters, so its column is built from theirs. That
    keeps the degeneracy exact where differencing would blur it.

    Parameters
    ----------
    model : ForwardModel
    values : dict
        The point, in physical units.
    parameters : sequence of Parameter
        D of the model's, each with a prior.
    step : float
        The relative size of the differences.
    signal_only : bool
        Whether to differentiate the 21-cm signal alone.

    Returns
    -------
    ndarray, shape (F, D)
        In K for each prior range.
    """
    point, wanted = {**model.fiducial, **values}, [p.name for p in parameters]
    signal, foreground = model.parts.signal, model.parts.foreground
    slopes: dict[str, Array] = {}
    if not signal_only and set(foreground.linear) & set(wanted) and (basis := foreground.basis(model.freq_mhz)).size:
        temperature = foreground.unstraightened(basis @ [point[name] for name in foreground.linear])
        slopes |= zip(
            foreground.linear, basis.T * foreground.stretch(temperature) * model.transfer(point)[0], strict=True
        )
    factor = signal.common_factor
    multiplied = [p.name for p in signal.parameters if p.name != factor] if factor in wanted else []
    if names := [name for name in dict.fromkeys([*wanted, *multiplied]) if name != factor and name not in slopes]:
        floors = {p.name: 1e-6 if p.log else 1e-3 * (p.slider[1] - p.slider[0]) for p in model.inputs}
        sizes = np.array([step * max(abs(point[name]), floors[name]) for name in names])
        shifts = np.vstack([np.diag(sizes), -np.diag(sizes)])
        shifted = {name: point[name] + shifts[:, i] for i, name in enumerate(names)}
        above, below = np.split(model.evaluate(point | shifted, signal_only=signal_only), 2)
        slopes |= zip(names, (above - below) / (2 * sizes[:, None]), strict=True)
    if factor in wanted:
        slopes[factor] = np.sum([point[name] * slopes[name] for name in multiplied], axis=0) / point[factor]
    columns = [slopes[p.name] * p.slope(point[p.name]) for p in parameters]
    return np.reshape(columns, (len(parameters), model.freq_mhz.size)).T


@dataclass(frozen=True, eq=False)
class Forecast(Displayed):
    """A local Gaussian forecast, with each prior included as a Gaussian of the same variance.

    `response` (F, D) is the change of each channel, in units of its noise, across each parameter's prior range.
    `omitted` (F,) is what the spectrum holds beyond the model, in the same units, if anything.
    """

    model: ForwardModel = field(repr=False)
    parameters: tuple[Parameter, ...] = field(repr=False)
    values: Values
    hours: float
    response: Array = field(repr=False)
    omitted: Array | None = field(default=None, repr=False)

    @property
    def names(self) -> list[str]:
        return [p.name for p in self.parameters]

    @cached_property
    def _modes(self) -> tuple[Array, Array, Array]:
        """The response's singular values and directions, and how much of `omitted` lies along each."""
        # The Fisher matrix has a condition number near 1e16, so the Jacobian is decomposed and never squared.
        count, omitted = len(self.parameters), np.zeros(len(self.response)) if self.omitted is None else self.omitted
        triangle = np.asarray(np.linalg.qr(np.c_[self.response, omitted], mode="r"))[:count]
        left, singular, directions = np.linalg.svd(triangle[:, :count])
        return singular, directions, triangle[:, count] @ left

    def root(self, hours: float | None = None) -> Array:
        """R with R Rᵀ the covariance on the prior's unit scale, after `hours` (default: the forecast's own)."""
        singular, directions, _ = self._modes
        return directions.T / np.sqrt(singular**2 * (hours or self.hours) / self.hours + PRIOR_PRECISION)

    @cached_property
    def covariance(self) -> Array:
        return self.root() @ self.root().T

    @property
    def correlation(self) -> Array:
        spread = np.sqrt(np.diag(self.covariance))
        return self.covariance / np.outer(spread, spread)

    def shrinkage(self, hours: float | None = None) -> Array:
        """Each marginal error over the prior's standard deviation. 1 means that the spectrum adds nothing."""
        return np.sqrt(PRIOR_PRECISION) * np.linalg.norm(self.root(hours), axis=1)

    @cached_property
    def prior_sigma(self) -> dict[str, float]:
        return {p.name: float(p.slope(self.values[p.name]) / np.sqrt(PRIOR_PRECISION)) for p in self.parameters}

    @cached_property
    def sigma(self) -> dict[str, float]:
        """{name: marginal 1-sigma error} in physical units."""
        return {name: float(s * self.prior_sigma[name]) for name, s in zip(self.names, self.shrinkage(), strict=True)}

    def bias(self, hours: float | None = None) -> dict[str, float]:
        """{name: how far `omitted` moves the answer}, in physical units and to first order."""
        if self.omitted is None:
            return dict.fromkeys(self.names, 0.0)
        longer, (singular, directions, omitted) = (hours or self.hours) / self.hours, self._modes
        shift = directions.T @ (longer * singular * omitted / (longer * singular**2 + PRIOR_PRECISION))
        return {p.name: float(s * p.slope(self.values[p.name])) for p, s in zip(self.parameters, shift, strict=True)}

    def total_error(self, name: str, hours: float | None = None) -> float:
        """A parameter's error and its bias, added in quadrature."""
        return float(
            np.hypot(self.shrinkage(hours)[self._index(name)] * self.prior_sigma[name], self.bias(hours)[name])
        )

    @property
    def degenerate(self) -> list[str]:
        """The parameters of the signal's exact degeneracy, the common factor first, if none of them is fixed."""
        signal = self.model.parts.signal
        if not signal.common_factor:
            return []
        involved = list(
            dict.fromkeys([signal.common_factor, *(p.name for p in signal.parameters if self.values[p.name])])
        )
        return involved if set(involved) <= set(self.names) else []

    def _index(self, name: str) -> int:
        return self.names.index(checks.choice("parameter", name, self.names))

    def responses(self, name: str) -> tuple[Array, Array]:
        """Each channel's change, in its noise, for a step of one prior sigma: alone, and after the others adjust."""
        i = self._index(name)
        adjusted = self.response @ self.covariance[:, i] / self.covariance[i, i]
        return self.response[:, i] / np.sqrt(PRIOR_PRECISION), adjusted / np.sqrt(PRIOR_PRECISION)

    def hours_needed(self, name: str, error: float) -> float:
        """The hours from which `name` is known to ±`error`, bias included.

        It is 0 if the prior suffices, and inf if no time up to 1e9 hours does. A bias can cross zero and grow again,
        so with one the goal must stay met up to a million hours.
        """
        wanted = checks.number("error", error, 0, np.inf)

        def surplus(log_hours: float) -> float:
            return self.total_error(name, 10**log_hours) - wanted

        longest = HOURS.limits[1] if self.omitted is None else HOURS.slider[1]
        steps = np.r_[-30, np.linspace(-3, np.log10(longest), 2 if self.omitted is None else 91)]
        missed = [i for i, step in enumerate(steps) if surplus(step) > 0]
        if not missed:
            return 0.0
        return np.inf if missed[-1] == len(steps) - 1 else float(10 ** brentq(surplus, *steps[missed[-1] :][:2]))

    def summary(self) -> Summary:
        rows = [
            [p.label, f"{self.values[p.name]:.6g}", f"{self.sigma[p.name]:.3g}", f"{self.prior_sigma[p.name]:.3g}"]
            for p in self.parameters
        ]
        title = f"Forecast for model {self.model.name} after {self.hours:,g} h"
        header = ["Parameter", "Value", "Error", "Prior's error"]
        if self.omitted is None:
            return Summary(title, header, rows)
        return Summary(
            title, [*header, "Bias"], [[*row, f"{b:+.3g}"] for row, b in zip(rows, self.bias().values(), strict=True)]
        )


def forecast(
    model: ForwardModel, hours: float = HOURS.fiducial, *, fixed: Collection[str] = (), **values: Any
) -> Forecast:
    """Forecast the errors of one observation from its Fisher matrix, with each prior as a Gaussian of equal variance.

    Parameters
    ----------
    model : ForwardModel
    hours : float
        The observing time.
    fixed : collection of str
        Parameters to take as known.
    **values : float
        The true values in physical units. The others are fiducial.

    Returns
    -------
    Forecast
        Its `sigma` maps each free parameter to its marginal error, in the parameter's unit.
    """
    hours, names = check_hours(hours), [p.name for p in model.inputs]
    known = {checks.choice("A fixed parameter", name, names) for name in ([fixed] if isinstance(fixed, str) else fixed)}
    free = tuple(p for p in model.parameters if p.name not in known)
    if not free:
        raise ValueError("Every parameter is fixed: free at least one")
    point = {name: checks.number(name, value, -np.inf, np.inf) for name, value in model.check(values).items()}
    noise = model.noise(model.evaluate(point), hours, point)
    return Forecast(model, free, point, hours, jacobian(model, point, free) / noise[:, None])


def forecast_limit(model: ForwardModel, hours: float, draws: int = 1000, seed: int = 0) -> dict[str, float]:
    """The R² that the forecast allows, averaged over the prior. It is an estimate, not a strict bound."""
    points = np.random.default_rng(seed).random((draws, len(model.parameters)))
    shares = [forecast(model, hours, **from_cube(model.parameters, point)).shrinkage() ** 2 for point in points]
    return {p.name: float(1 - share) for p, share in zip(model.parameters, np.mean(shares, axis=0), strict=True)}
