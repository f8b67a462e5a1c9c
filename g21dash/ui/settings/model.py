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
from g21dash.physics.beam import Tabulated
from g21dash.physics.cases import CASES, DEFAULT_CASE
from g21dash.physics.causes import BEAM
from g21dash.physics.component import Component, Signal
from g21dash.physics.forward import CHANNEL_LIMITS, CHANNELS, ForwardModel
from g21dash.physics.galaxy import Galaxy
from g21dash.physics.instrument import INTERFERENCE
from g21dash.physics.signals.supplied import TABLE, Table
from g21dash.physics.sites import SITES
from g21dash.ui.settings import telescope
from g21dash.ui.settings.fields import choice, seed_field
from g21dash.ui.settings.telescope import INPUTS, TELESCOPE, OwnInput

parts.register_from_environment()

# The Ionosphere tab has its own control for TEC_rms.
SLIDERS = {name: p for name, p in parts.declared().items() if name != "TEC_rms"}
PARTS = ("signal", "table", "foreground", "ionosphere", "instrument", "cmb", "telescope")
FLAGGED_BY = tuple(p.name for p in INTERFERENCE.parameters)
BAND = ("case", *PARTS, *TELESCOPE, "fmin", "fmax", "channels", "conserve")
BUILT_FROM = (*BAND, *FLAGGED_BY, "tables")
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
    tables = param.Dict({}, doc="The signals, maps and beams from this visitor's files, by key. No link holds them.")


class _Slider(param.Number):
    """Every move reads them all, and none holds a function, which `param.Number` would take time to look for."""

    __slots__ = ()
    __get__ = param.Parameter.__get__


SETTING_NAMES = frozenset(ModelSettings.param)
for _p in SLIDERS.values():
    ModelSettings.param.add_parameter(_p.name, _Slider(_p.fiducial, bounds=_p.slider, label=_p.title, doc=_p.help))
ModelSettings.param["lst"].default = 17.0  # the page opens with the Galaxy overhead, where the beam matters most


def table_key(table: Table) -> str:
    """A name that only tables with the same numbers share."""
    return hashlib.sha256(np.array([table.freq_mhz, table.temperature_k]).tobytes()).hexdigest()[:12]


def signal_tables(tables: Mapping[str, Any]) -> dict[str, Table]:
    """Those of a visitor's `tables` that are signals."""
    return {key: table for key, table in tables.items() if isinstance(table, Table)}


def signal_of(settings: Mapping[str, Any]) -> Signal:
    """The signal that the settings `BAND` and `tables` choose."""
    if settings["signal"] != TABLE:
        return parts.SIGNALS[settings["signal"] or CASES[settings["case"]].signal]
    if settings["table"] not in settings["tables"]:
        raise ValueError("A link cannot hold a signal from a file: choose the file again, under Parts")
    return settings["tables"][settings["table"]]


def lost_input(name: str) -> str:
    """What to say of a link that names a map or a beam which the visitor does not have."""
    return f"A link cannot hold a {INPUTS[name]} from a file: choose the file again, on the Telescope tab"


def _inputs(settings: Mapping[str, Any]) -> dict[str, OwnInput]:
    """The visitor's own map and beam, as far as the model uses them."""
    if settings["telescope"]:
        used = [name for name in INPUTS if name != "beam" or BEAM in settings["effects"]]
    else:
        used = list(INPUTS) if isinstance(parts.FOREGROUNDS.get(settings["foreground"]), Galaxy) else []
    for name in used:
        if settings[name] and settings[name] not in settings["tables"]:
            raise ValueError(lost_input(name))
    return {name: settings["tables"][settings[name]] for name in used if settings[name]}


def usual_band(settings: Mapping[str, Any]) -> tuple[float, float]:
    """The band in MHz where none is typed: a telescope's site's or else the signal's, as far as the parts reach."""
    signal, inputs = signal_of(settings), _inputs(settings).values()
    site = SITES.get(settings["site"]) if settings["telescope"] else None
    lows, highs = zip(
        signal.valid_mhz, *(own.value.valid_mhz for own in inputs if isinstance(own.value, Tabulated)), strict=True
    )
    for wanted in (site and site.band, signal.band):
        if wanted and (low := max(wanted[0], *lows)) + 1 <= (high := min(wanted[1], *highs)):
            return low, high
    return max(lows), min(highs)


def model_of(settings: Mapping[str, Any]) -> ForwardModel:
    """The model that the settings `BUILT_FROM` describe."""
    chosen = {role: settings[role] for role in ("signal", "foreground", "ionosphere") if settings[role]}
    chosen |= telescope.parts_of(settings) if settings["telescope"] else {"instrument": tuple(settings["instrument"])}
    if settings["signal"] == TABLE:
        chosen["signal"] = signal_of(settings)
    if settings["cmb"] is not None:
        chosen["cmb"] = settings["cmb"]
    usual = usual_band(settings)
    model = _model(
        settings["case"],
        (settings["fmin"] or usual[0], settings["fmax"] or usual[1]),
        channels=settings["channels"],
        conserve_brightness=settings["conserve"],
        **chosen,
        **_inputs(settings),
    )
    if settings["telescope"] and settings["flag"] and INTERFERENCE.name in chosen["instrument"]:
        return _flagged(model, **{name: settings[name] for name in FLAGGED_BY})
    return model


@lru_cache(16)
def _flagged(model: ForwardModel, **values: float) -> ForwardModel:
    try:
        return model.flagged(**values)
    except ValueError:
        raise ValueError("Flagging would leave fewer than two channels: widen the band") from None


@lru_cache(64)
def _model(case: str, band: tuple[float, float], **options: Any) -> ForwardModel:
    low, high = band
    if high - low < 1:
        raise ValueError(f"A band from {low:.5g} to {high:.5g} MHz is not allowed: To must be 1 MHz or more above From")
    own = {name: given.value for name, given in options.items() if isinstance(given, OwnInput)}
    return ForwardModel.case(case, band=band, **options | own)
