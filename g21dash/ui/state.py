"""One visitor's settings. Those in `DEFAULTS` travel in the link."""

import math
from contextlib import suppress
from typing import Any

import param

from g21dash.physics.forward import ForwardModel
from g21dash.ui.settings.explore import MAX_PINS, ExploreSettings
from g21dash.ui.settings.ionosphere import IonosphereSettings
from g21dash.ui.settings.model import (
    BAND,
    BUILT_FROM,
    INFERRED,
    MODEL,
    PARTS,
    SETTING_NAMES,
    SLIDERS,
    ModelSettings,
    model_of,
)
from g21dash.ui.settings.page import TABS, PageSettings
from g21dash.ui.settings.recover import RecoverSettings
from g21dash.ui.settings.results import NO_NETWORK, UPLOADED, ResultsSettings
from g21dash.ui.settings.sensitivity import SensitivitySettings
from g21dash.ui.settings.telescope import INPUTS, TELESCOPE, TelescopeSettings, implied
from g21dash.ui.settings.train import MAX_RUNS, TrainSettings

__all__ = [
    "BAND",
    "DEFAULTS",
    "MAX_PINS",
    "MAX_RUNS",
    "MODEL",
    "NO_NETWORK",
    "PARTS",
    "SLIDERS",
    "TABS",
    "UPLOADED",
    "State",
]


class State(
    RecoverSettings,
    ResultsSettings,
    TrainSettings,
    SensitivitySettings,
    IonosphereSettings,
    TelescopeSettings,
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

    def snapshot(self, *names: str) -> "State":
        """A state with only these settings and the visitor's tables, which another thread can read."""
        return State(**self.pick(*names, "tables"))

    @property
    def model(self) -> ForwardModel:
        return self.model_with()

    def model_with(self, **settings: Any) -> ForwardModel:
        """The model that the page would have with some settings replaced."""
        return model_of(self.pick(*BUILT_FROM) | settings)

    @property
    def values(self) -> dict[str, float]:
        """The sliders that the current model takes, or what a telescope gives in their place."""
        return self.values_with()

    def values_with(self, **settings: Any) -> dict[str, float]:
        """The `values` that the page would have with some settings replaced."""
        return self.values_for(self.model_with(**settings), **settings)

    def values_for(self, model: ForwardModel, **settings: Any) -> dict[str, float]:
        """`values_with`, for a caller that has the model already."""
        names = [p.name for p in model.inputs if p.name in SLIDERS]
        values = self.pick(*names) | settings | self._implied(settings)
        return {name: values[name] for name in names}

    def _implied(self, settings: dict[str, Any]) -> dict[str, float]:
        if not settings.get("telescope", self.telescope):
            return {}
        return implied(self.pick(*TELESCOPE, "lst") | settings)

    @property
    def for_telescope(self) -> dict[str, Any]:
        """The settings to replace so as to have the telescope, whether or not every tab uses it."""
        return {} if self.telescope else {"telescope": True, **self.band_for({"telescope": True})}

    @property
    def all_values(self) -> dict[str, float]:
        """The `values` of every model, shown or not."""
        return self.pick(*INFERRED) | self._implied({})

    def assign(self, **values: Any) -> None:
        """Set parsed values in one update, unless together they make an impossible model.

        A case brings its own parts, except those that are given with it. `tables` are added to the visitor's.
        """
        if "tables" in values:
            values["tables"] = self.tables | values["tables"]
        if "case" in values:
            values = {name: DEFAULTS[name] for name in PARTS} | values
        if self._differs(values, "case", *PARTS, *INPUTS):
            values = self.band_for(values) | values
        if self._differs(values, "mystery", "easy", "case", "signal"):
            values = {"reveal": False} | values
        if self._differs(values, *BUILT_FROM):
            self.model_with(**values)
        self.param.update(**values)

    def _differs(self, values: dict[str, Any], *names: str) -> bool:
        return any(name in values and values[name] != getattr(self, name) for name in names)

    def reset(self, *names: str, **values: Any) -> None:
        """Return `names` to their defaults and set `values`, in one update. A playing slider stops."""
        values = {name: DEFAULTS[name] for name in names} | values
        self.assign(**values, last_reset=(self.last_reset[0] + 1, tuple(values)))

    def band_for(self, values: dict[str, Any]) -> dict[str, Any]:
        """The edges to go with other parts: those that were typed, or else the present ones, or else the parts' own."""
        low, high = self.model.freq_mhz[[0, -1]].tolist()
        present = {"fmin": self.fmin or math.floor(10 * low) / 10, "fmax": self.fmax or math.ceil(10 * high) / 10}
        for edges in ({}, present, {"fmin": None}, {"fmax": None}):
            with suppress(ValueError):
                self.model_with(**edges | values)
                return edges
        return {"fmin": None, "fmax": None}


_OWN = (name for kind in State.__mro__ if kind is not ModelSettings for name in vars(kind))
if _taken := sorted(SLIDERS.keys() & {*_OWN, *SETTING_NAMES, "v"}):
    raise ValueError(f"The page cannot offer the parameter {', '.join(_taken)}: one of its settings has that name")

_DECLARED = [name for kind in State.__mro__ for name, value in vars(kind).items() if isinstance(value, param.Parameter)]
if _twice := sorted({name for name in _DECLARED if _DECLARED.count(name) > 1} - {"name"}):
    raise ValueError(f"Two tabs declare the setting {', '.join(_twice)}, so one would hide the other: rename the newer")

_UNLINKED = ("name", "dragging", "working", "last_reset", "tables", "file_sets_noise")
DEFAULTS = {name: p.default for name, p in State.param.objects().items() if name not in _UNLINKED}
