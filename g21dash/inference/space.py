"""The coordinates in which a posterior is sampled, and a first proposal in them."""

import numpy as np

from g21dash.checks import Array
from g21dash.inference import smc
from g21dash.inference.likelihood import PRIOR_WEIGHT, Likelihood, Marginal
from g21dash.parameters import from_cube

_CHORD_STEPS, _NEWTON_STEPS = 3, 8
_PLAIN_SHARE, _PLAIN_WIDTH = 0.25, 1.2


class Space:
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

    def cube(self, position: Array) -> Array:
        """Searched coordinates on the unit scale of their priors."""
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

    def best_solved(self, position: Array) -> Array:
        """The solved parameters' best values under the linearised model, on the unit cube."""
        return self.marginal.solve(self.cube(np.clip(position, *self._edges)))[1]

    def log_rough(self, position: Array) -> Array:
        """The linearised posterior of the searched parameters, not normalised."""
        density = self.log_prior(position)
        if (inside := np.isfinite(density)).any():
            chi2 = self.marginal.chi2(self.cube(position[inside])) + self.likelihood.rest
            density[inside] += self.likelihood.log_of(chi2)
        return np.nan_to_num(density, nan=-np.inf, neginf=-np.inf)

    def exact(self, points: Array) -> tuple[Array, Array, Array]:
        """For whole points: the log of prior times likelihood, the points of the unit cube, and the log likelihood."""
        position, sigmas = np.split(points, [self.searched], axis=1)
        density, fits = self.log_prior(position), np.full(len(points), -np.inf)
        cube = np.full(points.shape, 0.5)
        if (rows := np.flatnonzero(np.isfinite(density))).size:
            with np.errstate(all="ignore"):  # a point far in the tails may overflow; it gets no weight
                cube[rows], residual, log_volume = self._placed(self.cube(position[rows]), sigmas[rows])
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
        exact = np.abs(found - sigmas).max(axis=1, initial=0) < 1e-3  # the linear model was already right
        for _ in range(_CHORD_STEPS if not exact.all() else 0):  # these need no derivatives, and do most of the work
            tried = solved + (sigmas - found) @ root.T
            tried_residual, tried_found = measured(rows, tried)
            nearer = np.abs(tried_found - sigmas).max(axis=1) < np.abs(found - sigmas).max(axis=1)
            solved[nearer], residual[nearer], found[nearer] = tried[nearer], tried_residual[nearer], tried_found[nearer]
        arrived = np.abs(found - sigmas).max(axis=1, initial=0) < 0.01
        # One that is outside the priors gets no weight, so it needs no volume.
        wanted = ~exact & np.all(np.abs(solved - 0.5) < np.where(arrived, 0.505, 0.8)[:, None], axis=1)
        rows, found = rows[wanted], found[wanted]
        for _ in range(_NEWTON_STEPS):
            if not rows.size:
                break
            moved = (
                measured(rows, solved[rows] + step * column)[1] for step, column in zip(steps, root.T, strict=True)
            )
            slopes = np.stack([other - found for other in moved], axis=-1) / steps
            slopes[~(np.abs(np.linalg.det(slopes)) > 1e-12)] = np.eye(self.solved)
            solved[rows] += np.linalg.solve(slopes, (sigmas[rows] - found)[..., None])[..., 0] @ root.T
            log_volume[rows] = np.linalg.slogdet(root)[1] - np.linalg.slogdet(slopes)[1]
            residual[rows], found = measured(rows, solved[rows])
            moving = ~(np.abs(found - sigmas[rows]).max(axis=1) < 0.01) & np.all(
                np.abs(solved[rows] - 0.5) < 0.8, axis=1
            )
            rows, found = rows[moving], found[moving]
        log_volume[rows] = -np.inf  # these never arrived
        return marginal.joined(searched, solved), residual, log_volume


class Product:
    """A proposal for the searched parameters, times one for the solved ones that respects their bounds.

    Each solved parameter is drawn given those before it, with its Gaussian stand-in exchanged for its true, flat prior
    (Geweke 1991). That holds only for the linearised model, so some draws are plain normal ones, which reach anywhere.
    """

    def __init__(self, space: Space, searched: smc.Proposal | None) -> None:
        self._space, self._searched = space, searched

    def _walk(self, position: Array, sigmas: Array, rng: np.random.Generator | None = None) -> Array:
        """The log density of `sigmas` under the bounded proposal. Given `rng`, it first fills them with draws."""
        from scipy.stats import truncnorm

        root, means, density = self._space.marginal.root, self._space.best_solved(position), np.zeros(len(sigmas))
        for i in reversed(range(len(root))):  # the root is upper triangular
            mean, step = means[:, i] + sigmas[:, i + 1 :] @ root[i, i + 1 :], root[i, i]
            width = max(step**-2 - PRIOR_WEIGHT**2, 0.5) ** -0.5
            centre = 0.5 + (mean - 0.5) * (width / step) ** 2
            low, high = (np.clip((edge - centre) / width, -1e4, 1e4) for edge in (0, 1))
            high = np.maximum(high, low + 1e-6)
            if rng:
                sigmas[:, i] = (centre - mean + width * truncnorm.rvs(low, high, random_state=rng)) / step
            density += truncnorm.logpdf((mean - centre + step * sigmas[:, i]) / width, low, high) + np.log(
                abs(step) / width
            )
        return density

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        return self.completed(self._searched.draw(count, rng) if self._searched else np.zeros((count, 0)), rng)

    def completed(self, position: Array, rng: np.random.Generator) -> Array:
        """Whole points, with solved parameters drawn for these searched ones."""
        count = len(position)
        sigmas = np.zeros((count, self._space.solved))
        self._walk(position, sigmas, rng)
        plain = rng.random(count) < _PLAIN_SHARE
        sigmas[plain] = _PLAIN_WIDTH * rng.standard_normal(sigmas[plain].shape)
        return np.hstack([position, sigmas])

    def log_density(self, points: Array) -> Array:
        from scipy.stats import norm

        position, sigmas = np.split(points, [self._space.searched], axis=1)
        plain = np.log(_PLAIN_SHARE) + norm.logpdf(sigmas, scale=_PLAIN_WIDTH).sum(axis=1)
        density = np.logaddexp(np.log1p(-_PLAIN_SHARE) + self._walk(position, sigmas), plain)
        return density + self._searched.log_density(position) if self._searched else density
