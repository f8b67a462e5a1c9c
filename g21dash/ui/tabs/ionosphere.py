"""Ionosphere: the two layers, and what a changing ionosphere does to a network's answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from g21dash.inference.estimate import Estimate
from g21dash.networks.network import WIDE_TEC, Network
from g21dash.paper import published, weather
from g21dash.paper.weather import Trial
from g21dash.parameters import Values
from g21dash.physics.cases import fullest
from g21dash.physics.forward import ForwardModel
from g21dash.physics.varying import Weather
from g21dash.plots import ionosphere as plots
from g21dash.plots.spec import Plot
from g21dash.ui import experiment, markup, tab_sliders
from g21dash.ui.answers import outdated_plot
from g21dash.ui.controls import Controls, setting
from g21dash.ui.layout import Grid, Text, stack
from g21dash.ui.load import give_way
from g21dash.ui.markup import number
from g21dash.ui.state import MODEL, State
from g21dash.ui.tabs.base import Tab
from g21dash.ui.visit import Visit

_NETWORKS = {"Tanh, ±1%": "1d", "Physical, ±1%": "2d", "Tanh, 4 to 12 TECU": WIDE_TEC}
_TITLES = {"1d": "Table 8: tanh signal", "2d": "Table 9: physical signal", WIDE_TEC: "Tanh signal, wide training"}
_QUESTION = (*MODEL, "weather", "fluctuation")
_PENDING = ("Pending", "–", "There is no verdict for these settings yet.")
_OWN_SKY = (
    "The networks know only the paper's cases, so each is given its own case's sky. "
    "Your parts are in the plot of the average less the mean-TEC spectrum."
)
_CREDIT = "Two days of TEC above LOFAR from 25 April 2019, from the UQRG maps of UPC-IonSAT and the IGS."


@dataclass(frozen=True, eq=False)
class Outcome:
    """Each network's trial under one series, with the plots of that series and of its average."""

    trials: dict[str, Trial]
    series: list[Plot]
    averaging: Plot


class Ionosphere(Tab):
    """Verdicts are shown only while the settings are those that they were worked out for."""

    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self._layers = Grid(visit, width=15, height=18, most=4)
        self._controls, self._verdicts = Controls(self.state), Text(markup.progress(0, 1))
        self._series = Grid(visit, width=15, height=19.5, most=4, linked=False)
        self._errors = Grid(visit, width=24, height=23, linked=False)
        self._tables = [Text(card=True) for _ in _NETWORKS]
        self._outcome: Outcome | ValueError | None = None
        self._breakdown: Plot | ValueError | None = None
        self._answered: dict[str, Any] = {}  # the settings of `_outcome`
        self._swept: dict[str, Any] = {}  # the settings of `_breakdown`
        intro = Text(
            markup.tag("h2", "A changing ionosphere"),
            markup.paragraph(
                "TEC and T_e change every 15 minutes and the spectra are averaged, as in the paper's Section 7.9. "
                "Three pretrained networks get that average on their own channels, with the noise of 1000 h.",
                css="soft",
            ),
        )
        tables = stack(
            *self._tables, display="grid", grid_template_columns="repeat(auto-fit, minmax(min(43em, 100%), 1fr))"
        )
        self.view.objects = [
            self._layers.view,
            intro,
            self._controls,
            self._verdicts,
            self._series.view,
            self.below_the_fold(self._errors.view, tables),
        ]

    def refresh(self) -> None:
        state = self.state
        layers = [state.all_values[name] for name in ("TEC", "T_e", "D_share")]
        if self.changed("layers", also=(state.model, layers)):
            self._layers.show(plots.layers(state.model.freq_mhz, *layers))
        if self.changed("controls", "weather"):
            self._controls.show([setting("weather"), *tab_sliders.fluctuation(state)])
        if not state.dragging and self.changed("trials", *_QUESTION):
            asked, work = state.pick(*_QUESTION), partial(_trials, state.snapshot(*_QUESTION))
            self.visit.background("trials", work, partial(self._receive_trials, asked, state.all_values))
        self._show()

    def _receive_trials(self, asked: dict[str, Any], values: dict[str, float], outcome: Outcome | ValueError) -> None:
        self._answered, self._outcome = asked, outcome
        self._show()
        seed = asked["seed"]
        if self.changed("sweep", also=(values, seed)):  # the slowest part starts last
            receive = partial(self._receive_sweeps, values | {"seed": seed})
            self.visit.background("sweep", partial(_sweeps, values, seed), receive, slow=True)

    def _receive_sweeps(self, asked: dict[str, Any], breakdown: Plot | ValueError) -> None:
        self._swept, self._breakdown = asked, breakdown
        self._show()

    def _show(self) -> None:
        outcome, breakdown = self._outcome, self._breakdown
        pending = self._answered != self.state.pick(*_QUESTION)
        sweep_pending = self._swept != self.state.all_values | {"seed": self.state.seed}
        if self.changed("verdicts", "weather", also=(outcome, pending, self.state.model.preset)):
            self._show_trials(outcome, pending)
        if self.changed("errors", also=(outcome, pending, breakdown, sweep_pending)):
            parts = [(outcome.averaging, pending)] if isinstance(outcome, Outcome) else []
            if isinstance(breakdown, Plot):
                parts.append((breakdown, sweep_pending))
            _draw(self._errors, parts)

    def _show_trials(self, outcome: Outcome | ValueError | None, pending: bool) -> None:
        trials = outcome.trials if isinstance(outcome, Outcome) else {}
        if isinstance(outcome, ValueError) and not pending:
            self._verdicts.show(markup.message("bad", "No average can be made.", str(outcome)))
        else:
            rows = [[label, *(_PENDING if pending else _verdict(trials[label]))] for label in _NETWORKS]
            self._verdicts.show(
                markup.paragraph(_CREDIT, css="soft") if self.state.weather == "measured" else "",
                "" if self.state.model.preset else markup.paragraph(_OWN_SKY, css="soft"),
                markup.table(["Network", "Verdict", "Signal error", "Why"], rows, css="words"),
            )
        series = outcome.series if isinstance(outcome, Outcome) else []
        _draw(self._series, [(plot, pending) for plot in series])
        for text, (label, case) in zip(self._tables, _NETWORKS.items(), strict=True):
            if label not in trials:
                text.show()
            elif pending and trials[label].doubts:
                text.show(markup.tag("h3", _TITLES[case]), markup.message("plain", "Pending."))
            else:
                title = markup.tag("h3", f"{_TITLES[case]} (out of date)" if pending else _TITLES[case])
                table = _table(trials[label], published.VARYING_PERCENT_ERROR.get(case))
                text.show(title, table, pending=pending)


def _draw(grid: Grid, parts: list[tuple[Plot, bool]]) -> None:
    """Show plots, each given with whether it belongs to earlier settings."""
    shown = [outdated_plot(plot) if is_old else plot for plot, is_old in parts]
    grid.show(shown, pending=[plot for plot, (_, is_old) in zip(shown, parts, strict=True) if is_old])


def _verdict(trial: Trial) -> list[str]:
    error = f"{trial.signal_error_mk:,.1f} mK" if trial.recovered else "–"
    if trial.doubts:
        return ["Not trusted", error, f"{'; '.join(trial.doubts)}."]
    return ["Trusted", error, "It passes every check."]


@lru_cache(48)
def _trial(network: str, series: Weather, seed: int, **values: float) -> Trial:
    return weather.trial(Network.pretrained(network), series, values, seed)


def _trials(state: State) -> Outcome:
    values, names, seed = state.all_values, ("TEC", "T_e"), state.seed
    if state.weather == "measured":
        series = Weather.measured(state.T_e)
    else:
        series = Weather.uniform(values["TEC"], state.T_e, state.fluctuation, seed)
    trials = {
        label: _trial(name, series, seed, **Network.pretrained(name).model.own(values))
        for label, name in _NETWORKS.items()
    }
    parts = experiment.parts_to_average(state)
    channels = Network.pretrained(fullest(parts.signal.name)).model if state.model.preset else state.model
    model = ForwardModel(parts, channels.freq_mhz)
    figures = [plots.time_series(series, name) for name in names]
    figures += [plots.histogram(series, name, trials) for name in names]
    return Outcome(trials, figures, plots.averaging(model, series, values, state.hours))


def _sweeps(values: Values, seed: int) -> Plot:
    sweeps = {}
    for label, name in _NETWORKS.items():
        sweeps[label] = _sweep(name, seed, **Network.pretrained(name).model.own(values))
    return plots.breakdown(sweeps)


@lru_cache(48)
def _sweep(network: str, seed: int, **values: float) -> list[Trial]:
    return weather.sweep(Network.pretrained(network), values, seed, give_way)


def _table(trial: Trial, paper: Mapping[str, float] | None) -> markup.Markup:
    if trial.doubts:
        return markup.message("warn", "Not trusted,", "so no values are given.")
    rows = []
    for p in trial.network.model.parameters:
        true = float(p.to_scale(trial.truth[p.name]))
        found = Estimate(*p.to_scale(trial.recovered[p.name]).tolist())
        error = number(100 * abs(found.value / true - 1) if true else None, ".3f")
        row = [p.scale_label, *(text.replace("-", "−") for text in (found.rounded(true), str(found)))]
        row.append("prior only" if p.name in trial.prior_only else error)
        rows.append([*row, number(paper[p.name], ".3f")] if paper else row)
    header = ["", "True", "Recovered (68% interval)", "Error (%)"]
    table = markup.table([*header, "Paper's (%)"] if paper else header, rows)
    if not trial.prior_only:
        return table
    words = (
        f"The interval of {', '.join(trial.prior_only)} is about as wide as the prior's. "
        "The value is then little more than the prior's centre, however near the truth that lies."
    )
    return markup.join(table, markup.paragraph(words, css="soft"))
