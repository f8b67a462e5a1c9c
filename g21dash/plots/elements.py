"""A plot's series as HoloViews elements, for print and for notebooks."""

from typing import Any

import holoviews as hv

from g21dash.plots.spec import Plot, Series


def element(plot: Plot, series: Series) -> Any:
    """One series as an unstyled element, whose dimensions are the plot's axes."""
    across, up = (
        hv.Dimension(("x", plot.x_label)),
        hv.Dimension(("y", plot.right_label if series.right else plot.y_label)),
    )
    if series.shades:
        return hv.Image((series.x, series.y, series.extra), [across, up], ("value", series.shades.label), rtol=1e-2)
    x, y = plot.path(series)
    match series.kind:
        case "band":
            return hv.Area((x, y, series.extra), across, [up, "high"])
        case "points":
            return hv.Scatter((x, y), across, up)
        case "bars":
            return hv.Rectangles((0 * x, y - 0.35, x, y + 0.35))
        case "cells":
            return hv.Rectangles((x - 0.5, y - 0.5, x + 0.5, y + 0.5, series.extra), vdims="value")
        case "text":
            return hv.Labels((x, y, list(series.extra)))
    return hv.Curve((x, y), across, up)
