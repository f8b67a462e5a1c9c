"""What an instrument adds to a spectrum."""

import numpy as np

from g21dash.checks import Array
from g21dash.parameters import Parameter, Values
from g21dash.physics.component import Effect, Stage
from g21dash.physics.foregrounds import LINEAR_PIVOT_MHZ

# fmt: off
_SINUSOID = (
    Parameter("amplitude", "<i>R</i>", "K", "Ripple", "Amplitude of a sinusoid added to the spectrum.",
              0.05, (0.0, 0.5), (0.0, 1.0), (0.0, 1e30)),
    Parameter("period", "<i>P</i>", "MHz", "Ripple period", "Period of the sinusoid: shorter for a longer cable.",
              12.5, (5.0, 50.0), (1.0, 100.0), (1e-9, 1e5)),
    Parameter("phase", "<i>ψ</i>", "rad", "Ripple phase", "Phase of the sinusoid at 75 MHz.",
              0.0, (-np.pi, np.pi), (-4.0, 4.0), (-100.0, 100.0)),
)
_OFFSET = Parameter("T_offset", "<i>T</i><sub>off</sub>", "K", "Offset",
                    "A constant that calibration left in the spectrum.",
                    0.0, (-0.1, 0.1), (-5.0, 5.0))
# fmt: on


class Sinusoid(Effect):
    """An additive ripple, which stands in for a cable reflection."""

    def stages(self, channels: Array, values: Values) -> list[Stage]:
        angle = 2 * np.pi * (channels - LINEAR_PIVOT_MHZ) / values["period"] + values["phase"]
        return [Stage(self.name, offset=values["amplitude"] * np.sin(angle))]


class Offset(Effect):
    """The same temperature added to every channel."""

    def stages(self, channels: Array, values: Values) -> list[Stage]:
        return [Stage(self.name, offset=values["T_offset"] + 0 * channels)]


OFFSET = Offset("offset", "Offset", (_OFFSET,), linear=(_OFFSET.name,))
SINUSOID = Sinusoid("sinusoid", "Sinusoid", _SINUSOID, amplitudes=("amplitude",))
