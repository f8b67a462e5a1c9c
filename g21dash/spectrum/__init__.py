"""Measured and simulated spectra, and the files they are kept in."""

from .core import MAX_CHANNELS, Spectrum

__all__ = ["MAX_CHANNELS", "Spectrum"]
