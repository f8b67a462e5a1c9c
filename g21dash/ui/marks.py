"""A `Plot`'s series as Bokeh's columns, glyphs and tooltips. Series `i` has the columns x, y`i` and e`i`."""

import re
from typing import Any

import numpy as np
from bokeh import models

from g21dash.plots.palette import DIVERGING, colour, gradient
from g21dash.plots.spec import Plot, Series

FONT = "system-ui, -apple-system, Segoe UI, Roboto, Liberation Sans, sans-serif"
PAPER = {False: ("#ffffff", "#e8ecf1", "#566373"), True: ("#19222d", "#283441", "#b4c0cd")}  # card, grid, text
_DASHES = {"solid": [], "dashed": [6, 4], "dotted": [2, 3]}
_EXACT = 1e-4  # a span narrower than this share of its values needs float64


def _compact(values: Any) -> Any:
    """Half the bytes, wherever float32 is too fine to see."""
    array = np.asarray(values)
    if array.dtype.kind not in "fi":
        return list(values)
    finite = array[np.isfinite(array)]
    size = np.abs(finite).max(initial=0)
    return array.astype(float if size > 1e30 or (size and np.ptp(finite) < _EXACT * size) else "float32")


def tables(plot: Plot) -> list[dict[str, Any]]:
    """The columns of the source that series on the plot's own x share, then of one source for each other."""
    found: list[dict[str, Any]] = [{} if plot.x is None else {"x": _compact(plot.x)}]
    for i, series in enumerate(plot.series):
        if series.shades:
            (left, right), (bottom, top) = series.edges
            frame = {"x": [left], "y": [bottom], "dw": [right - left], "dh": [top - bottom]}
            found.append(frame | {"image": [np.ascontiguousarray(series.extra, "float32")]})
            continue
        x, y = plot.path(series)
        columns = {f"y{i}": _compact(y)} | ({} if series.extra is None else {f"e{i}": _compact(series.extra)})
        if series.x is None:
            found[0] |= columns
        else:
            found.append({"x": _compact(x), **columns})
    return found


def glyph(series: Series, i: int, dark: bool, large: bool) -> Any:
    ink, y, extra, boost = colour(series.colour, dark), f"y{i}", f"e{i}", 1.7 if large else 1
    filled = {"fill_color": ink, "fill_alpha": series.alpha}
    if series.shades:
        scale = models.LogColorMapper if series.shades.log else models.LinearColorMapper
        mapper = scale(palette=gradient(series.shades.palette, dark), nan_color=(0, 0, 0, 0))
        return models.Image(image="image", x="x", y="y", dw="dw", dh="dh", color_mapper=mapper)
    match series.kind:
        case "band":
            return models.VArea(x="x", y1=y, y2=extra, **filled)
        case "points":
            return models.Scatter(x="x", y=y, size=2 * series.width * boost, line_color=None, **filled)
        case "bars":
            return models.HBar(y=y, right="x", left=0, height=0.7, line_color=None, **filled)
        case "cells":
            shades = {"field": extra, "transform": models.LinearColorMapper(DIVERGING, low=-1, high=1)}
            return models.Rect(x="x", y=y, width=1, height=1, fill_color=shades, line_color=PAPER[dark][0])
        case "text":
            size = f"{(15 if large else 11) + (4 if series.align == 'center' else 0)}px"
            return models.Text(
                x="x",
                y=y,
                text=extra,
                text_color=ink,
                text_font={"value": FONT},
                text_font_size=size,
                text_baseline="middle",
                text_align=series.align,
            )
    return models.Line(
        x="x",
        y=y,
        line_color=ink,
        line_width=series.width * boost,
        line_alpha=series.alpha,
        line_dash=_DASHES[series.dash],
        line_join="round",
    )


def hover(plot: Plot, renderers: list[models.GlyphRenderer]) -> dict[str, Any]:
    """One tooltip lists every curve on the shared x; failing that, it describes the mark under the pointer."""
    shared = [i for i, series in enumerate(plot.series) if series.x is None]
    lines = [i for i in shared if plot.series[i].kind == "line"]
    marks = [i for i, series in enumerate(plot.series) if series.kind in ("points", "cells", "line")]
    across = [] if plot.x_ticks else [(plot.x_label, "@x{%.5g}")]
    if plot.shades:
        across = [(plot.x_label, "$x{%.4g}"), (plot.y_label, "$y{%.3g}")]
        rows, hovered, mode = [(plot.shades.label, "@image{%.4g}")], [0], "mouse"
    elif lines:
        named = [(plot.series[i], i) for i in shared]
        unit = "".join(re.findall(r" \(.*\)$", plot.y_label))
        rows = [
            (s.label if s.right else s.label + unit, f"@{'e' if s.kind == 'band' else 'y'}{i}{{%.6g}}")
            for s, i in named
        ]
        hovered, mode = lines[-1:], "vline"
    elif marks and plot.series[marks[0]].kind == "cells":
        rows, hovered, mode = [(plot.series[marks[0]].label, f"@e{marks[0]}{{%.3f}}")], marks[:1], "mouse"
    else:
        rows, hovered, mode = [(plot.y_label, "$snap_y{%.5g}")], [] if plot.x_ticks else marks, "mouse"
    formats = dict.fromkeys((field.split("{")[0] for _, field in across + rows), "printf")
    return {
        "renderers": [renderers[i] for i in hovered],
        "mode": mode,
        "tooltips": across + rows,
        "formatters": formats,
    }
