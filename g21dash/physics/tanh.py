"""The tanh signal: Lyman-α, heating and ionisation each rise as a smooth step in redshift."""

import numpy as np

from g21dash.checks import Array
from g21dash.parameters import TANH, Values
from g21dash.physics.brightness import History, Medium
from g21dash.physics.cosmology import LYA_ENERGY

HEATING_STEP_K = 1000.0
J21 = 1e-21 / LYA_ENERGY  # in photons / (s cm² Hz sr)


class TanhSignal:
    """The tanh model of ARES at fixed redshifts. The heating step sits on top of the adiabatic temperature."""

    parameters = TANH

    def __init__(self, z: Array) -> None:
        self._medium = Medium(z)

    def _step(self, middle: Array, width: Array) -> Array:
        # Equal to (1 + tanh x) / 2, but keeps its precision in the tail; the cap avoids overflow.
        return 1 / (1 + np.exp(np.minimum((self._medium.z - middle) * (2 / width), 500)))

    def history(self, values: Values) -> History:
        return self._medium.history(
            gas=self._medium.adiabatic + HEATING_STEP_K * self._step(values["T_z0"], values["T_dz"]),
            radio=self._medium.cmb,
            ionised=self._step(values["X_z0"], values["X_dz"]),
            lya=J21 * values["J_ref"] * self._step(values["J_z0"], values["J_dz"]),
        )
