"""The exact posterior and the evidence of any forward model.

1. Tempering finds the posterior of the searched parameters under the `Marginal` likelihood, which is cheap and nearly
   right. It begins from the prior, so it needs no start. A search from many points adds the `modes` that it lost.
2. A mixture fitted to that, with the solved parameters drawn about their best values, is the proposal for importance
   sampling of the full, bounded model. So the answer is exact if step 1 found every mode, and the weights tell whether
   the proposal was good enough. If it was not, tempering carries it over to the exact posterior, and this is repeated.
"""

import time
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy.special import logsumexp

from g21dash import checks
from g21dash.checks import Array
from g21dash.inference import compression, least_squares, modes, smc
from g21dash.inference.likelihood import Likelihood, Marginal
from g21dash.inference.posterior import DRAWS, Posterior
from g21dash.inference.progress import Report, silent
from g21dash.inference.space import Product, Space
from g21dash.parameters import from_cube

MAX_SECONDS = 120.0
_BATCH = 2000
_WANTED, _NEEDED = 800, 300  # effective draws: where to stop, and the fewest that count as converged
_BATCHES, _ATTEMPTS = 12, 5
_CHECKED = 48
_JOINT_NODES, _JOINT_DRAWS, _JOINT_REPEATS = 48, 250, 2  # the last for each spectrum, so that the weights stay even
_TOLERANCE = 0.15  # scatter in log likelihood between a stand-in and the whole spectrum
_MISSED = 15.0  # log likelihood by which least squares may beat every draw


def _faithful(coarse: Likelihood, fine: Likelihood, best: Array, rng: np.random.Generator) -> bool:
    """Whether a stand-in ranks the whole prior as the finer likelihood does, to 3%."""
    trials = rng.random((16, len(fine.model.searched)))
    ours, theirs = (Marginal(version, best).chi2(trials) + version.rest for version in (coarse, fine))
    return bool(np.all(np.abs(ours - theirs) < 0.03 * np.abs(theirs - fine.chi2(best)) + 3))


def _agrees(space: Space, whole: Likelihood, proposal: Product, rng: np.random.Generator) -> bool:
    """Whether a stand-in gives the likely points of the posterior the same likelihood as all the channels do."""
    density, cube, fits = space.exact(proposal.draw(4 * _CHECKED, rng))
    likely = np.argsort(-density)[: min(_CHECKED, np.isfinite(density).sum())]
    return not likely.size or bool(np.std(whole.log_in_blocks(cube[likely]) - fits[likely]) < _TOLERANCE)


def sample(likelihood: Likelihood, best: Array | None = None, seed: int = 0, report: Report = silent) -> Posterior:
    """Sample a posterior and find its evidence.

    Parameters
    ----------
    likelihood : Likelihood
    best : ndarray of shape (D,), optional
        The least-squares fit on the unit cube, if it is known. The linear parameters are linearised about it.
    seed : int
    report : callable
        Is told of progress.

    Returns
    -------
    Posterior
        Check its `converged`. Sampling gives up after two minutes.
    """
    likelihood.model.check_free()
    started, rng = time.thread_time(), np.random.default_rng(checks.seed(seed))
    deadline = time.monotonic() + MAX_SECONDS
    best = least_squares.minima(likelihood)[0] if best is None else best
    stand_ins, reference = compression.ever_finer(likelihood, best), compression.binned(likelihood, best, 1024)
    space = Space(next(s for s in stand_ins if s is likelihood or _faithful(s, reference, best, rng)), best)

    on_step = _reporting(report)
    particles = space.from_prior(smc.PARTICLES, rng)
    if space.searched:
        particles = smc.temper(particles, space.log_prior, space.log_rough, rng, deadline, on_step)
        particles = modes.with_missed(space, particles, best, rng, deadline, on_step)
    searched = smc.Proposal(particles, 16, rng) if space.searched else None
    while space.likelihood is not likelihood and not _agrees(space, likelihood, Product(space, searched), rng):
        space = Space(next(stand_ins), best)
    proposal: smc.Proposal | Product = Product(space, searched)
    for attempt in range(1, _ATTEMPTS + 1):
        weights, cube, fits, points = _weighted(space, proposal, rng, deadline, report)
        is_over = attempt == _ATTEMPTS or time.monotonic() > deadline or not np.isfinite(weights).any()
        if is_over or smc.effective_size(weights) >= _NEEDED:
            break
        carried = smc.temper(points[: smc.PARTICLES], proposal.log_density, space.log_exact, rng, deadline, on_step)
        earlier = points[smc.resample(weights / 2, smc.PARTICLES, rng)]  # in case that tempering lost a mode
        proposal = smc.Proposal(np.vstack([carried, earlier]), 16, rng)

    problem = _problem(weights, fits, float(likelihood.log(best)))
    kept = smc.resample(weights, DRAWS, rng) if np.isfinite(weights).any() else np.zeros(0, int)
    values = from_cube(likelihood.model.parameters, cube[kept])
    seconds = time.thread_time() - started
    return Posterior(values, fits[kept], *smc.evidence(weights), smc.effective_size(weights), problem, seconds)


def _weighted(
    space: Space, proposal: smc.Proposal | Product, rng: np.random.Generator, deadline: float, report: Report
) -> tuple[Array, ...]:
    """Draw until enough count: log weights, points of the cube, log likelihoods, and the sampler's own points."""
    batches = []
    for done in range(1, _BATCHES + 1):
        points = proposal.draw(_BATCH, rng)
        density, cube, fits = space.exact(points)
        batches.append((density - proposal.log_density(points), cube, fits, points))
        size = smc.effective_size(np.concatenate([batch[0] for batch in batches]))
        report("Sampling", min(int(size), _WANTED), _WANTED)
        hopeless = done > 1 and size * _BATCHES / done < _NEEDED / 2
        if size >= _WANTED or hopeless or time.monotonic() > deadline:
            break
    return tuple(np.concatenate(part) for part in zip(*batches, strict=True))


def _problem(weights: Array, fits: Array, best: float) -> str:
    """Why the draws cannot be relied on, or nothing."""
    if not np.isfinite(weights).any():
        return "the spectrum needs values outside the prior ranges"
    if (size := smc.effective_size(weights)) < _NEEDED:
        return f"only {size:.0f} draws count, and {_NEEDED} are needed"
    if fits[np.isfinite(weights)].max() < best - _MISSED:
        return "least squares found a better fit than any draw"
    return ""


def sample_jointly(fits: Sequence[tuple[Likelihood, Array]], seed: int = 0, report: Report = silent) -> Posterior:
    """The posterior of one signal in several spectra, each with a foreground and effects of its own.

    Those are integrated out of each spectrum by importance sampling, which leaves the weights unbiased.

    Parameters
    ----------
    fits : list of (Likelihood, ndarray)
        Each spectrum's likelihood and best fit. The models must search for the same parameters, which are shared.
    seed : int
    report : callable

    Returns
    -------
    Posterior
        Of the shared parameters. Its log likelihoods are the marginal ones.
    """
    started, rng = time.thread_time(), np.random.default_rng(checks.seed(seed))
    deadline, spaces = time.monotonic() + MAX_SECONDS, []
    for likelihood, best in fits:
        stand_ins, inside = compression.ever_finer(likelihood, best), np.clip(best, 1e-9, 1 - 1e-9)
        spaces.append(Space(next(s for s in stand_ins if s is likelihood or s.data_k.size >= _JOINT_NODES), inside))
    first = spaces[0]

    def log_once_only(densities: Iterable[Array], position: Array) -> Array:
        """The product of the spectra's posteriors, with the prior that each holds counted once."""
        return sum(densities) - (len(spaces) - 1) * np.nan_to_num(first.log_prior(position), neginf=0)

    def log_rough(position: Array) -> Array:
        return log_once_only((space.log_rough(position) for space in spaces), position)

    def log_integrated(space: Space, position: Array) -> Array:
        solved = Product(space, None)
        points = solved.completed(np.tile(position, (_JOINT_REPEATS * len(spaces), 1)), rng)
        ratios = (space.log_exact(points) - solved.log_density(points)).reshape(-1, len(position))
        return logsumexp(ratios, axis=0) - np.log(len(ratios))

    start = first.from_prior(smc.PARTICLES, rng)
    proposal = smc.Proposal(smc.temper(start, first.log_prior, log_rough, rng, deadline, _reporting(report)), 8, rng)
    positions, density, weight = np.zeros((0, first.searched)), np.zeros(0), np.zeros(0)
    while not weight.size or (smc.effective_size(weight) < _NEEDED and time.monotonic() < deadline):
        position = proposal.draw(_JOINT_DRAWS, rng)
        positions = np.vstack([positions, position])
        density = np.r_[density, log_once_only((log_integrated(space, position) for space in spaces), position)]
        weight = density - proposal.log_density(positions)
        report("Sampling", min(int(smc.effective_size(weight)), _NEEDED), _NEEDED)
        if smc.effective_size(weight) < len(weight) / 50:
            break
    kept = smc.resample(weight, DRAWS, rng) if np.isfinite(weight).any() else np.zeros(0, int)
    draws = from_cube(first.likelihood.model.searched, first.cube(positions[kept]))
    marginal = density[kept] - first.log_prior(positions[kept])
    problem, seconds = _problem(weight, density, -np.inf), time.thread_time() - started
    return Posterior(draws, marginal, *smc.evidence(weight), smc.effective_size(weight), problem, seconds)


def _reporting(report: Report) -> Callable[[float], None]:
    return lambda beta: report("Tempering", int(100 * max(0, 1 + np.log10(beta) / 8)), 100)
