"""What a smooth fit leaves of a telescope's spectrum, split by cause."""

import numpy as np

from g21dash.checks import Array
from g21dash.physics.component import Foreground
from g21dash.physics.forward import CMB_K
from g21dash.physics.noise import MIN_SYSTEM_K
from g21dash.physics.scene import Scene
from g21dash.physics.sky import PIVOT_MHZ
from g21dash.physics.smooth_fits import smooth_terms

SIGNAL, GALAXY, BEAM, IONOSPHERE = "signal", "galaxy", "beam", "ionosphere"


def less_smooth(series: Foreground, freq_mhz: Array, part_k: Array, whole_k: Array) -> Array:
    """What a fit of `series` leaves of `part_k` (F,), in K, weighted by the noise of the spectrum `whole_k`."""
    return part_k - smooth_terms(series, freq_mhz, part_k, 1 / np.maximum(np.abs(whole_k), MIN_SYSTEM_K))[1]


def residuals(scene: Scene, series: Foreground) -> dict[str, Array]:
    """Split what a smooth fit leaves of a noiseless spectrum.

    Parameters
    ----------
    scene : Scene
        Whose foreground is a galaxy.
    series : Foreground
        What is fitted. It must be linear in temperature, so that the parts add up to the whole residual.

    Returns
    -------
    dict of ndarray, shape (F,)
        In K. "galaxy" is the sky and the CMB through the beam frozen at 75 MHz or the nearest end of the band, and
        "beam" is what its change with frequency adds. Then come "ionosphere", the instrument's stages, and "signal".
    """
    model, parts, freq = scene.model, scene.parts, scene.model.freq_mhz
    clear = model.components(**{**scene.values, **model.own({"TEC": 0.0, "TEC_rms": 0.0})})
    factor = model.chromaticity(float(np.clip(PIVOT_MHZ, freq[0], freq[-1])), **scene.values)
    beam = (clear.foreground + CMB_K) * (1 - 1 / factor)
    causes = {GALAXY: clear.sky - clear.signal - beam, BEAM: beam}
    if model.has_refraction:
        causes[IONOSPHERE] = parts.sky - clear.sky + parts.excess
    causes |= {**parts.instrument, SIGNAL: parts.signal}
    return {name: less_smooth(series, freq, kelvin, parts.antenna) for name, kelvin in causes.items()}
