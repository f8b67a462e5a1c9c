"""The Gaussian likelihood of one spectrum under a forward model, on the prior's unit cube."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve_triangular

from g21dash.checks import Array
from g21dash.inference import fisher
from g21dash.parameters import from_unit
from g21dash.physics.forward import CHANNELS, ForwardModel

PRIOR_WEIGHT = np.sqrt(fisher.PRIOR_PRECISION)


@dataclass(frozen=True, eq=False)
class Likelihood:
    """A spectrum in K on the model's channels, with independent noise `sigma_k`."""

    model: ForwardModel
    data_k: Array
    sigma_k: Array

    def residual(self, unit: Array) -> Array:
        """(data - model) / noise at points (..., D), shape (..., F)."""
        return (self.data_k - self.model.evaluate(from_unit(self.model.parameters, unit))) / self.sigma_k

    def chi2(self, unit: Array) -> Array:
        return np.sum(self.residual(unit) ** 2, axis=-1)

    def response(self, unit: Array) -> Array:
        """d (model / noise) / d unit at one point, shape (F, D)."""
        free = self.model.parameters
        return fisher.jacobian(self.model, from_unit(free, unit), free) / self.sigma_k[:, None]

    def forecast(self, unit: Array) -> fisher.Forecast:
        """The Gaussian approximation at one point."""
        values = {**self.model.fiducial, **from_unit(self.model.parameters, unit)}
        return fisher.Forecast(self.model.parameters, values, 1.0, self.response(unit))

    def thinned(self) -> "Likelihood":
        """The same on at most 1024 of the channels, for a first search or a plot."""
        stride = -(-self.data_k.size // CHANNELS)
        if stride == 1:
            return self
        model = replace(self.model, freq_mhz=self.model.freq_mhz[::stride], sigma_k=None)
        return Likelihood(model, self.data_k[::stride], self.sigma_k[::stride])


class Marginal:
    """The likelihood of the signal's parameters alone, with the foreground and the ionosphere solved for.

    They are linearised about `centre`, and their priors replaced by Gaussians of the same variance.
    """

    def __init__(self, likelihood: Likelihood, centre: Array) -> None:
        self._likelihood, model = likelihood, likelihood.model
        count, values = len(model.signal_parameters), from_unit(model.parameters, centre)
        self._centre = centre[count:]
        point = {**model.fiducial, **values}
        self._scale = model.transfer(point.get("TEC", 0), point.get("TEC_rms", 0))[1] / likelihood.sigma_k
        self._rest = likelihood.residual(centre) + self._scale * model.evaluate(values, signal_only=True)
        self._pull = PRIOR_WEIGHT * (0.5 - self._centre)
        self._response = likelihood.response(centre)[:, count:]
        design = np.vstack([self._response, PRIOR_WEIGHT * np.eye(len(self._centre))])
        self._basis, triangle = np.linalg.qr(design)
        self.root = solve_triangular(triangle, np.eye(len(triangle)))  # of the others' covariance, given the signal

    def _residual(self, signal_unit: Array) -> Array:
        model = self._likelihood.model
        return self._rest - self._scale * model.evaluate(
            from_unit(model.signal_parameters, signal_unit), signal_only=True
        )

    def solve(self, signal_unit: Array) -> tuple[Array, Array]:
        """For signals (N, S): chi-square with the others' prior term (N,), and their best values (N, D - S)."""
        residual = np.hstack([self._residual(signal_unit), np.tile(self._pull, (len(signal_unit), 1))])
        absorbed = residual @ self._basis
        left = residual - absorbed @ self._basis.T
        return np.einsum("nf,nf->n", left, left), self._centre + absorbed @ self.root.T

    def correct(self, unit: Array) -> tuple[Array, Array]:
        """Turn draws (N, D) of the linearised posterior into draws of the exact one, with their log weights.

        A Gauss-Newton step first absorbs the second-order terms. It is a shear, so it keeps volumes to that order.
        """
        signal, others = np.split(unit, [unit.shape[1] - len(self._centre)], axis=1)
        linear = self._residual(signal) - (others - self._centre) @ self._response.T
        shift = (self._likelihood.residual(unit) - linear) @ self._basis[: linear.shape[1]] @ self.root.T
        corrected = np.hstack([signal, np.clip(others + shift, 0, 1)])
        return corrected, (np.sum(linear**2, axis=1) - self._likelihood.chi2(corrected)) / 2
