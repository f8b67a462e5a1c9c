"""The Gaussian likelihood of one spectrum under a forward model, on the prior's unit cube."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import gammaln, logsumexp

from g21dash.checks import Array
from g21dash.inference import fisher
from g21dash.parameters import Parameter, Values, from_cube
from g21dash.physics.forward import CHANNELS, ForwardModel

PRIOR_WEIGHT = np.sqrt(fisher.PRIOR_PRECISION)
CORRELATIONS = (np.arange(38) + 0.5) / 40


@dataclass(frozen=True, eq=False)
class Likelihood:
    """A spectrum in K on the model's channels, with independent noise `sigma_k`.

    Attributes
    ----------
    known_noise : bool
        False if only the shape of `sigma_k` is known. Its level then has a Jeffreys prior, and is integrated out.
    correlation : float or None
        If not None, the noise of neighbouring channels is correlated, as in an AR(1) process, by an unknown amount from
        0 to 0.95 that is integrated out too. Residuals are whitened at this value, which should be the best one.
    whole, rest : Likelihood or None, and float
        For a stand-in on fewer channels: what it stands for, and the part of chi-square that no model changes.
    """

    model: ForwardModel
    data_k: Array
    sigma_k: Array
    known_noise: bool = True
    correlation: float | None = None
    whole: "Likelihood | None" = None
    rest: float = 0.0

    @property
    def channels(self) -> int:
        return (self.whole or self).data_k.size

    def whitened(self, kelvin: Array) -> Array:
        """Temperatures (..., F) in units of the noise, and independent of each other."""
        pulls = kelvin / self.sigma_k
        if self.correlation:
            pulls[..., 1:] = (pulls[..., 1:] - self.correlation * pulls[..., :-1]) / np.sqrt(1 - self.correlation**2)
        return pulls

    def residual(self, cube: Array) -> Array:
        """(data - model) / noise at points (..., D), shape (..., F)."""
        return self.misfit(from_cube(self.model.parameters, cube))

    def misfit(self, values: Values) -> Array:
        """`residual` at named values."""
        return self.whitened(self.data_k - self.model.evaluate(values))

    def chi2(self, cube: Array) -> Array:
        return np.sum(self.residual(cube) ** 2, axis=-1) + self.rest

    @cached_property
    def _log_norm(self) -> float:
        count, log_sigma = self.channels, float(np.log((self.whole or self).sigma_k).sum())
        if self.known_noise:
            return -log_sigma - count / 2 * np.log(2 * np.pi)
        return float(-log_sigma - count / 2 * np.log(np.pi) + gammaln(count / 2) - np.log(2))

    def log_of(self, chi2: Array) -> Array:
        """The log likelihood for a chi-square, at the stated `correlation`."""
        if self.known_noise:
            return self._log_norm - chi2 / 2
        stretch = (self.channels - 1) / 2 * np.log1p(-((self.correlation or 0) ** 2))
        return self._log_norm - stretch - self.channels / 2 * np.log(np.maximum(chi2, 1e-300))

    def log_of_residual(self, residual: Array) -> Array:
        """The log likelihood for whitened residuals (..., F)."""
        if self.correlation is None:
            return self.log_of(np.einsum("...f,...f->...", residual, residual) + self.rest)
        from scipy.signal import lfilter

        scaled = np.concatenate([residual[..., :1], residual[..., 1:] * np.sqrt(1 - self.correlation**2)], axis=-1)
        pulls = lfilter([1], [1, -self.correlation], scaled)
        return logsumexp(self.log_by_correlation(pulls), axis=-1) - np.log(len(CORRELATIONS))

    def log_by_correlation(self, pulls: Array) -> Array:
        """The log likelihood of residuals (..., F) in units of `sigma_k`, at each of `CORRELATIONS`."""
        after, before, rho = pulls[..., 1:], pulls[..., :-1], CORRELATIONS
        sums = [np.sum(a * b, axis=-1, keepdims=True) for a, b in ((after, after), (after, before), (before, before))]
        chi2 = pulls[..., :1] ** 2 + (sums[0] - 2 * rho * sums[1] + rho**2 * sums[2]) / (1 - rho**2)
        return (
            self._log_norm
            - (self.channels - 1) / 2 * np.log1p(-(rho**2))
            - self.channels / 2 * np.log(chi2 + self.rest)
        )

    def log(self, cube: Array) -> Array:
        """The log likelihood at points (..., D)."""
        return self.log_of_residual(self.residual(cube))

    def log_in_blocks(self, cube: Array) -> Array:
        """`log` for many points (N, D), in constant memory."""
        return np.concatenate(
            [self.log(block) for block in np.array_split(cube, 1 + len(cube) * self.channels // 10**6) if len(block)]
        )

    def response(self, cube: Array, parameters: Sequence[Parameter] | None = None) -> Array:
        """d (model / noise) / d cube at one point: shape (F, D), or a column for each of `parameters`."""
        free = self.model.parameters
        slopes = fisher.jacobian(self.model, from_cube(free, cube), free if parameters is None else parameters)
        return self.whitened(slopes.T).T

    def of(self, model: ForwardModel) -> "Likelihood":
        """The same data and noise under another model."""
        return replace(self, model=model)

    def forecast(self, cube: Array) -> fisher.Forecast:
        """The Gaussian approximation at one point."""
        values = {**self.model.fiducial, **from_cube(self.model.parameters, cube)}
        return fisher.Forecast(self.model, self.model.parameters, values, 1.0, self.response(cube))

    def thinned(self) -> "Likelihood":
        """The same on at most 1024 of the channels, for a first search or a plot."""
        if self.data_k.size <= CHANNELS:
            return self
        model = self.model.thinned(CHANNELS)
        kept = np.searchsorted(self.model.freq_mhz, model.freq_mhz)
        return replace(self, model=model, data_k=self.data_k[kept], sigma_k=self.sigma_k[kept])


class Marginal:
    """The likelihood of the model's `searched` parameters alone, with its `solved` ones solved for.

    Those are linearised about `centre`, and their priors replaced by Gaussians of the same variance. That would let
    one that lies on a bound there slip through it. So it stays where it is or, with `search_bounded`, is searched for.
    """

    def __init__(self, likelihood: Likelihood, centre: Array, search_bounded: bool = False) -> None:
        self._likelihood, model = likelihood, likelihood.model
        bounded = {p for p, share in zip(model.parameters, centre, strict=True) if not 1e-12 < share < 1 - 1e-12}
        solved = [p for p in model.solved if not (search_bounded and p in bounded)]
        self.parameters = [p for p in model.parameters if p not in solved]
        self.searched, self.solved = model.columns(self.parameters), model.columns(solved)
        self._centre = centre[self.solved]
        self._values = from_cube(solved, self._centre)
        moving = np.array([p not in bounded for p in solved], bool)
        self._pull = PRIOR_WEIGHT * (0.5 - self._centre) * moving
        self._response = likelihood.response(centre, solved) * moving
        design = np.vstack([self._response, PRIOR_WEIGHT * np.eye(len(self._centre))])
        self._basis, triangle = np.linalg.qr(design)
        self.root = solve_triangular(triangle, np.eye(len(triangle)))  # of the solved ones' covariance, given the rest
        self.size = len(design)

    def _residual(self, searched: Array) -> Array:
        residual = self._likelihood.misfit(self._values | from_cube(self.parameters, searched))
        return np.broadcast_to(residual, (len(searched), residual.shape[-1]))

    def joined(self, searched: Array, solved: Array) -> Array:
        """Points of the whole cube, from their two groups of columns."""
        cube = np.empty((*searched.shape[:-1], len(self.searched) + len(self.solved)))
        cube[..., self.searched], cube[..., self.solved] = searched, solved
        return cube

    def projected(self, searched: Array) -> tuple[Array, Array]:
        """For points (N, S): what is left of the data and the priors (N, `size`), and the solved values (N, D - S)."""
        residual = np.hstack([self._residual(searched), np.tile(self._pull, (len(searched), 1))])
        absorbed = residual @ self._basis
        return residual - absorbed @ self._basis.T, self._centre + absorbed @ self.root.T

    def response(self, searched: Array) -> Array:
        """How fast what is left falls at one point, shape (`size`, S)."""
        slopes = self._likelihood.response(self.joined(searched, self._centre), self.parameters)
        slopes = np.vstack([slopes, np.zeros((len(self._centre), len(searched)))])
        return slopes - self._basis @ (self._basis.T @ slopes)

    def chi2(self, searched: Array) -> Array:
        return self.solve(searched)[0]

    def solve(self, searched: Array) -> tuple[Array, Array]:
        left, solved = self.projected(searched)
        return np.einsum("nf,nf->n", left, left), solved

    def sigmas(self, residual: Array, pulls: Array) -> Array:
        """How far the solved parameters are from their best, given the data's residuals and the priors' pulls there."""
        return -(residual @ self._basis[: residual.shape[1]] + pulls @ self._basis[residual.shape[1] :])
