"""The forward model: from parameters to the spectrum that an antenna records."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from g21dash import checks
from g21dash.checks import Array
from g21dash.parameters import FOREGROUND, HOURS, IONOSPHERE, Parameter, Range, Values, check_hours
from g21dash.physics import cosmology, foreground, ionosphere, noise
from g21dash.physics.brightness import History
from g21dash.physics.physical import PhysicalSignal
from g21dash.physics.tanh import TanhSignal

_FAMILIES = {"1": "tanh", "2": "physical"}
_EFFECTS = {"a": "signal only", "b": "+ foreground", "c": "+ refraction", "d": "+ full ionosphere"}
CASES = {n + letter: f"{family}, {effect}" for n, family in _FAMILIES.items() for letter, effect in _EFFECTS.items()}
CHANNELS = 1024
CHANNEL_LIMITS = (16, 200_000)
_BLOCK = 16_384  # values computed at a time: few enough to stay in the processor's cache


def paper_band(case: str) -> Range:
    """The band of a case in MHz: z = 40 to 6 for the tanh signal, z = 50 to 6 for the physical one."""
    return float(cosmology.frequency(40 if case.startswith("1") else 50)), float(cosmology.frequency(6))


@dataclass(frozen=True)
class Components:
    """The parts of a spectrum in K. They add up to `antenna`."""

    history: History
    foreground: Array
    refraction: Array
    absorption: Array
    emission: Array

    @property
    def signal(self) -> Array:
        return self.history.brightness

    @property
    def sky(self) -> Array:
        return self.foreground + self.signal

    @property
    def excess(self) -> Array:
        return self.refraction + self.absorption + self.emission

    @property
    def antenna(self) -> Array:
        return self.sky + self.excess


@dataclass(frozen=True, eq=False)
class ForwardModel:
    """One of the paper's cases on a set of channels. Build it with `ForwardModel.case`.

    Attributes
    ----------
    name : the case, "1a" to "2d".
    freq_mhz : channel centres, ascending.
    priors : training ranges that replace the paper's. A range frees a fixed parameter; None fixes a free one.
    conserve_brightness : set the refraction gain to 1, as for lossless refraction of an isotropic sky.
    sigma_k : measured noise per channel, which replaces the radiometer equation.
    """

    name: str
    freq_mhz: Array = field(repr=False)
    priors: Mapping[str, Range | None] = field(default_factory=dict)
    conserve_brightness: bool = False
    sigma_k: Array | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        checks.choice("case", self.name, CASES)
        freq = checks.numbers("frequency", self.freq_mhz, *cosmology.VALID_MHZ, "MHz (z = 60 to 5)").copy()
        checks.whole("channels", freq.size, *CHANNEL_LIMITS)
        if freq.ndim != 1 or (np.diff(freq) <= 0).any():
            raise ValueError("freq_mhz is not allowed: give one list of frequencies that rises throughout")
        freq.flags.writeable = False
        object.__setattr__(self, "freq_mhz", freq)
        object.__setattr__(self, "priors", {name: self._check_prior(name, r) for name, r in self.priors.items()})
        if not self.parameters:
            raise ValueError("Every parameter is fixed: give at least one a prior range")
        if self.sigma_k is not None:
            sigma = checks.numbers("sigma_k", self.sigma_k, 1e-15, 1e9, "K")
            if sigma.shape != freq.shape:
                raise ValueError(f"sigma_k has {sigma.size} values: give one for each of the {freq.size} channels")
            object.__setattr__(self, "sigma_k", sigma.copy())
        extremes = {p.name: np.array(p.prior or (p.fiducial,) * 2) for p in self.inputs}
        if "TEC_rms" in extremes:
            extremes["TEC_rms"][:] = extremes["TEC_rms"][1]
        self.check(extremes)

    @classmethod
    def case(cls, name: str, *, band: Range | None = None, channels: int = CHANNELS, **options: Any) -> "ForwardModel":
        """The paper's case `name`, on `channels` even channels across `band` (MHz, both ends included)."""
        edges = paper_band(checks.choice("case", name, CASES)) if band is None else band
        checked = checks.numbers("band", edges, *cosmology.VALID_MHZ, "MHz")
        if checked.shape != (2,) or checked[1] - checked[0] < 1:
            raise ValueError(f"band = {edges} is not allowed: give a low and a high frequency, 1 MHz or more apart")
        count = checks.whole("channels", channels, *CHANNEL_LIMITS)
        return cls(name, np.linspace(checked[0], checked[1], count), **options)

    def to_dict(self) -> dict[str, Any]:
        """Everything that defines the model, as JSON types. Every prior is spelled out."""
        freq = self.freq_mhz
        even = np.array_equal(freq, np.linspace(freq[0], freq[-1], freq.size))
        return {
            "name": self.name,
            **({"band": freq[[0, -1]].tolist(), "channels": freq.size} if even else {"freq_mhz": freq.tolist()}),
            "priors": {p.name: p.prior and list(p.prior) for p in self.inputs},
            "conserve_brightness": self.conserve_brightness,
            "sigma_k": None if self.sigma_k is None else self.sigma_k.tolist(),
        }

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> "ForwardModel":
        return cls(**settings) if "freq_mhz" in settings else cls.case(**settings)

    @property
    def is_tanh(self) -> bool:
        return self.name[0] == "1"

    @property
    def has_foreground(self) -> bool:
        return self.name[1] != "a"

    @property
    def has_refraction(self) -> bool:
        return self.name[1] in "cd"

    @property
    def has_absorption(self) -> bool:
        return self.name[1] == "d"

    @cached_property
    def _signal(self) -> TanhSignal | PhysicalSignal:
        return (TanhSignal if self.is_tanh else PhysicalSignal)(cosmology.redshift(self.freq_mhz))

    @cached_property
    def _declared(self) -> dict[str, Parameter]:
        declared = [*self._signal.parameters, *(FOREGROUND if self.has_foreground else ())]
        if self.has_absorption:
            declared += IONOSPHERE
        elif self.has_refraction:
            declared.append(replace(IONOSPHERE[0], prior=None))
        return {p.name: p for p in declared}

    @cached_property
    def inputs(self) -> tuple[Parameter, ...]:
        """Every parameter that changes the spectrum, free or fixed."""
        return tuple(replace(p, prior=self.priors.get(p.name, p.prior)) for p in self._declared.values())

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        """The parameters that are inferred, in the column order of every array."""
        return tuple(p for p in self.inputs if p.prior)

    @cached_property
    def signal_parameters(self) -> tuple[Parameter, ...]:
        """The leading `parameters`, which shape the 21-cm signal."""
        return tuple(p for p in self.parameters if p.name in {q.name for q in self._signal.parameters})

    @cached_property
    def fiducial(self) -> Values:
        return {p.name: p.fiducial for p in self.inputs}

    def _parameter(self, name: str) -> Parameter:
        return self._declared[checks.choice(f"For case {self.name}, the parameter", name, self._declared)]

    def _check_prior(self, name: str, prior: Range | None) -> Range | None:
        parameter = self._parameter(name)
        if prior is None:
            return None
        edges = parameter.check(prior)
        if edges.shape != (2,) or not edges[0] < edges[1]:
            raise ValueError(f"The prior {prior} of {name} is not allowed: give a low value and a higher one")
        return float(edges[0]), float(edges[1])

    def check(self, values: Values) -> dict[str, Any]:
        """Complete `values` with fiducial ones, and refuse what the model cannot compute."""
        checked = {**self.fiducial, **{name: self._parameter(name).check(value) for name, value in values.items()}}
        shapes = {name: np.shape(value) for name, value in checked.items()}
        try:
            np.broadcast_shapes(*shapes.values())
        except ValueError:
            listed = ", ".join(f"{name} {shape}" for name, shape in shapes.items() if shape)
            raise ValueError(f"The shapes {listed} do not match: give arrays of one length") from None
        if self.has_refraction:
            most = np.floor(ionosphere.max_tec(self.freq_mhz[0]))
            checks.numbers("TEC", checked["TEC"], 0, most, "TECU (more would make the lowest channel opaque)")
            if np.any(checked.get("TEC_rms", 0) > checked["TEC"]):
                raise ValueError(f"TEC_rms = {np.max(checked['TEC_rms']):g} is not allowed: it cannot exceed TEC")
        return checked

    def transfer(self, tec: Any, tec_rms: Any = 0.0) -> tuple[Array, Array, Array]:
        """The ionosphere's gain G, transmission G (1 - A) and absorbed fraction A.

        A varying TEC is averaged over TEC ± TEC_rms, which is exact to second order for any distribution.
        """
        if np.any(tec_rms):
            low, high = self.transfer(tec - tec_rms), self.transfer(tec + tec_rms)
            return (low[0] + high[0]) / 2, (low[1] + high[1]) / 2, (low[2] + high[2]) / 2
        freq, nothing = self.freq_mhz, np.zeros_like(self.freq_mhz)
        refracts = self.has_refraction and not self.conserve_brightness
        gain = ionosphere.refraction_gain(freq, tec) if refracts else 1 + nothing
        absorbed = ionosphere.absorbed_fraction(freq, tec) if self.has_absorption else nothing
        return gain, gain * (1 - absorbed), absorbed

    def _columns(self, values: Values) -> dict[str, Array]:
        return {name: np.asarray(value, float)[..., None] for name, value in {**self.fiducial, **values}.items()}

    def components(self, **values: Any) -> Components:
        """The signal with its thermal history, the foreground, and what the ionosphere adds."""
        columns = self._columns(self.check(values))
        history = self._signal.history(columns)
        galaxy = foreground.temperature(self.freq_mhz, columns) if self.has_foreground else 0 * self.freq_mhz
        gain, transmission, absorbed = self.transfer(columns.get("TEC", 0), columns.get("TEC_rms", 0))
        sky = galaxy + history.brightness
        emission = absorbed * columns.get("T_e", 0)
        return Components(history, galaxy, sky * (gain - 1), sky * (transmission - gain), emission)

    def _evaluate_block(self, columns: Values, signal_only: bool) -> Array:
        total = self._signal.history(columns).brightness
        if self.has_foreground and not signal_only:
            total = total + foreground.temperature(self.freq_mhz, columns)
        if self.has_refraction and not signal_only:
            _, transmission, absorbed = self.transfer(columns["TEC"], columns.get("TEC_rms", 0))
            total = total * transmission + absorbed * columns.get("T_e", 0)
        return total

    def evaluate(self, values: Values, *, signal_only: bool = False) -> Array:
        """`spectrum` without its checks, for fitters and samplers. Memory beyond the result is constant."""
        columns = self._columns(values)
        shape = np.broadcast_shapes(*(column.shape[:-1] for column in columns.values()))
        batch = {n: np.broadcast_to(c, (*shape, 1)).reshape(-1, 1) for n, c in columns.items() if c.ndim > 1}
        result = np.empty((int(np.prod(shape)), self.freq_mhz.size))
        rows = max(1, _BLOCK // self.freq_mhz.size)
        for start in range(0, len(result), rows):
            block = {name: column[start : start + rows] for name, column in batch.items()}
            result[start : start + rows] = self._evaluate_block(columns | block, signal_only)
        return result.reshape(*shape, self.freq_mhz.size)

    def spectrum(self, **values: Any) -> Array:
        """The noiseless antenna temperature in K: shape (F,), or (N, F) for arrays of N values."""
        return self.evaluate(self.check(values))

    def signal(self, **values: Any) -> Array:
        """The 21-cm signal alone, in K."""
        return self.evaluate(self.check(values), signal_only=True)

    @cached_property
    def _width_mhz(self) -> Array:
        return noise.channel_width_mhz(self.freq_mhz)

    def noise(self, temperature_k: Array, hours: float = HOURS.fiducial) -> Array:
        """The standard deviation in K of each channel of a spectrum."""
        if self.sigma_k is not None:
            return np.broadcast_to(self.sigma_k, temperature_k.shape)
        return noise.radiometer(temperature_k, self._width_mhz, check_hours(hours))

    def add_noise(self, temperature_k: Array, hours: float, seed: int | np.random.Generator | None) -> Array:
        rng = np.random.default_rng(
            seed if seed is None or isinstance(seed, np.random.Generator) else checks.seed(seed)
        )
        return temperature_k + self.noise(temperature_k, hours) * rng.standard_normal(temperature_k.shape)

    def observe(
        self, hours: float = HOURS.fiducial, seed: int | np.random.Generator | None = None, **values: Any
    ) -> Array:
        """`spectrum` with the radiometer noise of `hours` of observing."""
        return self.add_noise(self.spectrum(**values), hours, seed)
