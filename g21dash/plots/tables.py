"""Plots as CSV files."""

import itertools
from typing import Any

import numpy as np

from g21dash.plots.spec import Plot
from g21dash.release import RELEASE
from g21dash.spreadsheet import csv_bytes

VERSION = 1


def plot_csv(plot: Plot) -> bytes:
    """Every series in columns, at full precision. An x column is repeated only where it changes."""
    columns: list[tuple[str, Any]] = []
    last_x = None
    for series in plot.series:
        x, y = plot.x_of(series), np.asarray(series.y, float)
        if series.shades:  # one row for each cell that has a value
            row, column = np.nonzero(np.isfinite(series.extra))
            cells = {plot.x_label: x[column], plot.y_label: y[row], series.label: series.extra[row, column]}
            columns += [(title, values.tolist()) for title, values in cells.items()]
            continue
        if x.ndim > 1:
            x, y = plot.path(series)
        if last_x is None or not np.array_equal(x, last_x):
            columns.append((plot.x_label, x.tolist()))
        last_x = x
        name = f"{series.label}: {plot.right_label if series.right else plot.y_label}"
        if series.kind in ("bars", "cells"):
            columns.append((name, [plot.y_ticks[row] for row in y.tolist()]))
        elif y.ndim > 1:
            columns += [(f"{name}, curve {i}", curve) for i, curve in enumerate(y.tolist(), 1)]
        else:
            columns.append((f"{name}, low" if series.kind == "band" else name, y.tolist()))
        if series.extra is not None:
            title = f"{name}, high" if series.kind == "band" else series.label
            columns.append((title, np.asarray(series.extra).tolist()))
    rows = itertools.zip_longest(*(values for _, values in columns), fillvalue="")
    comments = f"# g21dash_plot: {VERSION}, g21dash_release: {RELEASE}\n# {plot.title}. {plot.note}\n"
    return comments.encode() + csv_bytes([[name for name, _ in columns], *rows])
