"""The tables in which components are found by name, and the choice of them that makes one model."""

import os
import pkgutil
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from g21dash import checks
from g21dash.parameters import HOURS, Parameter, Priors, Range
from g21dash.physics import foregrounds
from g21dash.physics.component import NONE, Component, Effect, Foreground, Signal
from g21dash.physics.galaxy import GALAXY, LUNAR_GALAXY
from g21dash.physics.instrument import GAIN, INTERFERENCE, OFFSET, RECEIVER, RIPPLE, SINUSOID
from g21dash.physics.ionosphere import FULL, REFRACTION, Refraction
from g21dash.physics.learned import LEARNED, Learned
from g21dash.physics.signals.physical import PHYSICAL
from g21dash.physics.signals.supplied import SCALE, TABLE, Function, Table
from g21dash.physics.signals.tanh import TANH
from g21dash.physics.signals.troughs import FLATTENED_GAUSSIAN, GAUSSIAN
from g21dash.physics.signals.turning_points import TURNING_POINTS

VARIABLE = "G21DASH_PARTS"
_RESERVED = (HOURS.name, "seed", "fixed")  # keywords that stand beside parameters in calls
_C = TypeVar("_C", bound=Component)


def _by_name(*components: _C) -> dict[str, _C]:
    return {component.name: component for component in components}


SIGNALS = _by_name(Signal(NONE, "None"), TANH, PHYSICAL, GAUSSIAN, FLATTENED_GAUSSIAN, TURNING_POINTS)
FOREGROUNDS = _by_name(
    Foreground(NONE, "None"),
    *foregrounds.LOG_POLYNOMIALS,
    foregrounds.EDGES,
    foregrounds.BOUNDED,
    *foregrounds.LINLOGS,
    *foregrounds.POLYNOMIALS,
    GALAXY,
    LUNAR_GALAXY,
)
IONOSPHERES = _by_name(Effect(NONE, "None"), REFRACTION, FULL)
INSTRUMENT: dict[str, Effect] = _by_name(RECEIVER, RIPPLE, GAIN, INTERFERENCE, SINUSOID, OFFSET)


def declared() -> dict[str, Parameter]:
    """Every parameter of every component in the tables, and the observing time, by name."""
    tables: list[Mapping[str, Component]] = [SIGNALS, FOREGROUNDS, IONOSPHERES, INSTRUMENT]
    found = {p.name: p for table in tables for component in table.values() for p in component.parameters}
    return found | {SCALE.name: SCALE, HOURS.name: HOURS}


def register(part: Any) -> None:
    """Add a signal, a foreground, an instrument's effect or a signal's function to its table.

    Raises
    ------
    ValueError
        If its name is taken, or one of its parameters' names already means something else.
    """
    component = part if isinstance(part, Component) else _signal(part)
    tables: dict[type, Any] = {Signal: SIGNALS, Foreground: FOREGROUNDS, Effect: INSTRUMENT}
    table, known = next(table for kind, table in tables.items() if isinstance(component, kind)), declared()
    taken = [p.name for p in component.parameters if known.get(p.name, p) != p]
    if component.name == TABLE or table.get(component.name, component) != component:
        taken.append(component.name)
    if taken:
        raise ValueError(f"{component.name} cannot be added: {', '.join(taken)} already means something else")
    table[component.name] = component


def imported(address: str) -> Any:
    """The object at "module:name". Only whoever runs the program gives these, never a file, a link or a visitor."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        return pkgutil.resolve_name(address)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"Cannot import {address!r} ({error}): give MODULE:NAME, from here or PYTHONPATH") from None


@cache
def register_from_environment() -> None:
    """Add the parts that G21DASH_PARTS lists, as "module:name, module:name"."""
    for address in os.environ.get(VARIABLE, "").replace(",", " ").split():
        register(imported(address))


def _chosen(role: str, given: Any, table: Mapping[str, _C], kind: type[_C]) -> _C:
    if isinstance(given, kind):
        return given
    return table[checks.choice(role, NONE if given is None else given, table)]


def _signal(given: Any) -> Signal:
    if hasattr(given, "freq_mhz") and not isinstance(given, Signal):
        return Table.of(given.freq_mhz, given.temperature_k)
    return Function.of(given) if callable(given) else _chosen("signal", given, SIGNALS, Signal)


@dataclass(frozen=True)
class Parts:
    """What a model is made of, from the sky inwards."""

    signal: Signal
    foreground: Foreground
    cmb: bool
    ionosphere: Effect
    instrument: tuple[Effect, ...]

    def __post_init__(self) -> None:
        names = [*_RESERVED, *(p.name for component in self.components for p in component.parameters)]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"The parameter {', '.join(twice)} is not allowed: the model already uses that name")

    @classmethod
    def of(
        cls, signal: Any, foreground: Any, ionosphere: Any, instrument: Iterable[Any], cmb: bool, conserve: bool | None
    ) -> "Parts":
        """Look up parts given as for `ForwardModel.build`."""
        layers = _chosen("ionosphere", ionosphere, IONOSPHERES, Effect)
        if conserve is not None and isinstance(layers, Refraction):
            layers = replace(layers, conserve_brightness=bool(conserve))
        listed = [instrument] if isinstance(instrument, str | Effect) else instrument or ()
        effects = tuple(_chosen("instrument", effect, INSTRUMENT, Effect) for effect in listed)
        galaxy = _chosen("foreground", foreground, FOREGROUNDS, Foreground)
        return cls(_signal(signal), galaxy, checks.flag("cmb", cmb), layers, effects)

    @property
    def effects(self) -> tuple[Effect, ...]:
        return self.ionosphere, *self.instrument

    @property
    def components(self) -> tuple[Component, ...]:
        return self.signal, self.foreground, *self.effects

    @property
    def names(self) -> dict[str, Any]:
        """The arguments of `ForwardModel.build` that choose these parts."""
        return {
            "signal": self.signal.name,
            "foreground": self.foreground.name,
            "ionosphere": self.ionosphere.name,
            "instrument": [effect.name for effect in self.instrument],
            "cmb": self.cmb,
        }

    @property
    def valid_mhz(self) -> Range:
        lows, highs = zip(*(component.valid_mhz for component in self.components), strict=True)
        return max(lows), min(highs)

    @property
    def band(self) -> Range:
        """The signal's usual band, as far as every part is defined there."""
        (low, high), (lowest, highest) = self.signal.band, self.valid_mhz
        return (max(low, lowest), min(high, highest)) if lowest < high and low < highest else (lowest, highest)

    def with_priors(self, priors: Priors) -> "Parts":
        return Parts(
            self.signal.with_priors(priors),
            self.foreground.with_priors(priors),
            self.cmb,
            self.ionosphere.with_priors(priors),
            tuple(effect.with_priors(priors) for effect in self.instrument),
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "signal": self.signal.to_dict(),
            "foreground": self.foreground.to_dict(),
            "cmb": self.cmb,
            "ionosphere": self.ionosphere.to_dict(),
            "instrument": [effect.to_dict() for effect in self.instrument],
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any], signal: Any = None) -> "Parts":
        """The parts of `to_dict`. `signal` supplies the code of a signal that is in no table."""

        def restored(role: str, entry: Mapping[str, Any], table: Mapping[str, _C]) -> _C:
            return table[checks.choice(role, entry["name"], table)].restored(entry)

        entry = stored["signal"]
        if entry["name"] == TABLE:
            signal = Table(TABLE, TABLE)
        elif signal is None:
            signal = SIGNALS.get(entry["name"]) or Function.absent(entry)
        return cls(
            _signal(signal).restored(entry),
            restored("foreground", stored["foreground"], FOREGROUNDS | {LEARNED: Learned(LEARNED, LEARNED)}),
            checks.flag("cmb", stored["cmb"]),
            restored("ionosphere", stored["ionosphere"], IONOSPHERES),
            tuple(restored("instrument", effect, INSTRUMENT) for effect in stored["instrument"]),
        )
