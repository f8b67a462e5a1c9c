"""The Galaxy as a foreground: a map seen through a chromatic beam, from a site, along rays that the ionosphere bends.

A pixel's weight depends on it only through its zenith angle and a few harmonics of its azimuth, and is smooth in the
first. So the sky is summed once for each site and time, onto 32 zenith angles, and every other parameter is cheap.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from g21dash.checks import Array
from g21dash.parameters import Parameter, Range, Values
from g21dash.physics import ionosphere, sky
from g21dash.physics.beam import COSINE_WEIGHTS, COSINES, TO_SERIES, Beam, Dipole, Tabulated
from g21dash.physics.component import Foreground
from g21dash.physics.foregrounds import LINLOGS
from g21dash.physics.sites import DEFAULT_SITE, SITES
from g21dash.physics.sky import PIVOT_MHZ, SkyMap

REGIONS = 6
_POINTING = ("latitude", "lst", "lst_span", "azimuth")
_STEP_HOURS = 0.5  # between the times that are averaged
_MU = COSINES[:, None]

# fmt: off
_SITE = (
    Parameter("latitude", "<i>φ</i>", "°", "Latitude", "Latitude of the site, positive to the north.",
              DEFAULT_SITE.latitude, None, (-90.0, 90.0), (-90.0, 90.0),
              presets=tuple((name, site.latitude) for name, site in SITES.items() if not site.on_moon)),
    Parameter("lst", "LST", "h", "Sidereal time", "Local sidereal time: the Galactic centre passes at 17.8 h.",
              2.5, None, (0.0, 24.0), (-24.0, 48.0)),
    Parameter("lst_span", "Δ<i>t</i>", "h", "Averaged over", "Range of sidereal time that is averaged.",
              0.0, None, (0.0, 24.0), (0.0, 24.0)),
    Parameter("azimuth", "<i>φ</i><sub>0</sub>", "°", "Azimuth", "Direction of the antenna's axis, east of north.",
              0.0, None, (0.0, 180.0), (-360.0, 360.0)),
)
_SCALES = tuple(
    Parameter(f"sky{n}", f"<i>s</i><sub>{n}</sub>", "", f"Brightness {n}",
              f"Factor on region {n} of the map. The six are of equal area, from the steepest index to the flattest.",
              1.0, (0.7, 1.3), (0.0, 2.0), (0.0, 100.0))
    for n in range(1, REGIONS + 1)
)
_SHIFTS = tuple(
    Parameter(f"index{n}", f"Δ<i>β</i><sub>{n}</sub>", "", f"Index {n}",
              f"Change of the spectral index of region {n}, to first order.",
              0.0, (-0.2, 0.2), (-0.5, 0.5), (-3.0, 3.0))
    for n in range(1, REGIONS + 1)
)
# fmt: on


class Aperture:
    """A sky and a beam on one set of channels. Its methods take values of shape (1,) or (N, 1)."""

    def __init__(self, galaxy: "Galaxy", freq_mhz: Array) -> None:
        self._beam, self._on_moon = galaxy.beam, galaxy.on_moon
        self._nodes, self._spread = galaxy.beam.nodes(freq_mhz)
        self._falloff, self._log_x = (freq_mhz / PIVOT_MHZ) ** -2.5, np.log(self._nodes / PIVOT_MHZ)
        seen = galaxy.map_on(sky.grid())
        self._regions = np.array_split(np.argsort(seen.beta, kind="stable"), REGIONS)
        self._flattened = seen.t75_k[:, None] * np.exp((seen.beta[:, None] + 2.5) * self._log_x)
        self._sums = lru_cache(8)(self._sum_sky)

    def _sum_sky(self, latitude: float, lst: float, span: float, azimuth: float) -> tuple[Array, Array]:
        """The sky (K, harmonics × cosines, regions) and its area (harmonics × cosines,) that each beam term weights."""
        count = max(1, int(np.ceil(span / _STEP_HOURS)))
        bright: Any = 0
        area: Any = 0
        for time in lst + span * ((np.arange(count) + 0.5) / count - 0.5):
            north, east, up = sky.local_axes(latitude, time, self._on_moon) @ sky.grid()
            groups = [region[up[region] > 0] for region in self._regions]
            risen = np.concatenate(groups)
            harmonics = self._beam.harmonics(np.arctan2(east[risen], north[risen]) - np.radians(azimuth))
            terms = harmonics[:, None] * chebyshev.chebvander(2 * up[risen] - 1, len(COSINES) - 1).T
            pieces = np.split(terms, np.cumsum([len(group) for group in groups])[:-1], axis=-1)
            bright = bright + np.array(
                [piece @ self._flattened[group] for piece, group in zip(pieces, groups, strict=True)]
            )
            area = area + terms.sum(axis=-1)
        return (TO_SERIES.T @ bright).reshape(REGIONS, -1, len(self._nodes)).T.copy(), (area @ TO_SERIES).ravel()

    def _deep(self, values: Values) -> dict[str, Array]:
        return {p.name: values[p.name][..., None] for p in self._beam.parameters}

    def mean_sky(self, values: Values, frozen_mhz: float | None = None) -> Array:
        """The beam's weighted mean of the map in K. With `frozen_mhz`, the beam is that frequency's everywhere."""
        tec, share = (np.asarray(values.get(name, [0.0]))[..., None] for name in ("TEC", "D_share"))
        ratio = ionosphere.plasma_ratio(self._nodes, tec)
        lift, depth = ratio * ionosphere.lift(_MU), ionosphere.optical_depth(self._nodes, tec, share)
        ray = (1 + ratio * ionosphere.lift_slope(_MU)) * np.exp(-depth * ionosphere.slant(_MU + lift))
        beam_mhz = self._nodes if frozen_mhz is None else np.array([frozen_mhz])
        pattern = self._beam.pattern(_MU, lift, beam_mhz, self._deep(values))
        weights = np.concatenate([term * ray for term in pattern], axis=-2)
        scales, shifts = (
            np.concatenate(np.broadcast_arrays(*(values[p.name] for p in group)), axis=-1)
            for group in (_SCALES, _SHIFTS)
        )
        # First order in the index keeps the model linear. Otherwise its valley is too curved to sample.
        factors = scales[..., None, :] + shifts[..., None, :] * self._log_x[:, None]

        pointings = np.concatenate(np.broadcast_arrays(*(values[name] for name in _POINTING)), axis=-1)
        if pointings.ndim == 1:
            bright, area = self._sums(*pointings.tolist())
            regions = (weights.reshape(-1, *weights.shape[-2:]).transpose(2, 0, 1) @ bright).transpose(1, 0, 2)
            totals = area @ weights
        else:
            bright, area = map(np.array, zip(*(self._sums(*row) for row in pointings.tolist()), strict=True))
            weights = np.broadcast_to(weights, (len(area), *weights.shape[-2:]))
            regions, totals = np.einsum("njk,nkjr->nkr", weights, bright), np.einsum("nj,njk->nk", area, weights)
        mean = (np.sum(regions * factors, axis=-1) @ self._spread) / (totals @ self._spread) * self._falloff
        return mean if max(pointings.ndim, weights.ndim - 1, factors.ndim - 1) > 1 else mean[0]

    def _average(self, values: Values, quantity: Array) -> Array:
        """The beam's mean over the visible sky of a quantity (..., cosines, K), by quadrature and not from pixels."""
        weights = self._beam.pattern(_MU, 0.0, self._nodes, self._deep(values))[0]
        return (COSINE_WEIGHTS @ (weights * quantity) @ self._spread) / (COSINE_WEIGHTS @ weights @ self._spread)

    def gain(self, values: Values, tec: Array) -> Array:
        return 1 - self._average(
            values, ionosphere.plasma_ratio(self._nodes, tec[..., None]) * ionosphere.lift_slope(_MU)
        )

    def absorbed(self, values: Values, tec: Array) -> Array:
        depth = ionosphere.optical_depth(self._nodes, tec[..., None], values["D_share"][..., None])
        return self._average(values, -np.expm1(-depth * ionosphere.slant(_MU)))


@dataclass(frozen=True)
class Galaxy(Foreground):
    """The sky through a beam.

    Attributes
    ----------
    on_moon : bool
        Whether the site turns with the Moon.
    beam : Dipole or Tabulated
    t75_k, beta : tuple
        The user's own `SkyMap`; empty for our formula.
    """

    on_moon: bool = False
    beam: Beam = field(default_factory=Dipole)
    t75_k: tuple[float, ...] = field(default=(), repr=False)
    beta: tuple[float, ...] = field(default=(), repr=False)

    def with_inputs(self, sky_map: SkyMap | None = None, beam: Tabulated | None = None) -> "Galaxy":
        """The same with the user's own map or beam. A table takes the place of the dipole's parameters."""
        galaxy = (
            self
            if sky_map is None
            else replace(self, t75_k=tuple(sky_map.t75_k.tolist()), beta=tuple(sky_map.beta.tolist()))
        )
        if beam is None:
            return galaxy
        dropped = {p.name for p in self.beam.parameters}
        return replace(galaxy, beam=beam, parameters=tuple(p for p in self.parameters if p.name not in dropped))

    def map_on(self, directions: Array) -> SkyMap:
        """The map at equatorial unit vectors (3, N)."""
        return (
            SkyMap(np.array(self.t75_k), np.array(self.beta)).at(directions) if self.t75_k else sky.galaxy(directions)
        )

    def to_dict(self) -> dict[str, Any]:
        own = {"t75_k": list(self.t75_k), "beta": list(self.beta)} if self.t75_k else None
        table = (
            {"freq_mhz": list(self.beam.freq_mhz), "terms": list(self.beam.terms)}
            if isinstance(self.beam, Tabulated)
            else None
        )
        return super().to_dict() | {"sky_map": own, "beam": table}

    def restored(self, stored: Mapping[str, Any]) -> "Galaxy":
        own, table = stored["sky_map"], stored["beam"]
        sky_map = own and SkyMap(*(np.array(own[name], float).reshape(sky.grid().shape[1]) for name in SkyMap._fields))
        beam = table and Tabulated(*(tuple(map(float, table[name])) for name in ("freq_mhz", "terms")))
        return Foreground.restored(self.with_inputs(sky_map, beam), stored)  # type: ignore[return-value]

    @property
    def valid_mhz(self) -> Range:
        return self.beam.valid_mhz

    @property
    def series(self) -> Foreground:
        return next(series for series in LINLOGS if len(series.linear) == 5)

    def check(self, freq_mhz: Array, values: Values) -> None:
        self.beam.check(values)

    def check_priors(self, freq_mhz: Array) -> None:
        self.beam.check({p.name: np.linspace(*p.prior or (p.fiducial,) * 2, 100) for p in self.parameters})

    def prepare(self, freq_mhz: Array) -> Aperture:
        return Aperture(self, freq_mhz)

    def aperture(self, channels: Aperture) -> Aperture:
        return channels

    def temperature(self, channels: Aperture, values: Values) -> Array:
        return channels.mean_sky(values)


_LINEAR = tuple(p.name for p in (*_SCALES, *_SHIFTS, *Dipole.parameters))
GALAXY = Galaxy("galaxy", "Galaxy through a beam", (*_SITE, *Dipole.parameters, *_SCALES, *_SHIFTS), _LINEAR)
LUNAR_GALAXY = replace(GALAXY, name="galaxy-moon", title="Galaxy from the Moon", on_moon=True)
