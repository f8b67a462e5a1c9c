"""A `Plot`'s series as Bokeh's columns, glyphs and tooltips. Series `i` has the columns x, y`i` and e`i`."""

import itertools
import re
from typing import Any

import numpy as np

from g21dash.plots.palette import DIVERGING, colour, gradient
from g21dash.plots.spec import Plot, Series
from g21dash.ui.wire import Numbers

FONT = "system-ui, -apple-system, Segoe UI, Roboto, Liberation Sans, sans-serif"
PAPER = {False: ("#ffffff", "#e8ecf1", "#566373"), True: ("#19222d", "#283441", "#b4c0cd")}  # card, grid, text
_DASHES = {"solid": [], "dashed": [6, 4], "dotted": [2, 3]}
_EXACT = 1e-4  # a span narrower than this share of its values needs float64


def _compact(values: Any) -> Any:
    """Half the bytes, wherever float32 is too fine to see."""
    array = np.asarray(values)
    if array.dtype.kind not in "fi":
        return list(values)
    low, high = (float(np.fmin.reduce(array)), float(np.fmax.reduce(array))) if array.size else (0.0, 0.0)
    size = max(-low, high)
    return Numbers.of(array.astype(float if size > 1e30 or high - low < _EXACT * size else "float32"))


def tables(plot: Plot) -> list[dict[str, Any]]:
    """The columns of the source that series on the plot's own x share, then of one source for each other."""
    found: list[dict[str, Any]] = [{} if plot.x is None else {"x": _compact(plot.x)}]
    for i, series in enumerate(plot.series):
        if series.shades:
            (left, right), (bottom, top) = series.edges
            frame = {"x": [left], "y": [bottom], "dw": [right - left], "dh": [top - bottom]}
            found.append(frame | {"image": Numbers.of(np.asarray(series.extra, "float32"))})
            continue
        x, y = plot.path(series)
        columns = {f"y{i}": _compact(y)} | ({} if series.extra is None else {f"e{i}": _compact(series.extra)})
        if series.x is None:
            found[0] |= columns
        else:
            found.append({"x": _compact(x), **columns})
    return found


def describe(plot: Plot, dark: bool, large: bool) -> dict[str, Any]:
    """The glyphs, each with the number of its table, and the settings of the hover tool."""
    own = itertools.count(1)
    glyphs = [
        _glyph(series, i, dark, large)
        | {"table": 0 if series.x is None else next(own), "y_range_name": "right" if series.right else "default"}
        for i, series in enumerate(plot.series)
    ]
    return {"glyphs": glyphs, **_hover(plot)}


def _glyph(series: Series, i: int, dark: bool, large: bool) -> dict[str, Any]:
    """The `type` of a Bokeh glyph, and its attributes."""
    ink, boost = colour(series.colour, dark), 1.7 if large else 1
    x, y, extra = ({"field": name} for name in ("x", f"y{i}", f"e{i}"))
    filled = {"fill_color": ink, "fill_alpha": series.alpha}
    if series.shades:
        scale = "LogColorMapper" if series.shades.log else "LinearColorMapper"
        colours = {"palette": gradient(series.shades.palette, dark), "nan_color": "transparent"}
        frame = {name: {"field": name} for name in ("image", "x", "y", "dw", "dh")}
        return {"type": "Image", **frame, "mapper": {"type": scale, "attributes": colours}}
    match series.kind:
        case "band":
            return {"type": "VArea", "x": x, "y1": y, "y2": extra, **filled}
        case "points":
            return {"type": "Scatter", "x": x, "y": y, "size": 2 * series.width * boost, "line_color": None, **filled}
        case "bars":
            return {"type": "HBar", "y": y, "right": x, "left": 0, "height": 0.7, "line_color": None, **filled}
        case "cells":
            mapper = {"type": "LinearColorMapper", "attributes": {"palette": DIVERGING, "low": -1, "high": 1}, **extra}
            cell = {"width": 1, "height": 1, "line_color": PAPER[dark][0]}
            return {"type": "Rect", "x": x, "y": y, "mapper": mapper, **cell}
        case "text":
            size = f"{(15 if large else 11) + (4 if series.align == 'center' else 0)}px"
            font = {"text_color": ink, "text_font": FONT, "text_font_size": size}
            place = {"x": x, "y": y, "text_baseline": "middle", "text_align": series.align}
            return {"type": "Text", "text": extra, **place, **font}
    line = {"line_color": ink, "line_width": series.width * boost, "line_alpha": series.alpha}
    return {"type": "Line", "x": x, "y": y, "line_dash": _DASHES[series.dash], "line_join": "round", **line}


def _hover(plot: Plot) -> dict[str, Any]:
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
    return {"hovered": hovered, "mode": mode, "tooltips": across + rows, "formatters": formats}
