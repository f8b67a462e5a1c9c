"""Signals that the user supplies: a table, or a Python function."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from g21dash import checks
from g21dash.checks import Array
from g21dash.parameters import Parameter, Range, Values
from g21dash.physics.component import Signal

TABLE = "table"
MAX_ROWS = 20_000
MAX_KELVIN = 50.0
# fmt: off
SCALE = Parameter("scale", "<i>s</i>", "", "Signal's scale", "Factor on a signal from a table: 1 is the table itself.",
                  1.0, (0.0, 2.0), (0.0, 5.0))
# fmt: on


@dataclass(frozen=True)
class Table(Signal):
    """A signal given at some frequencies, times `scale`. It is interpolated by PCHIP, and never extrapolated."""

    freq_mhz: tuple[float, ...] = field(default=(), repr=False)
    temperature_k: tuple[float, ...] = field(default=(), repr=False)

    settings = ("freq_mhz", "temperature_k")

    @classmethod
    def of(cls, freq_mhz: Any, temperature_k: Any) -> "Table":
        """The signal with these ascending frequencies in MHz and brightnesses in K."""
        freq = checks.numbers("The signal's frequency", freq_mhz, 0.1, 1e5, "MHz")
        checks.whole("The number of rows in a signal's table", freq.size, 2, MAX_ROWS)
        advice = "K (give the 21-cm signal alone, with no foreground, and state its unit if that is mK)"
        kelvin = checks.numbers("The signal's brightness", temperature_k, -MAX_KELVIN, MAX_KELVIN, advice)
        if freq.ndim != 1 or kelvin.shape != freq.shape or (np.diff(freq) <= 0).any():
            raise ValueError("The signal's table is not allowed: give one brightness for each of a rising list of MHz")
        return cls(
            TABLE, "My table", (SCALE,), (), tuple(freq.tolist()), tuple(kelvin.tolist()), amplitudes=(SCALE.name,)
        )

    def restored(self, stored: Mapping[str, Any]) -> "Table":
        table = Table.of(stored["freq_mhz"], stored["temperature_k"])
        return replace(table, parameters=tuple(SCALE.restored(entry) for entry in stored["parameters"][:1]))

    @property
    def valid_mhz(self) -> Range:
        return self.freq_mhz[0], self.freq_mhz[-1]

    @property
    def band(self) -> Range:
        """The usual band, as far as the table covers it."""
        low, high = np.clip(super().band, *self.valid_mhz).tolist()
        return (low, high) if high - low >= 1 else self.valid_mhz

    def prepare(self, freq_mhz: Array) -> Array:
        from scipy.interpolate import PchipInterpolator

        return PchipInterpolator(self.freq_mhz, self.temperature_k)(freq_mhz)

    def temperature(self, channels: Array, values: Values) -> Array:
        return values[SCALE.name] * channels if self.parameters else channels


@dataclass(frozen=True)
class Function(Signal):
    """A signal computed by `function(freq_mhz, **values)`, one spectrum at a time.

    No file holds code, so `function` is None in a stored model until it is given again.
    """

    function: Callable[..., Any] | None = None

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "Function":
        """Wrap a function from MHz to K. Each keyword whose default is a number becomes a fixed parameter."""
        keywords = list(inspect.signature(function).parameters.values())[1:]
        numeric = (k for k in keywords if isinstance(k.default, Real) and not isinstance(k.default, bool))
        name = getattr(function, "__name__", type(function).__name__).strip("<>")
        parameters = tuple(Parameter.plain(k.name, float(k.default)) for k in numeric)
        return cls(name, f"Function {name}", parameters, function=function)

    @classmethod
    def absent(cls, stored: Mapping[str, Any]) -> "Function":
        """What can be known of a stored signal whose code is not here."""
        names = [str(entry["name"]) for entry in stored["parameters"]]
        if not all(name.isidentifier() for name in names):
            raise ValueError("a parameter's name is not a word")
        name = str(stored["name"])[:60]
        return cls(name, f"Function {name}", tuple(Parameter.plain(name, 0.0) for name in names))

    def temperature(self, channels: Array, values: Values) -> Array:
        if not self.function:
            raise ValueError(
                f"The signal {self.name!r} is Python code, which no file holds: give it again, as "
                "Network.load(path, signal=...) or in G21DASH_PARTS"
            )
        columns = np.broadcast_arrays(*(values[p.name] for p in self.parameters))
        shape = columns[0].shape[:-1] if columns else ()
        result = np.empty((*shape, len(channels)))
        for row in np.ndindex(shape):
            keywords = {p.name: column[row].item() for p, column in zip(self.parameters, columns, strict=True)}
            kelvin = np.asarray(self.function(channels.copy(), **keywords), float)
            if kelvin.shape != channels.shape or not np.isfinite(kelvin).all():
                raise ValueError(
                    f"{self.name} must return one finite brightness in K for each frequency, at {keywords}"
                )
            result[row] = kelvin
        return result
