"""A corner plot on the page. Its cells are SVG in a CSS grid: dozens of Bokeh plots would take seconds to appear."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from g21dash import checks
from g21dash.paths import asset
from g21dash.plots.corner import Axis, Cell, Corner
from g21dash.plots.palette import colour
from g21dash.plots.spec import Series
from g21dash.ui import markup, wire
from g21dash.ui.batch import batch
from g21dash.ui.controls import STYLE
from g21dash.ui.layout import INHERIT, caption
from g21dash.ui.markup import Markup
from g21dash.ui.visit import Visit

STYLES = [STYLE, asset("recover.css")]
_NAME = "Recover.corner"  # in the setting `plot`


def _path(cell: Cell, series: Series, dark: bool) -> str:
    steps, command = [], "M"
    for x, y in np.c_[100 * cell.x.share(series.x), 100 - 100 * cell.y.share(series.y)].tolist():
        if np.isnan(x):
            command = "M"
        else:
            steps.append(f"{command}{x:.1f} {y:.1f}")
            command = " "
    if series.kind == "points":
        steps.append("h0")  # a line of no length, whose round ends make a dot
    look = f'class="{series.kind} {series.dash}" stroke="{colour(series.colour, dark)}"'
    return f'<path {look} d="{"".join(steps)}"/>'


def _placed(css: str, row: int, column: int, *parts: Any) -> Markup:
    return Markup(f'<div class="{css}" style="grid-area: {row + 1} / {column + 2}">{markup.join(*parts)}</div>')


def _cell(cell: Cell, dark: bool) -> Markup:
    lines = [f"M{100 * cell.x.share(value):.1f} 0v100" for value in cell.x.ticks]
    if cell.y.name:
        lines += [f"M0 {100 - 100 * cell.y.share(value):.1f}h100" for value in cell.y.ticks]
    paths = "".join(_path(cell, series, dark) for series in cell.series)
    grid = f'<path class="grid" d="{"".join(lines)}"/>'
    return Markup(f'<svg viewBox="0 0 100 100" preserveAspectRatio="none">{grid}{paths}</svg>')


def _axis(axis: Axis) -> Markup:
    ticks = (
        Markup(f'<span style="--at: {100 * axis.share(value):.1f}%">{markup.join(label)}</span>')
        for value, label in axis.ticks.items()
    )
    return markup.join(markup.tag("div", *ticks, css="ticks"), markup.tag("div", axis.label, css="name"))


def drawing(corner: Corner, dark: bool) -> Markup:
    """The cells, with named axes along the bottom and up the left."""
    axes = corner.axes
    parts = [_placed("cell", row, column, _cell(cell, dark)) for (row, column), cell in corner.cells.items()]
    parts += [_placed("axis below", len(axes), i, _axis(axis)) for i, axis in enumerate(axes)]
    parts += [_placed("axis left", i, -1, _axis(axis)) for i, axis in enumerate(axes) if i]
    digits = max((len(label) for axis in axes for label in axis.ticks.values()), default=1)
    opening = f'<div class="corner" style="--count: {len(axes)}; --digits: {digits}">'
    return markup.tag("div", Markup(f"{opening}{markup.join(*parts)}</div>"), css="scroll")


class Drawing(wire.Wired):
    script = wire.SCRIPT + asset("caption.js") + asset("corner.js")


class CornerCard:
    """A corner plot with its caption, explanation and exports. `corner` is the one on the page, if there is one."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self.corner: Corner | None = None
        self.drawing = ""
        self._drawn: Any = None
        self._wanted: tuple[Callable[[], Corner] | None, bool] = None, False
        self._made: tuple[Callable[[], Corner] | None, Corner | None] = None, None
        self.view = Drawing(styles=INHERIT | {"display": "grid", "width": "100%"}, stylesheets=STYLES, visible=False)
        self.view.on_msg(lambda event: self._receive(event.data))

    def show(self, make: Callable[[], Corner] | None, pending: bool = False) -> None:
        """Draw what `make` gives, or hide the card. `pending` veils it, for an answer to older settings.

        It is made in the background, so that the rest of the answer need not wait for it.
        """
        self._wanted = make, pending
        if not make:
            self._made = None, None
        if pending or make is self._made[0]:
            self._draw(self._made[1], pending)
        if make and make is not self._made[0]:
            self._visit.background("corner", make, partial(self._keep, make))

    def _keep(self, make: Callable[[], Corner], made: Corner | ValueError) -> None:
        self._made = make, None if isinstance(made, ValueError) else made
        self.show(*self._wanted)

    def _draw(self, corner: Corner | None, pending: bool) -> None:
        state = self._visit.state
        self.view.visible, dark = bool(corner), state.theme == "dark"
        self.corner = shown = replace(corner, title=f"{corner.title} (out of date)") if corner and pending else corner
        if not shown:
            self.view.publish({})
            return
        if (corner, dark) != self._drawn:
            self._drawn, self.drawing = (corner, dark), str(drawing(shown, dark))
        words = {"words": caption("corner", shown.title, shown.legend, dark), "note": shown.note, "pending": pending}
        self.view.publish({**words, "drawing": self.drawing, "enlarged": state.plot == _NAME})

    def _receive(self, message: dict[str, Any]) -> None:
        with batch():
            if "save" in message:
                self.export(message["save"])
            else:
                self._visit.state.plot = _NAME if message["enlarge"] else ""

    def export(self, file_format: str) -> None:
        """Save the plot as a figure or as a table."""
        checks.choice("format", file_format, ("csv", "pdf", "svg", "png"))
        if not (corner := self.corner):
            return

        def make() -> bytes:
            if file_format == "csv":
                return corner.to_csv()
            from g21dash.plots import printing  # HoloViews and Matplotlib load at the first export

            return printing.corner_figure(corner, file_format)

        self._visit.download(f"Corner-plot.{file_format}", make)
