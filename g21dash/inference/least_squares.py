"""Noise-weighted least squares inside the prior's bounds."""

import numpy as np
from scipy.optimize import least_squares
from scipy.stats import chi2, qmc

from g21dash.checks import Array
from g21dash.inference.likelihood import PRIOR_WEIGHT, Likelihood, Marginal

_EVALUATIONS = 60
_STARTS = 6


def fits_noise(likelihood: Likelihood, unit: Array) -> bool:
    return bool(likelihood.chi2(unit) < chi2.isf(0.01, likelihood.data_k.size))


def refine(likelihood: Likelihood, start: Array, held: int = 0, evaluations: int = _EVALUATIONS) -> Array:
    """The best point of the unit cube near `start`, with the prior as a weak Gaussian penalty.

    The first `held` parameters keep their starting values.
    """
    start = np.clip(start, 1e-9, 1 - 1e-9)

    def whole(free: Array) -> Array:
        return np.r_[start[:held], free]

    result = least_squares(
        lambda free: np.r_[likelihood.residual(whole(free)), PRIOR_WEIGHT * (0.5 - free)],
        start[held:],
        lambda free: -np.vstack([likelihood.response(whole(free))[:, held:], PRIOR_WEIGHT * np.eye(len(free))]),
        bounds=(0, 1),
        ftol=0.01 / likelihood.data_k.size,  # a step that gains 0.01 in chi-square is the last
        xtol=1e-14,
        max_nfev=evaluations,
    )
    return whole(result.x)


def search(likelihood: Likelihood) -> Array:
    """The best fit with no starting guess: the foreground first, then the most promising of many signals."""
    coarse, model = likelihood.thinned(), likelihood.model
    signals = len(model.signal_parameters)
    best = np.full(len(model.parameters), 0.5)
    if signals < len(best):
        best = refine(coarse, best, held=signals)
    if signals:
        trials = qmc.Sobol(signals, rng=0).random(1024)
        scores, others = Marginal(coarse, best).solve(trials)
        for i in np.argsort(scores)[:_STARTS]:
            candidate = refine(coarse, np.r_[trials[i], others[i]], evaluations=2 * _EVALUATIONS)
            best = min(best, candidate, key=lambda unit: float(coarse.chi2(unit)))
            if fits_noise(coarse, best):
                break
    return best if coarse is likelihood else refine(likelihood, best, evaluations=20)


def best_fit(likelihood: Likelihood, start: Array | None) -> Array:
    """Refine `start`; search afresh if there is none, or if it leaves more than noise."""
    if start is None or not np.isfinite(start).all():
        return search(likelihood)
    refined = refine(likelihood, start)
    if fits_noise(likelihood, refined):
        return refined
    return min(refined, search(likelihood), key=lambda unit: float(likelihood.chi2(unit)))
