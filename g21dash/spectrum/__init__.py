"""Measured and simulated spectra, and the files they are kept in."""

from .arrays import read_npz
from .core import Preview, Spectrum, preview
from .limits import MAX_BYTES, MAX_CHANNELS, MAX_UNPACKED
from .options import FREQUENCY_UNITS, TEMPERATURE_UNITS, ReadOptions

__all__ = [
    "FREQUENCY_UNITS",
    "MAX_BYTES",
    "MAX_CHANNELS",
    "MAX_UNPACKED",
    "TEMPERATURE_UNITS",
    "Preview",
    "ReadOptions",
    "Spectrum",
    "preview",
    "read_npz",
]
