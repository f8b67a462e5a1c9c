"""The modes that tempering can lose: those so narrow that they hold next to nothing until its last steps."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr, ndtri

from g21dash.checks import Array
from g21dash.inference import smc
from g21dash.inference.likelihood import Marginal
from g21dash.inference.space import Space

_STARTS, _STEPS = 64, 40
_NUDGE, _SETTLED = 1e-5, 0.03  # a probit's step for the slopes, and the change in chi-square that ends a descent
_MOST_ADDED = 3


def _descended(marginal: Marginal, starts: Array) -> Array:
    """Points (N, D) of the cube near the minima that lie below `starts` (N, S), by Levenberg-Marquardt steps.

    SciPy's solver takes one start at a time, at about the cost of all of these. The steps are in the probits of the
    searched parameters, which have no bounds and a unit Gaussian prior.
    """

    def left(probits: Array) -> Array:
        return np.nan_to_num(np.hstack([marginal.projected(ndtr(probits))[0], probits]), nan=1e50).clip(-1e50, 1e50)

    count, size = starts.shape
    probits, damping = ndtri(starts.clip(1e-6, 1 - 1e-6)), np.full(count, 100.0)
    residual, rows = left(probits), np.arange(count)
    for _ in range(_STEPS):
        here, now = probits[rows], residual[rows]
        nudged = left((here[:, None] + _NUDGE * np.eye(size)).reshape(-1, size)).reshape(len(rows), size, -1)
        slopes = (nudged - now[:, None]) / _NUDGE
        curvature = slopes @ slopes.swapaxes(1, 2) + damping[rows, None, None] * np.eye(size)
        tried = here - (np.linalg.pinv(curvature, hermitian=True) @ (slopes @ now[..., None]))[..., 0]
        found = left(tried)
        gain = np.sum(now**2 - found**2, axis=1)
        better = gain > 0
        probits[rows[better]], residual[rows[better]] = tried[better], found[better]
        damping[rows] *= np.where(better, 0.2, 10)
        if not (rows := rows[np.abs(gain) > _SETTLED]).size:
            break
    return marginal.joined(ndtr(probits), marginal.solve(ndtr(probits))[1].clip(0, 1))


def with_missed(
    space: Space,
    particles: Array,
    best: Array,
    rng: np.random.Generator,
    deadline: float,
    on_step: Callable[[float], None],
) -> Array:
    """The `particles` of the rough posterior, and more about each peak that they have missed.

    The peaks are the least-squares fit `best`, and those found from many starts. The rest is as for `smc.temper`.
    """
    starts = rng.random((10 * _STARTS, space.searched))
    starts = starts[np.argsort(space.marginal.chi2(starts))[:_STARTS]]
    peaks = np.vstack([best, _descended(space.marginal, starts)])
    places = space.position(peaks)
    heights = space.log_rough(places)
    for _ in range(_MOST_ADDED):
        some = rng.permutation(particles)[: smc.PARTICLES]
        cover, usual = smc.Proposal(some, 4, rng), space.log_rough(some[:200])
        bare = heights - cover.log_density(places) > np.quantile(usual - cover.log_density(some[:200]), 0.95) + 4
        # A narrow mode with a low peak holds nothing.
        if not (missed := np.flatnonzero(bare & (heights > np.quantile(usual, 0.25)))).size:
            break
        highest = missed[heights[missed].argmax()]
        local = smc.Proposal(space.about(peaks[highest], smc.PARTICLES, rng), 1, rng)
        found = smc.temper(local.draw(smc.PARTICLES, rng), local.log_density, space.log_rough, rng, deadline, on_step)
        particles = np.vstack([particles, found])
        heights[highest] = -np.inf
    return particles
