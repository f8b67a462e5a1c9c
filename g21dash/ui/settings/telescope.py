"""The telescope's settings, and the parts and the values that they imply."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import param

from g21dash.physics import sites
from g21dash.physics.beam import Tabulated
from g21dash.physics.causes import BEAM, IONOSPHERE
from g21dash.physics.component import NONE
from g21dash.physics.foregrounds import TERMS
from g21dash.physics.galaxy import GALAXY, LUNAR_GALAXY, Galaxy
from g21dash.physics.instrument import GAIN, INTERFERENCE, RECEIVER, RIPPLE
from g21dash.physics.ionosphere import FULL
from g21dash.physics.sky import SkyMap
from g21dash.ui.settings.fields import choice, plain

ANYWHERE = "anywhere"
EFFECTS = {
    BEAM: "Chromatic beam",
    IONOSPHERE: "Ionosphere",
    RECEIVER.name: "Receiver noise",
    RIPPLE.name: "Cable ripple",
    GAIN.name: "Gain error",
    INTERFERENCE.name: "Interference",
}
INPUTS = {"sky_map": "sky map", "beam": "beam"}
TELESCOPE = ("site", "month", "activity", "climate", "effects", "flag", *INPUTS)
_EARTHLY = (IONOSPHERE, INTERFERENCE.name)


@dataclass(frozen=True, eq=False)
class OwnInput:
    """A sky map or a beam from the file that is called `title`."""

    title: str
    value: SkyMap | Tabulated


class TelescopeSettings(param.Parameterized):
    telescope = param.Boolean(doc="Every tab uses the telescope, in place of the case's foreground and ionosphere.")
    site = choice(
        "Site",
        {name: site.title for name, site in sites.SITES.items()} | {ANYWHERE: "Any latitude"},
        "Sets the latitude, the band and the ionosphere.",
    )
    month = choice("Season", {name: name.title() for name in sites.SEASONS}, "Sets when the Sun is up.", "december")
    activity = choice("Sun", plain(sites.ACTIVITY), "An active Sun makes more electrons.")
    climate = param.Boolean(
        True,
        label="The ionosphere follows the site and the time",
        doc="Take TEC from a climate model, which runs low, and the D layer's share from whether the Sun is up.",
    )
    effects = param.ListSelector(
        [BEAM, IONOSPHERE, RECEIVER.name],
        objects=list(EFFECTS),
        label="",
        doc="Switch each effect on or off. Without a chromatic beam, the dipole lies on the ground.",
    )
    flag = param.Boolean(label="Flag the interference", doc="Drop every channel that holds any.")
    sky_map = param.String(regex=r"(sky_map-[0-9a-f]{12})?\Z", doc="Which of `tables` the map is, if not our own.")
    beam = param.String(regex=r"(beam-[0-9a-f]{12})?\Z", doc="Which of `tables` the beam is, if not the dipole.")
    view_mhz = param.Number(75.0, bounds=(1, 1000), label="Frequency", doc="At which the sky and the beam are drawn.")
    waterfall = choice(
        "Scan", {"residual": "Residual", "temperature": "Temperature"}, "The drift scan less a smooth fit, or whole."
    )
    terms = choice("Terms", plain(map(str, TERMS)), "Of the smooth fit: a power law times a polynomial in ln ν.", "5")


def is_on_moon(site: str) -> bool:
    return site != ANYWHERE and sites.SITES[site].on_moon


def possible_effects(site: str) -> dict[str, str]:
    """{name: title} of the effects that a site can have."""
    return {name: title for name, title in EFFECTS.items() if not (is_on_moon(site) and name in _EARTHLY)}


def effects_of(settings: Mapping[str, Any]) -> list[str]:
    """The effects that are on, in the order in which they act."""
    return [name for name in possible_effects(settings["site"]) if name in settings["effects"]]


def has_climate(settings: Mapping[str, Any]) -> bool:
    """Whether there is an ionosphere, and a table of it for the site."""
    return settings["site"] != ANYWHERE and IONOSPHERE in effects_of(settings)


def parts_of(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The telescope's arguments for `ForwardModel.build`. Any further effects under Parts act after its own."""
    on, further = effects_of(settings), (name for name in settings["instrument"] if name not in EFFECTS)
    return {
        "foreground": (LUNAR_GALAXY if is_on_moon(settings["site"]) else GALAXY).name,
        "ionosphere": FULL.name if IONOSPHERE in on else NONE,
        "instrument": (*(name for name in on if name not in (BEAM, IONOSPHERE)), *further),
    }


def implied(settings: Mapping[str, Any]) -> dict[str, float]:
    """The values that the site and the switches give in place of their sliders, from `TELESCOPE` and `lst`."""
    site, values = settings["site"], {} if BEAM in settings["effects"] else {"height": 0.0, "taper": 0.0}
    if site != ANYWHERE:
        values["latitude"] = sites.SITES[site].latitude
    if settings["climate"] and has_climate(settings):
        values |= sites.ionosphere_over(site, settings["lst"], settings["month"], settings["activity"])
    return values


def input_settings(name: str, own: OwnInput) -> dict[str, Any]:
    """The settings that make `own` the map or the beam, under a key that only the same numbers share."""
    numbers = own.value if isinstance(own.value, SkyMap) else (own.value.freq_mhz, own.value.terms)
    key = f"{name}-{hashlib.sha256(np.concatenate(numbers).tobytes()).hexdigest()[:12]}"
    return {name: key, "tables": {key: own}}


def inputs_of(galaxy: Galaxy, title: str) -> dict[str, Any]:
    """The settings that give the page a galaxy's map and beam, for `State.assign`."""
    found: dict[str, Any] = {
        "sky_map": SkyMap(np.array(galaxy.t75_k), np.array(galaxy.beta)) if galaxy.t75_k else None,
        "beam": galaxy.beam if isinstance(galaxy.beam, Tabulated) else None,
    }
    settings: dict[str, Any] = {**dict.fromkeys(INPUTS, ""), "tables": {}}
    for own in (input_settings(name, OwnInput(title, value)) for name, value in found.items() if value):
        settings |= own | {"tables": settings["tables"] | own["tables"]}
    return settings
