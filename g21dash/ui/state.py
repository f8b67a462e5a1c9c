"""One visitor's settings. Everything here but `dragging` travels in the link."""

from typing import Any

import param

from g21dash.parameters import parse_priors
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

    dragging = param.Boolean()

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

    @property
    def own_priors(self) -> dict[str, Any]:
        """The `priors` field, as options for a `ForwardModel`."""
        return {"priors": parse_priors(self.priors), "conserve_brightness": self.conserve}

    def assign(self, **values: Any) -> None:
        """Set parsed values in one update, unless together they make an impossible band."""
        model_of(*(values.get(name, getattr(self, name)) for name in BAND))
        self.param.update(**values)

    def reset(self, *names: str, **values: Any) -> None:
        """Return `names` to their defaults and set `values`, in one update."""
        self.assign(**{name: DEFAULTS[name] for name in names} | values)


DEFAULTS = {name: p.default for name, p in State.param.objects().items() if name not in ("name", "dragging")}
