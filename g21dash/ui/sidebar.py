"""The sliders of the forward model."""

from g21dash.parameters import HOURS
from g21dash.physics.cases import CASES
from g21dash.physics.parts import FOREGROUNDS, IONOSPHERES, SIGNALS
from g21dash.ui.controls import Controls, Field, button, heading, setting, slider
from g21dash.ui.settings.model import paper_band
from g21dash.ui.state import MODEL, SLIDERS, State

TANH, PHYSICAL = SIGNALS["tanh"].parameters, SIGNALS["physical"].parameters
FOREGROUND, IONOSPHERE = FOREGROUNDS["logpoly4"].parameters, IONOSPHERES["full"].parameters
_GROUPS = {"21-cm signal": TANH + PHYSICAL, "Foreground": FOREGROUND, "Ionosphere": IONOSPHERE}
_HINT = "Drag a slider or type a value. The coloured stretch of each track is the networks' training range."


def band_fields(case: str) -> list[Field]:
    low, high = paper_band(case)
    return [setting("fmin", placeholder=f"{low:.1f}"), setting("fmax", placeholder=f"{high:.1f}"), setting("channels")]


def _signal_choice(current: str) -> Field:
    """The case, where only its signal matters: the cases with the same effects, named by their signal."""
    effects = CASES[current].foreground, CASES[current].ionosphere
    signals = {name: case.signal for name, case in CASES.items() if (case.foreground, case.ionosphere) == effects}
    return setting("case", signals, label="Signal", help="The model of the 21-cm signal.")


def _sliders(names: set[str]) -> list[Field]:
    fields = []
    for title, group in _GROUPS.items():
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
        return [_signal_choice(state.case), reset, *_sliders(state.values.keys() - sky)]
    if state.tab == "Recover" and state.source != "sliders":
        return [setting("case"), reset, *observation, conserve]
    observation += band_fields(state.case)
    if state.tab == "Ionosphere":
        return [_signal_choice(state.case), reset, *_sliders({*state.values, *sky}), *observation, setting("seed")]
    if state.tab == "Explore" and not state.model.has_foreground:  # no panel shows the noise
        noise = [heading("Noise in a saved spectrum"), slider(HOURS), setting("seed")]
        return [setting("case"), reset, *_sliders({*state.values}), heading("Band"), *band_fields(state.case), *noise]
    seed = None if state.tab == "Sensitivity" else setting("seed")
    return [setting("case"), reset, *_sliders({*state.values}), conserve, *observation, seed]


def sidebar(state: State) -> Controls:
    controls = Controls(state, _fields(state), look="sidebar", hint=_HINT)
    state.param.watch(lambda *_: controls.show(_fields(state)), ["case", "tab", "source", "mystery"])
    return controls
