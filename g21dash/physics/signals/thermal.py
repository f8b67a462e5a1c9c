"""From a history of the gas to its spin temperature and 21-cm brightness."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from g21dash.checks import Array
from g21dash.parameters import Range, Values
from g21dash.physics import cosmology as cosmo
from g21dash.physics.component import Signal

A_10 = 2.85e-15  # spontaneous decay rate, 1/s
T_STAR = 0.068  # hyperfine splitting, K
LYA_HALF_WIDTH = 5e7  # Hz

_LYA_WAVELENGTH = cosmo.PLANCK * cosmo.LIGHT / cosmo.LYA_ENERGY
_LYA_COUPLING = 8 * np.pi * _LYA_WAVELENGTH**2 * LYA_HALF_WIDTH * T_STAR / (9 * A_10)
_OPACITY = 3 * cosmo.PLANCK * cosmo.LIGHT**3 * A_10 / (32 * np.pi * cosmo.BOLTZMANN * (1e6 * cosmo.REST_MHZ) ** 2)

# Spin-exchange rates in cm³/s against gas temperature in K, interpolated linearly as ARES does.
# fmt: off
_KAPPA_HH = np.array([
    (1, 1.38e-13), (2, 1.43e-13), (4, 2.71e-13), (6, 6.60e-13), (8, 1.47e-12), (10, 2.88e-12), (15, 9.10e-12),
    (20, 1.78e-11), (25, 2.73e-11), (30, 3.67e-11), (40, 5.38e-11), (50, 6.86e-11), (60, 8.14e-11), (70, 9.25e-11),
    (80, 1.02e-10), (90, 1.11e-10), (100, 1.19e-10), (200, 1.75e-10), (300, 2.09e-10), (500, 2.56e-10),
    (700, 2.91e-10), (1000, 3.31e-10), (2000, 4.27e-10), (3000, 4.97e-10), (5000, 6.03e-10), (7000, 6.87e-10),
    (10000, 7.87e-10),
]).T.copy()
_KAPPA_EH = np.array([
    (1, 2.39e-10), (2, 3.37e-10), (5, 5.30e-10), (10, 7.46e-10), (20, 1.05e-9), (50, 1.63e-9), (100, 2.26e-9),
    (200, 3.11e-9), (500, 4.59e-9), (1000, 5.92e-9), (2000, 7.15e-9), (3000, 7.71e-9), (5000, 8.17e-9),
    (7000, 8.32e-9), (10000, 8.37e-9), (15000, 8.29e-9), (20000, 8.11e-9),
]).T.copy()
# fmt: on


@dataclass(frozen=True)
class History:
    """The gas at each channel's redshift. Temperatures are in K; `lya` is in photons / (s cm² Hz sr)."""

    gas: Array
    radio: Array
    ionised: Array
    lya: Array
    spin: Array
    brightness: Array


class Medium:
    """The intergalactic gas at fixed redshifts: all that no parameter changes, computed once."""

    def __init__(self, z: Array) -> None:
        self.z = z
        self.cmb = cosmo.cmb_temperature(z)
        self.adiabatic = cosmo.adiabatic_temperature(z)
        self._electrons = cosmo.residual_electrons(z)
        self._collisions = T_STAR * cosmo.hydrogen_density(z) / A_10
        self._amplitude = _OPACITY * cosmo.hydrogen_density(z) / (cosmo.hubble(z) * (1 + z))

    def history(self, gas: Array, radio: Array, ionised: Array, lya: Array, profile: Array | float = 1.0) -> History:
        """Couple the spins to the gas and take the optically thin brightness.

        With x = x_alpha + x_c, T_s = (1 + x) / (1 / T_rad + x / T_k) and
        dTb = K (1 - x_i) n_H (1 - T_rad / T_s) / (H (1 + z)). `profile` is the line-profile correction S_alpha.
        """
        kappa = np.interp(gas, *_KAPPA_HH) + self._electrons * np.interp(gas, *_KAPPA_EH)
        coupling = (_LYA_COUPLING * profile * lya + self._collisions * kappa) / radio
        contrast = coupling / (1 + coupling) * (1 - radio / gas)  # 1 - T_rad / T_s
        return History(gas, radio, ionised, lya, radio / (1 - contrast), self._amplitude * (1 - ionised) * contrast)


class ThermalSignal(Signal):
    """A signal that follows from a history of the gas."""

    @property
    def valid_mhz(self) -> Range:
        return cosmo.VALID_MHZ

    def history(self, channels: Any, values: Values) -> History:
        raise NotImplementedError

    def temperature(self, channels: Any, values: Values) -> Array:
        return self.history(channels, values).brightness
