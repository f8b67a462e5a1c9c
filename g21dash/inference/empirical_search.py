"""The search behind an EDGES-style fit.

The foreground, the depth and the sinusoid's two amplitudes are linear and solved exactly. That leaves a search over
the "shape": nu0, ln w and ln tau for the trough, then the number of cycles across the band for the sinusoid.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from g21dash.checks import Array
from g21dash.inference.estimate import Estimate
from g21dash.physics import empirical

_TAU_RANGE = (0.01, 100.0)
_FINEST = 50  # the narrowest trough and the shortest period are this fraction of the band
_BINS = 256
_STARTS = 10


def unit_trough(freq: Array, nu0: Any, ln_w: Any, ln_tau: Any) -> Array:
    return empirical.flattened_gaussian(freq, 1.0, nu0, np.exp(ln_w), np.exp(ln_tau))


def _inverse_root(columns: Array) -> Array:
    """Return R with R Rᵀ = (CᵀC)⁻¹. A direction that the columns leave free gets a huge but finite error."""
    norms = np.maximum(np.linalg.norm(columns, axis=0), 1e-100)
    _, singular, vt = np.linalg.svd(np.linalg.qr(columns / norms, mode="r"))
    return vt.T / np.maximum(singular, 1e-15) / norms[:, None]


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A Gaussian about the best fit, in the order of `names`. It is Gaussian in ln w and ln tau."""

    names: list[str]
    mean: Array
    root: Array
    low: Array
    high: Array

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return np.clip(self.mean + rng.standard_normal((count, len(self.mean))) @ self.root.T, self.low, self.high)

    def estimates(self) -> tuple[dict[str, Estimate], dict[str, str]]:
        error = np.linalg.norm(self.root, axis=1)
        rows = np.clip([self.mean, self.mean - error, self.mean + error], self.low, self.high).T
        units = {"nu0": "MHz", "w": "MHz", "tau": "", "period": "MHz", "phase": "rad"}
        return (
            {
                name: Estimate(*(np.exp(row) if name in ("w", "tau") else row).tolist())
                for name, row in zip(self.names, rows, strict=True)
            },
            {name: units.get(name, "K") for name in self.names},
        )


@dataclass(frozen=True, eq=False)
class Problem:
    """Weighted least squares with the foreground projected out."""

    freq: Array
    temperature: Array
    weight: Array
    basis: Array
    orthonormal: Array
    data: Array  # weighted temperature, less its best foreground
    span: float
    bounds: Array  # (2, 4): lowest and highest nu0, ln w, ln tau and cycles
    trough: bool
    ripple: bool

    @classmethod
    def build(
        cls, freq: Array, temperature: Array, weight: Array, basis: Array, trough: bool, ripple: bool
    ) -> "Problem":
        orthonormal = np.linalg.qr(basis * weight[:, None])[0]
        data = temperature * weight
        data -= orthonormal @ (data @ orthonormal)
        span = float(freq[-1] - freq[0])
        finest = min(_FINEST, len(freq) / 3)
        bounds = np.array([freq[[0, -1]], np.log([span / finest, span]), np.log(_TAU_RANGE), [1, finest]]).T
        return cls(freq, temperature, weight, basis, orthonormal, data, span, bounds, trough, ripple)

    @property
    def free(self) -> list[int]:
        return [0, 1, 2] * self.trough + [3] * self.ripple

    def binned(self) -> "Problem":
        """Average into bins that are neither wide nor crowded, however uneven the channels are."""
        if len(self.freq) <= 2 * _BINS:
            return self
        by_width = np.searchsorted(self.freq, np.linspace(self.freq[0], self.freq[-1], _BINS, endpoint=False))
        edges = np.union1d(by_width, np.arange(_BINS) * len(self.freq) // _BINS)
        square = self.weight**2
        total = np.add.reduceat(square, edges)
        freq, temperature, *basis = (
            np.add.reduceat(values * square, edges) / total for values in (self.freq, self.temperature, *self.basis.T)
        )
        coarse = self.build(freq, temperature, np.sqrt(total), np.transpose(basis), self.trough, self.ripple)
        return replace(coarse, span=self.span, bounds=self.bounds)

    def project(self, rows: Array) -> Array:
        """Weight each row and remove what the foreground can absorb."""
        rows = rows * self.weight
        return rows - rows @ self.orthonormal @ self.orthonormal.T

    def waves(self, cycles: Any) -> Array:
        return empirical.sinusoid(self.freq, 1.0, self.span / cycles, np.array([[0], [np.pi / 2]]))

    def templates(self, shape: Array) -> Array:
        rows = [unit_trough(self.freq, *shape[:3])] if self.trough else []
        if self.ripple:
            rows.extend(self.waves(shape[-1]))
        return np.reshape(rows, (-1, len(self.freq)))

    def solve(self, shape: Array) -> tuple[Array, Array]:
        """Return the best amplitudes for this shape, with a depth of zero or more, and the weighted residual."""
        rows = self.project(self.templates(shape))
        amplitudes = np.linalg.lstsq(rows.T, self.data)[0].astype(float)
        if self.trough and amplitudes[0] < 0:
            amplitudes = np.r_[0, np.linalg.lstsq(rows[1:].T, self.data)[0]]
        return amplitudes, self.data - amplitudes @ rows

    def misfit(self, shape: Array) -> float:
        return float(np.sum(self.solve(shape)[1] ** 2))

    def polish(self, start: Array) -> Array:
        low, high = self.bounds[:, self.free]
        size = np.linalg.norm(self.data) or 1.0
        found = least_squares(
            lambda unit: self.solve(low + unit * (high - low))[1] / size,
            np.clip((start - low) / (high - low), 0, 1),
            bounds=(0, 1),
            ftol=1e-10,
            gtol=1e-12,
            max_nfev=40,
        )
        return low + found.x * (high - low)

    def starts(self) -> list[Array]:
        """Score every trough of a grid with every period, and return the best shapes of distinct neighbourhoods."""
        (first, narrow, _, fewest), (last, wide, _, most) = self.bounds
        shapes, troughs = np.zeros((1, 3)), np.zeros((1, len(self.freq)))
        if self.trough:
            shapes = np.array(
                [
                    (nu0, ln_w, ln_tau)
                    for ln_w in np.linspace(narrow, wide, 22)[:-1]
                    for nu0 in np.linspace(first, last, int(6 * self.span / np.exp(ln_w)) + 24)[1:-1]
                    for ln_tau in np.log([1.5, 12])
                ]
            )
            troughs = self.project(unit_trough(self.freq, *shapes.T[..., None]))
        cycles, waves = np.zeros(1), np.zeros((1, len(self.freq), 2))
        if self.ripple:
            cycles = np.arange(fewest + 0.1, most, 0.2)
            waves = np.linalg.qr(self.project(self.waves(cycles[:, None, None])).transpose(0, 2, 1))[0]

        wave_data = self.data @ waves
        overlap = np.tensordot(troughs, waves, (1, 1))
        match = (troughs @ self.data)[:, None] - np.einsum("tpk,pk->tp", overlap, wave_data)
        power = np.sum(troughs**2, axis=1)[:, None]
        left = np.maximum(power - np.einsum("tpk,tpk->tp", overlap, overlap), 1e-12 * power + 1e-200)
        gain = np.sum(wave_data**2, axis=1) + np.maximum(match, 0) ** 2 / left

        starts: list[Array] = []
        while len(starts) < _STARTS and gain.max() >= 0:
            t, p = np.unravel_index(gain.argmax(), gain.shape)
            starts.append(np.r_[shapes[t], cycles[p]][self.free])
            near = np.all(np.abs(shapes - shapes[t])[:, :2] < [np.exp(shapes[t, 1]) / 4, 0.3], axis=1)
            gain[np.ix_(near, np.abs(cycles - cycles[p]) < 0.7)] = -1
        return starts

    def search(self) -> list[Array]:
        """Return the shapes at the local minima, best first."""
        if not self.free:
            return [np.empty(0)]
        coarse = self.binned()
        starts = coarse.starts()
        if self.trough and self.ripple:
            # The grid fits a deep trough too roughly to show a faint ripple, so try periods on the polished trough too.
            alone = replace(coarse, ripple=False).search()[0]
            rest = replace(coarse, trough=False, data=replace(coarse, ripple=False).solve(alone)[1])
            starts += [np.r_[alone, cycles] for cycles in rest.starts()[:4]]
        best, *others = sorted(map(coarse.polish, starts), key=coarse.misfit)
        return [best if coarse is self else self.polish(best), *others]

    def pinned(self, shape: Array) -> list[str]:
        """Name the parameters that ended on a bound."""
        low, high = self.bounds[:, self.free]
        margin = np.minimum(shape - low, high - shape) / (high - low)
        return [("nu0", "w", "tau", "period")[i] for i, gap in zip(self.free, margin, strict=True) if gap < 1e-3]

    def posterior(self, shape: Array, amplitudes: Array, scale: float) -> Gaussian:
        """Linearise the whole model about its best fit, for weighted noise of size `scale`."""
        low, high = self.bounds
        terms: list[tuple[str, float, float, float, Array]] = []  # name, value, limits, derivative of the model
        if self.trough:
            terms.append(("A", amplitudes[0], 0, np.inf, unit_trough(self.freq, *shape[:3])))
            for i, step in enumerate(np.diag([1e-5 * np.exp(shape[1]), 1e-5, 1e-5])):
                change = unit_trough(self.freq, *(shape[:3] + step)) - unit_trough(self.freq, *shape[:3])
                terms.append((("nu0", "w", "tau")[i], shape[i], low[i], high[i], amplitudes[0] * change / step[i]))
        if self.ripple:
            sine, cosine = amplitudes[-2:]
            amplitude, period, phase = np.hypot(sine, cosine), self.span / shape[-1], np.arctan2(cosine, sine)
            by_phase = empirical.sinusoid(self.freq, amplitude, period, phase + np.pi / 2)
            by_period = by_phase * 2 * np.pi * (empirical.PIVOT_MHZ - self.freq) / period**2
            terms += [
                ("amplitude", amplitude, 0, np.inf, empirical.sinusoid(self.freq, 1.0, period, phase)),
                ("period", period, self.span / high[3], self.span / low[3], by_period),
                ("phase", phase, phase - np.pi, phase + np.pi, by_phase),
            ]
        columns = self.basis * self.weight[:, None]
        norms = np.linalg.norm(columns, axis=0)
        smooth = (self.temperature - amplitudes @ self.templates(shape)) * self.weight
        coefficients = np.linalg.lstsq(columns / norms, smooth, rcond=1e-15)[0] / norms
        terms += [(f"a{i}", value, -np.inf, np.inf, self.basis[:, i]) for i, value in enumerate(coefficients)]
        names, mean, lowest, highest, derivatives = zip(*terms, strict=True)
        root = scale * _inverse_root((np.array(derivatives) * self.weight).T)
        return Gaussian(list(names), np.array(mean), root, np.array(lowest), np.array(highest))
