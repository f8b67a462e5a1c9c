"""Ionosphere: the two layers, and what a changing ionosphere does to a network's answer."""

from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

from g21dash.networks.network import WIDE_TEC, Network
from g21dash.paper import published, weather
from g21dash.paper.weather import Trial
from g21dash.parameters import Values
from g21dash.physics.varying import Weather
from g21dash.plots import ionosphere as plots
from g21dash.plots.spec import Plot
from g21dash.ui import markup
from g21dash.ui.batch import give_way
from g21dash.ui.controls import Controls, setting
from g21dash.ui.layout import Grid, Text, stack
from g21dash.ui.markup import number
from g21dash.ui.state import BAND, MODEL, State
from g21dash.ui.tabs.base import Tab
from g21dash.ui.visit import Visit

_NETWORKS = {"Tanh, ±1%": "1d", "Physical, ±1%": "2d", "Tanh, 4 to 12 TECU": WIDE_TEC}
_TITLES = {"1d": "Table 8: tanh signal", "2d": "Table 9: physical signal", WIDE_TEC: "Tanh signal, wide training"}
_CREDIT = "Two days of TEC above LOFAR from 25 April 2019, from the UQRG maps of UPC-IonSAT and the IGS."


class Ionosphere(Tab):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self._layers = Grid(visit, width=15, height=18, most=4)
        self._controls, self._verdicts = Controls(self.state), Text(markup.progress(0, 1))
        self._series = Grid(visit, width=15, height=19.5, most=4, linked=False)
        self._errors = Grid(visit, width=24, height=23, linked=False)
        self._tables = [Text(card=True) for _ in _NETWORKS]
        self._parts: dict[str, Plot] = {}
        intro = Text(
            markup.tag("h2", "A changing ionosphere"),
            markup.paragraph(
                "TEC and T_e change every 15 minutes and the spectra are averaged, as in the paper's Section 7.9. "
                "Three pretrained networks get that average on their own channels, with the noise of 1000 h.",
                css="soft",
            ),
        )
        tables = stack(
            *self._tables, display="grid", grid_template_columns="repeat(auto-fit, minmax(min(30em, 100%), 1fr))"
        )
        self.view.objects = [
            self._layers.view,
            intro,
            self._controls,
            self._verdicts,
            self._series.view,
            self._errors.view,
            tables,
        ]

    def refresh(self) -> None:
        state = self.state
        if self.changed("layers", *BAND, "TEC", "T_e"):
            self._layers.show(plots.layers(state.model.freq_mhz, state.TEC, state.T_e))
        if self.changed("controls", "weather"):
            size = setting("fluctuation", kind="slider", symbol="±", unit="%", log=True, range=[0.1, 50])
            self._controls.show([setting("weather"), size if state.weather == "uniform" else None])
        if state.dragging:
            return
        frozen = State(**state.pick(*MODEL, "weather", "fluctuation"))
        if self.changed("trials", *MODEL, "weather", "fluctuation"):
            self.visit.background("trials", lambda: _trials(frozen), self._show_trials)

    def _show_trials(self, result: Any) -> None:
        if isinstance(result, ValueError):
            self._verdicts.show(markup.message("bad", "No average can be made.", str(result)))
            return
        series, trials, averaging = result
        rows = [
            [label, "Not trusted", "–", f"{'; '.join(trial.doubts)}."]
            if trial.doubts
            else [label, "Trusted", f"{trial.signal_error_mk:.1f} mK", "It passes every check."]
            for label, trial in trials.items()
        ]
        self._verdicts.show(
            markup.paragraph(_CREDIT, css="soft") if self.state.weather == "measured" else "",
            markup.table(["Network", "Verdict", "Signal error", "Why"], rows, css="words"),
        )
        names = ("TEC", "T_e")
        histograms = [plots.histogram(series, name, trials) for name in names]
        self._series.show([*(plots.time_series(series, name) for name in names), *histograms])
        self._show_part("averaging", averaging)
        values, seed = self.state.all_values, self.state.seed
        if self.changed("sweep", *values, "seed"):  # the slowest part starts last
            self.visit.background(
                "sweep", partial(_sweeps, values, seed), partial(self._show_part, "breakdown"), slow=True
            )
        for text, (label, case) in zip(self._tables, _NETWORKS.items(), strict=True):
            text.show(markup.tag("h3", _TITLES[case]), _table(trials[label], published.VARYING_PERCENT_ERROR.get(case)))

    def _show_part(self, name: str, plot: Plot | ValueError) -> None:
        if isinstance(plot, Plot):
            self._parts[name] = plot
            self._errors.show([plot for _, plot in sorted(self._parts.items())])


def _trials(state: State) -> tuple[Weather, dict[str, Trial], Plot]:
    if state.weather == "measured":
        series = Weather.measured(state.T_e)
    else:
        series = Weather.uniform(state.TEC, state.T_e, state.fluctuation, state.seed)
    values = state.all_values
    trials = {label: weather.trial(Network.pretrained(n), series, values, state.seed) for label, n in _NETWORKS.items()}
    model = Network.pretrained(f"{state.case[0]}d").model
    return series, trials, plots.averaging(model, series, values, state.hours)


def _sweeps(values: Values, seed: int) -> Plot:
    sweeps = {}
    for label, name in _NETWORKS.items():
        own = {p.name: values[p.name] for p in Network.pretrained(name).model.inputs if p.name in values}
        sweeps[label] = _sweep(name, seed, **own)
    return plots.breakdown(sweeps)


@lru_cache(48)
def _sweep(network: str, seed: int, **values: float) -> list[Trial]:
    return weather.sweep(Network.pretrained(network), values, seed, give_way)


def _table(trial: Trial, paper: Mapping[str, float] | None) -> markup.Markup:
    if trial.doubts:
        return markup.message("warn", "Not trusted,", "so no values are given.")
    rows = []
    for p in trial.network.model.parameters:
        true, found = (float(p.to_scale(values[p.name])) for values in (trial.truth, trial.recovered))
        error = 100 * abs(found / true - 1) if true else None
        rows.append([p.scale_label, number(true, ".5g"), number(found, ".5g"), number(error, ".3f")])
        rows[-1] += [number(paper[p.name], ".3f")] if paper else []
    return markup.table(["", "True", "Recovered", "Error (%)", *["Paper's (%)"] * bool(paper)], rows)
