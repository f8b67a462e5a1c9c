"""The forward model: from parameters to the spectrum that an antenna records."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from g21dash import checks
from g21dash.checks import Array
from g21dash.display import Displayed, Summary
from g21dash.parameters import HOURS, Parameter, Priors, Range, Values, check_hours
from g21dash.physics import noise
from g21dash.physics.breakdown import Breakdown
from g21dash.physics.cases import CASES
from g21dash.physics.component import NONE, Stage
from g21dash.physics.inputs import with_inputs
from g21dash.physics.instrument import INTERFERENCE
from g21dash.physics.parts import SIGNALS, Parts
from g21dash.physics.signals.supplied import MAX_ROWS, Function, Table
from g21dash.physics.signals.thermal import ThermalSignal

CMB_K = 2.725
CHANNELS = 1024
CHANNEL_LIMITS = (16, 200_000)
_BLOCK = 16_384  # values computed at a time: few enough to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class ForwardModel(Displayed):
    """A set of channels and the parts that make their spectrum: T = effects(foreground + CMB + signal).

    Make one with `ForwardModel.build` or `ForwardModel.case`.

    Attributes
    ----------
    parts : Parts
        The components, each with its parameters and their priors.
    freq_mhz : ndarray, shape (F,)
        Channel centres, ascending.
    sigma_k : ndarray of shape (F,), or None
        Measured noise per channel, which replaces the radiometer equation.
    """

    parts: Parts
    freq_mhz: Array
    sigma_k: Array | None = field(default=None)

    def __post_init__(self) -> None:
        freq = _inside("frequency", self.freq_mhz, self.parts).copy()
        checks.whole("channels", freq.size, 2, CHANNEL_LIMITS[1])
        if freq.ndim != 1 or (np.diff(freq) <= 0).any():
            raise ValueError("freq_mhz is not allowed: give one list of frequencies that rises throughout")
        freq.flags.writeable = False
        object.__setattr__(self, "freq_mhz", freq)
        if self.sigma_k is not None:
            sigma = checks.numbers("sigma_k", self.sigma_k, 1e-15, 1e9, "K")
            if sigma.shape != freq.shape:
                raise ValueError(f"sigma_k has {sigma.size} values: give one for each of the {freq.size} channels")
            object.__setattr__(self, "sigma_k", sigma.copy())
        for component in self.parts.components:
            component.check_priors(freq)

    def __getstate__(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self)}  # a worker of joblib needs no cache

    @classmethod
    def build(
        cls,
        *,
        band: Range | None = None,
        channels: int = CHANNELS,
        signal: Any = "tanh",
        foreground: Any = "logpoly4",
        sky_map: Any = None,
        beam: Any = None,
        ionosphere: Any = NONE,
        instrument: Iterable[Any] = (),
        cmb: bool = True,
        conserve_brightness: bool | None = None,
        priors: Priors | None = None,
        freq_mhz: Array | None = None,
        sigma_k: Array | None = None,
    ) -> "ForwardModel":
        """Build a model from parts, each given by its name or as a component.

        Parameters
        ----------
        band : (float, float), optional
            The lowest and highest channel in MHz. The default is the signal's: z = 40 to 6 for most.
        channels : int
            How many, evenly spaced.
        signal : str, Spectrum, callable or Signal
            "none", "tanh", "physical", "gaussian", "flattened-gaussian" or "turning-points"; a spectrum of the signal
            alone; or a function from MHz to K, whose keywords with numeric defaults become parameters.
        foreground : str or Foreground
            "none", "logpoly3" to "logpoly9", "edges5", "physical5", "linlog3" to "linlog9", "poly3" to "poly9",
            "galaxy" or "galaxy-moon".
        sky_map, beam : path or dict, optional
            For a galaxy: the user's own, as a .npz file or its arrays. See `SkyMap.from_arrays` and
            `Tabulated.from_arrays`.
        ionosphere : str or Effect
            "none", "refraction" or "full".
        instrument : list of str or Effect
            Further effects, in the order in which they act: "receiver", "ripple", "gain", "rfi", "sinusoid", "offset".
        cmb : bool
            Whether the sky has the CMB's 2.725 K.
        conserve_brightness : bool, optional
            Set the refraction gain to 1, as for lossless refraction of an isotropic sky.
        priors : dict, optional
            By parameter: a range (low, high) frees it, a number fixes it there, and None fixes it at its fiducial.
        freq_mhz : ndarray of shape (F,), optional
            Ascending channels that replace `band` and `channels`.
        sigma_k : ndarray of shape (F,), optional
            Measured noise in K, which replaces the radiometer equation.

        Raises
        ------
        ValueError
            For an unknown name, or a band or prior that some part cannot compute.
        """
        parts = Parts.of(signal, foreground, ionosphere, instrument, cmb, conserve_brightness)
        parts = replace(parts, foreground=with_inputs(parts.foreground, sky_map, beam))
        freq = _even(parts, parts.band if band is None else band, channels) if freq_mhz is None else freq_mhz
        return cls(_with_priors(parts, priors or {}), freq, sigma_k)

    @classmethod
    def case(cls, name: str, **options: Any) -> "ForwardModel":
        """The paper's case `name`, "1a" to "2d", which has no CMB.

        `options` are those of `build`. A case with any part replaced is a built model, and has the CMB by default.
        """
        preset = CASES[checks.choice("case", name, CASES)].parts
        given = options | {"instrument": list(options.get("instrument") or ())}
        replaced = any(not _is_named(given[role], part) for role, part in preset.items() if role in given)
        chosen: dict[str, Any] = preset | {"cmb": replaced} | options
        return cls.build(**chosen)

    def on(self, freq_mhz: Array, sigma_k: Array | None = None) -> "ForwardModel":
        """The same parts on other channels, with the measured noise `sigma_k` or else the radiometer's."""
        return ForwardModel(self.parts, freq_mhz, sigma_k)

    def thinned(self, most: int) -> "ForwardModel":
        """The same parts on at most this many of the channels, with the radiometer's noise: enough for a curve."""
        return self.on(self.freq_mhz[:: -(-self.freq_mhz.size // most)])

    def with_parts(self, **parts: Any) -> "ForwardModel":
        """The same model with some fields of its `parts` replaced."""
        return replace(self, parts=replace(self.parts, **parts))

    def with_priors(self, priors: Priors) -> "ForwardModel":
        """The same model with some priors replaced, given as for `build`."""
        return replace(self, parts=_with_priors(self.parts, priors))

    def to_dict(self) -> dict[str, Any]:
        """Everything that defines the model as JSON types: its parts, and each parameter's place, scale and value."""
        freq, parts = self.freq_mhz, self.parts
        signal = parts.signal
        if isinstance(signal, Function) and signal.function and not signal.parameters and freq.size <= MAX_ROWS:
            table = Table.of(freq, self.evaluate({}, signal_only=True))  # its values say all that its code would
            parts = replace(parts, signal=replace(table, parameters=()))
        even = freq.size >= CHANNEL_LIMITS[0] and np.array_equal(freq, np.linspace(freq[0], freq[-1], freq.size))
        return {
            **({"band": freq[[0, -1]].tolist(), "channels": freq.size} if even else {"freq_mhz": freq.tolist()}),
            **parts.to_dict(),
            "sigma_k": None if self.sigma_k is None else self.sigma_k.tolist(),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any], signal: Any = None) -> "ForwardModel":
        """The model of `to_dict`. `signal` supplies a signal that was Python code, which is never stored."""
        parts = Parts.from_dict(stored, signal)
        if "freq_mhz" in stored:
            return cls(parts, stored["freq_mhz"], stored["sigma_k"])
        count = checks.whole("channels", stored["channels"], *CHANNEL_LIMITS)
        low, high = _inside("band", stored["band"], parts)
        return cls(parts, np.linspace(low, high, count), stored["sigma_k"])

    @cached_property
    def preset(self) -> str | None:
        """The paper's case that has these parts, if any."""
        return next((name for name, case in CASES.items() if case.parts == self.parts.names), None)

    @property
    def name(self) -> str:
        """The case, or else the parts joined by "+"."""
        names = [component.name for component in self.parts.components if component.name != NONE]
        return self.preset or "+".join([*names, "cmb"] if self.parts.cmb else names) or NONE

    @property
    def has_foreground(self) -> bool:
        return self.parts.foreground.name != NONE

    @property
    def has_history(self) -> bool:
        return isinstance(self.parts.signal, ThermalSignal)

    @property
    def has_refraction(self) -> bool:
        return "TEC" in self.fiducial

    @property
    def has_absorption(self) -> bool:
        return "T_e" in self.fiducial

    @property
    def conserve_brightness(self) -> bool:
        return getattr(self.parts.ionosphere, "conserve_brightness", False)

    @cached_property
    def inputs(self) -> tuple[Parameter, ...]:
        """Every parameter that changes the spectrum, free or fixed."""
        return tuple(p for component in self.parts.components for p in component.parameters)

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        """The free parameters, in the column order of every array."""
        return tuple(p for p in self.inputs if p.prior)

    @cached_property
    def signal_parameters(self) -> tuple[Parameter, ...]:
        """The free parameters of the 21-cm signal."""
        return tuple(p for p in self.parts.signal.parameters if p.prior)

    @cached_property
    def fiducial(self) -> dict[str, float]:
        return {p.name: p.fiducial for p in self.inputs}

    @cached_property
    def solved(self) -> tuple[Parameter, ...]:
        """The free parameters of the foreground and the effects that are linear, or nearly. Fits solve for them."""
        linear = {name for component in (self.parts.foreground, *self.parts.effects) for name in component.linear}
        return tuple(p for p in self.parameters if p.name in linear)

    @cached_property
    def amplitudes(self) -> tuple[Parameter, ...]:
        """The free parameters that switch a shape off at zero."""
        names = {name for component in self.parts.components for name in component.amplitudes}
        return tuple(p for p in self.parameters if p.name in names)

    @cached_property
    def searched(self) -> tuple[Parameter, ...]:
        """The other free parameters, among them all of the signal's."""
        return tuple(p for p in self.parameters if p not in self.solved)

    def columns(self, parameters: Iterable[Parameter]) -> list[int]:
        """Where `parameters` stand among the free ones."""
        names = [p.name for p in self.parameters]
        return [names.index(p.name) for p in parameters]

    def own(self, values: Values) -> dict[str, Any]:
        """Those of `values` that this model takes."""
        return {name: values[name] for name in self.fiducial if name in values}

    def check_free(self) -> None:
        """Refuse a model that leaves nothing to infer."""
        if not self.parameters:
            raise ValueError("Every parameter is fixed: give at least one a prior range")

    def check(self, values: Values) -> dict[str, Any]:
        """Complete `values` with fiducial ones, and refuse what the model cannot compute."""
        given = {name: _parameter(self._declared, name).check(value) for name, value in values.items()}
        try:
            np.broadcast_shapes(*(value.shape for value in given.values()))
        except ValueError:
            listed = ", ".join(f"{name} {value.shape}" for name, value in given.items() if value.shape)
            raise ValueError(f"The shapes {listed} do not match: give arrays of one length") from None
        checked = self.fiducial | given
        for component in self.parts.components:
            component.check(self.freq_mhz, checked)
        return checked

    @cached_property
    def _declared(self) -> dict[str, Parameter]:
        return {p.name: p for p in self.inputs}

    @cached_property
    def _channels(self) -> list[Any]:
        signal, foreground, ionosphere, *rest = (
            component.prepare(self.freq_mhz) for component in self.parts.components
        )
        return [signal, foreground, self.parts.foreground.aperture(foreground) or ionosphere, *rest]

    def _as_columns(self, values: Values) -> dict[str, Array]:
        return {name: np.asarray(value, float)[..., None] for name, value in {**self.fiducial, **values}.items()}

    def _stages(self, columns: Values) -> list[Stage]:
        effects = zip(self.parts.effects, self._channels[2:], strict=True)
        return [stage for effect, channels in effects for stage in effect.stages(channels, columns)]

    def _chain(self, columns: Values, signal: Array, seen: dict[str, Array] | None = None) -> Array:
        """The one path from the sky to the receiver. `seen` is filled with what each step adds, by name."""
        foreground = self.parts.foreground.temperature(self._channels[1], columns)
        total = foreground + CMB_K + signal if self.parts.cmb else foreground + signal
        if seen is not None:
            seen |= {"foreground": foreground, "sky": total}
        for name, gain, offset in self._stages(columns):
            before = total
            total = total if gain is None else total * gain
            total = total if offset is None else total + offset
            if seen is not None:
                seen[name] = total - before
        return total

    def transfer(self, values: Values) -> tuple[Array, Array]:
        """The gain and the offset in K of all effects together, which turn the sky into the spectrum."""
        gains, offsets = np.ones_like(self.freq_mhz), np.zeros_like(self.freq_mhz)
        for _, gain, offset in self._stages(self._as_columns(values)):
            if gain is not None:
                gains, offsets = gains * gain, offsets * gain
            if offset is not None:
                offsets = offsets + offset
        return gains, offsets

    def chromaticity(self, frozen_mhz: float = 75.0, **values: Any) -> Array:
        """The factor by which a chromatic beam changes the sky: dividing by it is the chromaticity correction.

        It is the mean of this model's sky through its beam, over the same with the beam frozen at `frozen_mhz`. Both
        have the CMB, and neither an ionosphere.
        """
        if not (aperture := self.parts.foreground.aperture(self._channels[1])):
            raise ValueError(f"The model {self.name} has no beam: choose the foreground galaxy")
        columns = self._as_columns(self.check(values) | {"TEC": 0.0})
        frozen = float(_inside("frozen_mhz", frozen_mhz, replace(self.parts, signal=SIGNALS[NONE])))
        return (aperture.mean_sky(columns) + CMB_K) / (aperture.mean_sky(columns, frozen) + CMB_K)

    def flagged(self, **values: Any) -> "ForwardModel":
        """The model without the channels that interference reaches at `values`, and so without the interference."""
        clean = self.components(**values).effects.get(INTERFERENCE.name, np.zeros_like(self.freq_mhz)) == 0
        rest = self.with_parts(instrument=tuple(e for e in self.parts.instrument if e.name != INTERFERENCE.name))
        return rest.on(self.freq_mhz[clean], None if self.sigma_k is None else self.sigma_k[clean])

    def components(self, **values: Any) -> Breakdown:
        """The spectrum at `values`, part by part: the signal with its history, the foreground, and each effect."""
        columns, signal = self._as_columns(self.check(values)), self.parts.signal
        history = signal.history(self._channels[0], columns) if isinstance(signal, ThermalSignal) else None
        brightness = history.brightness if history else signal.temperature(self._channels[0], columns)
        seen: dict[str, Array] = {}
        antenna = self._chain(columns, brightness, seen)
        return Breakdown(history, brightness, seen.pop("foreground"), seen.pop("sky"), seen, antenna)

    def evaluate(self, values: Values, *, signal_only: bool = False, signal_k: Array | None = None) -> Array:
        """`spectrum` without its checks, for fitters and samplers. Memory beyond the result is constant.

        `signal_only` stops at the 21-cm signal. `signal_k`, of shape (F,), is used in place of the model's own.
        """
        columns, size = self._as_columns(values), self.freq_mhz.size
        shape = np.broadcast_shapes(*{column.shape[:-1] for column in columns.values()})
        batch = {n: np.broadcast_to(c, (*shape, 1)).reshape(-1, 1) for n, c in columns.items() if c.ndim > 1}
        result = np.empty((int(np.prod(shape)), size))
        rows = max(1, _BLOCK // size)
        for start in range(0, len(result), rows):
            block = columns | {name: column[start : start + rows] for name, column in batch.items()}
            signal = self.parts.signal.temperature(self._channels[0], block) if signal_k is None else signal_k
            result[start : start + rows] = signal if signal_only else self._chain(block, signal)
        return result.reshape(*shape, size)

    def spectrum(self, **values: Any) -> Array:
        """The noiseless antenna temperature.

        Parameters
        ----------
        **values : float or ndarray of shape (N,)
            Parameters in physical units. The others keep their fiducial values.

        Returns
        -------
        ndarray, shape (F,) or (N, F)
            In K.
        """
        return self.evaluate(self.check(values))

    def signal(self, **values: Any) -> Array:
        """The 21-cm signal alone in K, with the arguments and the shape of `spectrum`."""
        return self.evaluate(self.check(values), signal_only=True)

    @cached_property
    def _width_mhz(self) -> Array:
        return noise.channel_width_mhz(self.freq_mhz)

    def noise(self, temperature_k: Array, hours: float = HOURS.fiducial, values: Values | None = None) -> Array:
        """The standard deviation in K of each channel of a spectrum. Of `values`, only a receiver's matter."""
        if self.sigma_k is not None:
            return np.broadcast_to(self.sigma_k, temperature_k.shape)
        columns = self._as_columns(values or {}) if self.parts.instrument else {}
        added = sum(effect.system_k(columns) for effect in self.parts.instrument)
        return noise.radiometer(temperature_k + added, self._width_mhz, check_hours(hours))

    def add_noise(
        self, temperature_k: Array, hours: float, seed: int | np.random.Generator | None, values: Values | None = None
    ) -> Array:
        rng = np.random.default_rng(
            seed if seed is None or isinstance(seed, np.random.Generator) else checks.seed(seed)
        )
        return temperature_k + self.noise(temperature_k, hours, values) * rng.standard_normal(temperature_k.shape)

    def observe(
        self, hours: float = HOURS.fiducial, seed: int | np.random.Generator | None = None, **values: Any
    ) -> Array:
        """`spectrum` with Gaussian noise: σ = (T + T_rx) / √(Δν t) by the radiometer equation, or else `sigma_k`.

        Parameters
        ----------
        hours : float
            The observing time t.
        seed : int or numpy.random.Generator, optional
            None gives fresh noise at each call.
        **values : float or ndarray of shape (N,)
            As for `spectrum`.

        Returns
        -------
        ndarray, shape (F,) or (N, F)
            In K.
        """
        return self.add_noise(self.spectrum(**values), hours, seed, self.check(values))

    def summary(self) -> Summary:
        freq, cmb = self.freq_mhz, "with the CMB" if self.parts.cmb else "no CMB"
        title = f"Model {self.name}: {freq.size:,} channels from {freq[0]:.1f} to {freq[-1]:.1f} MHz, {cmb}"
        rows = [
            [p.label, component.name, f"{p.fiducial:.6g}", "{:.6g} to {:.6g}".format(*p.prior) if p.prior else "fixed"]
            for component in self.parts.components
            for p in component.parameters
        ]
        return Summary(title, ["Parameter", "Part", "Fiducial", "Prior"], rows)

    def __repr__(self) -> str:
        return f"<{self.summary().title}>"


def _is_named(part: Any, name: Any) -> bool:
    return isinstance(part, type(name)) and part == name


def _parameter(declared: Mapping[str, Parameter], name: str) -> Parameter:
    return declared[checks.choice("For this model, the parameter", name, declared)]


def _with_priors(parts: Parts, priors: Priors) -> Parts:
    declared = {p.name: p for component in parts.components for p in component.parameters}
    for name in priors:
        _parameter(declared, name)
    return parts.with_priors(priors)


def _inside(name: str, freq_mhz: Any, parts: Parts) -> Array:
    return checks.numbers(name, freq_mhz, *parts.valid_mhz, "MHz, where every part of this model is defined")


def _even(parts: Parts, band: Range, channels: int) -> Array:
    edges = _inside("band", band, parts)
    if edges.shape != (2,) or edges[1] - edges[0] < 1:
        raise ValueError(f"band = {band} is not allowed: give a low and a high frequency, 1 MHz or more apart")
    return np.linspace(edges[0], edges[1], checks.whole("channels", channels, *CHANNEL_LIMITS))
