"""How a network learned, and how it did."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from g21dash.networks.metrics import LEVELS
from g21dash.networks.network import Network
from g21dash.paper.scoreboard import Scoreboard
from g21dash.physics.cases import CASES
from g21dash.plots.palette import cycle
from g21dash.plots.spec import Plot, Series, extent

_LOSS_FIGURES = {"tanh": 10, "physical": 11}
_DRAWS = {"covarying": "co-varying", "independent": "independent"}


def predicted_against_true(network: Network) -> list[Plot]:
    """One scatter plot for each parameter, and for each product that a physical spectrum fixes."""
    labels = {p.name: p.scale_label for p in network.model.parameters}
    units = {p.name: f"({p.unit})" for p in network.model.parameters if p.unit}
    plots = []
    for (name, r2), columns in zip(network.scores.r2.items(), np.moveaxis(network.examples, -1, 0), strict=True):
        truth, guess, low, high = columns
        ends = [truth.min(), truth.max()]
        series = [
            Series("Test spectra", "Network", guess, truth, kind="points", width=1.7, alpha=0.7, listed=False),
            Series("1:1", "ink", ends, ends, width=1, listed=False),
        ]
        if network.config.is_tuned:
            bars = np.column_stack([low, high])
            series.insert(0, Series("68%", "Network", bars, truth[:, None], width=0.8, alpha=0.2, listed=False))
        label = labels.get(name, f"log10 {name}")
        note = f"R² = {r2:z.3f} (co-varying draws)" if network.config.is_covarying else f"R² = {r2:z.3f}"
        plots.append(Plot("scatter", name, f"True {label}", "Predicted " + units.get(name, "value"), series, note=note))
    return plots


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
