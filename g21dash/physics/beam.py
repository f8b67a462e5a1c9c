"""Antenna beams in power, as sums of harmonics in azimuth: B = Σ b_k(μ, ν) c_k(azimuth). μ is cos(zenith angle)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev, legendre

from g21dash import checks
from g21dash.checks import Array
from g21dash.parameters import Parameter, Range, Values
from g21dash.physics.cosmology import LIGHT
from g21dash.physics.sky import PIVOT_MHZ

_NODES, _WEIGHTS = legendre.leggauss(32)
COSINES, COSINE_WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2
TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1))  # from values at COSINES to Chebyshev terms
_ORDER = 6  # the highest harmonic that is kept of a table
MAX_FREQUENCIES = 128

# fmt: off
_DIPOLE = (
    Parameter("height", "<i>h</i>", "m", "Height",
              "Height of the dipole over its ground plane. A higher one changes more with frequency.",
              0.85, None, (0.0, 2.0), (0.0, 2.0)),
    Parameter("dipole", "<i>e</i>", "", "Dipole", "How oval the beam is: 0 is round, and 1 a short dipole's.",
              1.0, None, (0.0, 1.0), (0.0, 1.2)),
    Parameter("taper", "<i>w</i><sub>B</sub>", "°", "Taper",
              "Full width at 75 MHz of a Gaussian taper, which narrows as 1/ν. 0 means none.",
              0.0, None, (0.0, 180.0), (0.0, 1000.0)),
)
# fmt: on


@dataclass(frozen=True)
class Dipole:
    """A short horizontal dipole over an endless conductor, with an optional taper. It flatters a real antenna.

    B = [sin(k h μ) / k h]² [1 - e (1 - μ²) cos²φ] exp(-8 ln 2 x² (1 - μ) / w²), with x = ν / 75 MHz.
    """

    parameters = _DIPOLE
    valid_mhz = (10.0, 250.0)

    def check(self, values: Values) -> None:
        if np.any((values["taper"] > 0) & (values["taper"] < 30)):
            raise ValueError("This taper is not allowed: give 0 for none, or 30° or more, which the map resolves")

    def nodes(self, freq_mhz: Array) -> tuple[Array, Array]:
        """The frequencies (K,) at which to sum over the sky, and the matrix (K, F) that interpolates such sums."""
        low, high = np.log(freq_mhz[[0, -1]])
        count = max(12, 8 + int(np.ceil(9 * (high - low))), int(np.ceil((freq_mhz[-1] - freq_mhz[0]) / 7.5)))
        points = chebyshev.chebpts1(count)
        channels = chebyshev.chebvander(2 * (np.log(freq_mhz) - low) / (high - low) - 1, count - 1)
        spread = np.linalg.solve(chebyshev.chebvander(points, count - 1).T, channels.T).astype(float)
        return np.exp(low + (points + 1) / 2 * (high - low)), spread

    def harmonics(self, azimuth: Array) -> Array:
        """Each c_k at angles in radians from the antenna's axis. The first is 1, and the others average to 0."""
        return np.array([np.ones_like(azimuth), np.cos(2 * azimuth)])

    def pattern(self, cosines: Array, lift: Any, freq_mhz: Array, values: Values) -> list[Array]:
        """Each b_k at `cosines` (J, 1) raised by `lift`, and at `freq_mhz` (K,). `values` have shape (..., 1, 1)."""
        mu = cosines + lift
        phase = np.maximum(values["height"], 1e-9) * (2e8 * np.pi / LIGHT * freq_mhz)
        round_part = (np.sin(phase * mu) / phase) ** 2
        if values["taper"].any():
            width = np.radians(np.where(values["taper"] > 0, values["taper"], np.inf))
            round_part = round_part * np.exp(-8 * np.log(2) * (freq_mhz / PIVOT_MHZ / width) ** 2 * (1 - mu))
        oval = round_part * (1 - mu * mu) * (-values["dipole"] / 2)
        return [round_part + oval, oval]


@dataclass(frozen=True)
class Tabulated:
    """A simulated or measured beam, kept as its first six harmonics at `COSINES` and at its own frequencies."""

    freq_mhz: tuple[float, ...] = field(repr=False)
    terms: tuple[float, ...] = field(repr=False)

    parameters = ()

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Tabulated":
        """A beam from `gain`, in linear power, on the grid of `freq_mhz`, `elevation_deg` and `azimuth_deg`.

        The azimuth runs from the antenna's axis towards the east. Elevations below the horizon are left out.
        """
        from scipy.interpolate import CubicSpline

        if missing := [name for name in ("freq_mhz", "elevation_deg", "azimuth_deg", "gain") if name not in arrays]:
            raise ValueError(f"The beam has no {', '.join(missing)}: give gain on a grid of the other three")
        freq = checks.numbers("The beam's freq_mhz", arrays["freq_mhz"], 1, 1000, "MHz")
        elevation = checks.numbers("The beam's elevation_deg", arrays["elevation_deg"], -90, 90)
        azimuth = checks.numbers("The beam's azimuth_deg", arrays["azimuth_deg"], -360, 360)
        gain = checks.numbers("The beam's gain", arrays["gain"], 0, 1e12, "(linear power, not dB)")
        if gain.shape != (*freq.shape, *elevation.shape, *azimuth.shape) or gain.ndim != 3:
            raise ValueError(f"A gain of shape {gain.shape} is not allowed: give (frequencies, elevations, azimuths)")
        (freq, rows), (elevation, columns) = (np.unique(axis, return_index=True) for axis in (freq, elevation))
        checks.whole("The number of the beam's frequencies", freq.size, 4, MAX_FREQUENCIES)
        azimuth, layers = np.unique(azimuth % 360, return_index=True)
        if elevation[0] > 5 or elevation[-1] < 85 or np.diff(np.r_[azimuth, azimuth[0] + 360]).max() > 25:
            raise ValueError(
                "The beam is not allowed: it must reach from 5° to 85° of elevation, at least every 25° of azimuth"
            )
        upright = CubicSpline(elevation, gain[np.ix_(rows, columns, layers)], axis=1)(np.degrees(np.arcsin(COSINES)))
        terms = upright @ np.linalg.pinv(cls((), ()).harmonics(np.radians(azimuth)))
        totals = terms[..., 0] @ COSINE_WEIGHTS
        if not (totals > 0).all():
            raise ValueError("The beam is not allowed: at some frequency it has no gain above the horizon")
        return cls(tuple(freq.tolist()), tuple((terms / totals[:, None, None]).round(8).ravel().tolist()))

    @property
    def valid_mhz(self) -> Range:
        return self.freq_mhz[0], self.freq_mhz[-1]

    def check(self, values: Values) -> None:
        """A table has no parameters."""

    def nodes(self, freq_mhz: Array) -> tuple[Array, Array]:
        from scipy.interpolate import CubicSpline

        return np.array(self.freq_mhz), CubicSpline(self.freq_mhz, np.eye(len(self.freq_mhz)))(freq_mhz).T

    def harmonics(self, azimuth: Array) -> Array:
        waves = (wave(order * azimuth) for order in range(1, _ORDER + 1) for wave in (np.cos, np.sin))
        return np.array([np.ones_like(azimuth), *waves])

    @cached_property
    def _series(self) -> Array:
        """Chebyshev terms in μ, by harmonic and frequency."""
        return np.einsum("tj,fjk->tkf", TO_SERIES, np.reshape(self.terms, (len(self.freq_mhz), len(COSINES), -1)))

    def pattern(self, cosines: Array, lift: Any, freq_mhz: Array, values: Values) -> list[Array]:
        """As `Dipole.pattern`, to first order in `lift`."""
        series = self._series
        if not np.array_equal(freq_mhz, self.freq_mhz):
            series = series @ self.nodes(freq_mhz)[1]
        powers = chebyshev.chebvander(2 * cosines[:, 0] - 1, len(series) - 1)
        level, slope = (
            np.tensordot(powers, series, 1),
            np.tensordot(powers[:, :-1], chebyshev.chebder(series, scl=2), 1),
        )
        return [level[:, k] + lift * slope[:, k] for k in range(series.shape[1])]


Beam = Dipole | Tabulated
