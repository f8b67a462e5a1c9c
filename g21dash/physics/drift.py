"""A drift scan: the spectrum at every sidereal time, as the sky turns over a fixed antenna."""

from functools import lru_cache

import numpy as np

from g21dash.checks import Array
from g21dash.parameters import Values
from g21dash.physics.forward import ForwardModel
from g21dash.physics.instrument import INTERFERENCE

TIMES_H = (np.arange(72) + 0.5) / 3
_CHANNELS = 160
_BLOCK = 8  # the times whose sums over the sky one model remembers


@lru_cache(4)
def _scanners(model: ForwardModel) -> list[ForwardModel]:
    """A copy of the model for each block of times, so that only a new site or azimuth sums the sky again."""
    quiet = model.with_parts(instrument=tuple(e for e in model.parts.instrument if e.name != INTERFERENCE.name))
    freq = np.linspace(model.freq_mhz[0], model.freq_mhz[-1], _CHANNELS)
    return [quiet.on(freq) for _ in TIMES_H[::_BLOCK]]


def drift_scan(model: ForwardModel, values: Values) -> tuple[Array, Array]:
    """The antenna temperature through a day, without noise or interference.

    Parameters
    ----------
    model : ForwardModel
        Whose foreground is a galaxy.
    values : dict
        Each a number, or an array with one for each of `TIMES_H`. `lst` and `lst_span` are not used.

    Returns
    -------
    freq_mhz : ndarray, shape (F,)
        Even channels across the model's band.
    temperature_k : ndarray, shape (T, F)
    """
    scanners = _scanners(model)
    checked = scanners[0].check(scanners[0].own(values) | {"lst": TIMES_H, "lst_span": 0.0})
    blocks = (
        scanner.evaluate({name: v[i * _BLOCK : (i + 1) * _BLOCK] if np.ndim(v) else v for name, v in checked.items()})
        for i, scanner in enumerate(scanners)
    )
    return scanners[0].freq_mhz, np.vstack(list(blocks))
