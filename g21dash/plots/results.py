"""How a network learned, and how it did."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from g21dash.checks import Array
from g21dash.networks.metrics import LEVELS
from g21dash.networks.network import Network
from g21dash.paper.scoreboard import Scoreboard, Table
from g21dash.physics.cases import CASES
from g21dash.physics.component import Component
from g21dash.plots.palette import cycle
from g21dash.plots.spec import Plot, Series, extent

_LOSS_FIGURES = {"tanh": 10, "physical": 11}
_DRAWS = {"covarying": "co-varying", "independent": "independent"}
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_ROW = 6  # the most panels that components share a heading for
_LADDER_R2 = (-0.5, 1.0)


def readable_scale(values: Array) -> tuple[float, str]:
    """A factor that keeps the tick labels of small, close values short, and the words that go before their name."""
    size = np.abs(values).max()
    if np.ptp(values) > 0.02 or not 0 < size < 0.1:
        return 1.0, ""
    power = 3 * int(np.ceil(-np.log10(size) / 3))
    return 10.0**power, f"10{str(power).translate(_SUPERSCRIPTS)} "


def predicted_against_true(network: Network) -> list[Plot]:
    """One scatter plot for each parameter, and for each product that a physical spectrum fixes."""
    labels = {p.name: p.scale_label for p in network.model.parameters}
    units = {p.name: f"({p.unit})" for p in network.model.parameters if p.unit}
    plots = []
    for (name, r2), columns in zip(network.scores.r2.items(), np.moveaxis(network.examples, -1, 0), strict=True):
        factor, times = readable_scale(columns[0])
        truth, guess, low, high = factor * columns
        ends = [truth.min(), truth.max()]
        series = [
            Series("Test spectra", "Network", guess, truth, kind="points", width=1.7, alpha=0.7, listed=False),
            Series("1:1", "ink", ends, ends, width=1, listed=False),
        ]
        if network.config.is_tuned:
            bars = np.column_stack([low, high])
            series.insert(0, Series("68%", "Network", bars, truth[:, None], width=0.8, alpha=0.2, listed=False))
        x_label = f"True {times}{labels.get(name, f'log10 {name}')}"
        y_label = "Predicted " + (f"× {times.strip()}" if times else units.get(name, "value"))
        note = f"R² = {r2:z.3f} (co-varying draws)" if network.config.is_covarying else f"R² = {r2:z.3f}"
        plots.append(Plot("scatter", name, x_label, y_label, series, note=note))
    return plots


def by_component(network: Network) -> dict[str, list[str]]:
    """{heading: names} of all that a network is scored on. Small components share a heading, so no panel is alone."""
    model, parts = network.model, network.model.parts
    free = [p.name for p in model.parameters]
    regions = [p.name for p in parts.foreground.parameters if re.fullmatch(r"(sky|index)\d+", p.name) and p.prior]
    roles: dict[str, Sequence[Component]] = {
        "signal": [parts.signal],
        "beam" if regions else "foreground": [parts.foreground],
        "ionosphere": [parts.ionosphere],
        "instrument": parts.instrument,
    }
    found = {
        role: [p.name for part in own for p in part.parameters if p.prior and p.name not in regions]
        for role, own in roles.items()
    }
    found["signal"] += [name for name in network.scores.r2 if name not in free]
    filled = {role: names for role, names in (found | {"regions of the sky": regions}).items() if names}
    groups: list[tuple[list[str], list[str]]] = []
    for place, (role, names) in enumerate(filled.items(), 1):
        titles, before = groups[-1] if groups else ([], [])
        fit_together = len(before) + len(names) <= _ROW and titles != ["signal"]
        would_be_alone = len(before) == 1 or (len(names) == 1 and place == len(filled))
        if before and (fit_together or would_be_alone):
            groups[-1] = [*titles, role], before + names
        else:
            groups.append(([role], names))
    return {" and ".join(", ".join(titles).rsplit(", ", 1)).capitalize(): names for titles, names in groups}


def ladder(table: Table) -> list[Plot]:
    """`Scoreboard.ladder` as a plot, or as none if it has no rows. A score off the scale is written at its edge."""
    if not table.rows:
        return []
    titles, *scores = zip(*table.rows, strict=True)
    (before, after), rows = np.array(scores, float), -np.arange(len(titles), dtype=float)
    lost, (left, _) = before < _LADDER_R2[0], _LADDER_R2
    series = [
        Series("Won back", "grey", rows[:, None], np.column_stack([np.maximum(before, left), after]), listed=False),
        Series(table.header[1], "absorption", rows, before, kind="points", width=6),
        Series(table.header[2], "Network", rows, after, kind="points", width=4.5),
    ]
    if lost.any():
        words = [f"← {r2:,.{1 if r2 > -10 else 0}f}".replace("-", "−") for r2 in before[lost]]
        edge = np.full(len(words), left + 0.01)
        series.append(Series("Off the scale", "absorption", rows[lost] + 0.3, edge, words, kind="text", listed=False))
    plot = Plot(
        "ladder",
        "What the paper leaves out, and what retraining wins back",
        "Signal R² (dimensionless)",
        "Added to the paper's case",
        series,
        note="Below 0, a network does worse than always guessing the prior's mean",
        x_limits=_LADDER_R2,
        y_limits=(rows[-1] - 0.6, 0.7),
        y_ticks=dict(zip(rows.tolist(), titles, strict=True)),
    )
    return [plot]


def losses(histories: Mapping[str, Any]) -> Plot:
    """Training and validation loss for each run, given as (epochs, 2).

    A wild batch or a memorising network can raise a loss a millionfold. Epochs with more than twice the first loss are
    marked at the top of the frame.
    """
    tables = {label: np.reshape(history, (-1, 2)) for label, history in histories.items()}
    ceiling, alone = 2 * max(np.abs(table[0]).max() for table in tables.values()), len(tables) == 1
    values = np.concatenate([table[table <= ceiling] for table in tables.values()])
    series = []
    for i, (label, table) in enumerate(tables.items()):
        epochs = np.arange(1, len(table) + 1)
        names = ("Training", "Validation") if alone else (label, f"{label}, validation")
        for name, loss, dash in zip(names, table.T, ("solid", "dashed"), strict=True):
            listed = alone or dash == "solid"
            series.append(Series(name, cycle(i + 6), loss, epochs, dash=dash, listed=listed, ceiling=ceiling))
    if (wild := np.unique(np.concatenate([s.x[s.y > ceiling] for s in series]))).size:
        series.append(Series("Off the scale", "grey", np.full(wild.size, values.max()), wild, kind="points", width=3))
    log_y = bool(0 < 30 * values.min() < values.max())
    return Plot(
        "loss",
        "Loss",
        "Epoch (count)",
        "Loss (dimensionless)",
        series,
        note="Solid: training. Dashed: validation." if len(histories) > 1 else "",
        log_x=max(map(len, tables.values())) > 200,
        log_y=log_y,
        y_limits=extent([values], log_y),
    )


def learning(network: Network) -> list[Plot]:
    """A network's losses, and its calibration if it gives intervals."""
    return [losses({"": network.history}), *([calibration(network)] if network.config.is_tuned else [])]


def papers_losses(board: Scoreboard) -> list[Plot]:
    """The paper's Figures 10 and 11: the losses of its recipe, with all the cases of a signal in one plot.

    Parameters
    ----------
    board : Scoreboard
        Of each case, its first entry with a history is drawn.

    Returns
    -------
    list of Plot
        One for each signal and each kind of draws that has any history.
    """
    plots = []
    for signal, figure in _LOSS_FIGURES.items():
        for draws, called in _DRAWS.items():
            histories: dict[str, Any] = {}
            for entry in board.entries:
                case, scores = entry["case"], entry["scores"]
                if entry["method"] == draws and scores.get("history") and CASES[case].signal == signal:
                    histories.setdefault(f"Case {case}", scores["history"])
            if histories:
                plot = losses(dict(sorted(histories.items())))
                note = f"{', '.join(histories)}." if len(histories) == 1 else plot.note
                note = f"The paper's recipe, after its Figure {figure}. {note}"
                plots.append(replace(plot, title=f"Loss: {signal} signal, {called} draws", note=note))
    return plots


def calibration(network: Network) -> Plot:
    levels, coverage = 100 * np.array(LEVELS), 100 * np.array(list(network.scores.coverage.values()))
    series = [
        Series("Honest", "ink", [0, 100], [0, 100], dash="dashed", width=1.2),
        Series("Each parameter", "Network", coverage, levels, width=1.5, alpha=0.7),
    ]
    ranges = [
        f"{p:.0%} intervals hold {np.min(c):.0f}–{np.max(c):.0f}%"
        for p in (0.68, 0.95)
        for c in [coverage[:, LEVELS.index(p)]]
    ]
    return Plot(
        "calibration",
        "Calibration",
        "Stated interval (%)",
        "Holds the truth (%)",
        series,
        note="; ".join(ranges),
        x_limits=(0, 100),
        y_limits=(0, 100),
    )
