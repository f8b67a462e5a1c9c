"""The physical signal: stars form in collapsed haloes, then heat, couple and ionise the gas.

Each history is a fixed function of redshift times a product of parameters, so no equation is solved per spectrum.
"""

from functools import cache

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.special import erfc

from g21dash.checks import Array
from g21dash.parameters import Parameter, Range, Values
from g21dash.physics import cosmology as cosmo
from g21dash.physics.signals.thermal import History, Medium, ThermalSignal

SOLAR_MASS, YEAR = 1.989e33, 3.15576e7
XRAY_OUTPUT = 3.4e40  # erg/s per solar mass a year
RADIO_OUTPUT = 1e29  # erg/s/Hz at 150 MHz per solar mass a year
IONISING_PHOTONS = 4000  # per baryon in stars
RECOMBINATION = 2.6e-13  # cm³/s
# fmt: off
# The chance that a photon absorbed in Lyman line n = 2, 3, ... comes back as Lyman-α.
RECYCLED = (1, 0, .2609, .3078, .3259, .3353, .3410, .3448, .3476, .3496, .3512, .3524, .3535, .3543, .3550,
            .3556, .3561, .3565, .3569, .3572, .3575, .3578)
# fmt: on

# fmt: off
_PARAMETERS = (
    Parameter("fx_fxh", "<i>f</i><sub>X</sub><i>f</i><sub>Xh</sub>", "", "X-ray heat",
              "X-ray output per unit of star formation, times the share of it that heats the gas.",
              2.815, (0.0255, 7.98), (0.0, 16.0), (0.0, 1e4)),
    Parameter("f_star", "<i>f</i><sub>★</sub>", "", "Star formation",
              "Share of the gas in collapsed haloes that turns into stars.",
              10**-2.162, (0.003, 0.0099), (1e-4, 0.3), (1e-8, 1.0), log=True),
    Parameter("f_esc", "<i>f</i><sub>esc</sub>", "", "UV escape",
              "Share of ionising photons that leave their galaxy.",
              0.133, (0.06, 0.19), (0.0, 1.0), (0.0, 1.0)),
    Parameter("N_alpha", "<i>N</i><sub>α</sub>", "", "Lyα photons",
              "Photons between Lyman-α and the Lyman limit emitted per baryon in stars.",
              10**4.719, (9000.0, 800000.0), (100.0, 1e7), (1e-3, 1e10), log=True),
    Parameter("f_R", "<i>f</i><sub>R</sub>", "", "Radio excess",
              "Radio output of early galaxies, which brightens the backlight and so deepens the trough.",
              0.0, None, (0.0, 50000.0), (0.0, 1e8)),
)
# fmt: on

_LN_A = np.linspace(-np.log(80), -np.log(5), 2000)


def _integral(integrand: Array) -> Array:
    return cumulative_trapezoid(integrand, _LN_A, initial=0)


def _interpolate(table: Array, s: Array) -> Array:
    """Interpolate a table's logarithm at s = 1 + z. Cumulative tables start at 0, so the first node is skipped."""
    return np.exp(np.interp(-np.log(s), _LN_A[1:], np.log(table[1:])))


@cache
def _tables() -> dict[str, Array]:
    """The histories for unit parameters, on the grid of ln a."""
    s = np.exp(-_LN_A)
    # Press-Schechter collapse into haloes above 1e4 K. Sigma and the growth factor are fits for this cosmology.
    ln_mass = np.log(((10 / s) * (0.6 / 1.22) / 1.98) ** 1.5 / (cosmo.LITTLE_H * np.sqrt(cosmo.OMEGA_M)))
    sigma = np.exp(1.78243 - 0.07941 * ln_mass - 0.00194 * ln_mass**2)
    growth = 1.2743 / s * (1 + s / 5100) * (1 - 0.407 / s**3)
    collapsed = erfc(1.686 / (np.sqrt(2) * sigma * growth))
    rate = collapsed * np.gradient(np.log(collapsed), _LN_A)

    stars = cosmo.BARYON_DENSITY * YEAR / SOLAR_MASS
    atoms = 1 + cosmo.HELIUM / (4 * (1 - cosmo.HELIUM))
    heat = 2 * XRAY_OUTPUT * stars / (3 * cosmo.BOLTZMANN * cosmo.HYDROGEN_TODAY * atoms)

    emitted = _integral(rate * s)
    photons = np.zeros_like(s)
    for n, share in enumerate(RECYCLED, start=2):
        horizon = s * (1 - (n + 1) ** -2) / (1 - n**-2)
        photons += share * (_interpolate(emitted, s) - _interpolate(emitted, horizon))
    band_hz = cosmo.LYA_ENERGY / (3 * cosmo.PLANCK)
    flux = cosmo.LIGHT * cosmo.BARYON_DENSITY / (4 * np.pi * cosmo.HYDROGEN_MASS * band_hz)

    clumping = 20.81 * s**-1.1
    loss = np.exp(_integral(RECOMBINATION * clumping * atoms * cosmo.hydrogen_density(s - 1) / cosmo.hubble(s - 1)))

    radio = cosmo.LIGHT**3 / (8 * np.pi * cosmo.BOLTZMANN * (1e6 * cosmo.REST_MHZ) ** 2)
    radio *= (cosmo.REST_MHZ / 150) ** -0.7 * RADIO_OUTPUT * stars
    return {
        "heat": heat * s**2 * _integral(rate / s**2),
        "lya": flux * s**2 * np.maximum(photons, 1e-300),
        "ionised": IONISING_PHOTONS * _integral(loss * rate) / ((1 - cosmo.HELIUM) * loss),
        "radio": radio * s**3.7 * _integral(rate * s**-0.7),
    }


class Physical(ThermalSignal):
    """Press-Schechter star formation, with ingredients from ECHO21, ARES and CosmoReionMC."""

    common_factor = "f_star"
    scored_products = ("fx_fxh", "f_esc", "N_alpha")

    @property
    def band(self) -> Range:
        return float(cosmo.frequency(50)), float(cosmo.frequency(6))

    def prepare(self, freq_mhz: Array) -> tuple[Medium, dict[str, Array]]:
        z = cosmo.redshift(freq_mhz)
        return Medium(z), {name: _interpolate(table, 1 + z) for name, table in _tables().items()}

    def history(self, channels: tuple[Medium, dict[str, Array]], values: Values) -> History:
        (medium, tables), f_star = channels, values["f_star"]
        gas = medium.adiabatic + f_star * values["fx_fxh"] * tables["heat"]
        return medium.history(
            gas=gas,
            radio=medium.cmb + f_star * values["f_R"] * tables["radio"],
            ionised=np.minimum(1, f_star * values["f_esc"] * tables["ionised"]),
            lya=f_star * values["N_alpha"] * tables["lya"],
            profile=np.exp(-0.37 * np.sqrt(1 + medium.z) * gas ** (-2 / 3)) / (1 + 0.4 / gas),
        )


PHYSICAL = Physical("physical", "Physical", _PARAMETERS)
