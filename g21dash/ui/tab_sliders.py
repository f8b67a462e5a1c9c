"""The sliders that stand on a tab, and in the sidebar too while an enlarged plot covers them."""

from contextlib import suppress
from typing import Any

from g21dash.physics.forward import ForwardModel
from g21dash.ui.controls import Field, setting, slider
from g21dash.ui.state import SLIDERS, State


def dials(model: ForwardModel) -> list[Field]:
    """The Telescope tab's sidereal time and frequency."""
    band = model.freq_mhz[[0, -1]].tolist()
    track: dict[str, Any] = {"range": band, "play_range": band, "symbol": "<i>ν</i>", "unit": "MHz"}
    return [slider(SLIDERS["lst"], False), setting("view_mhz", kind="slider", **track)]


def fluctuation(state: State) -> list[Field]:
    """The size of the Ionosphere tab's weather, unless that is measured."""
    size = setting("fluctuation", kind="slider", symbol="±", unit="%", log=True, range=[0.1, 50])
    return [size] if state.weather == "uniform" else []


def covered(state: State) -> list[Field]:
    """Those of the open tab, if the enlarged plot is on it."""
    if state.plot.startswith(state.tab):
        if state.tab == "Ionosphere":
            return fluctuation(state)
        if state.tab == "Telescope":
            with suppress(ValueError):  # the tab says why there is no such model
                return dials(state.model_with(**state.for_telescope))
    return []
