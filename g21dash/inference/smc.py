"""Tempered sequential Monte Carlo (Del Moral, Doucet & Jasra 2006), and importance sampling from what it finds.

Densities take points (N, D) and return their logarithms (N,). Nothing here knows a spectrum.
"""

import time
import warnings
from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

from g21dash.checks import Array

Density = Callable[[Array], Array]

PARTICLES = 1200
_KEPT = 0.4  # of the effective size, at each step of tempering
_RENEWED = 0.75  # the share of particles that must have jumped before the next step
_MOST_MOVES = 14
_TAIL_SHARE, _TAIL_WIDTH = 0.12, 2.0


def effective_size(log_weights: Array) -> float:
    """Kish's effective number of draws."""
    return float(1 / np.sum(softmax(log_weights) ** 2)) if np.isfinite(log_weights).any() else 0.0


def resample(log_weights: Array, count: int, rng: np.random.Generator) -> np.ndarray:
    """Indices of `count` equally weighted draws, by systematic resampling."""
    edges = np.cumsum(softmax(log_weights))
    return rng.permutation(np.searchsorted(edges, (np.arange(count) + rng.random()) / count * edges[-1]))


class Proposal:
    """A Gaussian mixture fitted to points (N, D), with wider copies to cover its tails."""

    def __init__(self, points: Array, components: int, rng: np.random.Generator) -> None:
        from sklearn.mixture import GaussianMixture

        self._mean, count = points.mean(axis=0), points.shape[1]
        _, sizes, axes = np.linalg.svd(points - self._mean, full_matrices=False)
        sizes = np.maximum(sizes / np.sqrt(len(points)), 1e-14)
        self._to_white, self._from_white = axes.T / sizes, sizes[:, None] * axes
        distinct = len(np.unique(points[:, 0]))
        fitted = GaussianMixture(
            int(np.clip(distinct // (12 * count), 1, components)),
            reg_covar=1e-5,
            max_iter=15,
            tol=0.02,
            init_params="k-means++",
            random_state=rng.integers(2**31),
        )
        with warnings.catch_warnings(action="ignore"):  # a rough fit is good enough for a proposal
            fitted.fit((points - self._mean) @ self._to_white)
        self._shares, self._centres = fitted.weights_ / fitted.weights_.sum(), fitted.means_
        self._roots, self._inverses = np.linalg.cholesky(fitted.covariances_), fitted.precisions_cholesky_
        volumes = np.linalg.slogdet(self._roots)[1] + np.log(sizes).sum() + count / 2 * np.log(2 * np.pi)
        self._log_heights = np.log(self._shares) - volumes

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        k = rng.choice(len(self._shares), count, p=self._shares)
        normal = rng.standard_normal((count, len(self._mean)))
        normal[rng.random(count) < _TAIL_SHARE] *= _TAIL_WIDTH
        return self._mean + (self._centres[k] + np.einsum("nij,nj->ni", self._roots[k], normal)) @ self._from_white

    def log_density(self, points: Array) -> Array:
        offsets = ((points - self._mean) @ self._to_white - self._centres[:, None]) @ self._inverses
        squares, heights = np.einsum("knd,knd->kn", offsets, offsets), self._log_heights[:, None]
        core = np.log(1 - _TAIL_SHARE) + heights - squares / 2
        tails = np.log(_TAIL_SHARE / _TAIL_WIDTH ** points.shape[1]) + heights - squares / (2 * _TAIL_WIDTH**2)
        top = np.maximum(core, tails).max(axis=0)
        return top + np.log(np.sum(np.exp(core - top) + np.exp(tails - top), axis=0))


def temper(
    points: Array,
    start: Density,
    end: Density,
    rng: np.random.Generator,
    deadline: float,
    on_step: Callable[[float], None],
) -> Array:
    """Carry draws from the density `start` over to `end`, through start^(1 - β) end^β.

    After each step the particles move by Metropolis-Hastings: jumps from a mixture fitted to them, in turn with
    differential evolution (ter Braak 2006), until most have jumped.

    Returns
    -------
    ndarray, shape (M, D)
        The particles after each of the last moves. If `time.monotonic` passes `deadline`, they are from a lower β.
    """
    count, size = points.shape
    old, new, beta, reach = start(points), end(points), 0.0, 2.38 / np.sqrt(2 * size)
    visited = [points]
    while beta < 1 and time.monotonic() < deadline and np.isfinite(new).sum() > size + 1:
        gap = new - old
        step = _next_step(gap, 1 - beta)
        chosen, beta = resample(step * gap, count, rng), 1.0 if step == 1 - beta else beta + step
        points, old, new = points[chosen], old[chosen], new[chosen]
        proposal, jumped, visited = Proposal(points, 8, rng), np.zeros(count, bool), []
        density = proposal.log_density(points)
        for move in range(_MOST_MOVES):
            if jumping := move % 3 != 1:
                tried = proposal.draw(count, rng)
            else:
                gaps = points[rng.permutation(count)] - points[rng.permutation(count)]
                tried = points + reach * np.exp(rng.uniform(-1, 0.5, (count, 1))) * gaps
            tried_old, tried_new, tried_density = start(tried), end(tried), proposal.log_density(tried)
            with np.errstate(invalid="ignore"):  # outside both densities
                ratio = (
                    (1 - beta) * (tried_old - old)
                    + beta * (tried_new - new)
                    + (density - tried_density if jumping else 0)
                )
                taken = ratio > -rng.standard_exponential(count)
            points, old = np.where(taken[:, None], tried, points), np.where(taken, tried_old, old)
            new, density = np.where(taken, tried_new, new), np.where(taken, tried_density, density)
            visited.append(points)
            if jumping:
                jumped |= taken
            else:
                reach *= np.exp(2 * (taken.mean() - 0.25))
            if jumped.mean() > _RENEWED and move >= (2 if beta < 1 else 5):
                break
        on_step(beta)
    return np.vstack(visited[-4:])


def _next_step(gap: Array, most: float) -> float:
    """The rise in β that keeps `_KEPT` of the effective size."""
    gap = gap[np.isfinite(gap)]
    gap -= gap.max()

    def surplus(log_step: float) -> float:
        weights = np.exp(np.exp(log_step) * gap)
        return float(weights.sum() ** 2 / (weights @ weights) - _KEPT * len(gap))

    return most if surplus(np.log(most)) >= 0 else float(np.exp(brentq(surplus, -300, np.log(most), xtol=0.01)))


def evidence(log_weights: Array) -> tuple[float, float]:
    """The logarithm of the mean importance weight, and its standard error."""
    count = len(log_weights)
    spread = max(1 / max(effective_size(log_weights), 1) - 1 / count, 0)
    return float(logsumexp(log_weights) - np.log(count)), float(np.sqrt(spread))
