"""The sliders of the forward model."""

from g21dash.parameters import FOREGROUND, HOURS, IONOSPHERE, PHYSICAL, TANH
from g21dash.physics.forward import paper_band
from g21dash.ui.controls import Controls, Field, button, heading, setting, slider
from g21dash.ui.state import MODEL, SLIDERS, State

_GROUPS = {"21-cm signal": TANH + PHYSICAL, "Foreground": FOREGROUND, "Ionosphere": IONOSPHERE}
_HINT = "Drag a slider or type a value. The coloured stretch of each track is the networks' training range."


def band_fields(case: str) -> list[Field]:
    low, high = paper_band(case)
    return [setting("fmin", placeholder=f"{low:.1f}"), setting("fmax", placeholder=f"{high:.1f}"), setting("channels")]


def _fields(state: State) -> list[Field | None]:
    """Only what changes something on the open tab."""
    model = state.model
    fields: list[Field | None] = [setting("case"), button("Reset", lambda: state.reset(*set(MODEL) - {"case"}))]
    conserve = setting("conserve") if model.has_refraction else None
    if state.tab == "Recover" and state.source != "sliders":
        return [*fields, heading("Observation"), slider(HOURS), conserve]
    shown = {*state.values, *(p.name for p in FOREGROUND + IONOSPHERE if state.tab == "Ionosphere")}
    for title, group in _GROUPS.items():
        if sliders := [slider(p) for p in group if p.name in shown and p.name in SLIDERS]:
            fields += [heading(title), *sliders]
    return [*fields, conserve, heading("Observation"), slider(HOURS), *band_fields(state.case), setting("seed")]


def sidebar(state: State) -> Controls:
    controls = Controls(state, _fields(state), look="sidebar", hint=_HINT)
    state.param.watch(lambda *_: controls.show(_fields(state)), ["case", "tab", "source"])
    return controls
