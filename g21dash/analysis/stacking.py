"""The arithmetic of averaging spectra whose masks differ.

The sky's brightness changes from day to day by far more than any signal, so a plain mean steps wherever a day is
missing. Instead T[day] = smooth[day] + shared + noise is solved by least squares. Fitting each day alone would not do:
how much of the signal its smooth model absorbs would depend on its mask.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import chdtrc, fdtrc

from g21dash.analysis import verdict
from g21dash.checks import Array
from g21dash.inference.estimate import Estimate

_POOLED = 200  # degrees of freedom behind each channel's noise, so that it is known to 5%
_PRIOR = 4  # degrees of freedom that draw a spectrum's noise towards the usual


class SmoothFits:
    """Linear fits of a `basis` (F, K) to N spectra, each with its own `weights` (N, F). `basis` is made orthonormal."""

    def __init__(self, basis: Array, weights: Array) -> None:
        self.basis, self.weights = np.linalg.qr(basis)[0], weights
        self._pairs = np.einsum("fi,fj->fij", self.basis, self.basis).reshape(len(basis), -1)
        self.covariance = np.linalg.pinv((weights @ self._pairs).reshape(-1, *[basis.shape[1]] * 2), hermitian=True)

    def terms(self, data: Array) -> Array:
        """The terms (N, K) that fit `data`, which is (N, F), or (F,) for all."""
        sums = self.weights @ (data[:, None] * self.basis) if data.ndim == 1 else (self.weights * data) @ self.basis
        return np.einsum("nij,nj->ni", self.covariance, sums)

    def left(self, data: Array) -> Array:
        """What each fit leaves of `data`, shape (N, F)."""
        return data - self.terms(data) @ self.basis.T

    def shared(self, data: Array, terms: Array) -> Array:
        """The residual (F,) that best fits all of `data` together with these fits, given the `terms` of each alone."""
        totals = self.weights.sum(axis=0)

        def absorbed(fitted: Array) -> Array:
            return np.sum((self.weights.T @ fitted) * self.basis, axis=1)

        def normal(residual: Array) -> Array:
            return totals * residual - absorbed(self.terms(residual))

        def rough(vector: Array) -> Array:
            return vector - self.basis @ (vector @ self.basis)

        size = (len(totals),) * 2
        scaling = LinearOperator(size, lambda vector: rough(rough(vector) / totals), dtype=float)
        wanted = rough(np.einsum("nf,nf->f", self.weights, data) - absorbed(terms))
        return rough(cg(LinearOperator(size, normal, dtype=float), wanted, rtol=1e-7, maxiter=300, M=scaling)[0])

    def freedom(self) -> tuple[Array, Array]:
        """The degrees of freedom of each channel (F,) and spectrum (N,) after these fits and the shared residual."""
        left = self.covariance.reshape(len(self.weights), -1) @ self._pairs.T
        left *= self.weights
        np.subtract(self.weights > 0, left, out=left)
        totals = self.weights.sum(axis=0)
        return (
            left.sum(axis=0) - np.einsum("nf,nf->f", left, self.weights) / totals,
            left.sum(axis=1) - np.einsum("nf,nf,f->n", left, self.weights, 1 / totals),
        )


@dataclass(frozen=True, eq=False)
class Stack:
    """N spectra as smooth models, a shared residual (F,) and scatter (N, F). The fits' weights are in 1/K²."""

    fits: SmoothFits
    shared_k: Array
    scatter_k: Array
    mean_k: Array

    @classmethod
    def of(cls, data: Array, weights: Array, basis: Array) -> "Stack":
        """Fit `data` (N, F), starting from `weights` that are 0 in the gaps, and then from the scatter that is left."""
        floor, scatter = verdict.rounding(data) ** 2, np.empty_like(data)  # large arrays are reused, and `weights` too
        for last in (False, False, True):
            fits = SmoothFits(basis, weights)
            of_channels, of_spectra = fits.freedom()
            if of_channels.sum() < 8:
                raise ValueError("The spectra share too few channels for their scatter to give the noise")
            terms = fits.terms(data)
            shared = fits.shared(data, terms)
            terms -= fits.terms(shared)
            np.subtract(data, np.matmul(terms, fits.basis.T, out=scatter), out=scatter)
            scatter -= shared
            # Each spectrum counts by how well it knows its smooth model across the whole band.
            mean = fits.basis @ np.average(terms, 0, 1 / np.trace(fits.covariance, axis1=1, axis2=2)) + shared
            squares = np.einsum("nf,nf,nf->f", weights, scatter, scatter) + floor * weights.sum(axis=0)
            weights /= _along_the_band(squares, of_channels)
            if not last:
                squares = np.einsum("nf,nf,nf->n", weights, scatter, scatter)
                weights /= ((squares + _PRIOR) / (of_spectra + _PRIOR))[:, None]
        return cls(SmoothFits(basis, weights), shared, scatter, mean)

    @property
    def sigma_k(self) -> Array:
        """The error of `mean_k`."""
        return self.fits.weights.sum(axis=0) ** -0.5

    @cached_property
    def correlation(self) -> float:
        """That of the scatter in neighbouring channels."""
        pulls = np.sqrt(self.fits.weights)
        pulls *= self.scatter_k
        return float(np.einsum("nf,nf->", pulls[:, 1:], pulls[:, :-1]) / max(np.vdot(pulls, pulls), pulls.size / 4))


def _along_the_band(squares: Array, freedom: Array) -> Array:
    """Each channel's variance, pooled with as many neighbours as it needs."""
    width = 1 + 2 * int(min(_POOLED / freedom.mean(), len(freedom) / 4) // 2)
    sums, counts = (np.maximum(uniform_filter1d(a, width, mode="mirror") * width, 0) for a in (squares, freedom))
    known = np.flatnonzero(counts > min(_POOLED / 20, counts.max() / 2))
    return np.interp(np.arange(len(sums)), known, sums[known] / counts[known])


def compare_parts(
    stack: Stack, freq: Array, groups: Sequence[NDArray[np.intp]], signal_k: Array
) -> tuple[float, str, list[Estimate]]:
    """Test whether groups of spectra hold the same signal.

    Each spectrum's departure from the average is fitted, beside its smooth model, by a change of the signal's depth,
    of its centre, and of its width. Each gives a chi-square between the groups, or an F ratio if the spectra within
    them differ by more than their noise. The smallest of the three chances is tripled.

    Parameters
    ----------
    stack : Stack
    freq : ndarray, shape (F,)
        In MHz.
    groups : list of ndarray
        The places of each group's spectra.
    signal_k : ndarray, shape (F,)
        The signal that fits the average.

    Returns
    -------
    p_value : float
    worst : {"depth", "centre", "width"}
    depths : list of Estimate
        Each group's, in K.
    """
    slope, centre = np.gradient(signal_k, freq), np.average(freq, weights=np.abs(signal_k))
    which = np.empty(len(stack.scatter_k), int)
    for i, rows in enumerate(groups):
        which[rows] = i
    between, within, chances, depths = len(groups) - 1, len(which) - len(groups), {}, []
    for name, shape in {"depth": signal_k, "centre": slope, "width": (freq - centre) * slope}.items():
        left = stack.fits.left(shape)
        weight = np.maximum(np.einsum("nf,nf,nf->n", stack.fits.weights, left, left), 1e-200)
        change = np.einsum("nf,nf,nf->n", stack.fits.weights, left, stack.scatter_k) / weight
        totals = np.bincount(which, weight)
        means = np.bincount(which, weight * change) / totals
        chi2, spread = totals @ (means - np.average(means, weights=totals)) ** 2, weight @ (change - means[which]) ** 2
        scale = max(spread / within, 1) if within else 1
        is_wide = within and chdtrc(within, spread) < 0.05
        chances[name] = fdtrc(between, within, chi2 / between / scale) if is_wide else chdtrc(between, chi2 / scale)
        if name == "depth":
            values, errors = np.abs(signal_k).max() * np.array([1 + means, np.sqrt(scale / totals)])
            depths = [Estimate(v, v - e, v + e) for v, e in zip(values.tolist(), errors.tolist(), strict=True)]
    worst = min(chances, key=chances.__getitem__)
    return min(3 * float(chances[worst]), 1.0), worst, depths
