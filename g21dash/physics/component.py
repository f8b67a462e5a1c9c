"""The kinds of component that a model is built from.

A component's methods get `channels`, which are the frequencies in MHz unless its `prepare` makes something else of
them, and `values`, which map each name to an array of shape (1,) or (N, 1). They return kelvin, with frequency last.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from g21dash.checks import Array
from g21dash.parameters import Parameter, Priors, Range, Values
from g21dash.physics import cosmology

NONE = "none"


@dataclass(frozen=True)
class Component:
    """A frozen record with its own parameters and settings.

    Attributes
    ----------
    name : str
        Its key in its table, in links and in stored models.
    title : str
        What menus call it.
    parameters : tuple of Parameter
    linear : tuple of str
        The parameters whose effect has a fixed shape, or nearly. Fits solve for these and search for the others.
    amplitudes : tuple of str
        The parameters that scale a shape which others set, so that zero switches it off.
    settings : tuple of str
        A subclass's further fields that a stored model must keep.
    """

    name: str
    title: str
    parameters: tuple[Parameter, ...] = ()
    linear: tuple[str, ...] = ()
    amplitudes: tuple[str, ...] = field(default=(), kw_only=True)

    settings: ClassVar[tuple[str, ...]] = ()

    @property
    def valid_mhz(self) -> Range:
        """The frequencies at which it can be computed."""
        return 0.1, 1e5

    def prepare(self, freq_mhz: Array) -> Any:
        """All that no parameter changes. A model computes it once, and passes it on as `channels`."""
        return freq_mhz

    def check(self, freq_mhz: Array, values: Values) -> None:
        """Raise a ValueError for values that are each inside their limits, but cannot be computed."""

    def check_priors(self, freq_mhz: Array) -> None:
        """Raise a ValueError if some draw from the priors could not be computed."""

    def with_priors(self, priors: Priors) -> Self:
        changed = (p.with_prior(priors[p.name]) if p.name in priors else p for p in self.parameters)
        return replace(self, parameters=tuple(changed))

    def to_dict(self) -> dict[str, Any]:
        """The name, the settings and every parameter in order, as JSON types."""
        settings = {name: np.asarray(getattr(self, name)).tolist() for name in self.settings}
        return {"name": self.name, **settings, "parameters": [p.to_dict() for p in self.parameters]}

    def restored(self, stored: Mapping[str, Any]) -> Self:
        """A copy with the settings, order, scales, values and priors of `to_dict`."""
        declared = {p.name: p for p in self.parameters}
        if sorted(declared) != sorted(entry["name"] for entry in stored["parameters"]):
            raise ValueError(f"the stored {self.name} has other parameters than this one's {', '.join(declared)}")
        parameters = tuple(declared[entry["name"]].restored(entry) for entry in stored["parameters"])
        return replace(self, parameters=parameters, **{name: stored[name] for name in self.settings})


@dataclass(frozen=True)
class Signal(Component):
    """A 21-cm signal. This base class is no signal at all.

    Attributes
    ----------
    common_factor : str or None
        A parameter that only ever multiplies the others, so that a spectrum fixes the products and never the factor.
    scored_products : tuple of str
        The parameters whose products with it a network is scored on.
    """

    common_factor: ClassVar[str | None] = None
    scored_products: ClassVar[tuple[str, ...]] = ()

    @property
    def band(self) -> Range:
        """The band in MHz of a model that is given none: z = 40 to 6."""
        return float(cosmology.frequency(40)), float(cosmology.frequency(6))

    def temperature(self, channels: Any, values: Values) -> Array:
        """The brightness in K relative to the radio background: negative in absorption."""
        return np.zeros_like(channels)


@dataclass(frozen=True)
class Foreground(Component):
    """A foreground. This base class is no foreground at all."""

    def temperature(self, channels: Any, values: Values) -> Array:
        """The foreground's temperature in K."""
        return np.zeros_like(channels)

    @property
    def series(self) -> "Foreground":
        """What stands in for it wherever a linear fit is needed: itself, if it has a `basis`."""
        return self

    def aperture(self, channels: Any) -> Any:
        """The beam through which the ionosphere is seen, if it has one: see `ionosphere.CosineSquared`."""
        return None

    def unphysical(self, values: Values) -> dict[str, Array]:
        """By what they would imply, which of some values (N,) no real sky could have."""
        return {}

    def basis(self, freq_mhz: Array) -> Array:
        """(F, K) columns whose sums are the `straightened` foregrounds, one for each of `linear`."""
        return np.zeros((len(freq_mhz), 0))

    def straightened(self, temperature_k: Array) -> Array:
        """The function of temperature in which the foreground is linear."""
        return temperature_k

    def unstraightened(self, straightened: Array) -> Array:
        return straightened

    def stretch(self, temperature_k: Array) -> Array:
        """Kelvin for each unit of `straightened`, at these temperatures."""
        return np.ones(1)

    def extended(self) -> "Foreground | None":
        """The same with one more term, if it is a series."""
        return None


class Stage(NamedTuple):
    """One step on the way from the sky to the receiver: T becomes `gain` × T + `offset`, where None leaves T alone."""

    name: str
    gain: Array | None = None
    offset: Array | None = None


@dataclass(frozen=True)
class Effect(Component):
    """Something between the sky and the receiver. This base class does nothing.

    Attributes
    ----------
    tracked : str or None
        A parameter whose effect is too large and too curved to leave in a network's input. The features fit for it.
    """

    tracked: ClassVar[str | None] = None

    def stages(self, channels: Any, values: Values) -> list[Stage]:
        """Its gains and offsets, in the order in which they act."""
        return []

    def system_k(self, values: Values) -> Any:
        """What it adds to the system temperature, and so to the noise, but not to the spectrum."""
        return 0.0
