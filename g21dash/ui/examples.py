"""A network's test spectra, predicted against true by component. A click on one opens it on Recover."""

from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from g21dash.networks.network import Network
from g21dash.parameters import HOURS, Parameter
from g21dash.plots import results
from g21dash.plots.spec import Plot
from g21dash.ui import experiment, markup
from g21dash.ui.controls import STYLE
from g21dash.ui.layout import Grid, Text, stack
from g21dash.ui.state import SLIDERS
from g21dash.ui.visit import Visit

_WIDTH, _MOST = 17.5, 7  # a panel's least width in em, and the most in a row
_REACH = 0.06  # of the frame: how near to a point a click must be
_HINT = "Click a point to open its spectrum on Recover."
_GROUPS = 5  # the most that `results.by_component` gives


def row_sizes(count: int, most: int) -> list[int]:
    """The fewest rows of at most `most` panels, as even as they can be."""
    return [len(row) for row in np.array_split(np.arange(count), -(-count // most))]


def _even_rows(count: int) -> str:
    """CSS that lays a grid out by `row_sizes` at every width."""
    rules = [".cards:not(:has(.enlarged)) { container-type: inline-size; } .figure { cursor: pointer; }"]
    for most in range(1, _MOST + 1):
        sizes = row_sizes(count, most)
        longer, shorter = sizes[0], sizes[-1]
        rules.append(
            f"@container (min-width: {_WIDTH * most if most > 1 else 0}em) {{"
            f"div.grid {{ grid-template-columns: repeat({longer * shorter}, minmax(0, 1fr)); }}"
            f".card:nth-child(n) {{ grid-column: span {shorter}; }}"
            f".card:nth-child(n + {longer * sizes.count(longer) + 1}) {{ grid-column: span {longer}; }} }}"
        )
    return "".join(rules)


def _titled(plot: Plot, factors: list[Parameter]) -> Plot:
    """The plot of a parameter, or of a product, under the sidebar's symbols and words."""
    title = factors[0].title if len(factors) == 1 else f"{factors[-1].title}, product"
    return replace(plot, title=title, symbol="".join(p.symbol for p in factors))


def settings_for(network: Network, index: int) -> tuple[dict[str, Any], list[str]]:
    """The settings with which Recover is given a test spectrum's values, and the names that no slider can take.

    Raises
    ------
    ValueError
        If this server does not offer one of the network's parts.
    """
    model, truth = network.model, network.examples[0, index]
    values = model.fiducial | {HOURS.name: network.config.hours}
    for p, scaled in zip(model.parameters, truth, strict=False):  # products follow the parameters
        values[p.name] = float(f"{float(p.from_scale(scaled)):.8g}")
    held = {name: float(np.clip(value, *SLIDERS[name].slider)) for name, value in values.items() if name in SLIDERS}
    lost = [name for name, value in values.items() if held.get(name, 0) != value]
    return experiment.settings_of(model) | experiment.band_of(model) | held, lost


class Examples:
    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self.grids = [Grid(visit, _WIDTH, 17.5, _MOST, linked=False, on_click=self._click) for _ in range(_GROUPS)]
        self._headings = [Text() for _ in self.grids]
        self.view = stack(*chain.from_iterable(zip(self._headings, (grid.view for grid in self.grids), strict=True)))
        self._network: Network | None = None
        self.key = ""  # of the network, for Recover

    def show(self, network: Network) -> None:
        self._network, groups = network, results.by_component(network).items()
        plots = dict(zip(network.scores.r2, results.predicted_against_true(network), strict=True))
        declared = {p.name: p for p in network.model.parameters}
        for grid, heading, group in zip_longest(self.grids, self._headings, groups):
            if not group:
                heading.show()
                grid.show([])
                continue
            title, names = group
            hint = markup.tag("span", " ", _HINT, css="soft") if grid is self.grids[0] else ""
            heading.show(markup.tag("b", f"{title}." if hint else title), hint)
            grid.view.stylesheets = [STYLE, _even_rows(len(names))]
            grid.show([_titled(plots[name], [declared[factor] for factor in name.split("*")]) for name in names])

    def _click(self, plot: Plot, x: float, y: float) -> None:
        if self._network and (index := nearest(plot, x, y)) is not None:
            open_on_recover(self._visit, self._network, self.key, index)


def nearest(plot: Plot, x: float, y: float) -> int | None:
    """The index of the plot's point that is nearest to (x, y), if any is within reach."""
    points = next(series for series in plot.series if series.kind == "points")
    distance = np.hypot((points.x - x) / np.ptp(plot.x_extent()), (points.y - y) / np.ptp(plot.y_extent()))
    return int(distance.argmin()) if distance.min() < _REACH else None


def open_on_recover(visit: Visit, network: Network, key: str, index: int) -> None:
    """Give the sliders the values of one test spectrum, and have the network of `key` recover it."""
    try:
        settings, lost = settings_for(network, index)
        asked = ("source", "method", "priors", "left_out", "assumed_height", "correct", "times", "plot")
        visit.state.reset(*asked, **settings, recover_with=key, tab="Recover")
    except ValueError as error:
        visit.notice = ("bad", "This spectrum cannot be opened.", str(error))
        return
    if lost:
        visit.notice = ("warn", "This is not quite that spectrum.", f"No slider reaches its {', '.join(lost)}.")
