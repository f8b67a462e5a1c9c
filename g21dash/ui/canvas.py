"""A Bokeh plot that follows a `Plot`. It is drawn once; after that only the columns that changed are sent."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from bokeh import events, models

from g21dash.parameters import Range
from g21dash.paths import asset
from g21dash.plots.palette import colour
from g21dash.plots.spec import Plot
from g21dash.ui import marks
from g21dash.ui.batch import restructuring

_LOG_TICKS, _REPORT_ZOOM = asset("log-ticks.js"), asset("zoom.js")
_TOOLBAR = {
    "position": "absolute",
    "inset": "6px 0 auto auto",
    "height": "110px",
    "background": "var(--tint)",
    "border-radius": "4px",
    "visibility": "var(--tools, hidden)",
}


class AxisRange:
    """The limits of an axis: those that Reset returns to, and the zoom, if it has one."""

    def __init__(self) -> None:
        self.model = models.Range1d()
        self._home: Range | None = None
        self._view: Range | None = None

    def show(self, home: Range, zoom: Range | None) -> None:
        """Set the limits. A view that has not changed is left alone, since the visitor may be panning it."""
        if home != self._home:
            self._home = home
            self.model.update(reset_start=home[0], reset_end=home[1])
        if (view := zoom or home) != self._view:
            self._view = view
            self.model.update(start=view[0], end=view[1])


def _steady(axis: models.Range1d, wanted: Range, log: bool) -> Range:
    """Keep the limits while the curves fit them and fill half of them, so that the curve moves and not the axis."""
    scale: Any = np.log10 if log else np.asarray
    now, new = scale([axis.reset_start, axis.reset_end]), scale(wanted)
    slack = 0.05 * np.ptp(new)
    if now[0] <= new[0] + slack and now[1] >= new[1] - slack and np.ptp(new) > 0.5 * np.ptp(now):
        return axis.reset_start, axis.reset_end
    roomy = new + np.array([-1, 1]) * 0.08 * np.ptp(new)
    return tuple((10**roomy if log else roomy).tolist())


def _axis(log: bool, named: bool) -> Any:
    if named:
        return models.LinearAxis(ticker=models.FixedTicker())
    if log:
        return models.LogAxis(ticker=models.CustomJSTicker(major_code=_LOG_TICKS))
    plain = models.BasicTickFormatter(power_limit_low=-6, power_limit_high=8)
    return models.LinearAxis(ticker=models.BasicTicker(desired_num_ticks=5), formatter=plain)


def shape(plot: Plot) -> tuple[Any, ...]:
    """What a canvas cannot change once it is drawn."""
    axes = plot.log_x, plot.log_y, plot.redshift_axis, plot.right_label, bool(plot.x_ticks), bool(plot.y_ticks)
    return *axes, plot.is_map, plot.shades and (plot.shades.label, plot.shades.palette, plot.shades.log)


def _colour_bar(plot: Plot, log: bool) -> models.ColorBar:
    """Under a map, which needs the width, and beside any other image."""
    ticker = models.CustomJSTicker(major_code=_LOG_TICKS) if log else models.BasicTicker(desired_num_ticks=5)
    size = {"height": 10} if plot.is_map else {"width": 10}
    look = {"background_fill_color": None, "major_tick_line_color": None, "padding": 6, "margin": 0}
    plain = models.BasicTickFormatter(use_scientific=False)
    mapper = (models.LogColorMapper if log else models.LinearColorMapper)(palette=["black"])
    return models.ColorBar(color_mapper=mapper, ticker=ticker, formatter=plain, **size, **look)


class Canvas:
    """Built from Bokeh's bare models, which takes a third of the time of `figure`.

    `x_range` links several. `on_zoom` gets {side: limits} of all axes that are zoomed, after the visitor moves any.
    """

    def __init__(
        self, plot: Plot, on_zoom: Callable[[dict[str, Range]], None], x_range: AxisRange | None = None
    ) -> None:
        self.shape, self._on_zoom = shape(plot), on_zoom
        self._ranges = {"x": x_range or AxisRange(), "y": AxisRange()}
        self._hover: models.HoverTool | None = None
        self.figure = figure = models.Plot(
            x_range=self._ranges["x"].model,
            y_range=self._ranges["y"].model,
            x_scale=models.LogScale() if plot.log_x else models.LinearScale(),
            y_scale=models.LogScale() if plot.log_y else models.LinearScale(),
            title=None,
            toolbar_location=None,
            sizing_mode="stretch_both",
            border_fill_color=None,
            background_fill_color=None,
            min_border_right=12,
        )
        self._x, self._y = _axis(plot.log_x, bool(plot.x_ticks)), _axis(plot.log_y, bool(plot.y_ticks))
        self._axes, self._grids = (
            [self._x, self._y],
            [models.Grid(axis=a, dimension=i) for i, a in enumerate((self._x, self._y))],
        )
        self._shade: Any = None
        figure.update(below=[self._x], left=[self._y], center=list(self._grids))
        if plot.redshift_axis:
            figure.above = [models.LinearAxis(ticker=models.FixedTicker(), axis_label="Redshift")]
        if plot.right_label:
            self._ranges["right"] = AxisRange()
            figure.extra_y_ranges = {"right": self._ranges["right"].model}
            figure.extra_y_scales = {"right": models.LinearScale()}
            figure.right = [models.LinearAxis(y_range_name="right", axis_label=plot.right_label)]
        self._axes += [*figure.above, *figure.right]
        if plot.is_map:
            self._ranges = {}
            fitted = {side: models.DataRange1d(range_padding=0.08) for side in ("x_range", "y_range")}
            figure.update(**fitted, match_aspect=True, center=[], min_border_left=12)
            self._x.visible = self._y.visible = False
        else:
            figure.on_event(events.MouseEnter, self._add_tools)
        self._bar = plot.shades and _colour_bar(plot, plot.shades.log)
        if self._bar:
            figure.add_layout(self._bar, "below" if plot.is_map else "right")
        if not plot.x_ticks:
            self._x.major_label_policy = models.NoOverlap(min_distance=4)
        # Inside a `Pane` the plot is laid out alone. Otherwise each change to a tab lays out all of its plots again.
        whole = {"width": "100%", "height": "100%", "position": "absolute"}
        self.view = models.Row(children=[models.Pane(elements=[figure], styles=whole)], sizing_mode="stretch_both")
        self._look: Any = None
        self._labels: Any = None
        self._styles: Any = None
        self._tooltips: dict[str, Any] = {}
        self._sources: list[models.ColumnDataSource] = []

    def _add_tools(self, _: events.MouseEnter) -> None:
        """Tools take a sixth of the time to the first plot, so they wait until the pointer comes."""
        if self._hover:
            return
        self._hover = models.HoverTool(line_policy="nearest", visible=False, **self._tooltips)
        zoom = models.BoxZoomTool()
        tools = [zoom, models.PanTool(), models.ResetTool(), self._hover]
        self.figure.toolbar.update(tools=tools, active_drag=zoom, logo=None, styles=_TOOLBAR)
        self.figure.js_on_event(events.RangesUpdate, models.CustomJS(code=_REPORT_ZOOM))
        self.figure.on_change("tags", self._zoomed)
        # Bokeh 3.10 fails to lay out a toolbar that is added to a drawn plot, so it floats over the plot.
        self.figure.update(elements=[self.figure.toolbar], stylesheets=[":host(:hover) { --tools: visible; }"])

    def _zoomed(self, _name: str, _old: Any, tags: list[Any]) -> None:
        self._on_zoom({side: (low, high) for side, low, high in tags[1:]})

    def show(self, plot: Plot, dark: bool, large: bool, zoom: Mapping[str, Range]) -> Plot:
        """Draw `plot`, with the axes named in `zoom` at those limits. Returns it with the limits on the screen."""
        labels = (plot.title, plot.x_label, plot.y_label, plot.x_ticks, plot.y_ticks)
        renamed = labels != self._labels
        tables, styles = marks.tables(plot), [dark, large, plot.x_label, plot.y_label, *(s.style for s in plot.series)]
        if styles != self._styles:
            restructuring()
            if (dark, large) != self._look:
                self._restyle(dark, large)
            self._redraw(plot, tables, dark, large)
        else:
            for source, table in zip(self._sources, tables, strict=True):
                self._refill(source, table)
        if renamed:
            self._relabel(plot)
        self._look, self._labels, self._styles = (dark, large), labels, styles

        if self._bar and plot.shades:
            self._bar.title = plot.shades.label
            self._bar.color_mapper.update(low=plot.shades.limits[0], high=plot.shades.limits[1])
        if plot.is_map:
            return plot

        exact = renamed or plot.y_limits
        y_home = plot.y_extent() if exact else _steady(self.figure.y_range, plot.y_extent(), plot.log_y)
        homes = {"x": plot.x_extent(), "y": y_home, "right": plot.right_limits}
        for side, axis in self._ranges.items():
            axis.show(homes[side], zoom.get(side))
        views = homes | dict(zoom)
        plot = replace(plot, x_limits=views["x"], y_limits=views["y"], right_limits=views["right"])
        if (
            plot.redshift_axis
            and (ticks := plot.redshift_ticks()) != (top := self.figure.above[0]).major_label_overrides
        ):
            top.ticker.ticks, top.major_label_overrides = list(ticks), ticks
        if plot.is_shaded and not self._shade:
            restructuring()
            self._shade = models.BoxAnnotation(fill_color=colour("grey"), fill_alpha=0.25, line_color=None)
            self.figure.add_layout(self._shade)
        if self._shade:
            self._shade.update(visible=plot.is_shaded, right=plot.invalid_below)
        return plot

    def _restyle(self, dark: bool, large: bool) -> None:
        _, grid, text = marks.PAPER[dark]
        size = "17px" if large else "12px"
        for axis in self._axes:
            axis.update(
                axis_line_color=grid,
                major_tick_line_color=text,
                major_tick_in=0,
                major_tick_out=4,
                minor_tick_line_color=None,
                major_label_text_color=text,
                major_label_text_font=marks.FONT,
                major_label_text_font_size="15px" if large else "11px",
                axis_label_text_color=text,
                axis_label_text_font=marks.FONT,
                axis_label_text_font_size=size,
                axis_label_text_font_style="normal",
                axis_label_standoff=2,
            )
        for lines in self._grids:
            lines.grid_line_color = grid
        self.figure.outline_line_color = grid if self._ranges else None
        if self._bar:
            self._bar.update(
                major_label_text_color=text,
                major_label_text_font=marks.FONT,
                major_label_text_font_size="15px" if large else "11px",
                title_text_color=text,
                title_text_font=marks.FONT,
                title_text_font_size=size,
                title_text_font_style="normal",
            )

    def _relabel(self, plot: Plot) -> None:
        self._x.axis_label, self._y.axis_label = plot.x_label, plot.y_label
        for axis, grid, ticks in zip((self._x, self._y), self._grids, (plot.x_ticks, plot.y_ticks), strict=True):
            if ticks:
                axis.ticker.ticks, axis.major_label_overrides = list(ticks), dict(ticks)
                grid.visible = False
        if plot.x_ticks:
            self._x.major_label_orientation = 1.2

    @staticmethod
    def _refill(source: models.ColumnDataSource, table: dict[str, Any]) -> None:
        changed = {
            name: column
            for name, column in table.items()
            if not np.array_equal(column, source.data[name], equal_nan=np.asarray(column).dtype.kind == "f")
        }
        if changed and len(table["x"]) != len(source.data["x"]):
            source.data = table
        elif changed:
            source.data.update(changed)

    def _redraw(self, plot: Plot, tables: list[dict[str, Any]], dark: bool, large: bool) -> None:
        self._sources = [models.ColumnDataSource(table) for table in tables]
        own = iter(self._sources[1:])
        renderers = [
            models.GlyphRenderer(
                data_source=self._sources[0] if series.x is None else next(own),
                glyph=marks.glyph(series, i, dark, large),
                y_range_name="right" if series.right else "default",
            )
            for i, series in enumerate(plot.series)
        ]
        self.figure.renderers = renderers
        if self._bar:
            self._bar.color_mapper = renderers[0].glyph.color_mapper

        self._tooltips = marks.hover(plot, renderers)
        if self._hover:
            self._hover.update(**self._tooltips)
