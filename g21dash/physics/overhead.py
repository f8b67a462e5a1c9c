"""The sky and the beam over a site, as one lying there with their head to the north would see them.

Places are in degrees to the west and to the north of the zenith, so that the horizon is a circle of radius 90.
"""

from functools import lru_cache

import numpy as np
from scipy.ndimage import map_coordinates

from g21dash.checks import Array
from g21dash.parameters import Values
from g21dash.physics import sky
from g21dash.physics.forward import ForwardModel
from g21dash.physics.galaxy import Galaxy

HORIZON_DEG = 90.0
PIXELS_DEG = np.linspace(-HORIZON_DEG, HORIZON_DEG, 181)
_ZENITH_ANGLE = np.hypot(*np.meshgrid(PIXELS_DEG, PIXELS_DEG))
_RISEN = _ZENITH_ANGLE <= HORIZON_DEG
_WEST, _NORTH = (axis[_RISEN] for axis in np.meshgrid(PIXELS_DEG, PIXELS_DEG))
_LOCAL = sky.direction(np.degrees(np.arctan2(-_WEST, _NORTH)), 90 - _ZENITH_ANGLE[_RISEN])  # north, east, up


def galaxy_of(model: ForwardModel) -> Galaxy | None:
    """The model's foreground, if that is a map seen through a beam."""
    return model.parts.foreground if isinstance(model.parts.foreground, Galaxy) else None


def place(zenith_deg: Array, azimuth: Array) -> tuple[Array, Array]:
    """Degrees to the west and to the north, for an azimuth in radians east of north."""
    return -zenith_deg * np.sin(azimuth), zenith_deg * np.cos(azimuth)


@lru_cache(8)
def _chart(galaxy: Galaxy) -> tuple[Array, Array]:
    """The logarithm of the brightness at 75 MHz, and the index, at each degree of declination and right ascension."""
    ra, dec = np.meshgrid(np.arange(-180, 181), np.arange(-90, 91))
    t75_k, beta = galaxy.map_on(sky.direction(ra.ravel(), dec.ravel()))
    return np.log(t75_k).reshape(ra.shape), beta.reshape(ra.shape)


def visible_sky(galaxy: Galaxy, values: Values, freq_mhz: float) -> tuple[Array, tuple[float, float]]:
    """The map over a site, before the ionosphere and without the regions' adjustments.

    Returns
    -------
    temperature_k : ndarray, shape (north, west)
        On `PIXELS_DEG`, and NaN below the horizon.
    extremes_k : (float, float)
        The faintest and the brightest of the whole sky, risen or not.
    """
    level, beta = _chart(galaxy)
    log_k = level + beta * np.log(freq_mhz / sky.PIVOT_MHZ)
    x, y, z = sky.local_axes(values["latitude"], values["lst"], galaxy.on_moon).T @ _LOCAL
    rows, columns = 90 + np.degrees(np.arcsin(np.clip(z, -1, 1))), 180 + np.degrees(np.arctan2(y, x))
    image = np.full(_RISEN.shape, np.nan)
    image[_RISEN] = np.exp(map_coordinates(log_k, [rows, columns], order=1, mode="nearest"))
    return image, (float(np.exp(log_k.min())), float(np.exp(log_k.max())))


def galactic_centre(galaxy: Galaxy, values: Values) -> tuple[float, float]:
    """Its zenith angle in degrees, and its azimuth in radians."""
    north, east, up = sky.local_axes(values["latitude"], values["lst"], galaxy.on_moon) @ sky.TO_GALACTIC[0]
    return float(np.degrees(np.arccos(np.clip(up, -1, 1)))), float(np.arctan2(east, north))


def beam_pattern(galaxy: Galaxy, values: Values, freq_mhz: float) -> tuple[Array, Array, Array]:
    """Degrees to the west and to the north, and the beam's power over its peak, each (zenith angles, azimuths)."""
    zenith, azimuth, beam = np.linspace(0, HORIZON_DEG, 46)[:, None], np.linspace(0, 2 * np.pi, 73), galaxy.beam
    own = {p.name: np.full((1, 1), values[p.name], float) for p in beam.parameters}
    terms = np.hstack(beam.pattern(np.cos(np.radians(zenith)), 0.0, np.array([freq_mhz]), own))
    power = terms @ beam.harmonics(azimuth - np.radians(values["azimuth"]))
    return *place(zenith, azimuth), power / power.max()
