"""The sliders of the forward model."""

from g21dash.parameters import HOURS
from g21dash.physics.cases import CASES
from g21dash.physics.parts import FOREGROUNDS, IONOSPHERES
from g21dash.ui.controls import Controls, Field, button, heading, setting, slider
from g21dash.ui.settings.model import BAND
from g21dash.ui.state import MODEL, SLIDERS, State

FOREGROUND, IONOSPHERE = FOREGROUNDS["logpoly4"].parameters, IONOSPHERES["full"].parameters
_HINT = "Drag a slider or type a value. The coloured stretch of each track is the networks' training range."


def band_fields(state: State) -> list[Field]:
    low, high = state.model.parts.signal.band
    return [setting("fmin", placeholder=f"{low:.1f}"), setting("fmax", placeholder=f"{high:.1f}"), setting("channels")]


def _signal_choice(current: str) -> Field:
    """The case, where only its signal matters: the cases with the same effects, named by their signal."""
    effects = CASES[current].foreground, CASES[current].ionosphere
    signals = {name: case.signal for name, case in CASES.items() if (case.foreground, case.ionosphere) == effects}
    return setting("case", signals, label="Signal", help="The model of the 21-cm signal.")


def _sliders(state: State, names: set[str]) -> list[Field]:
    fields, parts = [], state.model.parts
    groups = {"21-cm signal": parts.signal.parameters, "Foreground": parts.foreground.parameters or FOREGROUND}
    groups |= {"Ionosphere": IONOSPHERE} | {effect.title: effect.parameters for effect in parts.instrument}
    for title, group in groups.items():
        if sliders := [slider(p) for p in group if p.name in names and p.name in SLIDERS]:
            fields += [heading(title), *sliders]
    return fields


def _fields(state: State) -> list[Field | None]:
    """Only what changes something on the open tab."""
    reset = button(
        "Reset", lambda: state.reset("zoom", *set(MODEL) - {"case"}), help="Back to the defaults, and no zoom."
    )
    conserve = setting("conserve") if state.model.has_refraction else None
    sky = {p.name for p in FOREGROUND + IONOSPHERE}
    observation = [heading("Observation"), slider(HOURS)]
    if state.tab == "Explore" and state.mystery is not None:
        return [_signal_choice(state.case), reset, *_sliders(state, state.values.keys() - sky)]
    if state.tab == "Recover" and state.source != "sliders":
        return [setting("case"), reset, *observation, conserve]
    observation += band_fields(state)
    if state.tab == "Ionosphere":
        return [
            _signal_choice(state.case),
            reset,
            *_sliders(state, {*state.values, *sky}),
            *observation,
            setting("seed"),
        ]
    if state.tab == "Explore" and not state.model.has_foreground:  # no panel shows the noise
        noise = [heading("Noise in a saved spectrum"), slider(HOURS), setting("seed")]
        return [setting("case"), reset, *_sliders(state, {*state.values}), heading("Band"), *band_fields(state), *noise]
    seed = None if state.tab == "Sensitivity" else setting("seed")
    return [setting("case"), reset, *_sliders(state, {*state.values}), conserve, *observation, seed]


def sidebar(state: State) -> Controls:
    controls = Controls(state, _fields(state), look="sidebar", hint=_HINT)
    state.param.watch(lambda *_: controls.show(_fields(state)), [*BAND, "tab", "source", "mystery"])
    return controls
