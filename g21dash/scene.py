"""Simulated observations."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from g21dash.checks import Array
from g21dash.parameters import Values
from g21dash.physics import foreground, ionosphere
from g21dash.physics.forward import Components, ForwardModel
from g21dash.spectrum import Spectrum


def simulated(model: ForwardModel, temperature_k: Array, values: Values, **settings: Any) -> Spectrum:
    """A spectrum that records the model and the values that made it."""
    whole = {name: float(value) for name, value in model.check(values).items()}
    return Spectrum(model.freq_mhz, temperature_k, settings={"model": model.to_dict(), "values": whole, **settings})


@dataclass(frozen=True, eq=False)
class Scene:
    """One setting of the sliders, and all that follows from it."""

    model: ForwardModel
    values: Values
    hours: float
    seed: int = 0

    @cached_property
    def parts(self) -> Components:
        return self.model.components(**self.values)

    @cached_property
    def observed(self) -> Array:
        """Not the sum of the `parts`, which rounds differently: an export must equal `observe` digit for digit."""
        return self.model.observe(self.hours, self.seed, **self.values)

    @cached_property
    def leftover(self) -> Array:
        """What a smooth foreground fit leaves of the noisy spectrum, in K."""
        return self.observed - foreground.smooth_fit(self.model.freq_mhz, np.maximum(self.observed, 1e-3))

    @property
    def knee_mhz(self) -> float:
        return float(ionosphere.knee_mhz(self.values.get("TEC", 0)))

    @property
    def trough(self) -> tuple[float, float] | None:
        """Frequency in MHz and depth in mK of the deepest absorption dip inside the band."""
        signal = self.parts.signal
        dips = 1 + np.flatnonzero((signal[1:-1] < np.minimum(signal[:-2], 0)) & (signal[1:-1] <= signal[2:]))
        if not dips.size:
            return None
        deepest = dips[signal[dips].argmin()]
        return float(self.model.freq_mhz[deepest]), float(1e3 * signal[deepest])

    def spectrum(self) -> Spectrum:
        return simulated(self.model, self.observed, self.values, hours=self.hours, seed=self.seed)

    def script(self) -> bytes:
        """A Python program that rebuilds the spectrum."""
        model = self.model
        band = tuple(model.freq_mhz[[0, -1]].tolist())
        values = "".join(f'    "{name}": {value!r},\n' for name, value in self.values.items())
        return f"""from g21dash import ForwardModel

model = ForwardModel.case(
    "{model.name}", band={band}, channels={model.freq_mhz.size}, conserve_brightness={model.conserve_brightness}
)
values = {{
{values}}}
freq_mhz = model.freq_mhz
spectrum = model.spectrum(**values)  # K, without noise
observed = model.observe(hours={self.hours!r}, seed={self.seed}, **values)
print(freq_mhz, observed, sep="\\n")
""".encode()
