"""Plots as figures for print, through HoloViews and Matplotlib."""

import io
import textwrap
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import matplotlib
import numpy as np
from holoviews.plotting.mpl import MPLRenderer
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from g21dash.plots.corner import Corner
from g21dash.plots.elements import element
from g21dash.plots.palette import DIVERGING, colour, gradient
from g21dash.plots.spec import NOT_VALID, Plot, Series, Shades
from g21dash.release import RELEASE

_STYLE: Any = {
    "font.family": "serif",
    "font.size": 9,
    "mathtext.fontset": "dejavuserif",
    "pdf.fonttype": 42,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "axes.formatter.useoffset": False,
}
_METADATA = {"Creator": f"g21dash {RELEASE}"}
_SHADE = 0.25
_NOTE_WIDTH, _LABEL_WIDTH = 60, 24  # characters
_LOCK = threading.Lock()  # Matplotlib's settings and HoloViews' options are global


def _literal(text: str) -> str:
    return text.replace("$", r"\$")


def _styled(plot: Plot, series: Series) -> Any:
    ink = colour(series.colour)
    styles: dict[str, dict[str, Any]] = {
        "line": {"color": ink, "linewidth": 0.65 * series.width, "linestyle": series.dash},
        "points": {"color": ink, "s": 2 * series.width**2, "linewidth": 0},
        "band": {"facecolor": ink, "linewidth": 0},
        "bars": {"facecolor": ink, "linewidth": 0},
        "cells": {"color": "value", "cmap": list(DIVERGING), "clim": (-1, 1), "linewidth": 0},
        "text": {"color": ink, "size": 8, "horizontalalignment": series.align, "verticalalignment": "center"},
    }
    if series.kind == "text":
        series = replace(series, extra=[_literal(text) for text in series.extra])
    return element(plot, series).opts(backend="matplotlib", alpha=series.alpha, **styles[series.kind])


def _draw_image(series: Series, shades: Shades, axes: Any) -> None:
    """Straight through Matplotlib, since the colour bar that HoloViews adds lies outside the figure's layout."""
    across, up = series.edges
    scale, inks = (LogNorm if shades.log else Normalize)(*shades.limits), ListedColormap(gradient(shades.palette))
    drawn = axes.imshow(series.extra, inks, scale, origin="lower", extent=(*across, *up), zorder=-2)
    axes.figure.colorbar(drawn, cax=axes.inset_axes((1.03, 0, 0.035, 1)), label=_literal(shades.label))


def _draw(plot: Plot, axes: Any) -> None:
    right = axes.twinx() if plot.right_label else None
    for series in plot.series:
        if series.shades:
            _draw_image(series, series.shades, axes)
        elif np.size(series.y):
            target = right if series.right else axes
            MPLRenderer.get_plot(_styled(plot, series), fig=axes.figure, axis=target, aspect=None)
    if right:
        right.set(ylim=plot.right_limits, ylabel=plot.right_label, xlabel="", title="", aspect="auto")
        right.yaxis.tick_right()  # HoloViews has moved them to the left
        right.yaxis.set_label_position("right")
        right.spines["right"].set_visible(True)
        axes.set_zorder(right.get_zorder() + 1)
        axes.patch.set_visible(False)
    axes.set(xscale="log" if plot.log_x else "linear", yscale="log" if plot.log_y else "linear")
    if not plot.log_x:
        axes.locator_params(axis="x", nbins=4)
    for axis, ticks in ((axes.xaxis, plot.x_ticks), (axes.yaxis, plot.y_ticks)):
        if ticks:
            axis.set_ticks(list(ticks), list(ticks.values()))
    if plot.x_ticks:
        axes.tick_params(axis="x", labelrotation=60)
    if plot.redshift_axis:
        top = axes.secondary_xaxis("top")
        top.set_ticks(list(plot.redshift_ticks()), list(plot.redshift_ticks().values()))
        top.set_xlabel("Redshift")
    if plot.is_shaded:
        axes.axvspan(0, plot.invalid_below, color=colour("grey"), alpha=_SHADE, linewidth=0, zorder=-1)
    axes.set(xlim=plot.x_extent(), ylim=plot.y_extent(), xlabel=plot.x_label, ylabel=plot.y_label, aspect="auto")
    if plot.is_map:
        axes.set(aspect="equal")
        axes.set_axis_off()
    for label in axes.texts:  # a zoom may leave some outside the frame
        label.set(clip_on=True, in_layout=False)
    axes.set_title(_literal("\n".join([plot.title, *textwrap.wrap(plot.typeset_note, _NOTE_WIDTH)])), fontsize=9)
    listed = [series for series in plot.series if series.listed]
    if plot.is_shaded:
        listed.append(Series(NOT_VALID, "grey", [], kind="band", alpha=_SHADE))
    if len(listed) > 1:
        labels = [_literal(textwrap.fill(series.label, _LABEL_WIDTH)) for series in listed]
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.16 if right else 1.02, 1)}
        if plot.shades:  # the colour bar is at the right
            place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0 if plot.is_map else -0.15), "ncols": 3}
        axes.legend(list(map(_swatch, listed)), labels, frameon=False, **place)


def _swatch(series: Series) -> Any:
    ink = colour(series.colour)
    if series.kind == "points":
        return Line2D([], [], color=ink, marker="o", markersize=4, linestyle="")
    if series.kind == "line":
        return Line2D([], [], color=ink, ls=series.dash)
    return Patch(color=ink, alpha=series.alpha, linewidth=0)


def figure(
    plots: Sequence[Plot], file_format: str, title: str = "", columns: int = 1, size: tuple[float, float] = (7.0, 4.0)
) -> bytes:
    """A "pdf", "svg" or "png" file of the plots in a grid. `size` is one panel's, in inches."""
    rows = -(-len(plots) // columns)
    with _LOCK, matplotlib.rc_context(_STYLE):
        canvas = Figure()
        for index, plot in enumerate(plots, 1):
            _draw(plot, canvas.add_subplot(rows, columns, index))
        canvas.set_size_inches(size[0] * columns, size[1] * rows)
        canvas.set_layout_engine("constrained")
        canvas.suptitle(title)
        buffer = io.BytesIO()
        canvas.savefig(buffer, format=file_format, dpi=150, metadata=_METADATA)
    return buffer.getvalue()


def corner_figure(corner: Corner, file_format: str) -> bytes:
    """A "pdf", "svg" or "png" file of a corner plot, in which every cell is a pair of axes."""
    count = len(corner.axes)
    with _LOCK, matplotlib.rc_context(_STYLE):
        side = max(1.1 * count + 1, 4.5)
        canvas = Figure((side, side + 0.4))
        edges = {"left": 1.05 / side, "bottom": 1.05 / (side + 0.4), "right": 0.98, "top": 1 - 0.8 / (side + 0.4)}
        grid = canvas.add_gridspec(count, count, wspace=0.05, hspace=0.05, **edges)
        for (row, column), cell in corner.cells.items():
            axes = canvas.add_subplot(grid[row, column])
            for s in cell.series:
                marker = "o" if s.kind == "points" else ""
                axes.plot(s.x, s.y, color=colour(s.colour), lw=0.65 * s.width, ls=s.dash, marker=marker, ms=3)
            axes.set(xscale="log" if cell.x.log else "linear", yscale="log" if cell.y.log else "linear")
            axes.minorticks_off()
            for drawn, axis, is_outer in ((axes.xaxis, cell.x, row == count - 1), (axes.yaxis, cell.y, not column)):
                ticks = axis.ticks if axis.name else {}
                drawn.set_ticks(list(ticks), [label if is_outer else "" for label in ticks.values()], fontsize=8)
                drawn.set_label_text(_literal(axis.label) if is_outer else "")
            axes.set(xlim=cell.x.limits, ylim=cell.y.limits)
            axes.tick_params(axis="x", labelrotation=90)
        canvas.align_labels()
        canvas.suptitle(f"{corner.title}\n{corner.note}", fontsize=9, y=1 - 0.1 / side)
        labels, place = [series.label for series in corner.legend], (0.5, 1 - 0.4 / side)
        swatches = list(map(_swatch, corner.legend))
        canvas.legend(swatches, labels, frameon=False, ncols=4, loc="upper center", bbox_to_anchor=place)
        buffer = io.BytesIO()
        canvas.savefig(buffer, format=file_format, dpi=150, bbox_inches="tight", metadata=_METADATA)
    return buffer.getvalue()
