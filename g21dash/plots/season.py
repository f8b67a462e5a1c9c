"""Many spectra: their waterfall, how their residual falls, and whether their parts agree."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from g21dash.analysis.agreement import Agreement
from g21dash.analysis.season import Season
from g21dash.checks import Array
from g21dash.plots.spec import FREQUENCY, Plot, Series, Shades, image, temperature_text

_MOST_COLUMNS, _MOST_ROWS = 512, 400
_WATERFALL, _INTEGRATION, _AGREEMENT = "waterfall", "integration", "agreement"  # their explanations


def _cells(values: Array, step: float, most: int) -> tuple[Array, NDArray[np.intp]]:
    """The centres of at most `most` even cells about `step` wide, and the cell of each value."""
    count = int(np.clip(round(np.ptp(values) / step) + 1, 2, most))
    which = np.round((values - values.min()) / np.ptp(values) * (count - 1)).astype(np.intp)
    return np.linspace(values.min(), values.max(), count), which


def _picture(season: Season, title: str, values: Array, shades: Shades, note: str) -> Plot:
    """`values` (N, F) on even cells. One that holds several shows their mean, and one that holds none is a gap."""
    freq, column = _cells(season.freq_mhz, float(np.median(np.diff(season.freq_mhz))), _MOST_COLUMNS)
    numbers, row = _cells(np.array(season.numbers, float), 1, _MOST_ROWS)
    seen = np.isfinite(values)
    cell = (row[:, None] * freq.size + column)[seen]
    sums, counts = (np.bincount(cell, weights, numbers.size * freq.size) for weights in (values[seen], None))
    means = np.divide(sums, counts, out=np.full(sums.size, np.nan), where=counts > 0)
    mark = image(freq, numbers, means.reshape(numbers.size, freq.size), shades)
    if counts.max() > 1:
        note += f"; a cell averages up to {counts.max():,} values"
    across, up = mark.edges
    ticks = {float(number): str(number) for number in season.numbers} if numbers.size < 8 else {}
    return Plot(
        _WATERFALL, title, FREQUENCY, "Spectrum number", [mark], None, note, x_limits=across, y_limits=up, y_ticks=ticks
    )


def waterfall(season: Season) -> Plot:
    """Two or more spectra as they were recorded."""
    kelvin = season.temperature_k
    low, high = float(np.nanmin(kelvin)), float(np.nanmax(kelvin))
    shades = Shades("Temperature (K)", "heat", (low, high), log=0 < 3 * low < high)
    return _picture(season, "Every spectrum", kelvin, shades, f"{np.isnan(kelvin).mean():.1%} of the values are gaps")


def residuals(season: Season) -> Plot:
    """What its own smooth fit leaves of each of two or more spectra."""
    left = season.residual_k
    reach = float(f"{max(np.nanquantile(np.abs(left), 0.99), 1e-6):.2g}")
    scale, unit = (1.0, "K") if reach >= 2 else (1e3, "mK")
    shades = Shades(f"Residual ({unit})", "diverging", (-scale * reach, scale * reach))
    typical = temperature_text(float(np.median(np.sqrt(np.nanmean(left**2, axis=1)))))
    return _picture(
        season, "Each, less a smooth fit", scale * left, shades, f"Median RMS {typical} after {season.foreground}"
    )


def integration(season: Season) -> Plot:
    """The residual of the average of the first N spectra, beside their noise and the radiometer's law."""
    counts, left, noise = map(np.array, season.integration())
    series = [
        Series("1/√N", "grey", noise[-1] * np.sqrt(counts[-1] / counts), dash="dashed", width=1.5),
        Series("Noise alone", "sky", noise),
        Series(f"After {season.foreground}", "signal", left, width=2.5),
    ]
    note = f"All leave {temperature_text(left[-1] / 1e3)}; noise would leave {temperature_text(noise[-1] / 1e3)}"
    labels = "Spectra averaged, N", "RMS (mK)"
    return Plot(_INTEGRATION, "As more are averaged", *labels, series, counts, note, log_x=True, log_y=True)


def agreement(found: Agreement) -> Plot:
    """Each part's depth at the common shape or, if there is no signal, the RMS that its fit leaves."""
    parts = found.parts
    is_each = all(part.label.isdigit() for part in parts)  # spectra go across by number, and named parts go down
    places = np.array([int(part.label) for part in parts]) if is_each else -np.arange(len(parts))
    ends, size = (places.min() - 0.5, places.max() + 0.5), 2.5 if len(parts) > 30 else 4.5

    if found.depth_k is None:
        title, label, note = "What each fit leaves", "RMS residual (mK)", "There is no signal to compare"
        series = [
            Series(
                "Each fit",
                "signal",
                np.array([part.rms_mk for part in parts], float),
                places,
                kind="points",
                width=size,
            )
        ]
    else:
        title, label = (
            "The signal's depth in each " + ("spectrum" if is_each else "part"),
            "Depth at the common shape (mK)",
        )
        agreed = f"They agree. Trusted fits: {sum(part.trusted for part in parts):,} of {len(parts):,}"
        note = agreed if found.agrees else "They disagree in depth, centre or width, so none is trusted"
        depths, ink = (
            1e3 * np.array([part.depth_k for part in parts], float),
            "signal" if found.agrees else "absorption",
        )
        series = [
            Series("Whole average", "ink", np.full(2, 1e3 * found.depth_k), np.array(ends), dash="dashed", width=1.5),
            Series("68%", ink, depths[:, 1:], np.c_[places, places], width=size / 2, alpha=0.6),
            Series("Depth", ink, depths[:, 0], places, kind="points", width=size),
        ]
    if is_each:
        numbers = {float(place): str(place) for place in places} if len(parts) < 8 else {}
        return Plot(_AGREEMENT, title, "Spectrum number", label, series, None, note, x_limits=ends, x_ticks=numbers)
    turned = [replace(one, x=one.y, y=one.x) for one in series]
    names = {float(place): part.label.replace(" to ", " to\n") for place, part in zip(places, parts, strict=True)}
    return Plot(_AGREEMENT, title, label, "Part", turned, None, note, y_limits=ends, y_ticks=names)
