"""The ionosphere's own figures: the paper's Figures 1, 2 and 15 to 20."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from g21dash.checks import Array
from g21dash.paper.weather import PERCENTS, Trial
from g21dash.parameters import Values
from g21dash.physics import ionosphere
from g21dash.physics.forward import ForwardModel
from g21dash.physics.parts import declared
from g21dash.physics.varying import Weather
from g21dash.plots.palette import cycle
from g21dash.plots.spec import FREQUENCY, Plot, Series, temperature_text, vertical

_COLOURS = {"TEC": "excess", "T_e": "emission"}


def layers(freq: Array, tec: float, t_e: float, d_share: float) -> list[Plot]:
    """Deviation, field of view, attenuation and emission."""

    def plot(key: str, title: str, y_label: str, *series: Series) -> Plot:
        return Plot(key, title, FREQUENCY, y_label, series, freq, invalid_below=float(ionosphere.knee_mhz(tec)))

    absorbed = ionosphere.absorbed_fraction(freq, tec, d_share)
    bending = (
        Series(f"{elevation}° up", "refraction", 60 * np.degrees(ionosphere.deviation(freq, tec, elevation)), dash=dash)
        for elevation, dash in ((0, "solid"), (10, "dashed"), (30, "dotted"))
    )
    growth = Series("Visible sky", "refraction", 100 * ionosphere.field_of_view_growth(freq, tec))
    loss = Series("Over the beam", "absorption", 10 * np.log10(np.maximum(1 - absorbed, 1e-12)))
    return [
        plot("deviation", "Deviation angle", "Deviation (arcmin)", *bending),
        plot("field", "Field of view", "Increase (%)", growth),
        plot("attenuation", "Attenuation", "Attenuation (dB)", loss),
        plot("emission", "Thermal emission", "Emission (K)", Series("D layer", "emission", absorbed * t_e)),
    ]


def _series(weather: Weather, name: str) -> Array:
    return weather.tec if name == "TEC" else weather.t_e


def time_series(weather: Weather, name: str) -> Plot:
    values = _series(weather, name)
    style: dict[str, Any] = {"kind": "points", "width": 0.9, "alpha": 0.6} if len(values) > 1000 else {}
    series = [
        Series("Every 15 minutes", _COLOURS[name], values, **style),
        Series("Mean", "ink", np.full_like(values, values.mean()), dash="dashed"),
    ]
    return Plot("series", f"{name} in time", "Time (h)", declared()[name].label, series, weather.hours)


def histogram(weather: Weather, name: str, trials: Mapping[str, Trial]) -> Plot:
    """The values of a series, with its true mean and the means that trusted networks measure."""
    values = _series(weather, name)
    counts, edges = np.histogram(values, 30, (values.min() - 1e-6, values.max() + 1e-6) if np.ptp(values) else None)
    heights, top = np.repeat(counts, 2).astype(float), 1.15 * counts.max()
    series = [
        Series("Steps", "grey", 0 * heights, np.repeat(edges, 2)[1:-1], heights, kind="band", alpha=0.4),
        vertical("True mean", "ink", values.mean(), top, "solid"),
    ]
    for i, (label, trial) in enumerate(trials.items()):
        if not trial.doubts and name not in trial.prior_only:
            series.append(vertical(label, cycle(i), trial.recovered[name].value, top))
    note = f"No trusted network measures {name}" if len(series) == 2 else ""
    return Plot("histogram", f"Histogram of {name}", declared()[name].label, "Steps (count)", series, note=note)


def averaging(model: ForwardModel, weather: Weather, values: Values, hours: float) -> Plot:
    """How far the mean of the spectra is from the spectrum of the mean."""
    own = model.own(values)
    steady = model.spectrum(**own | weather.means)
    gap = np.abs(weather.average_spectrum(model, **own) - steady)
    series = [
        Series("Difference", "excess", np.maximum(1e3 * gap, 1e-4), width=2.5),
        Series(f"Noise in {hours:g} h", "grey", 1e3 * model.noise(steady, hours), dash="dashed"),
    ]
    note = f"{temperature_text(gap[0])} at {model.freq_mhz[0]:.1f} MHz"
    return Plot(
        "averaging", "Average less mean-TEC spectrum", FREQUENCY, "Size (mK)", series, model.freq_mhz, note, log_y=True
    )


def breakdown(sweeps: Mapping[str, list[Trial]]) -> Plot:
    """The error of the rebuilt signal against the size of the fluctuations. A dot marks each trial with a doubt."""
    series, seen, known = [], [], []
    for i, (label, trials) in enumerate(sweeps.items()):
        series.append(Series(label, cycle(i), [trial.signal_error_mk for trial in trials]))
        for percent, trial in zip(PERCENTS, trials, strict=True):
            if trial.seen:
                seen.append((percent, trial.signal_error_mk))
            elif trial.known:
                known.append((percent, trial.signal_error_mk))
    for label, colour, points in (("from the spectrum alone", "ink", seen), ("knowing the series", "signal", known)):
        x, y = np.reshape(points, (-1, 2)).T
        series.append(Series(f"Not trusted, {label}", colour, y, x, kind="points", width=4))
    return Plot(
        "breakdown",
        "Where a network stops working",
        "Fluctuation (± %)",
        "Signal error (mK RMS)",
        series,
        np.array(PERCENTS),
        log_x=True,
        log_y=True,
        x_limits=(0.4, 40),
    )
