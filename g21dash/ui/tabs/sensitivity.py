"""Sensitivity: sweeps, responses, the Fisher forecast and the Sobol ranking."""

from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from g21dash.inference import sobol
from g21dash.inference.fisher import Forecast, forecast
from g21dash.parameters import Parameter
from g21dash.physics.forward import ForwardModel
from g21dash.plots import sensitivity as plots
from g21dash.plots.spec import Plot
from g21dash.ui import markup
from g21dash.ui.controls import Controls, setting
from g21dash.ui.layout import Grid, Text
from g21dash.ui.markup import Markup
from g21dash.ui.state import BAND, MODEL, State
from g21dash.ui.tabs.base import Tab
from g21dash.ui.visit import Visit

_CHOICES = ("focus", "versus", "quantity", "fixed", "freed")


class Sensitivity(Tab):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self._controls, self._text = Controls(self.state), Text()
        self._grid = Grid(visit, height=22.5, most=4, linked=False, fill=True)
        self._plots: dict[str, list[Plot]] = {"sweep": [], "forecast": [], "ranking": []}
        self.view.objects = [self._controls, self._text, self._grid.view]

    def refresh(self) -> None:
        """The sweep follows a drag; the forecast waits for the release."""
        state, model = self.state, self.state.model
        inputs = {p.name: p for p in model.inputs if p.name in state.values}
        focus = inputs.get(state.focus) or model.inputs[0]
        others = [name for name in inputs if name != focus.name]
        versus = state.versus if state.versus in others else others[0]
        quantity = state.quantity if model.has_refraction else "signal"
        if self.changed("controls", "case", "focus", "versus"):
            self._show_controls(inputs, focus.name, versus)

        if self.changed("sweep", *MODEL, *_CHOICES):
            self._show(sweep=[plots.sweep(model, state.values, focus, quantity)])
        if not state.dragging and self.changed("forecast", *MODEL, *_CHOICES, "goal", "goal_of"):
            frozen = State(**state.pick(*MODEL, *_CHOICES, "goal", "goal_of"))
            self.visit.background(
                "forecast", partial(_forecast, frozen, inputs, focus.name, versus), self._show_forecast
            )
        if self.changed("ranking", *BAND, also=quantity):
            self.visit.background("ranking", lambda: _ranking(model, quantity), self._show_ranking)

    def _show_controls(self, inputs: dict[str, Parameter], focus: str, versus: str) -> None:
        held = {name: name for name, p in inputs.items() if not p.prior}
        self._controls.show(
            [
                setting("focus", {name: name for name in inputs}, shown=focus),
                setting("versus", {name: name for name in inputs if name != focus}, shown=versus),
                setting("quantity") if self.state.model.has_refraction else None,
                setting("goal"),
                setting("goal_of"),
                setting("fixed", {name: name for name in inputs if name not in held}),
                setting("freed", held) if held else None,
            ]
        )

    def _show_forecast(self, result: tuple[Markup, list[Plot]] | ValueError) -> None:
        if isinstance(result, ValueError):
            result = markup.message("warn", "No forecast.", f"{result}."), []
        self._text.show(result[0])
        self._show(forecast=result[1])

    def _show_ranking(self, plot: Any) -> None:
        self._show(ranking=[plot] if isinstance(plot, Plot) else [])

    def _show(self, **fresh: list[Plot]) -> None:
        self._plots |= fresh
        self._grid.show([plot for group in self._plots.values() for plot in group])


def _forecast(state: State, inputs: dict[str, Parameter], focus: str, versus: str) -> tuple[Markup, list[Plot]]:
    freed = {name: p.slider for name, p in inputs.items() if name in state.freed and not p.prior}
    model = replace(state.model, priors=freed) if freed else state.model
    fixed = [name for name in state.fixed if name in inputs and name not in freed]
    result = forecast(model, state.hours, fixed=fixed, **state.values)
    shown = [plots.errors(result), plots.correlation(result)]
    if focus not in result.names:
        known = markup.message("plain", f"{focus} is taken as known,", "so it has no error.")
        return markup.join(known, _ridge(result)), shown
    scale = abs(state.values[focus]) if state.goal_of == "value" else result.prior_sigma[focus]
    goal, freq = state.goal / 100 * scale, model.freq_mhz
    return markup.join(markup.message("plain", *_how_long(result, inputs[focus], goal)), _ridge(result)), [
        plots.response(result, freq, focus),
        *shown,
        plots.against_hours(result, focus, goal),
        plots.against_band(result, freq, focus),
        *([plots.ellipses(result, focus, versus)] if versus in result.names else []),
    ]


@lru_cache(32)
def _ranking(model: ForwardModel, quantity: str) -> Plot:
    coarse = replace(model, freq_mhz=np.linspace(model.freq_mhz[0], model.freq_mhz[-1], 96))
    return plots.ranking(coarse.freq_mhz, sobol.total_indices(coarse, quantity, 512), quantity)


def _how_long(result: Forecast, parameter: Parameter, goal: float) -> tuple[str, str]:
    name, hours = parameter.name, result.hours_needed(parameter.name, goal)
    if hours == 0:
        needed = "no time: the prior is already that narrow"
    elif hours == np.inf:
        needed = "never (not in a billion hours)"
    else:
        needed = f"{float(f'{hours:.2g}'):,.12g} h" + f" ({hours / 8766:,.1f} years)" * (hours > 8766)
    now = (
        f"In {result.hours:,g} h the error is ±{result.sigma[name]:.2g}; the prior's, ±{result.prior_sigma[name]:.2g}."
    )
    return f"Time to measure {parameter.label} to ±{goal:.2g}: {needed}.", now


def _ridge(result: Forecast) -> str:
    if not result.degenerate:
        return ""
    return markup.message(
        "warn",
        "Exact degeneracy.",
        f"Doubling f_star and halving {', '.join(result.degenerate[1:])} leaves the spectrum unchanged. Only the "
        "products are measured, however long you observe: take one of them as known to break it.",
    )
