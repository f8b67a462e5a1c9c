"""F-layer refraction and D-layer absorption, seen by an achromatic cos² beam. TEC is in TECU."""

import math
from typing import Any

import numpy as np

from g21dash.checks import Array
from g21dash.physics.cosmology import LIGHT

EARTH_KM = 6378.0
F_HEIGHT_KM, F_THICKNESS_KM, D_HEIGHT_KM = 300.0, 200.0, 75.0
D_SHARE = 8e-4  # of the electron column
COLLISION_HZ = 1e7
TECU = 1e16  # electrons per m²
_PLASMA = 80.6164  # plasma frequency squared per electron density, Hz² m³

_BENDING = 2 * F_THICKNESS_KM / (3 * EARTH_KM) * (1 + F_HEIGHT_KM / EARTH_KM)
_CURVATURE = 2 * F_HEIGHT_KM / EARTH_KM
_GAIN = 6 * _BENDING * ((1 + 2 * _CURVATURE) / np.sqrt(_CURVATURE) - 2 * np.sqrt(1 + _CURVATURE))
_KNEE = 4.0864


def slant(cos_zenith: Any) -> Array:
    """Path through the D layer, relative to the vertical one."""
    return (1 + D_HEIGHT_KM / EARTH_KM) / np.sqrt(np.square(cos_zenith) + 2 * D_HEIGHT_KM / EARTH_KM)


_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_COSINES = (_NODES + 1) / 2
_BEAM = tuple(zip(slant(_COSINES), 1.5 * _WEIGHTS * _COSINES**2, strict=True))
# The same sum as a power series in τ, highest term first. Up to _THIN it is exact to 1e-12, and ten times as fast.
_SERIES = [-sum(weight * (-path) ** k for path, weight in _BEAM) / math.factorial(k) for k in range(22, 0, -1)]
_THIN = 0.6


def plasma_mhz(tec: Any) -> Array:
    return np.sqrt(_PLASMA * np.asarray(tec) * TECU / (1e3 * F_THICKNESS_KM)) / 1e6


def knee_mhz(tec: Any) -> Array:
    """The frequency below which low rays are reflected, which this model leaves out."""
    return _KNEE * plasma_mhz(tec)


def max_tec(freq_mhz: float) -> float:
    """The TEC at which the plasma frequency reaches `freq_mhz`, so that not even the zenith is seen."""
    return float((freq_mhz / plasma_mhz(1.0)) ** 2)


def _plasma_ratio(freq_mhz: Any, tec: Any) -> Array:
    return tec * (plasma_mhz(1.0) / freq_mhz) ** 2


def deviation(freq_mhz: Any, tec: Any, elevation_deg: Any = 0.0) -> Array:
    """Bending of a ray in radians (the paper's Eq. 6)."""
    elevation = np.radians(elevation_deg)
    return _BENDING * _plasma_ratio(freq_mhz, tec) * np.cos(elevation) * (np.sin(elevation) ** 2 + _CURVATURE) ** -1.5


def field_of_view_growth(freq_mhz: Any, tec: Any) -> Array:
    """The share by which refraction enlarges the visible sky. It cannot more than double."""
    return np.sin(np.minimum(deviation(freq_mhz, tec), np.pi / 2))


def refraction_gain(freq_mhz: Any, tec: Any) -> Array:
    """G in the paper's convention: the beam is stretched by the deviation and not renormalised."""
    return 1 + _GAIN * _plasma_ratio(freq_mhz, tec)


def optical_depth(freq_mhz: Any, tec: Any) -> Array:
    """Zenith optical depth of the D layer in power (Appleton-Hartree, no magnetic field)."""
    column = _PLASMA * D_SHARE * TECU * COLLISION_HZ / (LIGHT / 100)
    return tec * (column / ((1e6 * np.asarray(freq_mhz)) ** 2 + (COLLISION_HZ / (2 * np.pi)) ** 2))


def absorbed_fraction(freq_mhz: Any, tec: Any) -> Array:
    """A = 3 ∫ μ² (1 - exp(-τ s(μ))) dμ, by Gauss-Legendre quadrature."""
    depth = optical_depth(freq_mhz, tec)
    absorbed = np.zeros_like(depth)
    if np.max(np.abs(depth), initial=0) <= _THIN:
        for term in _SERIES:
            absorbed += term
            absorbed *= depth
    else:
        for path, weight in _BEAM:
            absorbed -= weight * np.expm1(-path * depth)
    return absorbed
