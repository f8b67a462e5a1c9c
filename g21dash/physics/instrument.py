"""What an instrument adds to a spectrum."""

import numpy as np

from g21dash.checks import Array
from g21dash.parameters import Parameter, Values
from g21dash.physics.component import Effect, Stage
from g21dash.physics.cosmology import LIGHT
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
_RECEIVER = Parameter("T_rx", "<i>T</i><sub>rx</sub>", "K", "Receiver",
                      "Noise temperature of the receiver, which adds only noise.",
                      200.0, None, (0.0, 2000.0), (0.0, 1e6))
_REFLECTION = (
    Parameter("reflection", "<i>r</i>", "", "Reflection",
              "Share of the spectrum that ripples: 0.006 before calibration, and about 0.00004 after it.",
              4e-5, (0.0, 1e-4), (0.0, 5e-4), (0.0, 1.0)),
    Parameter("cable", "<i>L</i>", "m", "Cable", "Length of the cable: a longer one gives a faster ripple.",
              10.0, (9.5, 10.5), (0.5, 50.0), (0.01, 1000.0)),
    Parameter("cable_phase", "<i>ψ</i><sub>L</sub>", "rad", "Cable's phase", "Phase of the reflection.",
              0.0, (-np.pi, np.pi), (-4.0, 4.0), (-100.0, 100.0)),
)
_GAIN = (
    Parameter("g0", "<i>g</i><sub>0</sub>", "", "Gain error", "Error of the gain at 75 MHz, as a share.",
              0.0, (-0.01, 0.01), (-0.05, 0.05), (-0.5, 0.5)),
    Parameter("g1", "<i>g</i><sub>1</sub>", "", "Gain slope", "Change of that error over 75 MHz.",
              0.0, (-0.01, 0.01), (-0.05, 0.05), (-0.5, 0.5)),
)
_INTERFERENCE = (
    Parameter("fm_share", "<i>f</i><sub>FM</sub>", "", "FM stations",
              "Share of the channels from 88 to 108 MHz that hold a line of 0.1 to 100 K.",
              0.02, None, (0.0, 1.0), (0.0, 1.0), presets=(("remote", 0.02), ("populated", 0.5))),
    Parameter("orbcomm", "<i>T</i><sub>sat</sub>", "K", "ORBCOMM", "Brightness of the satellites from 137 to 138 MHz.",
              1000.0, None, (0.0, 5000.0), (0.0, 1e9)),
)
# fmt: on
CABLE_SPEED, CABLE_LOSS_DB_PER_M = 0.83, 0.04
FM_MHZ, ORBCOMM_MHZ = (88.0, 108.0), (137.0, 138.0)


class Sinusoid(Effect):
    """An additive ripple, which stands in for a cable reflection."""

    def stages(self, channels: Array, values: Values) -> list[Stage]:
        angle = 2 * np.pi * (channels - LINEAR_PIVOT_MHZ) / values["period"] + values["phase"]
        return [Stage(self.name, offset=values["amplitude"] * np.sin(angle))]


class Offset(Effect):
    """The same temperature added to every channel."""

    def stages(self, channels: Array, values: Values) -> list[Stage]:
        return [Stage(self.name, offset=values["T_offset"] + 0 * channels)]


class Receiver(Effect):
    def check_priors(self, freq_mhz: Array) -> None:
        if any(p.prior for p in self.parameters):
            raise ValueError("A range for T_rx is not allowed, since it changes only the noise: give one number")

    def system_k(self, values: Values) -> Array:
        return values["T_rx"]


class Ripple(Effect):
    """A reflection in a lossy cable: the gain is 1 + r D cos(2π ν / P + ψ), with P = v c / 2L."""

    def stages(self, channels: Array, values: Values) -> list[Stage]:
        length = values["cable"]
        angle = 4e8 * np.pi / (CABLE_SPEED * LIGHT) * length * channels + values["cable_phase"]
        damping = 10 ** (-CABLE_LOSS_DB_PER_M / 10 * length * (np.sqrt(channels / LINEAR_PIVOT_MHZ) - 1))
        return [Stage(self.name, gain=1 + values["reflection"] * damping * np.cos(angle))]


class Gain(Effect):
    """An error of calibration that is linear in frequency."""

    def stages(self, channels: Array, values: Values) -> list[Stage]:
        return [Stage(self.name, gain=1 + values["g0"] + values["g1"] * (channels / LINEAR_PIVOT_MHZ - 1))]


class Interference(Effect):
    """FM lines one channel wide, and the ORBCOMM satellites. A channel's frequency alone decides its line."""

    def prepare(self, freq_mhz: Array) -> tuple[Array, Array, Array]:
        slots = np.arange(FM_MHZ[0], FM_MHZ[1], 0.001)
        luck, strength = np.random.default_rng(0).random((2, len(slots)))[:, np.searchsorted(slots[1:], freq_mhz)]
        in_fm, in_orbcomm = ((low <= freq_mhz) & (freq_mhz <= high) for low, high in (FM_MHZ, ORBCOMM_MHZ))
        return np.where(in_fm, luck, np.inf), 10 ** (3 * strength - 1), in_orbcomm.astype(float)

    def check_priors(self, freq_mhz: Array) -> None:
        if any(p.prior for p in self.parameters):
            raise ValueError("Interference cannot be fitted: fix its parameters, or flag its channels")

    def stages(self, channels: tuple[Array, Array, Array], values: Values) -> list[Stage]:
        luck, strength, in_orbcomm = channels
        return [
            Stage(self.name, offset=np.where(luck < values["fm_share"], strength, 0) + values["orbcomm"] * in_orbcomm)
        ]


RECEIVER = Receiver("receiver", "Receiver noise", (_RECEIVER,))
RIPPLE = Ripple("ripple", "Cable ripple", _REFLECTION, amplitudes=("reflection",))
GAIN = Gain("gain", "Gain error", _GAIN, linear=("g0", "g1"))
INTERFERENCE = Interference("rfi", "Interference", _INTERFERENCE)
OFFSET = Offset("offset", "Offset", (_OFFSET,), linear=(_OFFSET.name,))
SINUSOID = Sinusoid("sinusoid", "Sinusoid", _SINUSOID, amplitudes=("amplitude",))
