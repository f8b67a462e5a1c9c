"""Sensitivity: sweeps, responses, the Fisher forecast and the Sobol ranking."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from g21dash.analysis.omissions import forecast_without, omissions
from g21dash.inference import sobol
from g21dash.inference.fisher import Forecast, forecast
from g21dash.parameters import Parameter, from_cube
from g21dash.physics.cases import PRACTICAL_PRIORS
from g21dash.physics.component import NONE
from g21dash.physics.forward import ForwardModel
from g21dash.physics.instrument import INTERFERENCE
from g21dash.physics.overhead import galaxy_of
from g21dash.plots import sensitivity as plots
from g21dash.plots.spec import Plot
from g21dash.ui import assumed, experiment, link, markup
from g21dash.ui.controls import Controls, setting
from g21dash.ui.layout import Grid, Text
from g21dash.ui.markup import Markup
from g21dash.ui.settings.sensitivity import KNOWLEDGE, PAPER, PRACTICE
from g21dash.ui.state import BAND, MODEL, State
from g21dash.ui.tabs.base import Tab
from g21dash.ui.visit import Visit

_HOURS_A_YEAR = 8766
_HEIGHT, _ROWS = 22.5, 14  # of a plot in em, and the parameters that it has room to name
_MODEL = tuple(name for name in MODEL if name != "seed")
_FORECAST = (*_MODEL, "focus", "versus", "fixed", "freed", "goal", "goal_of", "knowledge", "priors", "left_out")


class Sensitivity(Tab):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self._controls, self._text = Controls(self.state), Text()
        self._grid = Grid(visit, height=_HEIGHT, most=4, linked=False, fill=True)
        self._plots: dict[str, list[Plot]] = {"sweep": [], "forecast": [], "ranking": []}
        self._words, self._no_sweep = markup.join(), ""
        self.view.objects = [self._controls, self._text, self._grid.view]

    def refresh(self) -> None:
        """The sweep follows a drag; the forecast waits until the slider settles."""
        state, sliders = self.state, self.state.values
        try:
            model = _with_priors(state)
        except ValueError:  # the forecast says why
            model = state.model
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
        if self.changed("controls", *BAND, "focus", "versus", "fixed", "freed", "knowledge", "priors", "left_out"):
            self._grid.set_height(_HEIGHT + max(len(free) - _ROWS, 0))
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
        ranked = model, quantity
        self.ask("ranking", also=ranked, job=lambda: partial(_ranking, *ranked), then=self._show_ranking)
        self._show()

    def _show_controls(
        self, inputs: dict[str, Parameter], focus: str, is_free: bool, others: list[str], versus: str
    ) -> None:
        held = {name: name for name, p in inputs.items() if not p.prior}
        unknown = {name: name for name in inputs if name not in held}
        state, omitted = self.state, assumed.options(self.state.model)
        has_presets = bool(state.model.own(PRACTICAL_PRIORS))
        self._controls.show(
            [
                setting("focus", {name: name for name in inputs}, shown=focus),
                setting("versus", {name: name for name in others}, shown=versus) if others else None,
                setting("quantity") if len(_quantities(self.state.model)) > 1 else None,
                setting("goal") if is_free else None,
                setting("goal_of") if is_free else None,
                setting("knowledge", KNOWLEDGE, shown=_knowledge(state)) if has_presets else None,
                setting("priors", placeholder=experiment.priors_example(state.model).partition(",")[0], css="wide"),
                setting("left_out", omitted, shown=assumed.left_out(state)) if len(omitted) > 1 else None,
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


def _knowledge(state: State) -> str:
    """The preset of priors: the paper's by default, but not for a sky through a beam."""
    return state.knowledge or (PRACTICE if galaxy_of(state.model) else PAPER)


def _with_priors(state: State) -> ForwardModel:
    """The page's model with the preset's ranges, and over them those of Other priors."""
    model = state.model
    preset = model.own(PRACTICAL_PRIORS) if _knowledge(state) == PRACTICE else {}
    return experiment.with_priors(
        model, **experiment.held(model, state.all_values) | preset | experiment.priors_of(state)
    )


def _assumed(state: State, result: Forecast) -> Markup:
    """The ranges behind a forecast. Only their widths enter it."""
    ranges: dict[str, list[str]] = {}
    for p in (p for p in result.parameters if p.name in state.model.fiducial):  # a stand-in's terms take any value
        low, high = p.prior or (0, 0)
        width = (
            f"within a factor of {np.sqrt(high / low):,.3g}" if p.log else f"±{(high - low) / 2:.3g} {p.unit}".strip()
        )
        ranges.setdefault(width, []).append(p.name)
    listed = "; ".join(f"{', '.join(names)} {width}" for width, names in ranges.items())
    preset = (
        f" ({KNOWLEDGE[_knowledge(state)].lower()})" if state.model.own(PRACTICAL_PRIORS) and not state.priors else ""
    )
    known = " It takes the interference as known exactly." if INTERFERENCE in result.model.parts.instrument else ""
    return markup.paragraph(f"Known beforehand{preset}: {listed}.{known}", css="soft")


def _bias(result: Forecast, parameter: Parameter, title: str, goal: float) -> Markup:
    """What leaving out the effect called `title` does to a parameter."""
    name = parameter.name
    bias = result.bias()[name]
    size = f"{markup.number(bias, '+.2g')} {parameter.unit}".strip()
    sigmas = abs(bias) / result.sigma[name]
    words = f"Leaving out {assumed.in_a_sentence(title)} biases {name} by {size}, or {sigmas:,.1f}σ."
    if abs(bias) > 3 * result.prior_sigma[name]:
        words += " The estimate is of first order, so one this far beyond the prior says only that the fit fails."
    if goal and result.hours_needed(name, goal) == np.inf and abs(bias) > result.sigma[name]:
        return markup.message("warn", "Longer will not help.", words)
    return markup.message("plain", "Bias.", words)


def _forecast(state: State, inputs: dict[str, Parameter], focus: str, versus: str) -> tuple[Markup, list[Plot]]:
    freed = {name: p.slider for name, p in inputs.items() if name in state.freed and not p.prior}
    model, left_out = _with_priors(state).with_priors(freed), assumed.left_out(state)
    fixed = [name for name in state.fixed if name in inputs and inputs[name].prior]
    link.computed(link.scene_of(state))
    if len(model.parameters) - len(fixed) >= model.freq_mhz.size:
        raise ValueError("It needs more channels than unknown parameters")
    values = state.values | {p.name: p.fiducial for p in model.inputs if not p.prior}
    if left_out:
        result = forecast_without(model, left_out, state.hours, fixed=fixed, **values)
    else:
        result = forecast(model, state.hours, fixed=fixed, **values)
    notes = markup.join(_ridge(result), _assumed(state, result))
    shown = [plots.errors(result), plots.correlation(result)]
    if focus not in result.names:
        role = "taken as known" if focus in result.values else "left out of the fit"
        return markup.join(markup.message("plain", f"{focus} is {role},", "so it has no error."), notes), shown
    scale = abs(state.values[focus]) if state.goal_of == "value" else result.prior_sigma[focus]
    goal, freq = state.goal / 100 * scale, model.freq_mhz
    bias = _bias(result, inputs[focus], omissions(model)[left_out], goal) if left_out else ""
    return markup.join(markup.message("plain", *_how_long(result, inputs[focus], goal)), bias, notes), [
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
        needed = "never (not in a billion hours)" if result.omitted is None else "never, with this left out"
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
