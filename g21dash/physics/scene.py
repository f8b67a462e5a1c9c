"""One setting of the sliders, and all that follows from it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from g21dash.checks import Array
from g21dash.parameters import Values
from g21dash.physics import ionosphere, noise
from g21dash.physics.breakdown import Breakdown
from g21dash.physics.forward import ForwardModel
from g21dash.physics.smooth_fits import smooth_terms


@lru_cache(8)
def _draws(seed: int, shape: tuple[int, ...]) -> Array:
    return np.random.default_rng(seed).standard_normal(shape)


@dataclass(frozen=True, eq=False)
class Scene:
    """A model at some values, observed for `hours` with the noise of `seed`."""

    model: ForwardModel
    values: Values
    hours: float
    seed: int = 0

    @cached_property
    def parts(self) -> Breakdown:
        return self.model.components(**self.values)

    @cached_property
    def sigma_k(self) -> Array:
        return self.model.noise(self.parts.antenna, self.hours, self.values)

    @cached_property
    def observed(self) -> Array:
        """What `ForwardModel.observe` gives, digit for digit."""
        return self.parts.antenna + self.sigma_k * _draws(self.seed, self.sigma_k.shape)

    def _less_foreground(self, temperature_k: Array) -> Array:
        weight = 1 / np.maximum(np.abs(self.parts.antenna), noise.MIN_SYSTEM_K)
        return temperature_k - smooth_terms(self.model.parts.foreground, self.model.freq_mhz, temperature_k, weight)[1]

    @cached_property
    def leftover(self) -> Array:
        """What a fit of the model's foreground alone leaves of the noisy spectrum, in K."""
        return self._less_foreground(self.observed)

    @cached_property
    def unabsorbed(self) -> Array:
        """The part of the signal that such a fit leaves, in K."""
        foreground, left = self.model.parts.foreground, self._less_foreground(self.parts.foreground + self.parts.signal)
        return left if foreground.series is foreground else left - self._less_foreground(self.parts.foreground)

    @property
    def knee_mhz(self) -> float:
        return float(ionosphere.knee_mhz({**self.model.fiducial, **self.values}.get("TEC", 0)))

    @property
    def trough(self) -> tuple[float, float] | None:
        """Frequency in MHz and depth in mK of the deepest absorption dip inside the band."""
        signal = self.parts.signal
        dips = 1 + np.flatnonzero((signal[1:-1] < np.minimum(signal[:-2], 0)) & (signal[1:-1] <= signal[2:]))
        if not dips.size:
            return None
        deepest = dips[signal[dips].argmin()]
        return float(self.model.freq_mhz[deepest]), float(1e3 * signal[deepest])
