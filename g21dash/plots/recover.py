"""A recovered spectrum: the signal with its bands, the residual, and the corner plot."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.ndimage import gaussian_filter

from g21dash.analysis.result import Recovery
from g21dash.checks import Array
from g21dash.networks.metrics import rms
from g21dash.paper.appendix import Attempt
from g21dash.parameters import Parameter
from g21dash.plots.palette import cycle
from g21dash.plots.spec import FREQUENCY, Plot, Series, temperature_text

_MOST_POINTS, _BINS = 4096, 36
_UNTRUSTED = "Not trusted: this is not a measurement"


def _shown(values: Array) -> np.ndarray:
    """Indices of at most 4096 channels: in each group the largest in size, so that no spike is lost."""
    group = -(-len(values) // _MOST_POINTS)
    padded = np.pad(np.abs(values), (0, -len(values) % group), constant_values=-1).reshape(-1, group)
    return padded.argmax(axis=1) + group * np.arange(len(padded))


def _bands(label: str, colour: str, quantiles_k: Array) -> list[Series]:
    far_low, low, middle, high, far_high = 1e3 * quantiles_k
    return [
        Series("95%", colour, far_low, extra=far_high, kind="band", alpha=0.18),
        Series("68%", colour, low, extra=high, kind="band", alpha=0.35),
        Series(label, colour, middle),
    ]


def _signal_plot(freq: Array, series: list[Series], trusted: bool) -> Plot:
    note = "" if trusted else _UNTRUSTED
    return Plot("rebuilt", "Rebuilt signal", FREQUENCY, "Brightness (mK)", series, freq, note, redshift_axis=True)


def _true_signal(recovery: Recovery) -> Array:
    return np.asarray(recovery.true_signal_k)


def rebuilt_signal(recovery: Recovery) -> Plot:
    series = _bands(recovery.method, recovery.method, recovery.answers[recovery.method].signal_k)
    for method, answer in recovery.answers.items():
        if method != recovery.method:
            series.append(Series(method, method, 1e3 * answer.signal_k[2], width=1.5))
    if recovery.truth:
        series.append(Series("Truth", "ink", 1e3 * _true_signal(recovery), dash="dashed", width=1.5))
    return _signal_plot(recovery.signal_freq_mhz, series, recovery.trusted)


def signal_error(recovery: Recovery) -> Plot:
    """The bands again, about the truth if it is known and about their own middle if not, where they can be seen."""
    quoted = recovery.answers[recovery.method].signal_k
    zero, origin = (_true_signal(recovery), "truth") if recovery.truth else (quoted[2], "median")
    series = _bands(recovery.method, recovery.method, quoted - zero)
    note = f"RMS error {temperature_text(rms(quoted[2] - zero))}" if recovery.truth else ""
    title, freq = f"Signal less the {origin}", recovery.signal_freq_mhz
    return Plot("rebuilt", title, FREQUENCY, "Difference (mK)", series, freq, note if recovery.trusted else _UNTRUSTED)


def residual(recovery: Recovery) -> Plot:
    left, sigma = recovery.residual_k, recovery.likelihood.sigma_k
    shown = _shown(left / sigma)
    series = [
        Series("Data less best fit", "antenna", 1e3 * left[shown], width=1),
        Series("±2σ noise", "grey", -2e3 * sigma[shown], extra=2e3 * sigma[shown], kind="band", alpha=0.35),
    ]
    note = f"χ² = {recovery.chi2:,.0f} for {left.size:,} channels"
    return Plot("residual", "Residual", FREQUENCY, "Residual (mK)", series, recovery.model.freq_mhz[shown], note)


def _contours(x: Array, y: Array) -> list[Array]:
    """The lines, in a unit square, that enclose 68% and 95% of the points."""
    from contourpy import contour_generator

    density = gaussian_filter(np.histogram2d(y, x, _BINS, [[0, 1], [0, 1]])[0], 0.9)
    ordered = np.sort(density, axis=None)[::-1]
    centres = (np.arange(_BINS) + 0.5) / _BINS
    generator = contour_generator(centres, centres, density, line_type="Separate")
    levels = ordered[np.searchsorted(np.cumsum(ordered), np.array([0.68, 0.95]) * ordered.sum())]
    return [np.asarray(line) for level in levels if level > 0 for line in generator.lines(level)]


def corner(recovery: Recovery, parameters: Sequence[Parameter]) -> Plot:
    """Every pair of `parameters` in one figure. Cell (row, column) has its corner at x = column, y = -row - 1."""
    model, count, inset = recovery.model, len(parameters), 0.04
    columns = [model.parameters.index(p) for p in parameters]
    draws = {method: a.draws[:, columns] for method, a in recovery.answers.items() if len(a.draws) > 1}
    low, high = np.quantile(draws[recovery.method], [0.002, 0.998], axis=0)
    margin = np.maximum(0.2 * (high - low), 1e-12)
    low, span = low - margin, high - low + 2 * margin

    def placed(points: Array, row: int, column: int) -> Array:
        return np.vstack([inset + (1 - 2 * inset) * points + (column, -row - 1), [np.nan, np.nan]])

    cells = [(row, column) for column, row in itertools.combinations_with_replacement(range(count), 2)]
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
    x, y = np.vstack([placed(square, *cell) for cell in cells]).T
    series = [Series("Frames", "grey", y, x, width=0.7, listed=False)]
    for method, points in draws.items():
        scaled, lines = (points - low) / span, []
        for row, column in cells:
            if row == column:
                heights = gaussian_filter(np.histogram(scaled[:, row], _BINS, (0, 1))[0].astype(float), 0.9)
                curves = [np.column_stack([np.linspace(0, 1, _BINS), 0.7 * heights / max(heights.max(), 1)])]
            else:
                curves = _contours(scaled[:, column], scaled[:, row])
            lines += [placed(curve, row, column) for curve in curves]
        x, y = np.vstack(lines).T
        series.append(Series(method, method, y, x, width=1.4))
    if all(p.name in recovery.truth and (recovery.truth[p.name] > 0 or not p.log) for p in parameters):
        true = (np.array([p.to_cube(recovery.truth[p.name]) for p in parameters]) - low) / span
        spots = [(true[column], 0 if row == column else true[row], row, column) for row, column in cells]
        inside = [placed(np.array([[a, b]]), *cell)[0] for a, b, *cell in spots if 0 <= min(a, b) <= max(a, b) <= 1]
        x, y = np.reshape(inside, (-1, 2)).T
        series.append(Series("Truth", "ink", y, x, kind="points", width=3))
    names = [p.scale_label for p in parameters]
    series.append(
        Series("Names", "ink", -np.arange(count) - 0.16, np.arange(count) + 0.08, names, "text", listed=False)
    )

    x_ticks, y_ticks = {}, {}
    for i, p in enumerate(parameters):
        prior_low, prior_high = p.to_scale(p.prior)
        digits = max(0, 1 - int(np.floor(np.log10(span[i] * (prior_high - prior_low)))))
        for share in (0.25, 0.75):
            text = f"{prior_low + (prior_high - prior_low) * (low[i] + share * span[i]):.{digits}f}"
            offset = inset + (1 - 2 * inset) * share
            x_ticks[i + offset] = text
            if i:
                y_ticks[offset - i - 1] = text
    return Plot(
        "corner",
        "Corner plot",
        "The column's parameter, in its unit",
        "The row's parameter, in its unit",
        series,
        note="Contours hold 68% and 95%" if recovery.trusted else _UNTRUSTED,
        x_limits=(0, count),
        y_limits=(-count, 0),
        x_ticks=x_ticks,
        y_ticks=y_ticks,
    )


def without_signal(recovery: Recovery) -> Plot:
    """The residual of the foreground alone, and of the whole model."""
    shown = _shown(recovery.residual_k)
    series = [
        Series("Foreground alone", "sky", 1e3 * recovery.foreground_only_residual_k[shown]),
        Series("Whole model", "antenna", 1e3 * recovery.residual_k[shown], width=1.5),
    ]
    note = f"RMS {recovery.foreground_only_rms_mk:.2f} mK alone, {recovery.rms_mk:.2f} mK with the whole model"
    return Plot("empirical", "Residual", FREQUENCY, "Residual (mK)", series, recovery.model.freq_mhz[shown], note)


def appendix(recovery: Recovery, attempts: Mapping[str, Attempt]) -> list[Plot]:
    """The paper's Figures 21 and 22: each method's signal, and its error."""
    freq, true = recovery.model.freq_mhz, 1e3 * _true_signal(recovery)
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
    return [
        Plot("appendix", "Each method's signal", FREQUENCY, "Brightness (mK)", signals, freq, y_limits=(-180, 80)),
        Plot("appendix", "Each method's error", FREQUENCY, "Size of the error (mK)", errors, freq, log_y=True),
    ]
