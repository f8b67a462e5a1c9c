"""The sidebar's settings: the case, the parts that replace its own, the band and the sliders."""

import hashlib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import param

from g21dash.networks import config
from g21dash.parameters import HOURS
from g21dash.physics import parts
from g21dash.physics.cases import CASES, DEFAULT_CASE
from g21dash.physics.component import Component, Signal
from g21dash.physics.forward import CHANNEL_LIMITS, CHANNELS, ForwardModel
from g21dash.physics.signals.supplied import TABLE, Table
from g21dash.ui.settings.fields import choice, seed_field

parts.register_from_environment()

# The Ionosphere tab has its own control for TEC_rms.
SLIDERS = {name: p for name, p in parts.declared().items() if name != "TEC_rms"}
PARTS = ("signal", "table", "foreground", "ionosphere", "instrument", "cmb")
BAND = ("case", *PARTS, "fmin", "fmax", "channels", "conserve")
MODEL = (*BAND, *SLIDERS, "seed")
INFERRED = [name for name in SLIDERS if name != HOURS.name]
_WIDEST_MHZ = Signal("", "").valid_mhz


def titles(table: Mapping[str, Component]) -> dict[str, str]:
    """{name: title} of a table of components."""
    return {name: component.title for name, component in table.items()}


def _part(label: str, options: Mapping[str, str], doc: str) -> param.Selector:
    return choice(label, {"": "The case's", **options}, doc)


class ModelSettings(param.Parameterized):
    """The sliders are added below, from their declarations. None or "" means the default for the case."""

    case = choice(
        "Case",
        {case: f"{case}: {preset.title}" for case, preset in CASES.items()},
        "The paper's eight cases, which have no CMB.",
        DEFAULT_CASE,
    )
    signal = _part("Signal", titles(parts.SIGNALS) | {TABLE: "From a file"}, "The model of the 21-cm signal.")
    table = param.String(regex=r"[0-9a-f]{0,12}\Z", doc="Which of `tables` a signal from a file is.")
    foreground = _part("Foreground", titles(parts.FOREGROUNDS), "The family, and its number of terms.")
    ionosphere = _part("Ionosphere", titles(parts.IONOSPHERES), "Full adds absorption and emission to refraction.")
    instrument = param.ListSelector(
        [], objects=list(parts.INSTRUMENT), label="Instrument", doc="Effects that act after the ionosphere."
    )
    cmb = param.Boolean(
        None, label="CMB", doc="The CMB's 2.725 K. The paper's cases have none; replacing any part brings it."
    )
    fmin = param.Number(None, bounds=_WIDEST_MHZ, label="From (MHz)", doc="The lowest channel.")
    fmax = param.Number(None, bounds=_WIDEST_MHZ, label="To (MHz)", doc="The highest channel.")
    channels = param.Integer(
        CHANNELS, bounds=(CHANNEL_LIMITS[0], config.MAX_CHANNELS), label="Channels", doc="Fewer are wider and quieter."
    )
    conserve = param.Boolean(
        label="Conserve brightness in refraction",
        doc="The paper's convention lets refraction add brightness. Lossless refraction of a uniform sky adds none.",
    )
    seed = seed_field("Noise seed", "The noise stays the same until this changes.")
    tables = param.Dict({}, doc="The signals from this visitor's files, by `table_key`. No link holds them.")


SETTING_NAMES = frozenset(ModelSettings.param)
for _p in SLIDERS.values():
    ModelSettings.param.add_parameter(_p.name, param.Number(_p.fiducial, bounds=_p.slider, label=_p.title, doc=_p.help))


def table_key(table: Table) -> str:
    """A name that only tables with the same numbers share."""
    return hashlib.sha256(np.array([table.freq_mhz, table.temperature_k]).tobytes()).hexdigest()[:12]


def signal_of(settings: Mapping[str, Any]) -> Signal:
    """The signal that the settings `BAND` and `tables` choose."""
    if settings["signal"] != TABLE:
        return parts.SIGNALS[settings["signal"] or CASES[settings["case"]].signal]
    if settings["table"] not in settings["tables"]:
        raise ValueError("A link cannot hold a signal from a file: choose the file again, under Parts")
    return settings["tables"][settings["table"]]


def model_of(settings: Mapping[str, Any]) -> ForwardModel:
    """The model that the settings `BAND` and `tables` describe."""
    chosen = {role: settings[role] for role in ("signal", "foreground", "ionosphere") if settings[role]}
    if settings["signal"] == TABLE:
        chosen["signal"] = signal_of(settings)
    if settings["cmb"] is not None:
        chosen["cmb"] = settings["cmb"]
    usual = signal_of(settings).band
    return _model(
        settings["case"],
        (settings["fmin"] or usual[0], settings["fmax"] or usual[1]),
        channels=settings["channels"],
        conserve_brightness=settings["conserve"],
        instrument=tuple(settings["instrument"]),
        **chosen,
    )


@lru_cache(64)
def _model(case: str, band: tuple[float, float], **options: Any) -> ForwardModel:
    low, high = band
    if high - low < 1:
        raise ValueError(f"A band from {low:.5g} to {high:.5g} MHz is not allowed: To must be 1 MHz or more above From")
    return ForwardModel.case(case, band=band, **options)
