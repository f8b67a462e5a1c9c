"""Samples the exact posterior with emcee.

The walkers move in the signal's parameters only. The foreground and the ionosphere are integrated out: analytically
under a Gaussian stand-in for their priors, times a Monte Carlo estimate of the correction to the true, bounded ones
(which leaves the chain exact). The samples are then reweighted by the full likelihood, to undo the linearisation.
"""

import io
import time
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from g21dash import checks
from g21dash.checks import Array
from g21dash.inference.fisher import PRIOR_PRECISION
from g21dash.inference.likelihood import Likelihood, Marginal
from g21dash.inference.progress import Report, silent
from g21dash.spectrum import read_npz

VERSION = 1
MAX_CHANNELS = 16_384
LENGTHS = 50  # autocorrelation times that a converged chain must span
WALKERS, BLOCK, WARMUP_BLOCKS, MAX_BLOCKS = 64, 200, 4, 100
MAX_SECONDS = 600
_KEPT, _TRIES, _GAUSSIANS = 4000, 8, 12


@dataclass(frozen=True)
class Chain:
    """Posterior draws (N, D) on the prior's unit scale, with the evidence that they have converged.

    `autocorrelation` is the longest integrated time in steps; `kept_share` the effective share of the draws that
    survives the reweighting.
    """

    draws: Array
    steps: int
    autocorrelation: float
    kept_share: float
    seconds: float

    @property
    def converged(self) -> bool:
        return self.steps >= LENGTHS * self.autocorrelation and self.kept_share > 0.25

    @property
    def summary(self) -> str:
        return (
            f"{'Converged' if self.converged else 'Not converged'}: {WALKERS} walkers ran for "
            f"{self.steps / self.autocorrelation:.0f} autocorrelation times ({LENGTHS} are needed), and reweighting "
            f"by the exact likelihood kept {self.kept_share:.0%} of the draws (25% are needed)."
        )

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, version=VERSION, **asdict(self))
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Chain":
        arrays = read_npz(data)
        if arrays.pop("version", None) != VERSION:
            raise ValueError(f"This chain cannot be read: its format version is not {VERSION}")
        return cls(arrays.pop("draws"), **{name: array.item() for name, array in arrays.items()})


def check(likelihood: Likelihood) -> None:
    """Refuse a problem that no chain can be run on."""
    checks.whole("For a chain, channels", likelihood.data_k.size, 1, MAX_CHANNELS)
    if not likelihood.model.signal_parameters:
        raise ValueError("Every parameter of the signal is fixed: free at least one to run a chain")


class _Target:
    """The posterior in the walkers' coordinates: logs of the signal's parameters, which straighten its ridges."""

    def __init__(self, likelihood: Likelihood, best: Array, rng: np.random.Generator) -> None:
        self.free, self.marginal, self.rng = likelihood.model.signal_parameters, Marginal(likelihood, best), rng
        self.logged = np.array([p.prior is not None and p.prior[0] > 0 for p in self.free])
        self.bounds = self.position(np.array([[0.0], [1.0]]) * np.ones(len(self.free)))
        self.stretched = self.logged & ~np.array([p.log for p in self.free])  # uniform priors seen through a log

    def position(self, unit: Array) -> Array:
        values = np.stack([p.from_unit(unit[..., i]) for i, p in enumerate(self.free)], axis=-1)
        return np.log(values, out=values, where=self.logged)

    def unit(self, position: Array) -> Array:
        values = np.exp(position, out=position.copy(), where=self.logged)
        return np.stack([p.to_unit(values[..., i]) for i, p in enumerate(self.free)], axis=-1)

    def __call__(self, position: Array) -> Array:
        """For each walker: its log probability, then a draw of the other parameters."""
        count = len(self.marginal.root)
        result = np.full((len(position), 1 + count), -np.inf)
        inside = np.all((position > self.bounds[0]) & (position < self.bounds[1]), axis=1)
        if not inside.any():
            return result
        chi2, best = self.marginal.solve(self.unit(position[inside]))
        normal = self.rng.standard_normal((len(best), _TRIES, count))
        tries = best[:, None] + normal @ self.marginal.root.T
        stand_in = PRIOR_PRECISION * np.sum((tries - 0.5) ** 2, axis=-1)
        log_weight = np.where(np.all((tries >= 0) & (tries <= 1), axis=-1), stand_in / 2, -np.inf)
        chosen = np.arange(len(best)), np.argmax(log_weight + self.rng.gumbel(size=log_weight.shape), axis=1)
        log_prior = position[inside] @ self.stretched + np.logaddexp.reduce(log_weight, axis=1)
        result[inside] = np.column_stack([log_prior - chi2 / 2, tries[chosen]])
        return result


def _first_positions(target: _Target, likelihood: Likelihood, best: Array, guesses: Array) -> Array:
    """Spread the walkers over the likely ones among `guesses` and draws about the best fit."""
    rng, count = target.rng, len(target.free)
    centre = np.clip(best[:count], 1e-9, 1 - 1e-9)
    slope = (target.position(centre + 1e-7) - target.position(centre)) / 1e-7
    offsets = rng.standard_normal((3000, len(best))) @ likelihood.forecast(best).root()[:count].T
    local = target.position(centre) + slope * offsets * rng.choice([1, 0.1, 0.01], (len(offsets), 1))
    candidates = np.vstack([target.position(np.clip(guesses[:, :count], 0, 1)), local])
    score = np.concatenate([target(block)[:, 0] for block in np.array_split(candidates, 16)])
    if np.isfinite(score).sum() < WALKERS:
        raise ValueError("No chain can start: the spectrum needs values outside the prior ranges")
    return candidates[np.argsort(np.maximum(score.max() - score, count + 3), kind="stable")[:WALKERS]]


def _jump(samples: Array, rng: np.random.Generator) -> Callable[[Array, Any], tuple[Array, Array]]:
    """An independent proposal: a Gaussian mixture fitted to `samples`, with wide copies to cover its tails."""
    from sklearn.decomposition import PCA
    from sklearn.mixture import GaussianMixture

    frame = PCA(whiten=True, svd_solver="full").fit(samples)
    mean, axes = frame.mean_, frame.components_ * np.sqrt(frame.explained_variance_)[:, None]
    with warnings.catch_warnings(action="ignore"):  # a rough fit is good enough for a proposal
        fitted = GaussianMixture(_GAUSSIANS, max_iter=40, reg_covar=1e-5, random_state=0).fit(frame.transform(samples))
    weights, centres = np.r_[0.85 * fitted.weights_, 0.15 * fitted.weights_], np.tile(fitted.means_, (2, 1))
    roots = np.linalg.cholesky(np.concatenate([fitted.covariances_, 4 * fitted.covariances_]))
    inverse, unmix = np.linalg.inv(roots), np.linalg.inv(axes)
    log_height = np.log(weights) - np.linalg.slogdet(roots)[1]

    def log_density(white: Array) -> Array:
        distance = np.einsum("kij,nkj->nki", inverse, white[:, None] - centres)
        return np.logaddexp.reduce(log_height - 0.5 * np.sum(distance**2, axis=-1), axis=1)

    def propose(position: Array, _: Any) -> tuple[Array, Array]:
        k = rng.choice(len(weights), len(position), p=weights)
        white = centres[k] + np.einsum("nij,nj->ni", roots[k], rng.standard_normal(position.shape))
        return mean + white @ axes, log_density((position - mean) @ unmix) - log_density(white)

    return propose


def sample(
    likelihood: Likelihood,
    best: Array,
    guesses: Array,
    seed: int = 0,
    report: Report = silent,
) -> Chain:
    """Run until the chain spans 50 autocorrelation times, or reaches 20,000 steps or ten minutes.

    `best` is the least-squares fit, and `guesses` (N, D) are further points to start from, such as a network's draws.
    """
    import emcee

    check(likelihood)
    started, rng = time.perf_counter(), np.random.default_rng(checks.seed(seed))
    target = _Target(likelihood, best, rng)
    state = emcee.State(
        _first_positions(target, likelihood, best, guesses),
        random_state=np.random.RandomState(rng.integers(2**32)).get_state(),
    )

    def sampler(moves: list[Any]) -> Any:
        return emcee.EnsembleSampler(WALKERS, len(target.free), target, moves=moves, vectorize=True)

    def advance(walkers: Any, state: Any) -> Any:
        with np.errstate(invalid="ignore"):  # walkers on an exact ridge look degenerate to emcee's first check
            return walkers.run_mcmc(state, BLOCK, skip_initial_state_check=True)

    moves: list[Any] = [emcee.moves.StretchMove()]
    for block in range(WARMUP_BLOCKS):
        report("Warming up", block, WARMUP_BLOCKS)
        walkers = sampler(moves)
        state = advance(walkers, state)
        jump = emcee.moves.MHMove(_jump(walkers.get_chain(discard=BLOCK // 4, thin=2, flat=True), rng))
        moves = [(jump, 0.7), (emcee.moves.DEMove(), 0.15), (emcee.moves.StretchMove(), 0.15)]

    walkers = sampler(moves)
    for block in range(1, MAX_BLOCKS + 1):
        state, steps = advance(walkers, state), block * BLOCK
        thin = 1 + block // 10
        with np.errstate(invalid="ignore"):  # a walker that has not moved has no autocorrelation
            times = walkers.get_autocorr_time(thin=thin, tol=0)
        autocorrelation = float(np.nan_to_num(times, nan=steps).max())
        report("Sampling", steps, max(steps, int(LENGTHS * autocorrelation)))
        if steps >= max(LENGTHS * autocorrelation, 3 * BLOCK) or time.perf_counter() - started > MAX_SECONDS:
            break

    kept = rng.choice(steps * WALKERS, _KEPT, replace=False)
    draws = target.unit(walkers.get_chain(flat=True)[kept])
    if len(best) > len(target.free):
        draws = np.hstack([draws, walkers.get_blobs().reshape(steps * WALKERS, -1)[kept]])
    blocks, log_weights = zip(*map(target.marginal.correct, np.array_split(draws, 32)), strict=True)
    draws, weights = np.vstack(blocks), softmax(np.concatenate(log_weights))
    evenly = (np.arange(_KEPT) + 0.5) / _KEPT  # systematic resampling leaves equal weights as they are
    draws = draws[np.minimum(np.searchsorted(np.cumsum(weights), evenly), _KEPT - 1)]
    return Chain(draws, steps, autocorrelation, float(1 / np.sum(weights**2) / _KEPT), time.perf_counter() - started)
