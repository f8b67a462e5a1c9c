"""Linear fits of a foreground alone."""

import numpy as np

from g21dash.checks import Array
from g21dash.parameters import Range
from g21dash.physics.component import Foreground


def smooth_terms(foreground: Foreground, freq_mhz: Array, temperature_k: Array, weight: Array) -> tuple[Array, Array]:
    """The foreground that best fits a spectrum on its own, by weighted linear least squares.

    Parameters
    ----------
    foreground : Foreground
    freq_mhz, temperature_k : ndarray, shape (F,)
    weight : ndarray, shape (F,)
        The inverse noise of each channel, in 1/K.

    Returns
    -------
    terms : ndarray, shape (K,)
        The values of `foreground.series.linear`.
    fitted : ndarray, shape (F,)
        The fitted foreground in K.
    """
    foreground = foreground.series
    basis, straight, weight = _straight_problem(foreground, freq_mhz, temperature_k, weight)
    columns = basis * weight[:, None]
    norms = np.linalg.norm(columns, axis=0)
    terms = np.linalg.lstsq(columns / norms, straight * weight, rcond=1e-15)[0] / norms
    return terms, foreground.unstraightened(basis @ terms)


def open_priors(foreground: Foreground, freq_mhz: Array, temperature_k: Array, weight: Array) -> dict[str, Range]:
    """Ranges for a foreground's terms that no fit to this spectrum will reach. The arguments are `smooth_terms`'s.

    They allow any change of the foreground up to 10,000 times what it leaves when fitted alone.
    """
    if not foreground.linear or foreground.series is not foreground:
        return {}
    terms, fitted = smooth_terms(foreground, freq_mhz, temperature_k, weight)
    reach = 1e4 * max(np.linalg.norm((temperature_k - fitted) * weight), np.sqrt(len(weight)))
    basis, _, weight = _straight_problem(foreground, freq_mhz, temperature_k, weight)
    norms = np.linalg.norm(basis * weight[:, None], axis=0)
    _, singular, axes = np.linalg.svd(np.linalg.qr(basis * weight[:, None] / norms, mode="r"))
    errors = np.linalg.norm(axes.T / np.maximum(singular, 1e-15), axis=1) / norms
    limits = {p.name: p.limits for p in foreground.parameters}
    ranges = zip(foreground.linear, terms - reach * errors, terms + reach * errors, strict=True)
    return {name: (max(low, limits[name][0]), min(high, limits[name][1])) for name, low, high in ranges}


def _straight_problem(
    foreground: Foreground, freq_mhz: Array, temperature_k: Array, weight: Array
) -> tuple[Array, Array, Array]:
    """The basis, the straightened spectrum and its weights. A channel that cannot be straightened gets no weight."""
    with np.errstate(invalid="ignore", divide="ignore"):
        straight = foreground.straightened(temperature_k)
    usable = np.isfinite(straight)
    weight = np.where(usable, weight * foreground.stretch(temperature_k), 1e-100)
    return foreground.basis(freq_mhz), np.where(usable, straight, 0), weight
