"""The pieces that tabs are made of: cards, grids of plots, and blocks of text."""

import tomllib
from collections.abc import Collection, Sequence
from typing import Any, ClassVar

import panel as pn
import param

from g21dash import checks
from g21dash.parameters import Range
from g21dash.paths import asset
from g21dash.plots.palette import colour
from g21dash.plots.spec import FREQUENCY, NOT_VALID, Plot
from g21dash.plots.tables import plot_csv
from g21dash.ui import canvas, markup, zoom
from g21dash.ui.batch import batch, restructuring
from g21dash.ui.controls import STYLE
from g21dash.ui.offline import HTML, JSComponent, Row
from g21dash.ui.visit import Visit

EXPLANATIONS = tomllib.loads(asset("explanations.toml"))
_REFLECTION = (
    "<p>In the shaded channels, below 4.1 times the plasma frequency, the F layer reflects low rays. "
    "The model leaves that out, so it is not valid there.</p>"
)
_INHERIT = {"font": "inherit", "color": "inherit", "min-width": "0", "flex": "none", "align-self": "stretch"}
_INHERIT |= {"max-height": "none"}  # Panel would cap each child of a row at the height of the window
_DOWN = {"flex-direction": "column"}
CARD = {"background": "var(--card)", "border": "1px solid var(--line)", "border-radius": ".6em"}
PADDED = CARD | {"padding": ".7em .9em"}


def stack(*children: Any, **styles: str) -> Row:
    """A column laid out by CSS, whose properties are the keywords. A `pn.Column` would add a hidden scroll button."""
    css = {
        **_DOWN,
        "gap": ".6em",
        "width": "100%",
        "height": "auto",
        **_INHERIT,
        **{name.replace("_", "-"): value for name, value in styles.items()},
    }
    return Row(*children, margin=0, styles=css)


def columns(*children: Any, widths: str, **styles: str) -> Row:
    return stack(*children, display="grid", grid_template_columns=widths, align_items="start", **styles)


class Text(HTML):
    """Markup that takes no room while it is empty."""

    def __init__(self, *parts: Any, card: bool = False) -> None:
        styles = _INHERIT | (PADDED if card else {})
        super().__init__(margin=0, sizing_mode="stretch_width", styles=styles, stylesheets=[STYLE], disable_math=True)
        self.show(*parts)

    def show(self, *parts: Any, pending: bool = False) -> None:
        """Replace the text. `pending` fades it, for an answer to older settings."""
        css = "prose pending" if pending else "prose"
        self.param.update(object=str(markup.tag("div", *parts, css=css)), visible=any(parts))


class Caption(JSComponent):
    title = param.String()
    note = param.String()
    about = param.String()
    legend = param.List()
    pending = param.Boolean()

    _esm = asset("caption.js")
    _stylesheets: ClassVar = [STYLE]


class Card:
    """One plot with its caption, explanation and exports. `on_screen` is its `plot` with the limits that are shown."""

    def __init__(self, visit: Visit, tab: str, frequency_range: canvas.AxisRange | None) -> None:
        self._visit, self._tab, self._frequency_range = visit, tab, frequency_range
        self._canvas: canvas.Canvas | None = None
        self._showing: Any = None
        self._caption = Caption(margin=0, sizing_mode="stretch_width", styles=_INHERIT | {"position": "static"})
        self._caption.on_msg(lambda event: self.export(event.data))
        self._pane = pn.pane.Bokeh(
            sizing_mode="stretch_both",
            margin=(2, 4, 4, 4),
            styles={"min-height": "0", "flex": "1 1 0", "width": "calc(100% - 8px)"},
        )
        styles = _INHERIT | _DOWN | CARD | {"min-height": "0", "position": "relative"}
        self.view = Row(self._caption, self._pane, margin=0, sizing_mode="stretch_both", styles=styles)

    def show(self, plot: Plot, pending: bool = False) -> None:
        """Draw `plot`. `pending` veils it, for an answer to older settings."""
        state = self._visit.state
        if pending != self.pending:
            self._caption.pending = pending
        if (plot, state.theme, state.projector, state.zoom) == self._showing:
            return
        self.plot, self._showing = plot, (plot, state.theme, state.projector, state.zoom)
        linked, dark = bool(self._frequency_range) and plot.x_label == FREQUENCY, state.theme == "dark"
        if not self._canvas or (self._canvas.shape, self._linked) != (canvas.shape(plot), linked):
            self._canvas = canvas.Canvas(plot, self._store_zoom, self._frequency_range if linked else None)
        self._linked: bool = linked
        self.on_screen = self._canvas.show(plot, dark, state.projector, self._zoom())
        if self._pane.object is not self._canvas.view:
            self._pane.object = self._canvas.view

        legend = [[s.label, colour(s.colour, dark), s.kind, s.dash, s.alpha] for s in plot.series if s.listed]
        about = '<p>{text}</p><p class="equation">{equation}</p>'.format(**EXPLANATIONS[plot.key])
        if self.on_screen.is_shaded:
            legend.append([NOT_VALID, colour("grey", dark), "band", "solid", 0.25])
            about += _REFLECTION
        words = {
            "title": plot.title,
            "note": plot.typeset_note,
            "about": about,
            "legend": legend,
        }
        if changed := {name: value for name, value in words.items() if getattr(self._caption, name) != value}:
            self._caption.param.update(**changed)

    @property
    def pending(self) -> bool:
        return self._caption.pending

    def _zoom(self) -> dict[str, Range]:
        """{side: limits} of the axes that the state has zoomed, where their scale can show those limits."""
        stored, is_log = dict(map(zoom.parse, self._visit.state.zoom)), {"x": self.plot.log_x, "y": self.plot.log_y}
        return {
            side: stored[name]
            for side, name in zoom.axis_names(self._tab, self.plot, self._linked).items()
            if name in stored and (stored[name][0] > 0 or not is_log.get(side))
        }

    def _store_zoom(self, moved: dict[str, Range]) -> None:
        state, names = self._visit.state, zoom.axis_names(self._tab, self.plot, self._linked)
        with batch():
            state.zoom = zoom.updated(state.zoom, {name: moved.get(side) for side, name in names.items()})

    def export(self, file_format: str) -> None:
        """Save the plot: a figure as it is on the screen, or a table of all of its data."""
        plot = self.on_screen
        checks.choice("format", file_format, ("csv", "pdf", "svg", "png"))

        def make() -> bytes:
            if file_format == "csv":
                return plot_csv(plot)
            from g21dash.plots import printing  # HoloViews and Matplotlib load at the first export

            return printing.figure(
                [plot], file_format, size=(8, 7) if plot.x_ticks else (6, 5.5) if plot.is_map else (7, 4)
            )

        self._visit.download(f"{zoom.slug(plot.title)}.{file_format}", make)


class Grid:
    """Cards, `most` to a row. Sizes are in em; `linked` shares one frequency axis; `fill` takes spare height."""

    def __init__(
        self,
        visit: Visit,
        width: float = 21,
        height: float = 20,
        most: int = 3,
        linked: bool = True,
        fill: bool = False,
    ) -> None:
        self._visit, self._frequency_range = visit, canvas.AxisRange() if linked else None
        self._tab = visit.state.tab  # a tab is built while it is the open one
        self.cards: list[Card] = []
        self._width, self._most = width, most
        self._fill = fill
        self.view = stack(display="grid", flex="1 0 auto" if fill else "none")
        self.set_height(height)

    def set_height(self, height: float) -> None:
        """Of each row, or its least if the grid fills."""
        rows = f"minmax({height}em, 1fr)" if self._fill else f"{height}em"
        self.view.styles = self.view.styles | {"grid-auto-rows": rows}

    @property
    def plots(self) -> list[Plot]:
        return [card.plot for card in self.cards]

    def redraw(self) -> None:
        """Catch up with the theme and the zoom."""
        for card in self.cards:
            card.show(card.plot, card.pending)

    def show(self, plots: Sequence[Plot], pending: Collection[Plot] = ()) -> None:
        """Draw `plots`, and veil those of them that are `pending`."""
        self.cards += [Card(self._visit, self._tab, self._frequency_range) for _ in plots[len(self.cards) :]]
        del self.cards[len(plots) :]
        for card, plot in zip(self.cards, plots, strict=True):
            card.show(plot, plot in pending)
        if len(self.view.objects) != len(self.cards) or self.view.visible != bool(plots):
            restructuring()
            across = 2 if (len(plots), self._most) == (4, 3) else self._most  # a square, not three and one
            least = f"min(max({self._width}em, {100 // (across + 1) + 1}%), 100%)"  # one more never fits
            styles = self.view.styles | {"grid-template-columns": f"repeat(auto-fit, minmax({least}, 1fr))"}
            self.view.param.update(objects=[card.view for card in self.cards], visible=bool(plots), styles=styles)
