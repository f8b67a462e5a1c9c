"""Measured and simulated spectra, and the files they are kept in."""

from g21dash.npz import MAX_UNPACKED, read_npz
from g21dash.spectrum.core import Preview, Spectrum, preview
from g21dash.spectrum.limits import MAX_BYTES, MAX_CHANNELS, MAX_FILE
from g21dash.spectrum.options import FREQUENCY_UNITS, TEMPERATURE_UNITS, ReadOptions

__all__ = [
    "FREQUENCY_UNITS",
    "MAX_BYTES",
    "MAX_CHANNELS",
    "MAX_FILE",
    "MAX_UNPACKED",
    "TEMPERATURE_UNITS",
    "Preview",
    "ReadOptions",
    "Spectrum",
    "preview",
    "read_npz",
]
