"""A `Plot` as the parts from which `figure.js` builds and updates a Bokeh plot.

Bokeh's Python models would take the server ten times as long to build and to send.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from g21dash.parameters import Range
from g21dash.paths import asset
from g21dash.plots.palette import colour
from g21dash.plots.spec import Plot
from g21dash.ui import marks

_LOG_TICKS = asset("log-ticks.js")
_UNSEEN = 2e-4  # of a plot's height


def _steady(now: Range, wanted: Range, log: bool) -> Range:
    """Keep the limits while the curves fit them and fill half of them, so that the curve moves and not the axis."""
    old_low, old_high, low, high = (math.log10(max(end, 1e-300)) if log else end for end in (*now, *wanted))
    span = high - low
    if old_low <= low + 0.05 * span and old_high >= high - 0.05 * span and span > 0.5 * (old_high - old_low):
        return now
    low, high = low - 0.08 * span, high + 0.08 * span
    return (10**low, 10 ** min(high, 308)) if log else (low, high)


def _shape(plot: Plot) -> dict[str, Any]:
    """What a figure cannot change once it is drawn."""
    return {
        "logX": plot.log_x,
        "logY": plot.log_y,
        "namedX": bool(plot.x_ticks),
        "namedY": bool(plot.y_ticks),
        "redshift": plot.redshift_axis,
        "right": plot.right_label,
        "isMap": plot.is_map,
        "bar": plot.shades and {"label": plot.shades.label, "palette": plot.shades.palette, "log": plot.shades.log},
        "logTicks": _LOG_TICKS,
    }


def _fits(plot: Plot) -> bool:
    """Whether the marks stay inside the frame by themselves, unzoomed."""
    if plot.x is None or plot.x_limits or plot.y_limits or plot.is_map:
        return False
    own = [np.asarray(series.x) for series in plot.series if series.x is not None and len(series.x)]
    inside = all(plot.x[0] <= x.min() and x.max() <= plot.x[-1] for x in own)
    return inside and all(series.kind in ("line", "points") or series.right for series in plot.series)


def looks_the_same(drawn: Plot, plot: Plot) -> bool:
    """Whether `plot` has the lines of the one `drawn`, which has the same frame, to well under a pixel."""
    if not drawn.y_limits or drawn.x is not plot.x or drawn.is_shaded or plot.is_shaded:
        return False
    low, high = drawn.y_limits
    reach = _UNSEEN * (math.log(high / low) if drawn.log_y else high - low)
    return all(series.x is None and series.kind == "line" for series in plot.series) and all(
        (np.abs(np.subtract(new.y, old.y)) < (np.multiply(reach, old.y) if drawn.log_y else reach)).all()
        for old, new in zip(drawn.series, plot.series, strict=True)
    )


def _look(dark: bool, large: bool) -> dict[str, str]:
    _, grid, text = marks.PAPER[dark]
    ticks, labels = ("15px", "17px") if large else ("11px", "12px")
    return {"grid": grid, "text": text, "font": marks.FONT, "tickSize": ticks, "labelSize": labels}


class Canvas:
    """Follows one plot after another. `parts` describe the latest."""

    def __init__(self) -> None:
        self.parts: dict[str, Any] = {}
        self._frame: dict[str, Any] = {}
        self._axes: Any = None
        self._y_home: Range | None = None

    def frame(self, plot: Plot, dark: bool, large: bool) -> None:
        """Describe all that this plot has in common with those of the same `Plot.frame`."""
        shape = _shape(plot)
        labels = [
            {"label": label, "ticks": list(ticks.items())}
            for label, ticks in ((plot.x_label, plot.x_ticks), (plot.y_label, plot.y_ticks))
        ]
        if (plot.title, shape, labels) != self._axes:
            self._axes, self._y_home = (plot.title, shape, labels), None
        drawn = marks.describe(plot, dark, large)
        self._frame = {"shape": shape, "look": _look(dark, large), "labels": labels, "marks": drawn}

    def show(self, plot: Plot, zoom: Mapping[str, Range]) -> Plot:
        """Describe `plot`, with the axes named in `zoom` at those limits. Returns it with the limits on the screen."""
        tables = marks.tables(plot)
        homes: dict[str, Range] = {}
        fits = not zoom and _fits(plot)
        if not plot.is_map:
            now, wanted = self._y_home, plot.y_extent()
            self._y_home = _steady(now, wanted, plot.log_y) if now and not plot.y_limits else wanted
            homes = {"x": plot.x_extent(), "y": self._y_home}
            homes |= {"right": plot.right_limits} if plot.right_label else {}
            views = {"right": plot.right_limits} | homes | dict(zoom)
            plot = replace(plot, x_limits=views["x"], y_limits=views["y"], right_limits=views["right"])
        self.parts = {
            **self._frame,
            "view": {
                "fits": fits,
                "limits": {side: (home, zoom.get(side, home)) for side, home in homes.items()},
                "redshifts": list(plot.redshift_ticks().items()) if plot.redshift_axis else None,
                "shades": plot.shades and tuple(plot.shades.limits),
                "invalidBelow": plot.invalid_below if plot.is_shaded else None,
                "invalidColour": colour("grey"),
            },
            "columns": [list(table) for table in tables],
            **{f"{i} {name}": column for i, table in enumerate(tables) for name, column in table.items()},
        }
        return plot
