"""The exact posterior and the evidence of any forward model.

1. Tempering finds the posterior of the searched parameters under the `Marginal` likelihood, which is cheap and nearly
   right. It begins from the prior, so it needs no start and keeps every mode.
2. A mixture fitted to that, with the solved parameters drawn about their best values, is the proposal for importance
   sampling of the full, bounded model. So the answer is exact whatever step 1 got wrong, and the weights tell whether
   the proposal was good enough. If it was not, tempering carries it over to the exact posterior, and this is repeated.
"""

import time

import numpy as np

from g21dash import checks
from g21dash.checks import Array
from g21dash.inference import compression, least_squares, smc
from g21dash.inference.likelihood import PRIOR_WEIGHT, Likelihood, Marginal
from g21dash.inference.posterior import DRAWS, Posterior
from g21dash.inference.progress import Report, silent
from g21dash.parameters import from_cube

MAX_SECONDS = 120.0
_PARTICLES, _BATCH = 1200, 2000
_WANTED, _NEEDED = 800, 300  # effective draws: where to stop, and the fewest that count as converged
_BATCHES, _ATTEMPTS = 12, 5
_NEWTON_STEPS, _CHECKED = 8, 48
_TOLERANCE = 0.2  # scatter in log likelihood between a stand-in and the whole spectrum
_MISSED = 15.0  # log likelihood by which least squares may beat every draw


class _Space:
    """The sampler's coordinates: searched parameters, then solved ones as sigmas from their best values.

    Searched parameters that must be positive are taken in logarithms, which straightens the ridges of products.
    """

    def __init__(self, likelihood: Likelihood, best: Array) -> None:
        self.likelihood, self.marginal = likelihood, Marginal(likelihood, best, search_bounded=True)
        self._free = self.marginal.parameters
        self.searched, self.solved = len(self._free), len(self.marginal.solved)
        self._low, self._high = np.reshape([p.prior for p in self._free], (-1, 2)).T
        self._log = np.array([p.log for p in self._free], bool)
        self._logged = self._low > 0
        self._edges = self._position(np.array([self._low, self._high]))
        self._volume = np.log(np.where(self._log, np.ptp(self._edges, axis=0), self._high - self._low)).sum()

    def _position(self, values: Array) -> Array:
        return np.log(values, out=values.copy(), where=self._logged)

    def _cube(self, position: Array) -> Array:
        values = np.exp(position, out=position.copy(), where=self._logged)
        by_log = (position - self._edges[0]) / np.ptp(self._edges, axis=0)
        return np.where(self._log, by_log, (values - self._low) / (self._high - self._low))

    def from_prior(self, count: int, rng: np.random.Generator) -> Array:
        return self.position(rng.random((count, self.searched + self.solved)))

    def position(self, cube: Array) -> Array:
        """The searched coordinates of points (N, D) of the unit cube."""
        values = from_cube(self._free, np.clip(cube[:, self.marginal.searched], 1e-12, 1 - 1e-12))
        return self._position(np.reshape(list(values.values()), (self.searched, len(cube))).T)

    def about(self, best: Array, count: int, rng: np.random.Generator) -> Array:
        """Searched coordinates drawn from the Gaussian approximation at `best`."""
        return self.position(best + rng.standard_normal((count, len(best))) @ self.likelihood.forecast(best).root().T)

    def log_prior(self, position: Array) -> Array:
        inside = np.all((position >= self._edges[0]) & (position <= self._edges[1]), axis=1)
        return np.where(inside, position @ (self._logged & ~self._log) - self._volume, -np.inf)

    def log_rough(self, position: Array) -> Array:
        """The linearised posterior of the searched parameters, not normalised."""
        density = self.log_prior(position)
        if (inside := np.isfinite(density)).any():
            chi2 = self.marginal.chi2(self._cube(position[inside])) + self.likelihood.rest
            density[inside] += self.likelihood.log_of(chi2)
        return np.nan_to_num(density, nan=-np.inf, neginf=-np.inf)

    def exact(self, points: Array) -> tuple[Array, Array, Array]:
        """For whole points: the log of prior times likelihood, the points of the unit cube, and the log likelihood."""
        position, sigmas = np.split(points, [self.searched], axis=1)
        density, fits = self.log_prior(position), np.full(len(points), -np.inf)
        cube = np.full(points.shape, 0.5)
        if (rows := np.flatnonzero(np.isfinite(density))).size:
            with np.errstate(all="ignore"):  # a point far in the tails may overflow; it gets no weight
                cube[rows], residual, log_volume = self._placed(self._cube(position[rows]), sigmas[rows])
                fits[rows] = self.likelihood.log_of_residual(residual)
            density[rows] += fits[rows] + log_volume
        inside = np.all((cube >= 0) & (cube <= 1), axis=1) & ~np.isnan(density)
        return np.where(inside, density, -np.inf), cube, fits

    def log_exact(self, points: Array) -> Array:
        return self.exact(points)[0]

    def _placed(self, searched: Array, sigmas: Array) -> tuple[Array, Array, Array]:
        """Find the solved values that lie `sigmas` from their best in the true, curved model, by Newton's method.

        Returns the points of the cube, their residuals, and the log of the volume that a unit of `sigmas` takes there.
        """
        marginal, root = self.marginal, self.marginal.root
        solved = marginal.solve(searched)[1] + sigmas @ root.T
        log_volume = np.full(len(solved), np.linalg.slogdet(root)[1])
        # Each step moves the cube by 1e-6 at most, since the weak directions are the curved ones.
        steps = np.minimum(1e-6 / np.abs(root).max(axis=0, initial=1e-300), 1)

        def measured(rows: np.ndarray, values: Array) -> tuple[Array, Array]:
            residual = self.likelihood.residual(marginal.joined(searched[rows], values))
            return residual, marginal.sigmas(residual, PRIOR_WEIGHT * (0.5 - values))

        rows = np.arange(len(solved))
        residual, found = measured(rows, solved)
        for _ in range(_NEWTON_STEPS):
            # Those far outside the priors will get no weight, so they need not arrive.
            moving = (np.abs(found - sigmas[rows]).max(axis=1, initial=0) > 1e-3) & (
                np.abs(solved[rows] - 0.5) < 0.8
            ).all(axis=1)
            rows, found = rows[moving], found[moving]
            if not rows.size:
                break
            slopes = (
                np.stack(
                    [
                        measured(rows, solved[rows] + step * column)[1] - found
                        for step, column in zip(steps, root.T, strict=True)
                    ],
                    axis=-1,
                )
                / steps
            )
            slopes[~(np.abs(np.linalg.det(slopes)) > 1e-12)] = np.eye(self.solved)
            solved[rows] += np.linalg.solve(slopes, (sigmas[rows] - found)[..., None])[..., 0] @ root.T
            log_volume[rows] = np.linalg.slogdet(root)[1] - np.linalg.slogdet(slopes)[1]
            residual[rows], found = measured(rows, solved[rows])
        else:
            log_volume[rows[~(np.abs(found - sigmas[rows]).max(axis=1) < 0.05)]] = -np.inf
        return marginal.joined(searched, solved), residual, log_volume


def _faithful(coarse: Likelihood, fine: Likelihood, best: Array, rng: np.random.Generator) -> bool:
    """Whether a stand-in ranks the whole prior as the finer likelihood does, to 3%."""
    trials = rng.random((16, len(fine.model.searched)))
    ours, theirs = (Marginal(version, best).chi2(trials) + version.rest for version in (coarse, fine))
    return bool(np.all(np.abs(ours - theirs) < 0.03 * np.abs(theirs - fine.chi2(best)) + 3))


def _misses(space: _Space, particles: Array, best: Array, rng: np.random.Generator) -> bool:
    """Whether the least-squares fit is in a mode so narrow that no particle fell into it."""
    points = np.vstack([space.position(best[None]), particles[:200]])
    weights = space.log_rough(points) - smc.Proposal(particles[:_PARTICLES], 4, rng).log_density(points)
    return bool(weights[0] > np.quantile(weights[1:], 0.95) + 4)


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
    space = _Space(next(s for s in stand_ins if s is likelihood or _faithful(s, reference, best, rng)), best)

    def on_step(beta: float) -> None:
        report("Tempering", int(100 * max(0, 1 + np.log10(beta) / 8)), 100)

    particles = space.from_prior(_PARTICLES, rng)
    if space.searched:
        particles = smc.temper(particles, space.log_prior, space.log_rough, rng, deadline, on_step)
        if _misses(space, particles, best, rng):
            local = smc.Proposal(space.about(best, _PARTICLES, rng), 1, rng)
            found = smc.temper(local.draw(_PARTICLES, rng), local.log_density, space.log_rough, rng, deadline, on_step)
            particles = np.vstack([particles, found])
    searched = smc.Proposal(particles, 16, rng) if space.searched else None
    proposal: smc.Proposal | _Product = _Product(searched, space.solved)
    attempts = 0
    while True:
        weights, cube, fits, points = _weighted(space, proposal, rng, deadline, report)
        enough = smc.effective_size(weights) >= _NEEDED
        if time.monotonic() > deadline or not np.isfinite(weights).any():
            break
        if not enough and (attempts := attempts + 1) < _ATTEMPTS:
            carried = smc.temper(points[:_PARTICLES], proposal.log_density, space.log_exact, rng, deadline, on_step)
            proposal = smc.Proposal(carried, 12, rng)
            continue
        kept = smc.resample(weights, _CHECKED, rng)
        if space.likelihood is likelihood or np.std(likelihood.log(cube[kept]) - fits[kept]) < _TOLERANCE:
            break
        space = _Space(next(stand_ins), best)

    problem = _problem(weights, fits, float(likelihood.log(best)))
    kept = smc.resample(weights, DRAWS, rng) if np.isfinite(weights).any() else np.zeros(0, int)
    values = from_cube(likelihood.model.parameters, cube[kept])
    seconds = time.thread_time() - started
    return Posterior(values, fits[kept], *smc.evidence(weights), smc.effective_size(weights), problem, seconds)


class _Product:
    """A proposal for the searched parameters, times standard normal sigmas with a few wider ones."""

    def __init__(self, searched: smc.Proposal | None, solved: int) -> None:
        self._searched, self._solved = searched, solved

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        sigmas = rng.standard_normal((count, self._solved)) * np.where(rng.random((count, 1)) < 0.1, 2, 1)
        return np.hstack([self._searched.draw(count, rng), sigmas]) if self._searched else sigmas

    def log_density(self, points: Array) -> Array:
        position, sigmas = np.split(points, [points.shape[1] - self._solved], axis=1)
        square = np.sum(sigmas**2, axis=1)
        density = np.logaddexp(np.log(0.9) - square / 2, np.log(0.1 / 2**self._solved) - square / 8)
        density -= self._solved / 2 * np.log(2 * np.pi)
        return density + self._searched.log_density(position) if self._searched else density


def _weighted(
    space: _Space, proposal: "smc.Proposal | _Product", rng: np.random.Generator, deadline: float, report: Report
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
