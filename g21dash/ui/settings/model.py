"""The sidebar's settings: the case, its band and the sliders."""

from functools import lru_cache

import param

from g21dash.networks import config
from g21dash.parameters import HOURS
from g21dash.physics import cosmology
from g21dash.physics.cases import CASES
from g21dash.physics.forward import CHANNEL_LIMITS, CHANNELS, ForwardModel
from g21dash.physics.parts import SIGNALS, declared
from g21dash.ui.settings.fields import choice, seed_field

SLIDERS = {name: p for name, p in declared().items() if name != "TEC_rms"}  # the Ionosphere tab has its own control
BAND = ("case", "fmin", "fmax", "channels", "conserve")
MODEL = (*BAND, *SLIDERS, "seed")
INFERRED = [name for name in SLIDERS if name != HOURS.name]


class ModelSettings(param.Parameterized):
    """The sliders are added below, from their declarations. None means the default for the case."""

    case = choice(
        "Case", {case: f"{case}: {preset.title}" for case, preset in CASES.items()}, "The paper's eight cases.", "1d"
    )
    fmin = param.Number(None, bounds=cosmology.VALID_MHZ, label="From (MHz)", doc="The lowest channel.")
    fmax = param.Number(None, bounds=cosmology.VALID_MHZ, label="To (MHz)", doc="The highest channel.")
    channels = param.Integer(
        CHANNELS, bounds=(CHANNEL_LIMITS[0], config.MAX_CHANNELS), label="Channels", doc="Fewer are wider and quieter."
    )
    conserve = param.Boolean(
        label="Conserve brightness in refraction",
        doc="The paper's convention lets refraction add brightness. Lossless refraction of a uniform sky adds none.",
    )
    seed = seed_field("Noise seed", "The noise stays the same until this changes.")


for _p in SLIDERS.values():
    ModelSettings.param.add_parameter(_p.name, param.Number(_p.fiducial, bounds=_p.slider, label=_p.title, doc=_p.help))


def paper_band(case: str) -> tuple[float, float]:
    """The band of a case in MHz."""
    return SIGNALS[CASES[case].signal].band


@lru_cache(64)
def model_of(case: str, fmin: float | None, fmax: float | None, channels: int, conserve: bool) -> ForwardModel:
    """The model that the settings `BAND` describe."""
    usual = paper_band(case)
    low, high = fmin or usual[0], fmax or usual[1]
    if high - low < 1:
        raise ValueError(f"A band from {low:.5g} to {high:.5g} MHz is not allowed: To must be 1 MHz or more above From")
    return ForwardModel.case(case, band=(low, high), channels=channels, conserve_brightness=conserve)
