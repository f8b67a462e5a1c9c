"""Radiometer noise."""

import numpy as np

from g21dash.checks import Array

# A signal-only spectrum crosses zero, where the radiometer equation would give a channel infinite weight.
MIN_SYSTEM_K = 1e-3


def channel_width_mhz(freq_mhz: Array) -> Array:
    """Each channel's bandwidth. Gaps left by flagged channels do not widen their neighbours."""
    steps = np.diff(freq_mhz)
    multiples = steps / steps.min()
    if np.allclose(multiples, multiples.round(), rtol=0.01):
        return np.full_like(freq_mhz, steps.sum() / multiples.round().sum())
    return np.minimum(np.r_[steps[0], steps], np.r_[steps, steps[-1]])


def radiometer(temperature_k: Array, width_mhz: Array, hours: float) -> Array:
    """σ = T_sys / sqrt(Δν t) in K, where T_sys is the antenna temperature."""
    return np.maximum(np.abs(temperature_k), MIN_SYSTEM_K) / np.sqrt(1e6 * width_mhz * 3600 * hours)
