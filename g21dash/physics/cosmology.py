"""Constants (cgs) and the background universe, with the values that ARES uses."""

from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyval

from g21dash.checks import Array

PLANCK = 6.626068e-27
LIGHT = 2.99792458e10
BOLTZMANN = 1.3806503e-16
GRAVITY = 6.673e-8
HYDROGEN_MASS = 1.673532518e-24
MPC = 3.08568e24
LYA_ENERGY = 1.634903925e-11
REST_MHZ = 1420.405752

LITTLE_H = 0.6774
OMEGA_M = 0.3089
OMEGA_B = 0.0486
HELIUM = 0.2453
CMB_TODAY = 2.7255

H0 = 1e7 * LITTLE_H / MPC
BARYON_DENSITY = OMEGA_B * 3 * H0**2 / (8 * np.pi * GRAVITY)
HYDROGEN_TODAY = (1 - HELIUM) * BARYON_DENSITY / HYDROGEN_MASS

# Fits in ln((1 + z) / 20) to a CAMB recombination history. They hold for 5 <= z <= 60, which bounds the band.
_LN_ADIABATIC = (2.1370386, 1.9580147, -0.030880819, -0.014601335, -0.0048078658, -0.00090134556)
_LN_ELECTRONS = (-8.4637159, 0.10862878, 0.022345953, 0.0039321657)
VALID_MHZ = (23.28, 236.74)


def redshift(freq_mhz: Any) -> Array:
    return REST_MHZ / np.asarray(freq_mhz, float) - 1


def frequency(z: Any) -> Array:
    return REST_MHZ / (1 + np.asarray(z, float))


def hubble(z: Array) -> Array:
    """Expansion rate in 1/s, without radiation."""
    return H0 * np.sqrt(OMEGA_M * (1 + z) ** 3 + 1 - OMEGA_M)


def hydrogen_density(z: Array) -> Array:
    """Hydrogen nuclei per cm³."""
    return HYDROGEN_TODAY * (1 + z) ** 3


def cmb_temperature(z: Array) -> Array:
    return CMB_TODAY * (1 + z)


def adiabatic_temperature(z: Array) -> Array:
    """Temperature of gas that no source has heated, in K."""
    return np.exp(polyval(np.log((1 + z) / 20), _LN_ADIABATIC))


def residual_electrons(z: Array) -> Array:
    """Free electrons per hydrogen nucleus left over from recombination."""
    return np.exp(polyval(np.log((1 + z) / 20), _LN_ELECTRONS))
