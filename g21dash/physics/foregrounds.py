"""Foregrounds that are a sum of smooth terms: in log temperature as in the paper, or in temperature as for EDGES."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial.polynomial import polyvander

from g21dash.checks import Array
from g21dash.parameters import Parameter, Values, within
from g21dash.physics.component import Foreground

LOG_PIVOT_MHZ, LINEAR_PIVOT_MHZ = 80.0, 75.0
TERMS = range(3, 10)

# fmt: off
_PAPER = (
    Parameter("a0", "<i>a</i><sub>0</sub>", "log₁₀ K", "Brightness",
              "Logarithm of the foreground's temperature at 80 MHz.",
              3.3094, within(3.3094, 0.15), (2.0, 4.5), (-3.0, 7.0)),
    Parameter("a1", "<i>a</i><sub>1</sub>", "", "Spectral index",
              "Slope of the foreground in log temperature against log frequency.",
              -2.42096, within(-2.42096, 0.10), (-3.5, -1.5), (-6.0, 2.0)),
    Parameter("a2", "<i>a</i><sub>2</sub>", "", "Curvature",
              "Quadratic term, which bends the foreground's power law.",
              -0.08062, within(-0.08062, 0.01), (-0.5, 0.5), (-5.0, 5.0)),
    Parameter("a3", "<i>a</i><sub>3</sub>", "", "Cubic term",
              "Cubic term, which bends the two ends of the band in opposite directions.",
              0.02898, within(0.02898, 0.01), (-0.5, 0.5), (-5.0, 5.0)),
)
# fmt: on


def _log_term(n: int) -> Parameter:
    words = f"Term {n}", f"Coefficient of power {n} of log frequency, which the paper leaves out."
    return Parameter(f"a{n}", f"<i>a</i><sub>{n}</sub>", "", *words, 0.0, (-0.01, 0.01), (-0.5, 0.5), (-1e4, 1e4))


def _series_term(letter: str, n: int, power: tuple[float, int], fiducial: float) -> Parameter:
    shape = f"x^{power[0]:g}" + {0: "", 1: " ln x"}.get(power[1], f" (ln x)^{power[1]}")
    words = f"Term {n}", f"Coefficient of {shape}, with x = ν / 75 MHz."
    ranges = ((-2000.0, 2000.0), (-5000.0, 5000.0)) if n else ((500.0, 6000.0), (0.0, 10_000.0))
    return Parameter(f"{letter}{n}", f"<i>{letter}</i><sub>{n}</sub>", "K", *words, fiducial, *ranges)


class LogPolynomial(Foreground):
    """log10 T = Σ a_n log10(ν / 80 MHz)^n: the paper's Eq. 5, which has four terms."""

    def prepare(self, freq_mhz: Array) -> Array:
        return np.log10(freq_mhz / LOG_PIVOT_MHZ)

    def temperature(self, channels: Array, values: Values) -> Array:
        *lower, highest = (values[name] for name in self.linear)
        total = highest
        for coefficient in reversed(lower):
            total = coefficient + channels * total
        return self.unstraightened(total)

    def basis(self, freq_mhz: Array) -> Array:
        return np.asarray(polyvander(self.prepare(freq_mhz), len(self.linear) - 1), float)

    def straightened(self, temperature_k: Array) -> Array:
        return np.log10(temperature_k)

    def unstraightened(self, straightened: Array) -> Array:
        return np.exp(np.log(10) * straightened)

    def stretch(self, temperature_k: Array) -> Array:
        return np.log(10) * temperature_k

    def extended(self) -> "LogPolynomial":
        term = _log_term(len(self.linear))
        return replace(self, parameters=(*self.parameters, term), linear=(*self.linear, term.name))


class LinearForeground(Foreground):
    """A sum of fixed shapes in temperature."""

    def prepare(self, freq_mhz: Array) -> Array:
        return self.basis(freq_mhz).T.copy()

    def temperature(self, channels: Array, values: Values) -> Array:
        return np.concatenate(np.broadcast_arrays(*(values[name] for name in self.linear)), axis=-1) @ channels


@dataclass(frozen=True)
class PowerSeries(LinearForeground):
    """T = Σ c_n x^p (ln x)^q with x = ν / 75 MHz, and (p, q) from `powers` (Bowman et al. 2018, Nature 555, 67)."""

    powers: tuple[tuple[float, int], ...] = ()

    def basis(self, freq_mhz: Array) -> Array:
        x, (p, q) = freq_mhz[:, None] / LINEAR_PIVOT_MHZ, np.transpose(self.powers)
        return x**p * np.log(x) ** q

    def extended(self) -> "PowerSeries":
        """The next term of a polynomial in x, or else the last term times ln x."""
        p, q = self.powers[-1]
        powers = (*self.powers, (p, q + 1) if any(logs for _, logs in self.powers) else (p + 1, 0))
        term = _series_term(self.linear[0].rstrip("0"), len(self.powers), powers[-1], 0.0)
        return replace(self, parameters=(*self.parameters, term), linear=(*self.linear, term.name), powers=powers)


class Edges(PowerSeries):
    """`Bounded` to first order, with b3 = -b0 tau_ion and b4 = tau_ion T_ion, but with no bounds."""

    def unphysical(self, values: Values) -> dict[str, Array]:
        with np.errstate(divide="ignore", invalid="ignore"):
            depth = -values["b3"] / values["b0"]
            return {
                "a negative optical depth of the ionosphere (b3 > 0)": depth < 0,
                "an optical depth of the ionosphere above 0.1 at 75 MHz": depth > 0.1,
                "an electron temperature outside 200 to 2,000 K": np.abs(values["b4"] / depth - 1100) > 900,
                "a spectral index outside -3.2 to -2": np.abs(values["b1"] / values["b0"] + 0.1) > 0.6,
            }


class Bounded(Foreground):
    """A curved power law behind an absorbing, glowing layer, whose priors keep every term physical.

    T = T75 x^(beta + gamma ln x) e^-τ + T_ion (1 - e^-τ), with x = ν / 75 MHz and τ = tau_ion / x².
    """

    @property
    def series(self) -> Foreground:
        return EDGES

    def temperature(self, channels: Array, values: Values) -> Array:
        x = channels / LINEAR_PIVOT_MHZ
        passed = np.exp(-values["tau_ion"] / x**2)
        galaxy = values["T75"] * np.exp(np.log(x) * (values["beta"] + values["gamma"] * np.log(x)))
        return galaxy * passed + values["T_ion"] * (1 - passed)


def _log_polynomial(terms: int) -> LogPolynomial:
    parameters = (*_PAPER[:terms], *map(_log_term, range(len(_PAPER), terms)))
    return LogPolynomial(f"logpoly{terms}", f"Log polynomial, {terms}", parameters, tuple(p.name for p in parameters))


def _series(
    name: str,
    title: str,
    letter: str,
    powers: list[tuple[float, int]],
    *fiducial: float,
    kind: type[PowerSeries] = PowerSeries,
) -> PowerSeries:
    """A series whose leading terms, `fiducial`, resemble the paper's foreground."""
    values = dict(enumerate(fiducial))
    parameters = tuple(_series_term(letter, n, power, values.get(n, 0.0)) for n, power in enumerate(powers))
    return kind(name, title, parameters, tuple(p.name for p in parameters), tuple(powers))


LOG_POLYNOMIALS = [_log_polynomial(terms) for terms in TERMS]
EDGES = _series(
    "edges5", "EDGES, 5", "b", [(-2.5, 0), (-2.5, 1), (-2.5, 2), (-4.5, 0), (-2.0, 0)], 2380.0, 200.0, -75.0, kind=Edges
)
LINLOGS = [
    _series(f"linlog{terms}", f"Linlog, {terms}", "c", [(-2.5, n) for n in range(terms)], 2380.0, 200.0, -75.0)
    for terms in TERMS
]
POLYNOMIALS = [
    _series(f"poly{terms}", f"Polynomial, {terms}", "p", [(n - 2.5, 0) for n in range(terms)], 2100.0, 360.0, -80.0)
    for terms in TERMS
]
# fmt: off
_BOUNDED = (
    Parameter("T75", "<i>T</i><sub>75</sub>", "K", "Brightness", "Temperature of the Galaxy at 75 MHz.",
              2380.0, (300.0, 20_000.0), (100.0, 20_000.0), (0.0, 1e9)),
    Parameter("beta", "<i>β</i>", "", "Spectral index", "Spectral index of the Galaxy at 75 MHz.",
              -2.5, (-3.2, -2.0), (-3.5, -1.5), (-6.0, 2.0)),
    Parameter("gamma", "<i>γ</i>", "", "Curvature", "Change of the spectral index with ln ν, halved.",
              -0.03, (-0.2, 0.2), (-0.5, 0.5), (-5.0, 5.0)),
    Parameter("tau_ion", "<i>τ</i><sub>ion</sub>", "", "Optical depth", "Optical depth of the ionosphere at 75 MHz.",
              0.01, (0.0, 0.1), (0.0, 0.3), (0.0, 10.0)),
    Parameter("T_ion", "<i>T</i><sub>ion</sub>", "K", "Layer's temp.", "Temperature of the layer that absorbs.",
              800.0, (200.0, 2000.0), (0.0, 3000.0), (0.0, 1e5)),
)
# fmt: on
BOUNDED = Bounded("physical5", "Bounded physical, 5", _BOUNDED, tuple(p.name for p in _BOUNDED))
