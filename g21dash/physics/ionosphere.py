"""F-layer refraction and D-layer absorption, seen by a cos² beam unless the foreground has its own. TEC is in TECU."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from g21dash import checks
from g21dash.checks import Array
from g21dash.parameters import Parameter, Values, within
from g21dash.physics.component import Effect, Stage
from g21dash.physics.cosmology import LIGHT

EARTH_KM = 6378.0
F_HEIGHT_KM, F_THICKNESS_KM, D_HEIGHT_KM = 300.0, 200.0, 75.0
DAY_SHARE = 8e-4  # of the electron column, in the D layer: the paper's value
NIGHT_SHARE = 6e-5  # the paper's 10⁸ electrons per m³ at night, over 30 km, at 5 TECU
COLLISION_HZ = 1e7
TECU = 1e16  # electrons per m²
_PLASMA = 80.6164  # plasma frequency squared per electron density, Hz² m³

_BENDING = 2 * F_THICKNESS_KM / (3 * EARTH_KM) * (1 + F_HEIGHT_KM / EARTH_KM)
_CURVATURE = 2 * F_HEIGHT_KM / EARTH_KM
_GAIN = 6 * _BENDING * ((1 + 2 * _CURVATURE) / np.sqrt(_CURVATURE) - 2 * np.sqrt(1 + _CURVATURE))
_KNEE = 4.0864

# fmt: off
_PARAMETERS = (
    Parameter("TEC", "TEC", "TECU", "Electrons",
              "Column of free electrons overhead (1 TECU is 10¹⁶ per m²), which refracts and absorbs.",
              10.0, within(10.0, 0.01), (0.0, 100.0), (0.0, 1000.0)),
    Parameter("T_e", "<i>T</i><sub>e</sub>", "K", "Electron temp.",
              "Temperature of the absorbing D layer, and so of its glow.",
              800.0, within(800.0, 0.01), (100.0, 3000.0), (0.0, 1e5)),
    Parameter("TEC_rms", "σ<sub>TEC</sub>", "TECU", "TEC variation",
              "Standard deviation of TEC during the observation, whose spectra are averaged.",
              0.0, None, (0.0, 20.0), (0.0, 100.0)),
    Parameter("D_share", "<i>f</i><sub>D</sub>", "", "D-layer share",
              "Share of the electron column in the absorbing D layer, which fades at night.",
              DAY_SHARE, None, (1e-6, 3e-3), (0.0, 1.0), log=True,
              presets=(("day", DAY_SHARE), ("night", NIGHT_SHARE))),
)
# fmt: on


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


def plasma_ratio(freq_mhz: Any, tec: Any) -> Array:
    return tec * (plasma_mhz(1.0) / freq_mhz) ** 2


def lift(cos_zenith: Array) -> Array:
    """How far refraction raises the cosine of a zenith angle, for each unit of `plasma_ratio`."""
    return _BENDING * (1 - cos_zenith**2) * (cos_zenith**2 + _CURVATURE) ** -1.5


def lift_slope(cos_zenith: Array) -> Array:
    """The derivative of `lift`."""
    return -_BENDING * cos_zenith * (3 + 2 * _CURVATURE - cos_zenith**2) * (cos_zenith**2 + _CURVATURE) ** -2.5


def deviation(freq_mhz: Any, tec: Any, elevation_deg: Any = 0.0) -> Array:
    """Bending of a ray in radians (the paper's Eq. 6)."""
    elevation = np.radians(elevation_deg)
    return _BENDING * plasma_ratio(freq_mhz, tec) * np.cos(elevation) * (np.sin(elevation) ** 2 + _CURVATURE) ** -1.5


def field_of_view_growth(freq_mhz: Any, tec: Any) -> Array:
    """The share by which refraction enlarges the visible sky. It cannot more than double."""
    return np.sin(np.minimum(deviation(freq_mhz, tec), np.pi / 2))


def refraction_gain(freq_mhz: Any, tec: Any) -> Array:
    """G in the paper's convention: the beam is stretched by the deviation and not renormalised."""
    return 1 + _GAIN * plasma_ratio(freq_mhz, tec)


def optical_depth(freq_mhz: Any, tec: Any, d_share: Any = DAY_SHARE) -> Array:
    """Zenith optical depth of the D layer in power (Appleton-Hartree, no magnetic field)."""
    column = _PLASMA * TECU * COLLISION_HZ / (LIGHT / 100)
    return tec * d_share * (column / ((1e6 * np.asarray(freq_mhz)) ** 2 + (COLLISION_HZ / (2 * np.pi)) ** 2))


def absorbed_fraction(freq_mhz: Any, tec: Any, d_share: Any = DAY_SHARE) -> Array:
    """A = 3 ∫ μ² (1 - exp(-τ s(μ))) dμ, by Gauss-Legendre quadrature."""
    depth = optical_depth(freq_mhz, tec, d_share)
    absorbed = np.zeros_like(depth)
    if np.max(np.abs(depth), initial=0) <= _THIN:
        for term in _SERIES:
            absorbed += term
            absorbed *= depth
    else:
        for path, weight in _BEAM:
            absorbed -= weight * np.expm1(-path * depth)
    return absorbed


class CosineSquared(NamedTuple):
    """The paper's aperture: an achromatic beam on a uniform sky."""

    freq_mhz: Array

    def gain(self, values: Values, tec: Array) -> Array:
        return refraction_gain(self.freq_mhz, tec)

    def absorbed(self, values: Values, tec: Array) -> Array:
        return absorbed_fraction(self.freq_mhz, tec, values["D_share"])


@dataclass(frozen=True)
class Refraction(Effect):
    """The F layer alone. Its `channels` are an aperture: `CosineSquared`, or the foreground's own.

    Attributes
    ----------
    conserve_brightness : bool
        Set the gain to 1, as for lossless refraction of an isotropic sky.
    """

    conserve_brightness: bool = False

    settings = ("conserve_brightness",)
    tracked = "TEC"

    def check(self, freq_mhz: Array, values: Values) -> None:
        most = np.floor(max_tec(freq_mhz[0]))
        checks.numbers("TEC", values["TEC"], 0, most, "TECU (more would make the lowest channel opaque)")
        if np.any(values.get("TEC_rms", 0) > values["TEC"]):
            raise ValueError(f"TEC_rms = {np.max(values['TEC_rms']):g} is not allowed: it cannot exceed TEC")

    def check_priors(self, freq_mhz: Array) -> None:
        ranges = {p.name: np.array(p.prior or [p.fiducial]) for p in self.parameters}
        self.check(freq_mhz, ranges | {"TEC_rms": np.max(ranges.get("TEC_rms", 0))})

    def prepare(self, freq_mhz: Array) -> CosineSquared:
        return CosineSquared(freq_mhz)

    def gain(self, aperture: Any, values: Values, tec: Array) -> Array:
        return np.ones(1) if self.conserve_brightness else aperture.gain(values, tec)

    def stages(self, channels: Any, values: Values) -> list[Stage]:
        return [Stage("refraction", self.gain(channels, values, values["TEC"]))]


class FullIonosphere(Refraction):
    """T G (1 - A) + A T_e: the paper's Eq. 9, with its bracket repaired.

    A varying TEC is averaged over TEC ± TEC_rms, which is exact to second order for any distribution.
    """

    def stages(self, channels: Any, values: Values) -> list[Stage]:
        tec, swing = values["TEC"], values["TEC_rms"]
        gain = self.gain(channels, values, tec)
        if swing.any():
            sides = [
                (self.gain(channels, values, side), channels.absorbed(values, side))
                for side in (tec - swing, tec + swing)
            ]
            lost = sum(side_gain * side_absorbed for side_gain, side_absorbed in sides) / (2 * gain)
            absorbed = sum(side_absorbed for _, side_absorbed in sides) / 2
        else:
            lost = absorbed = channels.absorbed(values, tec)
        return [
            Stage("refraction", gain),
            Stage("absorption", 1 - lost),
            Stage("emission", offset=absorbed * values["T_e"]),
        ]


_TEC = next(p for p in _PARAMETERS if p.name == "TEC")
REFRACTION = Refraction("refraction", "Refraction", (replace(_TEC, prior=None),), linear=("TEC",))
FULL = FullIonosphere("full", "Full", _PARAMETERS, linear=("TEC", "T_e", "D_share"))
