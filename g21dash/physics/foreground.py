"""The foreground: a cubic in log10 temperature against log10 frequency."""

import numpy as np

from g21dash.checks import Array
from g21dash.parameters import FOREGROUND, Values

PIVOT_MHZ = 80.0


def basis(freq_mhz: Array) -> Array:
    """Powers 0 to 3 of log10(ν / 80 MHz), shape (F, 4)."""
    return np.vander(np.log10(freq_mhz / PIVOT_MHZ), len(FOREGROUND), increasing=True)


def temperature(freq_mhz: Array, values: Values) -> Array:
    """Foreground temperature in K."""
    x = np.log10(freq_mhz / PIVOT_MHZ)
    return np.exp(np.log(10) * (values["a0"] + x * (values["a1"] + x * (values["a2"] + x * values["a3"]))))


def smooth_fit(freq_mhz: Array, temperature_k: Array) -> Array:
    """The cubic that best fits a positive spectrum. Radiometer noise is white in the logarithm."""
    design = basis(freq_mhz)
    return 10 ** (design @ np.linalg.lstsq(design, np.log10(temperature_k))[0])


def unabsorbed(freq_mhz: Array, foreground_k: Array, signal_k: Array) -> Array:
    """The part of a faint signal that `smooth_fit` leaves behind."""
    design, ratio = basis(freq_mhz), signal_k / foreground_k
    return foreground_k * (ratio - design @ np.linalg.lstsq(design, ratio)[0])
