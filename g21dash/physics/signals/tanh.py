"""The tanh signal: Lyman-α, heating and ionisation each rise as a smooth step in redshift."""

import numpy as np

from g21dash.checks import Array
from g21dash.parameters import Parameter, Values
from g21dash.physics import cosmology
from g21dash.physics.signals.thermal import History, Medium, ThermalSignal

HEATING_STEP_K = 1000.0
J21 = 1e-21 / cosmology.LYA_ENERGY  # in photons / (s cm² Hz sr)

_REDSHIFT, _WIDTH = (-100.0, 200.0), (0.01, 100.0)
# fmt: off
_PARAMETERS = (
    Parameter("J_ref", "<i>J</i><sub>ref</sub>", "J₂₁", "Lyα strength",
              "Final strength of the Lyman-α background, which ties the spin temperature to the gas.",
              11.69, (5.85, 17.54), (0.0, 60.0), (0.0, 1e6)),
    Parameter("J_z0", "<i>J</i><sub>z0</sub>", "z", "Lyα turn-on",
              "Redshift at which the first stars have raised the Lyman-α background half way.",
              18.54, (9.27, 27.81), (5.0, 38.0), _REDSHIFT),
    Parameter("J_dz", "<i>J</i><sub>dz</sub>", "Δz", "Lyα width",
              "Width in redshift of the rise of the Lyman-α background.",
              3.31, (1.65, 4.96), (0.3, 10.0), _WIDTH),
    Parameter("T_z0", "<i>T</i><sub>z0</sub>", "z", "Heating",
              "Redshift at which X-rays have heated the gas by 500 K, half of the full step.",
              9.77, (4.89, 14.65), (1.0, 25.0), _REDSHIFT),
    Parameter("T_dz", "<i>T</i><sub>dz</sub>", "Δz", "Heating width",
              "Width in redshift of the heating step: a wider one starts to warm the gas earlier.",
              2.82, (1.41, 4.23), (0.3, 10.0), _WIDTH),
    Parameter("X_z0", "<i>X</i><sub>z0</sub>", "z", "Reionisation",
              "Redshift at which half of the hydrogen is ionised.",
              8.68, (4.34, 13.02), (1.0, 20.0), _REDSHIFT),
    Parameter("X_dz", "<i>X</i><sub>dz</sub>", "Δz", "Reion. width",
              "Width in redshift of reionisation, which fades the signal away.",
              2.83, (1.42, 4.25), (0.3, 10.0), _WIDTH),
)
# fmt: on


def _step(z: Array, middle: Array, width: Array) -> Array:
    # Equal to (1 + tanh x) / 2, but keeps its precision in the tail; the cap avoids overflow.
    return 1 / (1 + np.exp(np.minimum((z - middle) * (2 / width), 500)))


class Tanh(ThermalSignal):
    """The tanh model of ARES (Harker et al. 2016). The heating step sits on top of the adiabatic temperature."""

    def prepare(self, freq_mhz: Array) -> Medium:
        return Medium(cosmology.redshift(freq_mhz))

    def history(self, channels: Medium, values: Values) -> History:
        z = channels.z
        return channels.history(
            gas=channels.adiabatic + HEATING_STEP_K * _step(z, values["T_z0"], values["T_dz"]),
            radio=channels.cmb,
            ionised=_step(z, values["X_z0"], values["X_dz"]),
            lya=J21 * values["J_ref"] * _step(z, values["J_z0"], values["J_dz"]),
        )


TANH = Tanh("tanh", "Tanh steps", _PARAMETERS)
