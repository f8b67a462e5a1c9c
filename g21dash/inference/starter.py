"""A start for models with a trough or a sinusoid, whose many local minima defeat a random search.

Everything else is linearised and solved exactly, with the depth and the sinusoid's two amplitudes. That leaves a grid,
and then variable projection (Golub & Pereyra 1973), over the "shape": nu0, ln w, ln tau, and the number of the
sinusoid's cycles across the band.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from g21dash.checks import Array
from g21dash.inference import fisher
from g21dash.inference.likelihood import PRIOR_WEIGHT, Likelihood
from g21dash.parameters import Parameter, Range, from_cube, to_cube
from g21dash.physics.foregrounds import LinearForeground
from g21dash.physics.forward import ForwardModel
from g21dash.physics.instrument import SINUSOID, Sinusoid
from g21dash.physics.signals.troughs import Trough

_FINEST = 200  # the grid's narrowest trough and shortest period are this fraction of the band
_BINS = 256
_STARTS, _PERIODS = 10, 3  # how many are polished, with a trough and without


def _trough(model: ForwardModel) -> Trough | None:
    """The model's trough, if its depth is free."""
    signal = model.parts.signal
    return signal if isinstance(signal, Trough) and any(p.name == "A" for p in model.parameters) else None


def _ripple(model: ForwardModel) -> Sinusoid | None:
    """The model's sinusoid, if its amplitude and phase are free."""
    free = {"amplitude", "phase"} <= {p.name for p in model.parameters}
    return next((effect for effect in model.parts.instrument if isinstance(effect, Sinusoid) and free), None)


def scanned(model: ForwardModel) -> list[Parameter]:
    """The free parameters that `minima` finds with no guess."""
    return [p for part in (_trough(model), _ripple(model)) if part for p in part.parameters if p.prior]


def is_exact(model: ForwardModel) -> bool:
    """Whether all else is truly linear, so that `minima` needs no refinement."""
    foreground = model.parts.foreground
    linear = foreground.parameters if isinstance(foreground, LinearForeground) else ()
    return not model.has_refraction and set(model.parameters) <= {*scanned(model), *linear}


def minima(likelihood: Likelihood, centre: Array) -> list[Array]:
    """The local minima over the `scanned` parameters, best first, with the others linearised about `centre`.

    They are points (D,) of the unit cube, but the linear parameters may lie outside it.
    """
    model, weight = likelihood.model, 1 / likelihood.sigma_k
    trough, ripple, freq = _trough(model), _ripple(model), model.freq_mhz
    others = [p for p in model.parameters if p not in scanned(model)]
    silent = {name: 0.0 for name, part in (("A", trough), ("amplitude", ripple)) if part}
    point = model.fiducial | from_cube(model.parameters, centre) | silent
    slopes = fisher.jacobian(model, point, others)
    if not is_exact(model):  # a direction that the priors hold must not soak up a trough
        axes, sizes, _ = np.linalg.svd(slopes * weight[:, None], full_matrices=False)
        basis = axes[:, sizes > PRIOR_WEIGHT] / weight[:, None]
    else:
        basis = slopes
    left, gain = likelihood.data_k - model.evaluate(point), model.transfer(point)[0]

    def extent(name: str) -> Range:
        return next((p.prior or (p.fiducial, p.fiducial) for p in model.inputs if p.name == name), (1.0, 1.0))

    span = float(freq[-1] - freq[0])
    bounds = np.array([extent("nu0"), np.log(extent("w")), np.log(extent("tau")), span / np.flip(extent("period"))]).T
    problem = _Problem.build(freq, left, weight, basis, gain, span, bounds, trough, extent("A"), bool(ripple))
    points = []
    for shape in problem.search():
        amplitudes = problem.solve(shape)[0]
        values = dict(zip(("nu0", "w", "tau"), (shape[0], *np.exp(shape[1:3])), strict=True)) if trough else {}
        if trough:
            values["A"] = amplitudes[0]
        if ripple:
            sine, cosine = amplitudes[-2:]
            turn = extent("phase")[0]
            phase = turn + (np.arctan2(cosine, sine) - turn) % (2 * np.pi)
            values |= {"amplitude": np.hypot(sine, cosine), "period": span / shape[3], "phase": phase}
        cube = centre.copy()
        if values:
            cube[model.columns(scanned(model))] = np.clip(to_cube(scanned(model), values), 0, 1)
        columns = np.vstack([slopes * weight[:, None], (0 if is_exact(model) else PRIOR_WEIGHT) * np.eye(len(others))])
        norms = np.linalg.norm(columns, axis=0)
        smooth = np.r_[(left - amplitudes @ problem.templates(shape)) * weight, np.zeros(len(others))]
        cube[model.columns(others)] += np.linalg.lstsq(columns / norms, smooth, rcond=1e-15)[0] / norms
        points.append(cube)
    return points


@dataclass(frozen=True, eq=False)
class _Problem:
    """Weighted least squares with the columns `basis` projected out."""

    freq: Array
    temperature: Array
    weight: Array
    basis: Array
    gain: Array  # on the trough
    span: float
    bounds: Array  # (2, 4): lowest and highest nu0, ln w, ln tau and cycles
    trough: Trough | None
    depths: Range
    ripple: bool
    orthonormal: Array
    data: Array  # weighted temperature, less all that `basis` can explain

    @classmethod
    def build(cls, freq: Array, temperature: Array, weight: Array, basis: Array, *rest: Any) -> "_Problem":
        orthonormal = np.linalg.qr(basis * weight[:, None])[0]
        data = temperature * weight
        data -= orthonormal @ (data @ orthonormal)
        return cls(freq, temperature, weight, basis, *rest, orthonormal=orthonormal, data=data)  # type: ignore[misc]

    @property
    def free(self) -> np.ndarray:
        """Which of the shape's four numbers are searched for."""
        return np.array([bool(self.trough)] * 3 + [self.ripple]) & (self.bounds[1] > self.bounds[0])

    def binned(self) -> "_Problem":
        """Average into bins that are neither wide nor crowded, however uneven the channels are."""
        if len(self.freq) <= 2 * _BINS:
            return self
        by_width = np.searchsorted(self.freq, np.linspace(self.freq[0], self.freq[-1], _BINS, endpoint=False))
        edges = np.union1d(by_width, np.arange(_BINS) * len(self.freq) // _BINS)
        square = self.weight**2
        total = np.add.reduceat(square, edges)
        columns = np.column_stack([self.freq, self.temperature, self.gain, self.basis])
        means = np.add.reduceat(columns * square[:, None], edges) / total[:, None]
        settings = self.span, self.bounds, self.trough, self.depths, self.ripple
        return self.build(means[:, 0], means[:, 1], np.sqrt(total), means[:, 3:], means[:, 2], *settings)

    def project(self, rows: Array) -> Array:
        """Weight each row and remove what the basis can absorb."""
        rows = rows * self.weight
        return rows - rows @ self.orthonormal @ self.orthonormal.T

    def profile(self, nu0: Any, ln_w: Any, ln_tau: Any) -> Array:
        """Troughs of unit depth."""
        assert self.trough
        return self.gain * self.trough.temperature(
            self.freq, {"A": 1, "nu0": nu0, "w": np.exp(ln_w), "tau": np.exp(ln_tau)}
        )

    def waves(self, cycles: Any) -> Array:
        """Sines and cosines of unit amplitude."""
        values = {"amplitude": 1, "period": self.span / cycles, "phase": np.array([[0], [np.pi / 2]])}
        return np.asarray(SINUSOID.stages(self.freq, values)[0].offset)

    def templates(self, shape: Array) -> Array:
        rows = [self.profile(*shape[:3])] if self.trough else []
        if self.ripple:
            rows.extend(self.waves(shape[3]))
        return np.reshape(rows, (-1, len(self.freq)))

    def solve(self, shape: Array) -> tuple[Array, Array]:
        """The best amplitudes for this shape, with the depth inside its prior, and the weighted residual."""
        rows = self.project(self.templates(shape))
        amplitudes = np.linalg.lstsq(rows.T, self.data)[0].astype(float)
        if self.trough and (depth := np.clip(amplitudes[0], *self.depths)) != amplitudes[0]:
            amplitudes = np.r_[depth, np.linalg.lstsq(rows[1:].T, self.data - depth * rows[0])[0]]
        return amplitudes, self.data - amplitudes @ rows

    def misfit(self, shape: Array) -> float:
        return float(np.sum(self.solve(shape)[1] ** 2))

    def polish(self, start: Array) -> Array:
        free = self.free
        if not free.any():
            return start
        (low, high), size = self.bounds[:, free], np.linalg.norm(self.data) or 1.0

        def placed(shares: Array) -> Array:
            shape = start.copy()
            shape[free] = low + shares * (high - low)
            return shape

        found = least_squares(
            lambda shares: self.solve(placed(shares))[1] / size,
            np.clip((start[free] - low) / (high - low), 0, 1),
            bounds=(0, 1),
            ftol=1e-10,
            gtol=1e-12,
            max_nfev=40,
        )
        return placed(found.x)

    def _grid(self) -> Array:
        """Shapes (N, 3) of troughs, close enough together that no minimum falls between them."""
        (first, narrow, roundest, _), (last, wide, flattest, _) = self.bounds
        narrow = min(max(narrow, np.log(self.span / _FINEST)), wide)
        flatness, shapes = np.unique(np.clip(np.log([1.5, 12]), roundest, flattest)), []
        for ln_w in np.unique(np.linspace(narrow, wide, 22)[:-1]):
            centres = np.unique(np.linspace(first, last, int(6 * self.span / np.exp(ln_w)) + 24)[1:-1])
            shapes.append(np.stack(np.meshgrid(centres, ln_w, flatness, indexing="ij"), axis=-1).reshape(-1, 3))
        return np.vstack(shapes)

    def starts(self) -> list[Array]:
        """Score every trough of a grid with every period, and return the best shapes of distinct neighbourhoods."""
        shapes, troughs = self.bounds[:1, :3], np.zeros((1, len(self.freq)))
        if self.trough:
            shapes = self._grid()
            troughs = self.project(self.profile(*shapes.T[..., None]))
        fewest, most = self.bounds[:, 3]
        cycles, waves = np.array([fewest]), np.zeros((1, len(self.freq), 2))
        if self.ripple:
            cycles = np.arange(fewest + 0.1, min(most, _FINEST), 0.2) if min(most, _FINEST) > fewest + 0.1 else cycles
            waves = np.linalg.qr(self.project(self.waves(cycles[:, None, None])).transpose(0, 2, 1))[0]

        wave_data = self.data @ waves
        overlap = np.tensordot(troughs, waves, (1, 1))
        match = (troughs @ self.data)[:, None] - np.einsum("tpk,pk->tp", overlap, wave_data)
        power = np.sum(troughs**2, axis=1)[:, None]
        left = np.maximum(power - np.einsum("tpk,tpk->tp", overlap, overlap), 1e-12 * power + 1e-200)
        depth = np.clip(match / left, *self.depths)
        gain = np.sum(wave_data**2, axis=1) + depth * (2 * match - depth * left)

        starts: list[Array] = []
        while len(starts) < (_STARTS if self.trough else _PERIODS) and np.isfinite(gain.max()):
            t, p = np.unravel_index(gain.argmax(), gain.shape)
            starts.append(np.r_[shapes[t], cycles[p]])
            near = np.all(np.abs(shapes - shapes[t])[:, :2] < [np.exp(shapes[t, 1]) / 4, 0.3], axis=1)
            gain[np.ix_(near, np.abs(cycles - cycles[p]) < 0.7)] = -np.inf
        return starts

    def search(self) -> list[Array]:
        """The shapes at the local minima, best first."""
        coarse = self.binned()
        starts = coarse.starts()
        if self.trough and self.ripple:
            # The grid fits a deep trough too roughly to show a faint ripple, so try periods on the polished trough too.
            alone = replace(coarse, ripple=False).search()[0]
            rest = replace(coarse, trough=None, data=replace(coarse, ripple=False).solve(alone)[1])
            starts += [np.r_[alone[:3], shape[3]] for shape in rest.starts()]
        best, *others = sorted(map(coarse.polish, starts), key=coarse.misfit)
        return [best if coarse is self else self.polish(best), *others]
