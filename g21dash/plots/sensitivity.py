"""What each parameter does, and how well it could be measured."""

from dataclasses import replace
from typing import SupportsFloat

import numpy as np

from g21dash.checks import Array
from g21dash.inference.fisher import Forecast
from g21dash.inference.sobol import QUANTITIES
from g21dash.parameters import Parameter, Values
from g21dash.physics.forward import ForwardModel
from g21dash.plots.palette import RAMP, cycle
from g21dash.plots.spec import FREQUENCY, Plot, Series, extent

_FAINTEST = 1e-4  # sigmas; a smaller response leaves the frame
_ELLIPSES = {"68%": (1.5096, "solid"), "95%": (2.4477, "dashed")}  # radii that hold that share of a 2-D Gaussian


def _three_digits(value: SupportsFloat) -> str:
    return f"{float(f'{float(value):.3g}'):,.12g}"


def sweep(model: ForwardModel, values: Values, parameter: Parameter, quantity: str) -> Plot:
    """`quantity` at several values of a parameter. If that does not move it, how the whole spectrum changes."""
    low, high = parameter.to_scale(parameter.sweep)
    steps = parameter.from_scale(np.linspace(low, high, len(RAMP)))
    swept, now = model.components(**{**values, parameter.name: steps}), model.components(**values)
    scale, label = (1e3, "Brightness (mK)") if quantity == "signal" else (1, "Excess (K)")
    family, present, shown = scale * getattr(swept, quantity), scale * getattr(now, quantity), QUANTITIES[quantity]
    if not _varies(family) and _varies(swept.antenna):
        family, present = swept.antenna - now.antenna, np.zeros_like(now.antenna)
        shown, label = "Change of the spectrum", "Change (K)"
    family = np.broadcast_to(family, (len(steps), model.freq_mhz.size))
    series = [Series(_three_digits(step), ink, curve) for step, ink, curve in zip(steps, RAMP, family, strict=True)]
    series.append(Series("Now", "ink", present, dash="dashed"))
    note = f"{shown} as {parameter.label} varies"
    if not _varies(family):
        note += ": no effect"
    return Plot("sweep", f"Sweep of {parameter.name}", FREQUENCY, label, series, model.freq_mhz, note)


def _varies(curves: Array) -> bool:
    return bool(np.ptp(np.atleast_2d(curves), axis=0).any())


def response(forecast: Forecast, freq: Array, name: str) -> Plot:
    alone, left = forecast.responses(name)
    series = [
        Series("Alone", "signal", np.maximum(np.abs(alone), _FAINTEST / 100)),
        Series("After the others adjust", "absorption", np.maximum(np.abs(left), _FAINTEST / 100)),
        Series("Noise", "grey", np.ones_like(freq), dash="dashed"),
    ]
    note = f"Over the band: {_three_digits(np.linalg.norm(alone))}σ alone, {_three_digits(np.linalg.norm(left))}σ left"
    low, high = extent([s.y for s in series], log=True)
    limits = max(low, _FAINTEST), high
    title, label = f"Response to {name}", "Change per channel (σ)"
    return Plot("response", title, FREQUENCY, label, series, freq, note, log_y=True, y_limits=limits)


def _rows(forecast: Forecast) -> dict[float, str]:
    return {-float(i): name for i, name in enumerate(forecast.names)}


def errors(forecast: Forecast) -> Plot:
    rows, shares = _rows(forecast), 100 * forecast.shrinkage()
    text = [f" ±{float(f'{forecast.sigma[name]:.2g}'):g}" for name in forecast.names]
    series = [
        Series("Error", "signal", list(rows), shares, kind="bars", listed=False),
        Series("In its own unit", "ink", list(rows), shares, text, kind="text", listed=False),
    ]
    return Plot(
        "errors",
        "Forecast errors",
        "Error (% of the prior's σ)",
        "Parameter",
        series,
        note="At 100% the spectrum adds nothing",
        x_limits=(0, 135),
        y_limits=(0.4 - len(rows), 0.6),
        y_ticks=rows,
    )


def correlation(forecast: Forecast) -> Plot:
    rows = _rows(forecast)
    x, y = np.meshgrid(np.arange(len(rows)), list(rows))
    cells = Series("Correlation", "ink", y.ravel(), x.ravel(), forecast.correlation.ravel(), "cells", listed=False)
    return Plot(
        "correlation",
        "Correlations",
        "Parameter",
        "Parameter",
        [cells],
        note="Blue is −1, white 0, red +1",
        x_limits=(-0.5, len(rows) - 0.5),
        y_limits=(0.5 - len(rows), 0.5),
        x_ticks={-row: name for row, name in rows.items()},
        y_ticks=rows,
    )


def ellipses(forecast: Forecast, first: str, second: str) -> Plot:
    pair = [forecast.names.index(name) for name in (first, second)]
    across, up = (forecast.parameters[i] for i in pair)
    axes, lengths, _ = np.linalg.svd(forecast.root()[pair])
    angle = np.linspace(0, 2 * np.pi, 121)
    circle = axes * np.resize(lengths, 2) @ np.array([np.cos(angle), np.sin(angle)])
    centre = np.array([p.to_scale(forecast.values[p.name]) for p in (across, up)])
    widths = np.array([np.ptp(p.to_scale(p.prior)) for p in (across, up)])
    series = [Series("Sliders", "ink", centre[1:], centre[:1], kind="points", width=3)]
    for label, (radius, dash) in _ELLIPSES.items():
        x, y = centre[:, None] + radius * widths[:, None] * circle
        series.append(Series(label, "signal", y, x, dash=dash))
    note = f"Correlation {forecast.correlation[pair[0], pair[1]]:+.2f}"
    return Plot("ellipses", f"{first} and {second}", across.scale_label, up.scale_label, series, note=note)


def against_hours(forecast: Forecast, name: str, goal: float) -> Plot:
    hours, i = np.geomspace(0.01, 1e8, 81), forecast.names.index(name)
    error = [forecast.shrinkage(h)[i] * forecast.prior_sigma[name] for h in hours]
    series = [
        Series("Error", "signal", error, width=2.5),
        Series("Goal", "absorption", np.full_like(hours, goal), dash="dashed"),
        Series("Now", "ink", [forecast.sigma[name]], [forecast.hours], kind="points", width=4),
    ]
    if forecast.omitted is not None:
        total = [forecast.total_error(name, h) for h in hours]
        series[:1] = [
            replace(series[0], label="Noise alone", width=1.5),
            Series("With the bias", "sky", total, width=2.5),
        ]
        series[-1] = replace(series[-1], y=[forecast.total_error(name)])
    label = f"Error on {forecast.parameters[i].label}"
    return Plot("hours", "Against observing time", "Observing time (h)", label, series, hours, log_x=True, log_y=True)


def against_band(forecast: Forecast, freq: Array, name: str) -> Plot:
    """The error if the band is cut from below or from above, at the same channel width."""
    fewest = len(forecast.names)
    cuts = np.unique(np.linspace(0, len(freq) - fewest, 20).astype(int))

    def error(channels: slice) -> float:
        return replace(forecast, response=forecast.response[channels], omitted=None).sigma[name]

    series = [
        Series("Band starts here", "signal", [error(slice(cut, None)) for cut in cuts], freq[cuts]),
        Series("Band ends here", "sky", [error(slice(cut + fewest)) for cut in cuts], freq[cuts + fewest - 1]),
    ]
    label = f"Error on {forecast.parameters[forecast.names.index(name)].label}"
    return Plot("band", "Against band", FREQUENCY, label, series, freq, log_y=True)


def ranking(freq: Array, indices: dict[str, Array], quantity: str) -> Plot:
    """Total Sobol indices, the most important first. Those that stay under 1% everywhere are left out."""
    ranked = sorted((name for name in indices if indices[name].max() > 0.01), key=lambda name: -indices[name].mean())
    series = [Series(f"{i + 1}. {name}", cycle(i), indices[name]) for i, name in enumerate(ranked)]
    note = f"{QUANTITIES[quantity]}, over the whole prior"
    return Plot("sobol", "Ranking", FREQUENCY, "Sobol index (0 to 1)", series, freq, note, y_limits=(0, 1.1))
