"""The sliders of the forward model."""

import re
from contextlib import suppress
from typing import Any

from g21dash.analysis.mystery import hidden_parameters
from g21dash.paper import appendix
from g21dash.parameters import HOURS
from g21dash.physics.cases import CASES, fullest
from g21dash.physics.component import Component
from g21dash.physics.forward import ForwardModel
from g21dash.physics.overhead import galaxy_of
from g21dash.physics.parts import SIGNALS, Parts
from g21dash.ui import experiment, lessons, tab_sliders
from g21dash.ui.controls import Controls, Field, button, heading, note, setting, slider
from g21dash.ui.parts_choice import PartsChoice
from g21dash.ui.settings.model import BUILT_FROM, usual_band
from g21dash.ui.settings.telescope import TELESCOPE
from g21dash.ui.state import MODEL, PARTS, SLIDERS, State
from g21dash.ui.telescope_fields import REGIONS, TelescopeFields
from g21dash.ui.visit import Visit

_HINT = "Drag a slider or type a value. The coloured stretch of each track is the networks' training range."


def band_fields(state: State, **settings: Any) -> list[Field]:
    """The band's edges and the channels, with the defaults that the page would have with `settings` replaced."""
    low, high = usual_band(state.pick(*BUILT_FROM) | settings)
    return [setting("fmin", placeholder=f"{low:.1f}"), setting("fmax", placeholder=f"{high:.1f}"), setting("channels")]


def _papers_signal(state: State) -> str:
    """The model's signal if the paper has it, or else the default case's."""
    return CASES[fullest(state.model.parts.signal.name)].signal


def _signal_choice(state: State) -> Field:
    """The case, where only its signal matters: the cases with the same effects, named by their signal."""
    effects = CASES[state.case].foreground, CASES[state.case].ionosphere
    signals = {name: case.signal for name, case in CASES.items() if (case.foreground, case.ionosphere) == effects}
    shown = next(name for name, signal in signals.items() if signal == _papers_signal(state))
    return setting("case", signals, label="Signal", help="The model of the 21-cm signal.", shown=shown)


def _groups(parts: Parts) -> dict[str, Component]:
    sky = {"21-cm signal": parts.signal, "Foreground": parts.foreground, "Ionosphere": parts.ionosphere}
    return sky | {f"Instrument: {effect.title}": effect for effect in parts.instrument}


class Sidebar:
    """Only what changes something on the open tab."""

    def __init__(self, visit: Visit) -> None:
        self._state = visit.state
        self._parts = PartsChoice(visit, self._show)
        self._telescope = TelescopeFields(visit, self._show)
        self.view = Controls(self._state, self._docked(), look="sidebar", hint=_HINT)
        shaping = ["tab", "source", "method", "mystery", "easy", "plot", "slider", "lesson", "step", "weather"]
        self._state.param.watch(self._show, [*shaping, *(p.name for p in REGIONS)])

    def _show(self, *_: object) -> None:
        self.view.show(self._docked())

    def _docked(self) -> list[Field | None]:
        """The fields, after the menu that picks one slider where the page has no room for all."""
        state = self._state
        fields = [*(tab_sliders.covered(state) if state.plot else ()), *self._fields()]
        specs = [field.spec for field in fields if field and field.spec["kind"] == "slider"]
        sliders = {spec["name"]: spec["label"] for spec in specs}
        wanted = [state.slider, *self._lessons_words(), *sliders]
        shown = next((name for name in wanted if name in sliders), "")
        return [setting("slider", sliders, kind="dock", shown=shown), *fields]

    def _lessons_words(self) -> list[str]:
        """The words of the open step, among which is the slider that it is about."""
        if not self._state.lesson:
            return []
        step = lessons.load(self._state.lesson).steps[self._state.step - 1]
        return re.findall(r"\w+", f"{step.look} {step.question}")

    def _sliders(self, groups: dict[str, Component], every: bool = False, held_only: bool = False) -> list[Field]:
        fields, is_preset = [], bool(self._state.model.preset)
        for title, component in groups.items():
            shown = [p for p in component.parameters if p.name in SLIDERS and (every or not self._parts.hides(p.name))]
            if shown := [p for p in shown if not (held_only and p.prior)]:
                fields += [heading(title), *(slider(p, is_preset or bool(p.prior)) for p in shown)]
        return fields

    def _reset(self) -> None:
        self._state.reset("zoom", *set(MODEL) - {"case", *PARTS, *TELESCOPE}, "view_mhz")

    def _of_telescope_tab(self, reset: Field) -> list[Field | None]:
        state, own = self._state, self._telescope
        fields, settings = [own.site(), reset, *own.switches()], state.for_telescope
        with suppress(ValueError):  # the tab says why there is no such model
            model = state.model_with(**settings)
            fields += [*own.fields(model, True, without=["lst"]), heading("Observation"), slider(HOURS, False)]
            return [*fields, *band_fields(state, **settings), *self._sliders({"21-cm signal": model.parts.signal})]
        return [*fields, *own.files(), *band_fields(state)]

    def _of_sky(self, model: ForwardModel, with_signal: bool = True) -> list[Field | None]:
        """The sliders of a model with a galaxy, and a telescope's site and switches."""
        own, is_telescope = self._telescope, self._state.telescope
        signal = self._sliders({"21-cm signal": model.parts.signal}) if with_signal else []
        choices = [heading("Telescope"), own.site(), *own.switches()] if is_telescope else []
        return [*signal, *choices, *own.fields(model, is_telescope)]

    def _fields(self) -> list[Field | None]:
        state, model, parts = self._state, self._state.model, self._parts
        reset = button("Reset", self._reset, help="The sliders and the band back to their defaults, and no zoom.")
        observation = [heading("Observation"), slider(HOURS, not galaxy_of(model))]
        if state.tab == "Telescope":
            return self._of_telescope_tab(reset)
        if state.tab == "Explore" and state.mystery is not None:
            hidden = hidden_parameters(SIGNALS[_papers_signal(state)], state.easy)
            return [_signal_choice(state), reset, heading("21-cm signal"), *map(slider, hidden)]
        if state.tab == "Ionosphere":
            case = _signal_choice(state) if model.preset and not parts.is_open else parts.case()
            averaged = experiment.parts_to_average(state)
            sliders: list[Any] = self._sliders(_groups(averaged), every=True)
            if galaxy_of(model):
                sliders = self._of_sky(model.with_parts(ionosphere=averaged.ionosphere))
            top = [case, parts.toggle(), reset, *parts.fields(ionosphere=False)]
            return [*top, *sliders, *observation, *band_fields(state), setting("seed")]

        top = [parts.case(), parts.toggle(), reset, *parts.fields()]
        conserve = setting("conserve") if model.has_refraction else None
        if state.tab == "Recover" and state.source in appendix.TABLES:
            return [note("unused", "Appendix A has its own model and values, so no slider applies."), reset]
        if state.tab == "Recover" and state.source != "sliders":
            if state.method in ("edges", "compare"):
                return [note("unused", "This fit takes its models from the tab, so no slider applies."), reset]
            held = (
                self._of_sky(model, False) if galaxy_of(model) else self._sliders(_groups(model.parts), held_only=True)
            )
            return [*top, *held, *observation, conserve]
        sliders = self._of_sky(model) if galaxy_of(model) else self._sliders(_groups(model.parts))
        if state.tab == "Explore" and not model.has_foreground:  # no panel shows the noise
            noise = [heading("Noise in a saved spectrum"), slider(HOURS), setting("seed")]
            return [*top, *sliders, conserve, heading("Band"), *band_fields(state), *noise]
        seed = None if state.tab == "Sensitivity" else setting("seed")
        return [*top, *sliders, conserve, *observation, *band_fields(state), seed]
