"""The tuned recipe's answer: a mixture of full-covariance Gaussians, mapped into the prior's unit cube."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from g21dash.checks import Array
from g21dash.networks.layers import line_through, on_line

LOG_PRECISION_LIMIT = 10.0  # a soft cap: an idle Gaussian would otherwise drift until float32 overflows
_ANCHOR_LIMIT = 0.01  # of the prior's width
_MOST_RAISED = 10.0  # the factor on a Gaussian's weight, over that of the most useful one
_TAPERS = (1e-3, 0.3, 0.5, 0.75, 1, 1.5, 2, 3)  # the first changes nothing
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(9)


@dataclass(frozen=True)
class Targets:
    """How each parameter maps to the unbounded variable that the network models.

    Most are probit-transformed, which keeps answers inside the prior. One that a straight line through the inputs
    already gives to 1% is *anchored*: the network models only what the line misses. That resolves a0 to 1e-6 of its
    range, which float32 layers could not.

    Attributes
    ----------
    line : (inputs + 1, D) the regression.
    step : (D,) the scatter about it for anchored parameters, 0 for the others.
    reweighting : (K,) the factor on each Gaussian's weight; see `Mixture.reweighted`.
    widening : (D,) the factor on each width that calibrates the intervals on the validation set.
    taper : (D,) how far that calibration draws in the tails; see `_tapered`.
    """

    line: Array
    step: Array
    reweighting: Array
    widening: Array
    taper: Array

    @classmethod
    def fit(cls, inputs: Array, cube: Array, gaussians: int) -> "Targets":
        line, scatter = line_through(inputs, cube)
        anchored = (scatter < _ANCHOR_LIMIT) & (len(inputs) > 10 * inputs.shape[1])
        step, ones = np.where(anchored, scatter, 0.0), np.ones(len(scatter))
        return cls(line, step, np.ones(gaussians), ones, _TAPERS[0] * ones)

    @property
    def anchored(self) -> np.ndarray:
        return self.step > 0

    def anchor(self, inputs: Array) -> Array:
        return on_line(self.line, inputs)

    def encode(self, cube: Array, anchor: Array) -> Array:
        missed = (cube - anchor) / np.where(self.anchored, self.step, 1)
        return np.where(self.anchored, missed, ndtri(np.clip(cube, 1e-6, 1 - 1e-6)))

    def decode(self, latent: Array, anchor: Array) -> Array:
        return np.where(self.anchored, np.clip(anchor + self.step * latent, 0, 1), ndtr(latent))


def _tapered(sigmas: Array, taper: Array | float) -> Array:
    """Draw in the tails, keeping one sigma where it is. The error of a0 follows the uniform T_e, so it has none."""
    return np.arcsinh(taper * sigmas) / np.arcsinh(taper)


def split_outputs(dimensions: int) -> list[int]:
    """Sizes of one Gaussian's outputs: its log weight, offset, log inverse widths and shears.

    The network's first D outputs are the mixture's mean, and the Gaussians follow. Their centres are the mean plus
    their offsets less the average offset, so that fitting the mean does not disturb the mixture's shape.
    With U unit upper triangular holding the shears, diag(inverse widths) U (x - centre) is standard normal.
    """
    return [1, dimensions, dimensions, dimensions * (dimensions - 1) // 2]


class Mixture:
    """The joint posteriors of N spectra. Every result is on the prior's unit scale, with the parameter axis last."""

    def __init__(self, outputs: Array, targets: Targets, anchor: Array) -> None:
        self.targets, self.anchor = targets, anchor
        count = anchor.shape[1]
        sizes = split_outputs(count)
        parts = np.split(outputs[:, count:].reshape(len(outputs), -1, sum(sizes)), np.cumsum(sizes)[:-1], axis=-1)
        log_weight, offset, log_precision, shear = parts
        offset = offset - np.sum(softmax(log_weight.astype(float), axis=1) * offset, axis=1, keepdims=True)
        kept = np.flatnonzero(targets.reweighting)
        self._log_precision = LOG_PRECISION_LIMIT * np.tanh(log_precision[:, kept] / LOG_PRECISION_LIMIT)
        self._shear, centre = shear[:, kept], outputs[:, None, :count] + offset[:, kept]
        self.weight = softmax(log_weight[:, kept] + np.log(targets.reweighting[kept, None]), axis=1)
        self.middle = np.sum(self.weight * centre, axis=1)
        self.centre = self.middle[:, None] + targets.widening * (centre - self.middle[:, None])

    def _factor(self, rows: slice | int) -> Array:
        """Matrices that turn standard normal draws into each Gaussian's offsets, shape (..., K, D, D)."""
        shear, count = self._shear[rows], self.centre.shape[-1]
        inverse = np.zeros((*shear.shape[:-1], count, count))
        end = shear.shape[-1]
        for row in reversed(range(count)):  # back-substitution, for all matrices at once
            start = end - (count - 1 - row)
            inverse[..., row, :] = -(shear[..., None, start:end] @ inverse[..., row + 1 :, :])[..., 0, :]
            inverse[..., row, row] = 1
            end = start
        width = np.exp(-self._log_precision[rows])
        return self.targets.widening[:, None] * inverse * width[..., None, :]

    @cached_property
    def width(self) -> Array:
        """Each Gaussian's marginal standard deviations, shape (N, K, D)."""
        blocks = (self._factor(slice(start, start + 128)) for start in range(0, len(self.centre), 128))
        return np.sqrt(np.concatenate([np.einsum("...ij,...ij->...i", block, block) for block in blocks]))

    @cached_property
    def _spread(self) -> Array:
        """The whole mixture's standard deviations, shape (N, D)."""
        return np.sqrt(np.sum(self.weight * (self.width**2 + (self.centre - self.middle[:, None]) ** 2), axis=1))

    def _decode(self, latent: Array) -> Array:
        """Points (N, count, D) of the mixture, on the unit scale."""
        middle, spread = self.middle[:, None], self._spread[:, None]
        tapered = middle + spread * _tapered((latent - middle) / spread, self.targets.taper)
        return self.targets.decode(tapered, self.anchor[:, None])

    def _sigmas(self, cube: Array) -> Array:
        return (self.targets.encode(cube, self.anchor) - self.middle) / self._spread

    def mean(self) -> Array:
        # The mean of Φ(x) for Gaussian x is Φ(μ / sqrt(1 + σ²)).
        bounded = np.sum(self.weight * ndtr(self.centre / np.sqrt(1 + self.width**2)), axis=1)
        return np.where(self.targets.anchored, self.targets.decode(self.middle, self.anchor), bounded)

    def quadrature(self) -> list[tuple[Array, Array]]:
        """(weight, points) pairs, shapes (N, K, 1) and (N, K, D), that average a function of any one parameter."""
        return [
            (share * self.weight, self._decode(self.centre + node * self.width))
            for node, share in zip(_NODES, _WEIGHTS / _WEIGHTS.sum(), strict=True)
        ]

    def _cdf(self, latent: Array) -> Array:
        return np.einsum("nk,nkd->nd", self.weight[..., 0], ndtr((latent[:, None] - self.centre) / self.width))

    def rank(self, cube: Array) -> Array:
        """The posterior probability that each parameter is below `cube`. It is uniform if the posterior is right."""
        taper = self.targets.taper
        untapered = np.sinh(np.clip(self._sigmas(cube) * np.arcsinh(taper), -50, 50)) / taper
        return self._cdf(self.middle + self._spread * untapered)

    def _latent_quantile(self, probability: float) -> Array:
        """By bisection, inside the bracket that Chebyshev's inequality gives."""
        odds = np.sqrt(probability / (1 - probability))
        low, high = self.middle - self._spread / odds, self.middle + self._spread * odds
        for _ in range(9 + int(np.log2(odds + 1 / odds))):
            guess = (low + high) / 2
            below = self._cdf(guess) < probability
            low, high = np.where(below, guess, low), np.where(below, high, guess)
        return (low + high) / 2

    def quantile(self, probability: float) -> Array:
        """Marginal quantiles, shape (N, D)."""
        return self._decode(self._latent_quantile(probability)[:, None])[:, 0]

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Joint draws, shape (N, count, D)."""
        latent = rng.standard_normal((len(self.centre), count, self.centre.shape[-1]))
        for row, draws in enumerate(latent):
            edges = np.cumsum(self.weight[row, :-1, 0])
            chosen = np.searchsorted(edges, rng.random(count))
            for k, factor in enumerate(self._factor(row)):
                draws[chosen == k] = self.centre[row, k] + draws[chosen == k] @ factor.T
        return self._decode(latent)

    def reweighted(self, cube: Array) -> Targets:
        """Targets whose `reweighting` makes the true values `cube` most likely, by expectation-maximisation.

        Training parks the Gaussians that it has no use for far from the truth, with a few percent of the weight.
        This finds and drops them. Call it before `calibrated`.
        """
        error = self.targets.encode(cube, self.anchor)[:, None] - self.centre
        for i, (row, column) in enumerate(zip(*np.triu_indices(cube.shape[1], 1), strict=True)):
            error[..., row] += self._shear[..., i] * error[..., column]
        log_density = np.sum(self._log_precision - 0.5 * (error * np.exp(self._log_precision)) ** 2, axis=-1)
        log_weight, reweighting = np.log(self.weight[..., 0] + 1e-300), np.ones(self.weight.shape[1])
        for _ in range(30):
            stated = log_weight + np.log(reweighting)
            earned = softmax(stated + log_density, axis=1).sum(0)
            reweighting *= (earned + 1e-9) / (softmax(stated, axis=1).sum(0) + 1e-9)
            # A parked Gaussian that catches one stray spectrum would otherwise be raised until it is the only one.
            reweighting = np.clip(reweighting / reweighting[earned.argmax()], 1e-9, _MOST_RAISED)
        return replace(self.targets, reweighting=np.where(reweighting > 1e-3, reweighting, 0))

    def calibrated(self, cube: Array) -> Targets:
        """Targets whose widening and taper best give 68% and 95% coverage of the true values `cube`."""
        levels, truth = np.array([0.68, 0.95]), self._sigmas(cube)
        tails = [[self._latent_quantile((1 + side * level) / 2) for level in levels] for side in (-1, 1)]
        ends = (np.array(tails) - self.middle) / self._spread
        factors, errors = np.geomspace(0.5, 2, 57), []
        for (low, high), factor in itertools.product([_tapered(ends, taper) for taper in _TAPERS], factors):
            held = np.mean((low < truth / factor) & (truth / factor < high), axis=1).T
            errors.append(np.sum((held - levels) ** 2 / (levels * (1 - levels)), axis=1))
        row, column = np.divmod(np.argmin(errors, axis=0), len(factors))
        return replace(self.targets, widening=self.targets.widening * factors[column], taper=np.array(_TAPERS)[row])
