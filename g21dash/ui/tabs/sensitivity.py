"""Sensitivity: sweeps, responses, the Fisher forecast and the Sobol ranking."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from g21dash.inference import sobol
from g21dash.inference.fisher import Forecast, forecast
from g21dash.parameters import Parameter, from_cube
from g21dash.physics.component import NONE
from g21dash.physics.forward import ForwardModel
from g21dash.plots import sensitivity as plots
from g21dash.plots.spec import Plot
from g21dash.ui import link, markup
from g21dash.ui.controls import Controls, setting
from g21dash.ui.layout import Grid, Text
from g21dash.ui.markup import Markup
from g21dash.ui.state import BAND, MODEL, PARTS, State
from g21dash.ui.tabs.base import Tab
from g21dash.ui.visit import Visit

_HOURS_A_YEAR = 8766
_MODEL = tuple(name for name in MODEL if name != "seed")
_FORECAST = (*_MODEL, "focus", "versus", "fixed", "freed", "goal", "goal_of")


class Sensitivity(Tab):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self._controls, self._text = Controls(self.state), Text()
        self._grid = Grid(visit, height=22.5, most=4, linked=False, fill=True)
        self._plots: dict[str, list[Plot]] = {"sweep": [], "forecast": [], "ranking": []}
        self._words, self._no_sweep = markup.join(), ""
        self.view.objects = [self._controls, self._text, self._grid.view]

    def refresh(self) -> None:
        """The sweep follows a drag; the forecast waits until the slider settles."""
        state, model = self.state, self.state.model
        sliders = state.values
        inputs = {p.name: p for p in model.inputs if p.name in sliders}
        self._controls.visible = bool(inputs)
        if not inputs:
            self._text.show(markup.message("plain", "This model has no parameter to study.", "Choose other parts."))
            self._grid.show([])
            return
        free = [name for name, p in inputs.items() if (name not in state.fixed if p.prior else name in state.freed)]
        focus = inputs.get(state.focus) or next(iter(inputs.values()))
        others = [name for name in free if name != focus.name] if focus.name in free else []
        versus = state.versus if state.versus in others else next(iter(others), "")
        quantities = _quantities(model)
        quantity = state.quantity if state.quantity in quantities else quantities[0]
        if self.changed("controls", "case", *PARTS, "focus", "versus", "fixed", "freed"):
            self._show_controls(inputs, focus.name, focus.name in free, others, versus)

        def forecast_job() -> Callable[[], Any]:
            return partial(_forecast, state.snapshot(*_FORECAST), inputs, focus.name, versus)

        if self.changed("sweep", *_MODEL, "focus", "quantity"):
            try:
                link.computed(link.scene_of(state))
                self._plots["sweep"], self._no_sweep = [plots.sweep(model, sliders, focus, quantity)], ""
            except ValueError as error:
                self._plots["sweep"], self._no_sweep = [], markup.message("warn", "No sweep.", f"{error}.")
        self.ask("forecast", *_FORECAST, job=forecast_job, then=self._show_forecast)
        self.ask(
            "ranking", *BAND, also=quantity, job=lambda: partial(_ranking, model, quantity), then=self._show_ranking
        )
        self._show()

    def _show_controls(
        self, inputs: dict[str, Parameter], focus: str, is_free: bool, others: list[str], versus: str
    ) -> None:
        held = {name: name for name, p in inputs.items() if not p.prior}
        unknown = {name: name for name in inputs if name not in held}
        self._controls.show(
            [
                setting("focus", {name: name for name in inputs}, shown=focus),
                setting("versus", {name: name for name in others}, shown=versus) if others else None,
                setting("quantity") if len(_quantities(self.state.model)) > 1 else None,
                setting("goal") if is_free else None,
                setting("goal_of") if is_free else None,
                setting("fixed", unknown) if unknown else None,
                setting("freed", held) if held else None,
            ]
        )

    def _show_forecast(self, result: tuple[Markup, list[Plot]] | ValueError) -> None:
        if isinstance(result, ValueError):
            result = markup.message("warn", "No forecast.", f"{result}."), []
        self._words, self._plots["forecast"] = result
        self._show()

    def _show_ranking(self, plot: Any) -> None:
        self._plots["ranking"] = [plot] if isinstance(plot, Plot) else []
        self._show()

    def _show(self) -> None:
        if not self._controls.visible:  # an answer for the model before this one
            return
        self._text.show(self._no_sweep, self._words, pending="forecast" in self.pending)
        older = [plot for part in self.pending for plot in self._plots[part]]
        self._grid.show([plot for group in self._plots.values() for plot in group], pending=older)


def _quantities(model: ForwardModel) -> list[str]:
    """What a sweep and a ranking can be for."""
    if not model.has_refraction:
        return ["signal"]
    return ["excess"] if model.parts.signal.name == NONE else ["signal", "excess"]


def _forecast(state: State, inputs: dict[str, Parameter], focus: str, versus: str) -> tuple[Markup, list[Plot]]:
    freed = {name: p.slider for name, p in inputs.items() if name in state.freed and not p.prior}
    model = state.model.with_priors(freed) if freed else state.model
    fixed = [name for name in state.fixed if name in inputs and inputs[name].prior]
    link.computed(link.scene_of(state))
    if len(model.parameters) - len(fixed) >= model.freq_mhz.size:
        raise ValueError("It needs more channels than unknown parameters")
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
def _ranking(model: ForwardModel, quantity: str) -> Plot | None:
    """None if no free parameter changes the quantity."""
    coarse = replace(model, freq_mhz=np.linspace(model.freq_mhz[0], model.freq_mhz[-1], 96))
    ends = from_cube(model.parameters, np.linspace(np.zeros(len(model.parameters)), 1, 3))
    if not np.ptp(np.atleast_2d(getattr(coarse.components(**ends), quantity)), axis=0).any():
        return None
    return plots.ranking(coarse.freq_mhz, sobol.total_indices(coarse, quantity, 512), quantity)


def _how_long(result: Forecast, parameter: Parameter, goal: float) -> tuple[str, str]:
    name, hours = parameter.name, result.hours_needed(parameter.name, goal)
    if hours == 0:
        needed = "no time: the prior is already that narrow"
    elif hours == np.inf:
        needed = "never (not in a billion hours)"
    else:
        needed = f"{float(f'{hours:.2g}'):,.12g} h"
        if hours > _HOURS_A_YEAR:
            needed += f" ({hours / _HOURS_A_YEAR:,.1f} years)"
    now = (
        f"In {result.hours:,g} h the error is ±{result.sigma[name]:.2g}; the prior's, ±{result.prior_sigma[name]:.2g}."
    )
    if not goal:
        return f"{name} is 0, so a share of its value is no goal: set one of its prior's σ.", now
    return f"Time to measure {parameter.label} to ±{goal:.2g}: {needed}.", now


def _ridge(result: Forecast) -> str:
    if not result.degenerate:
        return ""
    factor, *others = result.degenerate
    return markup.message(
        "warn",
        "Exact degeneracy.",
        f"Doubling {factor} and halving {', '.join(others)} leaves the spectrum unchanged. Only the "
        "products are measured, however long you observe: take one of them as known to break it.",
    )
