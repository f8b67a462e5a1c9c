"""Where experiments stand, and the ionosphere over them."""

import csv
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from g21dash import checks, paths
from g21dash.parameters import Range
from g21dash.physics.ionosphere import DAY_SHARE, NIGHT_SHARE

SEASONS = {"june": 6, "december": 12}
ACTIVITY = {"quiet": 70, "active": 150}  # the Sun's flux at 10.7 cm
_TILT = 23.44


class Site(NamedTuple):
    title: str
    latitude: float
    band: Range | None
    on_moon: bool = False


SITES = {
    "edges": Site("EDGES, Murchison", -26.7148, (50.0, 100.0)),
    "reach": Site("REACH, Karoo", -30.8388, (50.0, 170.0)),
    "lofar": Site("LOFAR core", 52.91, None),
    "mist": Site("MIST, Arctic", 79.3798, (25.0, 105.0)),
    "prizm": Site("PRIZM, Marion", -46.8869, (50.0, 150.0)),
    "moon": Site("Lunar far side", -23.814, None, on_moon=True),
}
DEFAULT_SITE = SITES["edges"]


@cache
def _tec() -> dict[tuple[str, int, int], list[float]]:
    rows = list(csv.reader(paths.asset("site_tec.csv").splitlines()))[1:]
    return {(site.lower(), int(month), int(flux)): list(map(float, tec)) for site, _, _, month, flux, *tec in rows}


def solar_hour(lst: float, season: str) -> float:
    """Mean solar time at a solstice."""
    return (lst + (6 if season == "june" else -6)) % 24


def ionosphere_over(site: str, lst: float, season: str = "december", activity: str = "quiet") -> dict[str, float]:
    """`TEC` and `D_share` over a site on the Earth, at a sidereal time in hours on a solstice.

    TEC is PyIRI's climate, which runs low: it has no plasmasphere. The D layer has its day's share while the Sun is up.
    """
    key = checks.choice("site", site, [name for name in SITES if not SITES[name].on_moon])
    month, flux = (
        SEASONS[checks.choice("season", season, SEASONS)],
        ACTIVITY[checks.choice("activity", activity, ACTIVITY)],
    )
    hour = solar_hour(checks.number("lst", lst, -24, 48, "h"), season)
    latitude, sun = np.radians([SITES[key].latitude, _TILT if season == "june" else -_TILT])
    is_day = np.sin(latitude) * np.sin(sun) > np.cos(latitude) * np.cos(sun) * np.cos(np.pi * hour / 12)
    tec = float(np.interp(hour, np.arange(24), _tec()[key, month, flux], period=24))
    return {"TEC": round(tec, 2), "D_share": DAY_SHARE if is_day else NIGHT_SHARE}


def telescope(site: str, lst: float = 2.5, season: str = "december", activity: str = "quiet") -> dict[str, Any]:
    """The arguments of `ForwardModel.build` for a site.

    Parameters
    ----------
    site : {"edges", "reach", "lofar", "mist", "prizm", "moon"}
    lst : float
        The sidereal time in hours.
    season : {"june", "december"}
    activity : {"quiet", "active"}
        Of the Sun.

    Returns
    -------
    dict
        The Galaxy, the site's band if it has one, and `priors` that fix the site, the time and the ionosphere there.
    """
    chosen = SITES[checks.choice("site", site, SITES)]
    fixed = {"latitude": chosen.latitude, "lst": lst}
    if chosen.on_moon:
        return {"foreground": "galaxy-moon", "ionosphere": "none", "priors": fixed}
    priors = fixed | ionosphere_over(site, lst, season, activity)
    return {"foreground": "galaxy", "ionosphere": "full", "band": chosen.band, "priors": priors}
