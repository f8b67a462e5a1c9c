"""EDGES-style fits: a linear foreground, a flattened Gaussian and a sinusoid, fitted together on any channels."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import chdtrc

from g21dash import checks
from g21dash.analysis import verdict
from g21dash.checks import Array
from g21dash.inference.empirical_search import Gaussian, Problem, unit_trough
from g21dash.inference.estimate import Estimate
from g21dash.networks.metrics import rms
from g21dash.physics import empirical
from g21dash.spectrum import Spectrum

VERSION = 1
SIGNALS = ("flattened-gaussian", "none")

_DETECTION = 25.0  # drop in chi-square; high because the search tries many troughs on the same noise
_RIVAL = 9.0  # a distinct trough that is worse by less chi-square than this is not ruled out
_MAX_DRAWN_VALUES = 50_000_000


@dataclass(frozen=True, eq=False)
class EmpiricalFit:
    """A best fit and whether to believe it. Arrays are in kelvin, on the channels of `spectrum`."""

    spectrum: Spectrum
    foreground: str
    signal: str
    sinusoid: bool
    parameters: dict[str, Estimate]
    units: dict[str, str]
    signal_k: Array
    residual_k: Array
    foreground_only_residual_k: Array
    trusted: bool
    reason: str
    seconds: float
    _posterior: Gaussian = field(repr=False)

    @property
    def channels(self) -> int:
        return len(self.residual_k)

    @property
    def rms_mk(self) -> float:
        return 1e3 * rms(self.residual_k)

    @property
    def foreground_only_rms_mk(self) -> float:
        return 1e3 * rms(self.foreground_only_residual_k)

    def signal_draws(self, count: int = 200, seed: int = 0) -> Array:
        """Return (count, channels) troughs drawn from the formal errors; zeros if no trough was fitted."""
        count = checks.whole("count", count, 1, _MAX_DRAWN_VALUES // self.channels)
        rng = np.random.default_rng(checks.seed(seed))
        draws = np.zeros((count, self.channels))
        if self.signal != "none":
            for row, (depth, *shape) in zip(draws, self._posterior.draw(rng, count), strict=True):
                row[:] = depth * unit_trough(self.spectrum.freq_mhz, *shape[:3])
        return draws

    def to_dict(self) -> dict[str, Any]:
        """Return the settings and results as plain JSON types."""
        names = ("foreground", "signal", "sinusoid", "channels", "rms_mk", "foreground_only_rms_mk")
        return {
            "version": VERSION,
            **{name: getattr(self, name) for name in (*names, "trusted", "reason", "seconds")},
            "band_mhz": self.spectrum.freq_mhz[[0, -1]].tolist(),
            "parameters": {name: estimate._asdict() for name, estimate in self.parameters.items()},
            "units": dict(self.units),
        }


def fit(
    spectrum: Spectrum,
    foreground: str = "edges5",
    signal: str = "flattened-gaussian",
    *,
    band: tuple[float | None, float | None] = (None, None),
    sinusoid: bool = False,
) -> EmpiricalFit:
    """Fit the channels within `band` (MHz) by least squares, with no starting guess.

    Channels are weighted by `spectrum.sigma_k`. Without it they count equally and the residual sets the noise.
    """
    started = time.perf_counter()
    trough = checks.choice("signal", signal, SIGNALS) != "none"
    if not isinstance(sinusoid, bool | np.bool_):
        raise ValueError(f"sinusoid = {sinusoid!r} is not allowed: give True or False")
    if not isinstance(band, tuple | list) or len(band) != 2:
        raise ValueError(f"band = {band!r} is not allowed: give (low, high) in MHz, with None for an open end")
    spectrum = spectrum.band(*band)
    freq, sigma = spectrum.freq_mhz, spectrum.sigma_k
    basis = empirical.foreground_basis(freq, foreground)
    unknowns = basis.shape[1] + 4 * trough + 3 * sinusoid
    if len(freq) < 2 * unknowns:
        raise ValueError(
            f"{len(freq)} channels are too few for {unknowns} parameters: "
            f"give at least {2 * unknowns} channels, or choose a simpler model"
        )

    weight = np.ones_like(freq) if sigma is None else 1 / sigma
    problem = Problem.build(freq, spectrum.temperature_k, weight, basis, trough, bool(sinusoid))
    shape, *others = problem.search()
    amplitudes, weighted = problem.solve(shape)
    residual = weighted / weight
    dof = len(freq) - unknowns
    rounding = max(1e-10 * np.abs(spectrum.temperature_k).max(), 1e-12)
    scale = max(np.sqrt(weighted @ weighted / dof), rounding) if sigma is None else 1.0
    posterior = problem.posterior(shape, amplitudes, scale)
    parameters, units = posterior.estimates()

    noise = np.maximum(verdict.scatter(residual), rounding) if sigma is None else sigma
    doubts = verdict.residual_doubts(freq, residual / noise, dof, known_noise=sigma is not None)
    if trough:
        doubts += _trough_doubts(problem, shape, others, parameters, scale, noise)
    doubts += [f"{name} = {parameters[name].value:.4g} is at the edge of its search" for name in problem.pinned(shape)]
    doubts = doubts or _foreground_doubts(problem, shape, scale)
    reason = "; ".join(doubts) or "the residual is consistent with noise" + " and the trough is significant" * trough

    return EmpiricalFit(
        spectrum=spectrum,
        foreground=foreground,
        signal=signal,
        sinusoid=bool(sinusoid),
        parameters=parameters,
        units=units,
        signal_k=amplitudes[0] * unit_trough(freq, *shape[:3]) if trough else np.zeros_like(freq),
        residual_k=residual,
        foreground_only_residual_k=problem.data / weight,
        trusted=not doubts,
        reason=f"{reason[0].upper()}{reason[1:]}." if reason.startswith("the ") else f"{reason}.",
        seconds=time.perf_counter() - started,
        _posterior=posterior,
    )


def _trough_doubts(
    problem: Problem, shape: Array, others: list[Array], found: dict[str, Estimate], scale: float, noise: Array
) -> list[str]:
    """Say whether the data do as well with no trough, or with a different one from the `others` minima."""
    # Equal weights flatter a trough in the noisiest part of the band, so weighting by the local noise must agree.
    local = problem.build(problem.freq, problem.temperature, 1 / noise, problem.basis, True, problem.ripple)
    no_trough = replace(problem, trough=False).search()[0]
    gain = min(
        (replace(version, trough=False).misfit(no_trough) - version.misfit(shape)) / level**2
        for version, level in ((problem, scale), (local, 1))
    )
    if gain < _DETECTION:
        return [f"the trough is not significant: it lowers chi-square by {max(gain, 0):.1f}, less than {_DETECTION:g}"]
    depth, centre = found["A"], found["nu0"]
    if depth.value < 3 * (depth.high - depth.value):
        return ["the depth is not significant: it is less than three times its error"]
    limit = problem.misfit(shape) + _RIVAL * scale**2
    for other in others:
        if abs(other[0] - centre.value) > 2 * (centre.high - centre.low) and problem.misfit(other) < limit:
            return [f"the trough is ambiguous: another at {other[0]:.1f} MHz fits about as well"]
    return []


def _foreground_doubts(problem: Problem, shape: Array, scale: float) -> list[str]:
    """Say whether the foreground lacks a term, in which case a trough can stand in for it and still leave noise."""
    basis = np.c_[problem.basis, problem.basis[:, -1] * np.log(problem.freq / empirical.PIVOT_MHZ)]
    richer = problem.build(problem.freq, problem.temperature, problem.weight, basis, problem.trough, problem.ripple)
    gain = max(problem.misfit(shape) - richer.misfit(richer.search()[0]), 0) / scale**2
    if chdtrc(1, gain) < verdict.FALSE_ALARM:
        return [f"the foreground is too simple: one more term lowers chi-square by {gain:.1f}"]
    return []
