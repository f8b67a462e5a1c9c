"""A recovered spectrum: the signal with its bands, and the residual."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from g21dash.analysis.result import LEAST_SQUARES, MCMC, NETWORK, Recovery
from g21dash.checks import Array
from g21dash.networks.metrics import rms
from g21dash.networks.rebuilder import BAND_LEVELS
from g21dash.paper import appendix as paper
from g21dash.physics.forward import ForwardModel
from g21dash.plots.palette import cycle
from g21dash.plots.spec import FREQUENCY, Plot, Series, temperature_text

_MOST_POINTS = 4096
_NOT_TRUSTED = "Not trusted: this is not a measurement"
_OFFSET_SIGMAS = 8


def caveat(recovery: Recovery) -> str:
    """What every plot of an answer that is not trusted says, on the page and in its exports."""
    if recovery.pending:
        return "Pending: this has not been checked"
    return "" if recovery.trusted else _NOT_TRUSTED


def _shown(values: Array) -> np.ndarray:
    """Indices of at most 4096 channels: in each group the largest in size, so that no spike is lost."""
    group = -(-len(values) // _MOST_POINTS)
    padded = np.pad(np.abs(values), (0, -len(values) % group), constant_values=-1).reshape(-1, group)
    return padded.argmax(axis=1) + group * np.arange(len(padded))


def _quoted(recovery: Recovery, zero_k: Array | float = 0.0) -> list[Series]:
    """The quoted signal less `zero_k`, with its bands unless they come from an unchecked curvature."""
    return _with_bands(recovery.method, recovery.answers[recovery.method].signal_k - zero_k)


def _with_bands(method: str, levels_k: Array) -> list[Series]:
    far_low, low, middle, high, far_high = 1e3 * levels_k
    bands = [
        Series("95%", method, far_low, extra=far_high, kind="band", alpha=0.18),
        Series("68%", method, low, extra=high, kind="band", alpha=0.35),
    ]
    return [*(() if method == LEAST_SQUARES else bands), Series(method, method, middle)]


def rebuilt_signal(recovery: Recovery) -> Plot:
    """The quoted signal, those of the other methods that may be quoted, and the truth."""
    series = _quoted(recovery)
    for method, answer in recovery.answers.items():
        if method != recovery.method and (answer.usable or method == LEAST_SQUARES):
            series.append(Series(method, method, 1e3 * answer.signal_k[2], width=1.5))
    if recovery.true_signal_k is not None:
        series.append(Series("Truth", "ink", 1e3 * recovery.true_signal_k, dash="dashed", width=1.5))
    freq, note = recovery.signal_freq_mhz, caveat(recovery)
    return Plot("rebuilt", "Rebuilt signal", FREQUENCY, "Brightness (mK)", series, freq, note, redshift_axis=True)


def signal_error(recovery: Recovery) -> Plot:
    """The bands again, about the truth if it is known and about their own middle if not, where they can be seen."""
    middle, true = recovery.answers[recovery.method].signal_k[2], recovery.true_signal_k
    zero, origin = (middle, "median") if true is None else (true, "truth")
    note = caveat(recovery) or ("" if true is None else f"RMS error {temperature_text(rms(middle - true))}")
    title, freq = f"Signal less the {origin}", recovery.signal_freq_mhz
    return Plot("rebuilt", title, FREQUENCY, "Difference (mK)", _quoted(recovery, zero), freq, note)


def residual(recovery: Recovery) -> Plot:
    left, sigma = recovery.residual_k, recovery.likelihood.sigma_k
    shown = _shown(left / sigma)
    series = [
        Series("Data less best fit", "antenna", 1e3 * left[shown], width=1),
        Series("±2σ noise", "grey", -2e3 * sigma[shown], extra=2e3 * sigma[shown], kind="band", alpha=0.35),
    ]
    note = f"χ² = {recovery.chi2:,.0f} for {left.size:,} channels"
    if not recovery.likelihood.known_noise:
        note = f"{left.size:,} channels, whose scatter sets the noise"
    return Plot("residual", "Residual", FREQUENCY, "Residual (mK)", series, recovery.model.freq_mhz[shown], note)


def without_signal(recovery: Recovery) -> Plot:
    """The residual of the foreground alone, and of the whole model."""
    shown = _shown(recovery.residual_k)
    series = [
        Series("Foreground alone", "sky", 1e3 * recovery.foreground_only_residual_k[shown]),
        Series("Whole model", "antenna", 1e3 * recovery.residual_k[shown], width=1.5),
    ]
    note = f"RMS {recovery.foreground_only_rms_mk:.2f} mK alone, {recovery.rms_mk:.2f} mK with the whole model"
    freq = recovery.model.freq_mhz[shown]
    return Plot("empirical", "What the foreground leaves", FREQUENCY, "Residual (mK)", series, freq, note)


def overview(recovery: Recovery) -> list[Plot]:
    """The three plots of any recovery or fit: its signal, a closer look, and its residual."""
    has_error = recovery.true_signal_k is not None or recovery.method != LEAST_SQUARES
    shows_error = has_error and recovery.model.signal_parameters and not recovery.quotes_best
    return [rebuilt_signal(recovery), (signal_error if shows_error else without_signal)(recovery), residual(recovery)]


def drawn_signals(model: ForwardModel, draws: Mapping[str, Any]) -> tuple[Array, Array]:
    """At most 256 of a model's channels (F,), and its signal there in K for the first thousand draws, (N, F)."""
    coarse = model.thinned(256)
    values = {p.name: np.array(draws[p.name][:1000]) for p in model.signal_parameters}
    return coarse.freq_mhz, coarse.evaluate(values, signal_only=True)


def joint_signal(freq_mhz: Array, signals_k: Array, true_k: Array | None, trusted: bool) -> Plot:
    """The signal that several spectra share, from `drawn_signals`, and the truth if it is known."""
    series = _with_bands(MCMC, np.quantile(signals_k, BAND_LEVELS, axis=0))
    if true_k is not None:
        series.append(Series("Truth", "ink", 1e3 * true_k, dash="dashed", width=1.5))
    note = "" if trusted else _NOT_TRUSTED
    return Plot("rebuilt", "Rebuilt signal", FREQUENCY, "Brightness (mK)", series, freq_mhz, note, redshift_axis=True)


def time_labels(models: Sequence[ForwardModel]) -> list[str]:
    """What to call each spectrum of a joint fit: its sidereal time, or else its number."""
    return [f"{m.fiducial['lst']:.1f} h" if "lst" in m.fiducial else str(i) for i, m in enumerate(models, 1)]


def joint_residuals(models: Sequence[ForwardModel], pulls: Sequence[Any]) -> Plot:
    """Each spectrum's residual in units of its noise, on its model's channels, one above another."""
    series = [
        Series(label, cycle(i), np.array(left) + _OFFSET_SIGMAS * i, model.freq_mhz, width=1)
        for i, (label, model, left) in enumerate(zip(time_labels(models), models, pulls, strict=True))
    ]
    band = min(model.freq_mhz[0] for model in models), max(model.freq_mhz[-1] for model in models)
    note = f"Each is raised by {_OFFSET_SIGMAS}σ over the one before"
    return Plot("joint", "Residual at each time", FREQUENCY, "Residual (σ)", series, None, note, x_limits=band)


def appendix(recovery: Recovery, attempts: Mapping[str, paper.Attempt]) -> list[Plot]:
    """The paper's Figures 21 and 22: each method's signal, its error, and what it leaves of the data."""
    freq, true = recovery.model.freq_mhz, 1e3 * np.asarray(recovery.true_signal_k)
    inks = (cycle(0), cycle(2), "Network", "Least squares")
    widths = (4, 1.5, 4, 1.5)  # pairs often coincide
    curves = [
        (label, ink, 1e3 * a.signal_k, w) for (label, a), ink, w in zip(attempts.items(), inks, widths, strict=True)
    ]
    signals = [
        *(Series(label, ink, signal, width=w) for label, ink, signal, w in curves),
        Series("Truth", "ink", true, dash="dashed"),
    ]
    errors = [Series(label, ink, np.maximum(np.abs(signal - true), 1e-3), width=w) for label, ink, signal, w in curves]
    left = {label: 1e3 * kelvin for attempt in attempts.values() for label, kelvin in attempt.residuals_k.items()}
    of_fits = [
        Series(paper.AFTER_ALL, inks[0], left[paper.AFTER_ALL], width=3, alpha=0.7),
        Series(paper.AFTER_FOREGROUND, cycle(4), left[paper.AFTER_FOREGROUND], width=1.5),
        Series(paper.AFTER_BOTH, inks[1], left[paper.AFTER_BOTH], width=1),
        Series("True signal", "ink", true, dash="dashed"),
    ]
    missed = true - 1e3 * attempts[NETWORK].signal_k
    of_network = [Series("True signal less the network's", NETWORK, missed)]
    return [
        Plot("appendix", "Each method's signal", FREQUENCY, "Brightness (mK)", signals, freq, y_limits=(-180, 80)),
        Plot("appendix", "Each method's error", FREQUENCY, "Size of the error (mK)", errors, freq, log_y=True),
        Plot("appendix", "What the classical fits leave", FREQUENCY, "Residual (mK)", of_fits, freq),
        Plot("appendix", "What the network leaves", FREQUENCY, "Residual (mK)", of_network, freq),
    ]
