"""One visitor's settings. Those in `DEFAULTS` travel in the link."""

import math
from typing import Any

import param

from g21dash.physics.forward import ForwardModel
from g21dash.ui.settings.explore import MAX_PINS, ExploreSettings
from g21dash.ui.settings.ionosphere import IonosphereSettings
from g21dash.ui.settings.model import BAND, INFERRED, MODEL, SLIDERS, ModelSettings, model_of
from g21dash.ui.settings.page import TABS, PageSettings
from g21dash.ui.settings.recover import RecoverSettings
from g21dash.ui.settings.results import NO_NETWORK, UPLOADED, ResultsSettings
from g21dash.ui.settings.sensitivity import SensitivitySettings
from g21dash.ui.settings.train import MAX_RUNS, TrainSettings

__all__ = ["BAND", "DEFAULTS", "MAX_PINS", "MAX_RUNS", "MODEL", "NO_NETWORK", "SLIDERS", "TABS", "UPLOADED", "State"]


class State(
    RecoverSettings,
    ResultsSettings,
    TrainSettings,
    SensitivitySettings,
    IonosphereSettings,
    ExploreSettings,
    PageSettings,
    ModelSettings,
):
    """The settings of the model, the page and every tab."""

    dragging = param.Boolean(doc="A slider is on the move, and will settle shortly. Slow work waits for that.")
    working = param.Boolean(doc="Background work is under way. A playing slider rests until its answer is shown.")
    last_reset = param.Tuple((0, ()), doc="How many resets there have been, and the names that the last one set.")

    def pick(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    @property
    def model(self) -> ForwardModel:
        return model_of(*self.pick(*BAND).values())

    @property
    def values(self) -> dict[str, float]:
        """The sliders that the current model takes."""
        return self.pick(*(p.name for p in self.model.inputs if p.name in SLIDERS))

    @property
    def all_values(self) -> dict[str, float]:
        """The sliders of every model, shown or not."""
        return self.pick(*INFERRED)

    def assign(self, **values: Any) -> None:
        """Set parsed values in one update, unless together they make an impossible band."""
        if values.get("case", self.case) != self.case:
            values = self._band_for(values["case"]) | values
        if any(values.get(name, now) != now for name, now in self.pick("mystery", "case").items()):
            values = {"reveal": False} | values
        model_of(*(values.get(name, getattr(self, name)) for name in BAND))
        self.param.update(**values)

    def reset(self, *names: str, **values: Any) -> None:
        """Return `names` to their defaults and set `values`, in one update. A playing slider stops."""
        values = {name: DEFAULTS[name] for name in names} | values
        self.assign(**values, last_reset=(self.last_reset[0] + 1, tuple(values)))

    def _band_for(self, case: str) -> dict[str, float]:
        """The present edges, if the edge that `case` brings would cross one that was typed."""
        try:
            model_of(*(self.pick(*BAND) | {"case": case}).values())
        except ValueError:
            low, high = self.model.freq_mhz[[0, -1]].tolist()
            return {"fmin": self.fmin or math.floor(10 * low) / 10, "fmax": self.fmax or math.ceil(10 * high) / 10}
        return {}


_UNLINKED = ("name", "dragging", "working", "last_reset")
DEFAULTS = {name: p.default for name, p in State.param.objects().items() if name not in _UNLINKED}
