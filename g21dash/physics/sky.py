"""Maps of the radio sky: T = t75 (ν / 75 MHz)^beta in each pixel, without the CMB.

Every map lives on one grid: HEALPix's (Górski et al. 2005) at nside 16, in RING order and equatorial coordinates.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from g21dash import checks
from g21dash.checks import Array

NSIDE = 16
MAX_PIXELS = 12 * 1024**2
PIVOT_MHZ = 75.0

TO_GALACTIC = np.array(
    [
        [-0.0548755604, -0.8734370902, -0.4838350155],
        [0.4941094279, -0.4448296300, 0.7469822445],
        [-0.8676661490, -0.1980763734, 0.4559837762],
    ]
)
_OBLIQUITY = np.radians(23.4393)
TO_ECLIPTIC = np.array(
    [[1, 0, 0], [0, np.cos(_OBLIQUITY), np.sin(_OBLIQUITY)], [0, -np.sin(_OBLIQUITY), np.cos(_OBLIQUITY)]]
)

# Our Galaxy, fitted to GSM2016 (Zheng et al. 2017, MNRAS 464, 3486): a floor in K, and elliptical patches, each with
# its height in K, its Galactic longitude and latitude, and its widths along them in degrees.
_FLOOR_K = 300.0
# fmt: off
_PATCHES = (
    (8863, -4.4, 0.0, 37.7, 6.2), (3322, -1.2, 0.9, 44.2, 35.6), (1134, -150.7, -5.3, 33.4, 12.6),
    (1202, 137.1, -0.2, 54.2, 50.0), (878, -99.1, 4.9, 9.4, 13.4), (-600, 10.0, 29.6, 15.9, 9.9),
    (4618, 112.3, -2.1, 3.0, 2.9), (1649, 29.6, 30.2, 7.9, 24.0), (1403, 116.7, 6.2, 42.9, 14.1),
    (-600, -62.4, -3.5, 10.4, 16.7), (742, -32.8, 72.5, 20.0, 14.6), (2913, 79.1, 3.6, 4.6, 3.4),
    (1239, -49.0, 20.3, 4.8, 6.5), (-600, 123.4, 23.5, 13.2, 8.8), (487, 157.9, -47.2, 10.1, 15.7),
    (-378, -174.0, 46.0, 14.4, 9.0), (-600, 22.3, -24.1, 9.1, 18.9), (810, 57.6, -81.6, 32.9, 14.3),
    (3345, -96.0, -2.6, 3.0, 3.2), (-468, 61.7, -39.9, 4.1, 8.5),
)
_INDEX = (-2.5619, 0.0002, -0.0726, 0.1557, 0.0061, 0.0056, -0.0032, -0.0161, 0.0303, 0.0033, 0.0106, 0.0945)
# fmt: on


class SkyMap(NamedTuple):
    """The brightness at 75 MHz in K, and the spectral index, of each pixel."""

    t75_k: Array
    beta: Array

    @classmethod
    def from_pixels(cls, directions: Array, t75_k: Any, beta: Any) -> "SkyMap":
        """Average pixels of equal area, at equatorial unit vectors (3, N), onto the grid."""
        from scipy.spatial import KDTree

        bright = checks.numbers("The map's t75_k", t75_k, 1e-3, 1e9, "K")
        index = checks.numbers("The map's beta", beta, -6, 3)
        if not directions.shape[1:] == bright.shape == index.shape:
            raise ValueError("The map is not allowed: give one direction, brightness and index for each pixel")
        nearest = KDTree(grid().T).query(directions.T)[1]
        counts = np.bincount(nearest, minlength=grid().shape[1])
        if not counts.all():  # a coarser or turned grid leaves some of ours empty, so each takes its nearest
            gaps, nearest = KDTree(directions.T).query(grid().T)
            if gaps.max() > np.radians(12):
                raise ValueError("The map is not allowed: it must cover the whole sky, in pixels of at most 15°")
            return cls(bright[nearest], index[nearest])
        total = np.bincount(nearest, bright)
        return cls(total / counts, np.bincount(nearest, bright * index) / total)

    @classmethod
    def from_healpix(cls, freq_mhz: Any, maps_k: Any, galactic: bool = True) -> "SkyMap":
        """A map from HEALPix arrays, such as pygdsm's.

        Parameters
        ----------
        freq_mhz : array_like, shape (M,)
            Two or more frequencies. One power law is fitted through them in each pixel.
        maps_k : array_like, shape (M, 12 nside²)
            In RING order, without the CMB.
        galactic : bool
            Whether they are in Galactic coordinates, as pygdsm's are, or else equatorial.
        """
        freq = checks.numbers("The maps' frequency", freq_mhz, 0.1, 1e5, "MHz")
        maps = checks.numbers("A map's temperature", maps_k, 1e-6, 1e12, "K")
        nside = round((maps.shape[-1] / 12) ** 0.5) if maps.ndim == 2 else 0
        if maps.shape != (freq.size, 12 * nside**2) or np.unique(freq).size < 2 or maps.shape[1] > MAX_PIXELS:
            raise ValueError("The maps are not allowed: give a HEALPix map, to nside 1024, at two or more frequencies")
        beta, level = np.polyfit(np.log(freq / PIVOT_MHZ), np.log(maps), 1)
        return cls.from_pixels(TO_GALACTIC.T @ pixels(nside) if galactic else pixels(nside), np.exp(level), beta)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "SkyMap":
        """A map from `ra_deg`, `dec_deg`, `t75_k` and `beta`; or from `freq_mhz` and Galactic HEALPix `maps_k`."""
        if {"freq_mhz", "maps_k"} <= set(arrays):
            return cls.from_healpix(arrays["freq_mhz"], arrays["maps_k"])
        if missing := [name for name in ("ra_deg", "dec_deg", "t75_k", "beta") if name not in arrays]:
            raise ValueError(f"The map has no {', '.join(missing)}: give those, or else freq_mhz and HEALPix maps_k")
        ra, dec = (
            checks.numbers("ra_deg", arrays["ra_deg"], -360, 360),
            checks.numbers("dec_deg", arrays["dec_deg"], -90, 90),
        )
        if ra.ndim != 1 or ra.shape != dec.shape or not ra.size:
            raise ValueError("The map is not allowed: give ra_deg and dec_deg as two lists of one length")
        return cls.from_pixels(direction(ra, dec), arrays["t75_k"], arrays["beta"])

    def at(self, directions: Array) -> "SkyMap":
        """The nearest pixels' values, at equatorial unit vectors (3, N)."""
        from scipy.spatial import KDTree

        nearest = KDTree(grid().T).query(directions.T)[1]
        return SkyMap(self.t75_k[nearest], self.beta[nearest])


def direction(longitude_deg: Any, latitude_deg: Any) -> Array:
    """Unit vectors, with the axis of their three components first."""
    lon, lat = np.radians(longitude_deg), np.radians(latitude_deg)
    return np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def pixels(nside: int) -> Array:
    """Unit vectors (3, 12 nside²) to the centres of HEALPix's pixels, in RING order."""
    ring = np.arange(1, 4 * nside)
    from_pole = np.minimum(ring, 4 * nside - ring)
    polar, counts = from_pole < nside, 4 * np.minimum(from_pole, nside)
    z = np.where(polar, np.sign(2 * nside - ring) * (1 - from_pole**2 / (3 * nside**2)), (2 - ring / nside) * 2 / 3)
    shift = np.where(polar | ((ring - nside) % 2 == 0), 0.5, 0)
    place = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts) + np.repeat(shift, counts)
    return direction(360 * place / np.repeat(counts, counts), np.degrees(np.arcsin(np.repeat(z, counts))))


@cache
def grid() -> Array:
    return pixels(NSIDE)


def galaxy(directions: Array) -> SkyMap:
    """Our own formula, at equatorial unit vectors (3, N)."""
    x, y, z = TO_GALACTIC @ directions
    longitude, latitude = np.arctan2(y, x), np.arcsin(np.clip(z, -1, 1))
    bright = np.full_like(z, _FLOOR_K)
    for height, *angles in _PATCHES:
        lon, lat, along, across = np.radians(angles)
        chord = 2 * np.sin((longitude - lon) / 2) * np.cos(latitude)
        bright += height * np.exp(-((chord / along) ** 2 + ((latitude - lat) / across) ** 2) / 2)
    plane = np.exp(-((z / 0.1) ** 2))
    terms = [np.ones_like(z), np.log(bright / 2000), np.abs(z), plane, x, y, z, x * y, x * z, y * z, x * x, plane * x]
    return SkyMap(bright, np.array(_INDEX) @ terms)


def local_axes(latitude_deg: float, lst_h: float, on_moon: bool = False) -> Array:
    """Rows that turn an equatorial unit vector into its parts to the north, to the east and overhead.

    The Moon's axis is taken as the ecliptic's.
    """
    up, north = direction(15 * lst_h, latitude_deg), direction(15 * lst_h, latitude_deg + 90)
    axes = np.array([north, direction(15 * lst_h + 90, 0), up])
    return axes @ TO_ECLIPTIC if on_moon else axes
