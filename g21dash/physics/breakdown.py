"""A spectrum, part by part."""

from dataclasses import dataclass

import numpy as np

from g21dash.checks import Array
from g21dash.physics.signals.thermal import History

_IONOSPHERIC = ("refraction", "absorption", "emission")


@dataclass(frozen=True)
class Breakdown:
    """The parts of a spectrum, in K.

    Attributes
    ----------
    history : History or None
        The gas behind a thermal signal.
    signal, foreground : ndarray
    sky : ndarray
        Their sum, with the CMB if the model has it.
    effects : dict of ndarray
        What each stage between the sky and the receiver adds, by name.
    antenna : ndarray
        The sky plus all of `effects`.
    """

    history: History | None
    signal: Array
    foreground: Array
    sky: Array
    effects: dict[str, Array]
    antenna: Array

    def _sum(self, *names: str) -> Array:
        return sum((self.effects[name] for name in names if name in self.effects), np.zeros_like(self.sky))

    @property
    def refraction(self) -> Array:
        return self._sum("refraction")

    @property
    def absorption(self) -> Array:
        return self._sum("absorption")

    @property
    def emission(self) -> Array:
        return self._sum("emission")

    @property
    def excess(self) -> Array:
        """All that the ionosphere adds."""
        return self._sum(*_IONOSPHERIC)

    @property
    def instrument(self) -> dict[str, Array]:
        """What each stage after the ionosphere adds."""
        return {name: added for name, added in self.effects.items() if name not in _IONOSPHERIC}
