"""The pieces that tabs are made of: cards, grids of plots, and blocks of text."""

import re
import tomllib
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from g21dash import checks
from g21dash.parameters import Range
from g21dash.paths import asset
from g21dash.plots.palette import colour
from g21dash.plots.spec import FREQUENCY, NOT_VALID, Plot, Series
from g21dash.plots.tables import plot_csv
from g21dash.ui import canvas, markup, wire, zoom
from g21dash.ui.batch import batch
from g21dash.ui.controls import STYLE
from g21dash.ui.internals import HTML, Row
from g21dash.ui.visit import Visit

EXPLANATIONS = tomllib.loads(asset("explanations.toml"))
_REFLECTION = (
    "<p>In the shaded channels, below 4.1 times the plasma frequency, the F layer reflects low rays. "
    "The model leaves that out, so it is not valid there.</p>"
)
INHERIT = {"font": "inherit", "color": "inherit", "min-width": "0", "flex": "none", "align-self": "stretch"}
INHERIT |= {"max-height": "none"}  # Panel would cap each child of a row at the height of the window
_DOWN = {"flex-direction": "column"}
PADDED = {
    "background": "var(--card)",
    "border": "1px solid var(--line)",
    "border-radius": ".6em",
    "padding": ".7em .9em",
}


def stack(*children: Any, **styles: str) -> Row:
    """A column laid out by CSS, whose properties are the keywords. A `pn.Column` would add a hidden scroll button."""
    css = {
        **_DOWN,
        "gap": ".6em",
        "width": "100%",
        "height": "auto",
        **INHERIT,
        **{name.replace("_", "-"): value for name, value in styles.items()},
    }
    return Row(*children, margin=0, styles=css)


def columns(*children: Any, widths: str, **styles: str) -> Row:
    return stack(*children, display="grid", grid_template_columns=widths, align_items="start", **styles)


class Text(HTML):
    """Markup that takes no room while it is empty."""

    def __init__(self, *parts: Any, card: bool = False) -> None:
        styles = INHERIT | (PADDED if card else {})
        super().__init__(margin=0, sizing_mode="stretch_width", styles=styles, stylesheets=[STYLE], disable_math=True)
        self.show(*parts)

    def show(self, *parts: Any, pending: bool = False) -> None:
        """Replace the text. `pending` fades it, for an answer to older settings."""
        css = "prose pending" if pending else "prose"
        if (shown := (str(markup.tag("div", *parts, css=css)), any(parts))) != (self.object, self.visible):
            self.param.update(object=shown[0], visible=shown[1])


def caption(key: str, title: str, listed: Iterable[Series], dark: bool, symbol: str = "") -> dict[str, Any]:
    """The `words` of `caption.js`, with the explanation of this `key`. Of a symbol's tags, only <i> and <sub> count."""
    return {
        "symbol": symbol and re.sub("&lt;(/?(?:i|sub))&gt;", r"<\1>", symbol.replace("<", "&lt;").replace(">", "&gt;")),
        "title": title,
        "about": '<p>{text}</p><p class="equation">{equation}</p>'.format(**EXPLANATIONS[key]),
        "legend": [[s.label, colour(s.colour, dark), s.kind, s.dash, s.alpha] for s in listed],
    }


class Card:
    """One plot with its caption, explanation and exports. `on_screen` is its `plot` with the limits that are shown."""

    def __init__(self, visit: Visit, tab: str, linked: bool) -> None:
        self._visit, self._tab, self._may_link = visit, tab, linked
        self._canvas = canvas.Canvas()
        self._showing: Any = None
        self._frame: Any = None
        self._caption: dict[str, Any] = {}
        self._drawn: Plot

    def show(self, plot: Plot, pending: bool = False) -> None:
        """Describe `plot` in `parts`. `pending` veils it, for an answer to older settings."""
        state, self.pending = self._visit.state, pending
        dark, large, zoomed = state.theme == "dark", state.projector, state.zoom
        if (showing := (plot, dark, large, zoomed)) == self._showing:
            return
        self.plot, self._caption["note"] = plot, plot.typeset_note
        if (frame := (plot.frame, *showing[1:])) != self._frame:
            self._frame, self._linked = frame, self._may_link and plot.x_label == FREQUENCY
            self._canvas.frame(plot, dark, large)
            self._words = caption(plot.key, plot.title, (s for s in plot.series if s.listed), dark, plot.symbol)
        elif state.dragging and canvas.looks_the_same(self._drawn, plot):  # the curves follow when the slider rests
            self.on_screen = replace(self._drawn, series=plot.series, note=plot.note)
            self._showing = None
            return
        self._showing, words = showing, self._words
        self.on_screen = self._drawn = self._canvas.show(plot, self._zoom() if zoomed else {})
        if self.on_screen.is_shaded:
            shade = [NOT_VALID, colour("grey", dark), "band", "solid", 0.25]
            words = words | {"legend": [*words["legend"], shade], "about": words["about"] + _REFLECTION}
        self._caption["words"] = words

    @property
    def parts(self) -> dict[str, Any]:
        """What `grid.js` draws the card from."""
        return {**self._canvas.parts, **self._caption, "pending": self.pending}

    def _zoom(self) -> dict[str, Range]:
        """{side: limits} of the axes that the state has zoomed, where their scale can show those limits."""
        stored, is_log = dict(map(zoom.parse, self._visit.state.zoom)), {"x": self.plot.log_x, "y": self.plot.log_y}
        return {
            side: stored[name]
            for side, name in zoom.axis_names(self._tab, self.plot, self._linked).items()
            if name in stored and (stored[name][0] > 0 or not is_log.get(side))
        }

    def store_zoom(self, moved: dict[str, Range]) -> None:
        """Put {side: limits} of the axes that the visitor has moved in the state, and unzoom the others."""
        state, names = self._visit.state, zoom.axis_names(self._tab, self.plot, self._linked)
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


class Cards(wire.Wired):
    """The view of a `Grid`."""

    script = wire.SCRIPT + asset("caption.js") + asset("figure.js") + asset("grid.js")


class Grid:
    """Cards, `most` to a row. Sizes are in em; `linked` shares one frequency axis; `fill` takes spare height.

    `on_click` gets the plot that is clicked or tapped, as it is on the screen, and the x and y of that place.
    """

    def __init__(
        self,
        visit: Visit,
        width: float = 21,
        height: float = 20,
        most: int = 3,
        linked: bool = True,
        fill: bool = False,
        on_click: Callable[[Plot, float, float], None] | None = None,
    ) -> None:
        self._visit, self._linked, self._on_click = visit, linked, on_click
        self._tab = visit.state.tab  # a tab is built while it is the open one
        self.cards: list[Card] = []
        self._width, self._height, self._most = width, height, most
        styles = INHERIT | {"display": "grid", "flex": "1 0 auto" if fill else "none", "width": "100%"}
        self.view = Cards(styles=styles, stylesheets=[STYLE])
        self.view.on_msg(lambda event: self.receive(event.data))
        self._publish()

    def set_height(self, height: float) -> None:
        """The least of each row."""
        self._height = height
        self._publish()

    @property
    def plots(self) -> list[Plot]:
        return [card.plot for card in self.cards]

    @property
    def names(self) -> list[str]:
        """What the setting `plot` calls each card: by its key, or else by its title."""
        keys = [plot.key for plot in self.plots]
        return [f"{self._tab}.{p.key if keys.count(p.key) == 1 else zoom.title_slug(p)}" for p in self.plots]

    def redraw(self) -> None:
        """Catch up with the theme, the zoom and the enlarged plot."""
        for card in self.cards:
            card.show(card.plot, card.pending)
        self._publish()

    def show(self, plots: Sequence[Plot], pending: Collection[Plot] = ()) -> None:
        """Draw `plots`, and veil those of them that are `pending`."""
        self.cards += [Card(self._visit, self._tab, self._linked) for _ in plots[len(self.cards) :]]
        del self.cards[len(plots) :]
        for card, plot in zip(self.cards, plots, strict=True):
            card.show(plot, plot in pending)
        self._publish()
        if self.view.visible != bool(plots):
            self.view.visible = bool(plots)

    def _publish(self) -> None:
        count, state = len(self.cards), self._visit.state
        across = 2 if (count, self._most) == (4, 3) else self._most  # a square, not three and one
        least = f"min(max({self._width}em, {100 // (across + 1) + 1}%), 100%)"  # one more never fits
        layout = {
            "count": count,
            "styles": {"--least": least, "--height": f"{self._height}em"},
            "enlarged": self.names.index(state.plot) if state.plot and state.plot in self.names else None,
            "tab": self._tab,
            "step": f"{state.lesson} {state.step}" if state.lesson and state.projector else "",  # scrolls to the plots
            "clicks": bool(self._on_click),
        }
        parts = {f"{i} {name}": part for i, card in enumerate(self.cards) for name, part in card.parts.items()}
        self.view.publish({"grid": layout, **parts})

    def receive(self, message: dict[str, Any]) -> None:
        """Act on a message from `grid.js`, unless its card has gone meanwhile."""
        if (index := message["card"]) not in range(len(self.cards)):
            return
        card = self.cards[index]
        with batch():
            match message:
                case {"save": file_format}:
                    card.export(file_format)
                case {"zoom": moved}:
                    card.store_zoom(moved)
                case {"enlarge": enlarge}:
                    self._visit.state.plot = self.names[index] if enlarge else ""
                case {"click": [x, y]} if self._on_click:
                    self._on_click(card.on_screen, float(x), float(y))
