"""The page's plots as HoloViews objects for Bokeh, which is what `.plot()` returns."""

import textwrap
from collections.abc import Sequence
from functools import partial
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh  # registers the backend's options
import numpy as np
from bokeh import models

from g21dash import checks
from g21dash.analysis.agreement import Agreement
from g21dash.analysis.compare import Comparison
from g21dash.analysis.joint import JointRecovery
from g21dash.analysis.result import Recovery
from g21dash.analysis.season import Season
from g21dash.inference.fisher import Forecast
from g21dash.networks.network import Network
from g21dash.parameters import HOURS, check_hours
from g21dash.physics.drift import drift_scan
from g21dash.physics.forward import ForwardModel
from g21dash.physics.overhead import galaxy_of
from g21dash.physics.scene import Scene
from g21dash.physics.sky import PIVOT_MHZ
from g21dash.plots import compare, recover, results, season, sensitivity, telescope
from g21dash.plots.elements import element
from g21dash.plots.explore import Panels
from g21dash.plots.palette import DIVERGING, colour, gradient
from g21dash.plots.spec import FREQUENCY, NOT_VALID, Plot, Series
from g21dash.spectrum import Spectrum

_WIDE, _SMALL = (330, 220), (190, 170)  # of a frame, in pixels
_PIXELS_A_LETTER = 6


def plot(obj: Any, **values: Any) -> Any:
    """The page's own figures of a model, a spectrum, a season, a network, a forecast or a result.

    Parameters
    ----------
    obj : ForwardModel, Spectrum, Season, Network, Forecast, Recovery, JointRecovery, Comparison or Agreement
    **values : float
        For a model only: parameters in physical units, `hours` and `seed`.

    Returns
    -------
    holoviews.Layout or holoviews.Overlay
        An overlay for one spectrum, a comparison or an agreement, and a layout of overlays for the others.
    """
    if values and not isinstance(obj, ForwardModel):
        raise ValueError(f"{', '.join(values)} is not allowed: only a model's plot takes values")
    match obj:
        case ForwardModel():
            scene = _scene(obj, **values)
            return _layout([*_of_telescope(scene), *Panels(scene).all()])
        case Spectrum():
            return overlay(_measured(obj))
        case Network():
            return _layout([*results.predicted_against_true(obj), *results.learning(obj)], columns=3, size=_SMALL)
        case Forecast():
            return _layout([sensitivity.errors(obj), sensitivity.correlation(obj)])
        case Recovery():
            return _layout([recover.rebuilt_signal(obj), recover.signal_error(obj), recover.residual(obj)])
        case Comparison():
            return overlay(compare.signals(obj))
        case Season() if len(obj.spectra) == 1:
            return overlay(_measured(obj.average))
        case Season():
            return _layout([season.waterfall(obj), season.residuals(obj), season.integration(obj)])
        case Agreement():
            return overlay(season.agreement(obj))
        case JointRecovery():
            return _layout(_of_joint(obj))
    raise ValueError(f"A {type(obj).__name__} has no plot")


def _of_joint(found: JointRecovery) -> list[Plot]:
    models = [one.model for one in found.each]
    left = recover.joint_residuals(models, [one.likelihood.residual(one.best) for one in found.each])
    if not found.parameters:
        return [left]
    return [recover.joint_signal(*recover.drawn_signals(models[0], found.posterior.draws), None, found.trusted), left]


def _scene(model: ForwardModel, /, hours: float = HOURS.fiducial, seed: int = 0, **values: Any) -> Scene:
    point = {name: checks.number(name, value, -np.inf, np.inf) for name, value in model.check(values).items()}
    return Scene(model, point, check_hours(hours), checks.seed(seed))


def _of_telescope(scene: Scene) -> list[Plot]:
    """The Telescope tab's plots, if the model has a beam."""
    model, values = scene.model, scene.values
    if not (galaxy := galaxy_of(model)):
        return []
    freq = float(np.clip(PIVOT_MHZ, model.freq_mhz[0], model.freq_mhz[-1]))
    return [
        telescope.sky(galaxy, values, freq, f"latitude {values['latitude']:.0f}°"),
        telescope.drift_residual(*drift_scan(model, values), galaxy.series),
        telescope.by_cause(scene, galaxy.series),
    ]


def _measured(spectrum: Spectrum) -> Plot:
    kelvin, sigma = spectrum.temperature_k, spectrum.sigma_k
    series = [Series("Spectrum", "antenna", kelvin, width=1.5, listed=sigma is not None)]
    if sigma is not None:
        series.insert(0, Series("±1σ", "grey", kelvin - sigma, extra=kelvin + sigma, kind="band", alpha=0.35))
    return Plot("spectrum", "Spectrum", FREQUENCY, "Temperature (K)", series, spectrum.freq_mhz)


def _layout(plots: Sequence[Plot], columns: int = 2, size: tuple[int, int] = _WIDE) -> Any:
    return hv.Layout([overlay(one, size) for one in plots]).cols(columns)


def overlay(plot: Plot, size: tuple[int, int] = _WIDE) -> Any:
    """One plot with the page's colours, axes and legend. `size` is its frame's, in pixels.

    Each layer carries the frame's options too, so that they outlive `*`, which makes a new overlay.
    """
    frame = _frame(plot, size)
    layers = [_layer(plot, series).opts(backend="bokeh", **frame) for series in plot.series if np.size(series.y)]
    if plot.is_shaded:
        shade = hv.VSpan(plot.x_extent()[0], min(plot.invalid_below, plot.x_extent()[1]))
        layers.append(shade.opts(backend="bokeh", color=colour("grey"), alpha=0.25, line_width=0, level="underlay"))
    return hv.Overlay(layers).opts(backend="bokeh", legend_position="right", **frame)


def _frame(plot: Plot, size: tuple[int, int]) -> dict[str, Any]:
    notes = [plot.typeset_note, f"Grey: {NOT_VALID.lower()}" if plot.is_shaded else ""]
    lines = [plot.title, *(line for note in notes for line in textwrap.wrap(note, size[0] // _PIXELS_A_LETTER))]
    frame: dict[str, Any] = {
        "title": "\n".join(lines).replace("{", "{{").replace("}", "}}"),
        "xlabel": plot.x_label,
        "ylabel": plot.y_label,
        "logx": plot.log_x,
        "logy": plot.log_y,
        "frame_width": size[0],
        "frame_height": max(size[1], 14 * len(plot.y_ticks)),
        "show_grid": not plot.y_ticks,
        "shared_axes": False,
        "fontsize": {"title": "9pt", "labels": "9pt", "legend": "8pt"},
    }
    if plot.is_map:
        frame |= {"frame_height": size[0], "xaxis": None, "yaxis": None, "show_grid": False}
    if plot.x_limits:
        frame["xlim"] = plot.x_limits
    if plot.y_limits or plot.log_y:
        frame["ylim"] = plot.y_extent()
    if plot.x_ticks:
        frame |= {"xticks": sorted(plot.x_ticks.items()), "xrotation": 60}
    if plot.y_ticks:
        frame["yticks"] = sorted(plot.y_ticks.items())
    return frame


def _layer(plot: Plot, series: Series) -> Any:
    if shades := series.shades:
        bar: dict[str, Any] = {"colorbar": True, "clabel": shades.label, "clim": shades.limits, "logz": shades.log}
        bar |= {"colorbar_opts": {"padding": 18}, "hooks": [partial(_more_axes, plot, series)]}
        return element(plot, series).opts(backend="bokeh", cmap=list(gradient(shades.palette)), **bar)
    ink = colour(series.colour)
    styles: dict[str, dict[str, Any]] = {
        "line": {"color": ink, "line_width": series.width, "line_dash": series.dash, "padding": (0, 0.07)},
        "points": {"color": ink, "size": 2 * series.width, "line_alpha": 0},
        "band": {"color": ink, "line_alpha": 0, "padding": (0, 0.07)},
        "bars": {"color": ink, "line_alpha": 0},
        "cells": {"color": "value", "cmap": list(DIVERGING), "clim": (-1, 1), "line_alpha": 0},
        "text": {"text_color": ink, "text_font_size": "8pt", "text_align": series.align},
    }
    options = styles[series.kind] | {"show_legend": series.listed, "hooks": [partial(_more_axes, plot, series)]}
    if series.kind != "text":
        options["alpha"] = series.alpha
    if series.right:
        options["apply_ranges"] = False
    return element(plot, series).relabel(series.label if series.listed else "").opts(backend="bokeh", **options)


def _more_axes(plot: Plot, series: Series, drawn: Any, _element: Any) -> None:
    """Add the redshifts above a figure, and the axis to the right that a series belongs to."""
    figure, font = drawn.state, {"axis_label_text_font_size": "9pt"}
    figure.frame_align = False  # lining it up with a neighbour that has more above it would cut off its lower axis
    if plot.redshift_axis and not figure.select(name="redshift"):
        ticks = plot.redshift_ticks()
        labels: dict[str, Any] = {"axis_label": "Redshift", "major_label_overrides": ticks, **font}
        figure.add_layout(models.LinearAxis(name="redshift", ticker=list(ticks), **labels), "above")
    if series.right:
        if "right" not in figure.extra_y_ranges:
            low, high = plot.right_limits
            figure.extra_y_ranges["right"] = models.Range1d(start=low, end=high)
            figure.extra_y_scales["right"] = models.LinearScale()
            figure.add_layout(models.LinearAxis(y_range_name="right", axis_label=plot.right_label, **font), "right")
        drawn.handles["glyph_renderer"].y_range_name = "right"
