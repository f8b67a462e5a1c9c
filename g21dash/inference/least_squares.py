"""Noise-weighted least squares inside the prior's bounds, with each prior as a weak Gaussian penalty.

The valley of a foreground is so narrow and curved that a general optimiser stalls in it. So the linear parameters are
solved for, and only the others are searched for: variable projection (Golub & Pereyra 1973).
"""

from collections.abc import Iterable

import numpy as np
from scipy.optimize import least_squares, lsq_linear
from scipy.special import chdtri

from g21dash.checks import Array
from g21dash.inference import starter
from g21dash.inference.likelihood import PRIOR_WEIGHT, Likelihood, Marginal
from g21dash.parameters import from_cube, to_cube
from g21dash.physics.smooth_fits import smooth_terms

_TRIALS, _STARTS, _AT_ONCE = 1024, 9, 3
_ROUNDS, _NEWTON_STEPS = 6, 15
_SETTLED = 0.01  # a step that gains less in chi-square is the last
_UNKNOWN_SIGNAL_K = 0.1


def cost(likelihood: Likelihood, cube: Array) -> float:
    """Chi-square with the priors' penalty."""
    return float(likelihood.chi2(cube) + np.sum((PRIOR_WEIGHT * (cube - 0.5)) ** 2))


def fits_noise(likelihood: Likelihood, cube: Array) -> bool:
    return bool(likelihood.chi2(cube) < chdtri(likelihood.channels, 0.01))


def best_of(likelihood: Likelihood, points: Iterable[Array]) -> Array:
    return min(points, key=lambda cube: np.nan_to_num(cost(likelihood, cube), nan=np.inf))


def solve_linear(likelihood: Likelihood, start: Array, damping: float = 1.0) -> Array:
    """The best values of the model's `solved` parameters given the others, by bounded Gauss-Newton steps.

    The data count as if their noise were `damping` times larger.
    """
    model, cube = likelihood.model, start.copy()
    columns = model.columns(model.solved)
    for _ in range(_NEWTON_STEPS if columns else 0):
        design = np.vstack([likelihood.response(cube, model.solved) / damping, PRIOR_WEIGHT * np.eye(len(columns))])
        wanted = np.r_[likelihood.residual(cube) / damping, PRIOR_WEIGHT * (0.5 - cube[columns])]
        if not (np.isfinite(design).all() and np.isfinite(wanted).all()):
            return start
        norms = np.linalg.norm(design, axis=0)
        axes, triangle = np.linalg.qr(design / norms)
        bounds = -cube[columns] * norms, (1 - cube[columns]) * norms
        step = lsq_linear(triangle, wanted @ axes, bounds, "bvls").x
        cube[columns] = np.clip(cube[columns] + step / norms, 0, 1)
        if np.sum((triangle @ step) ** 2) < _SETTLED:
            break
    return cube


def _descend(marginal: Marginal, start: Array, evaluations: int = 60) -> Array:
    """The nearest minimum of the linearised problem, as a point of the whole cube."""
    result = least_squares(
        lambda searched: np.r_[marginal.projected(searched[None])[0][0], PRIOR_WEIGHT * (0.5 - searched)],
        np.clip(start, 1e-9, 1 - 1e-9),
        lambda searched: -np.vstack([marginal.response(searched), PRIOR_WEIGHT * np.eye(len(searched))]),
        bounds=(0, 1),
        ftol=_SETTLED / marginal.size,
        xtol=1e-14,
        max_nfev=evaluations,
    )
    return marginal.joined(result.x, np.clip(marginal.projected(result.x[None])[1][0], 0, 1))


def refine(likelihood: Likelihood, start: Array) -> Array:
    """The best point of the unit cube near `start`, both of shape (D,)."""
    model = likelihood.model
    best = solve_linear(likelihood, np.clip(start, 0, 1))
    lowest = cost(likelihood, best)
    for _ in range(_ROUNDS if model.searched and np.isfinite(lowest) else 0):
        marginal = Marginal(likelihood, best)
        found = solve_linear(likelihood, _descend(marginal, best[marginal.searched]))
        for _halving in range(4):
            if (reached := cost(likelihood, found)) < lowest + _SETTLED:
                break
            found = solve_linear(likelihood, (found + best) / 2)
        gain = lowest - reached
        if gain > 0:
            best, lowest = found, reached
        if not gain > max(10 * _SETTLED, 1e-4 * lowest):
            break
    return best


def centre(likelihood: Likelihood) -> Array:
    """The middle of the cube, with the foreground and the effects roughly fitted.

    The signal is not known yet, so the fit is too loose for it to drag the weak directions to their bounds.
    """
    model, sigma = likelihood.model, likelihood.sigma_k
    cube = np.full(len(model.parameters), 0.5)
    for p in model.amplitudes:
        cube[model.columns([p])] = np.clip(p.to_cube(p.prior[0] if p.log and p.prior else 0.0), 0, 1)
    values, foreground = from_cube(model.parameters, cube), model.parts.foreground
    if foreground.series is foreground and (terms := [p for p in model.solved if p.name in foreground.linear]):
        gain, offset = model.transfer(values)
        fitted = smooth_terms(foreground, model.freq_mhz, (likelihood.data_k - offset) / gain, gain / sigma)[0]
        if len(fitted) == len(foreground.linear):
            cube[model.columns(terms)] = np.clip(
                to_cube(terms, dict(zip(foreground.linear, fitted, strict=True))), 0, 1
            )
    return solve_linear(likelihood, cube, max(1.0, float(np.linalg.norm(_UNKNOWN_SIGNAL_K / sigma)) / 3))


def _from_many(likelihood: Likelihood, middle: Array) -> Array:
    """Refine the most promising of many quasi-random points."""
    from scipy.stats import qmc  # a third of the time that a command takes to start

    marginal, best = Marginal(likelihood, np.clip(middle, 1e-9, 1 - 1e-9)), middle
    trials = qmc.Sobol(len(marginal.searched), rng=0).random(_TRIALS)
    for starts in trials[np.argsort(marginal.chi2(trials))[:_STARTS]].reshape(-1, _AT_ONCE, trials.shape[1]):
        found = np.array([_descend(marginal, start) for start in starts])
        best = best_of(
            likelihood, [best, refine(likelihood, found[marginal.chi2(found[:, marginal.searched]).argmin()])]
        )
        if fits_noise(likelihood, best):
            break
    return best


def minima(likelihood: Likelihood) -> list[Array]:
    """Fit with no starting guess: the foreground first, then the most promising of many signals.

    Returns
    -------
    list of ndarray, each of shape (D,)
        The best point of the unit cube, then any rough local minima that the search met.
    """
    coarse, model = likelihood.thinned(), likelihood.model
    best, scanned = centre(coarse), starter.scanned(model)
    if set(model.searched) - set(scanned):
        best = _from_many(coarse, best)
    if not (scanned or starter.is_exact(model)):
        return [refine(likelihood, best)]
    found, *others = starter.minima(likelihood, best)
    if not (starter.is_exact(model) and np.all((found >= 0) & (found <= 1))):
        found = best_of(likelihood, (refine(likelihood, start) for start in [found, *others[:2]]))
    return [found, *others]


def best_fit(likelihood: Likelihood, start: Array | None) -> Array:
    """Refine `start`; search afresh if there is none, or if it leaves more than noise."""
    if start is None or not np.isfinite(start).all():
        return minima(likelihood)[0]
    refined = refine(likelihood, start)
    return refined if fits_noise(likelihood, refined) else best_of(likelihood, [refined, minima(likelihood)[0]])
