"""Reasons not to believe a fit. Each function returns a list of doubts, which is empty if it has none."""

import numpy as np
from scipy.special import chdtrc

from g21dash.checks import Array
from g21dash.inference.likelihood import Likelihood
from g21dash.parameters import from_unit

FALSE_ALARM = 1e-3
_SPIKE_SIGMAS = 6.0
_STRUCTURE_SIGMAS = 3.5
_SCATTER_CHANNELS = 32  # the fewest that give a usable noise level


def scatter(residual: Array) -> Array:
    """Estimate the noise along the band from steps between neighbours, which a spike or a ripple barely moves."""
    steps = np.abs(np.diff(residual))
    parts = np.array_split(steps, np.clip(len(steps) // _SCATTER_CHANNELS, 1, 16))
    sizes = np.array([len(part) for part in parts])
    levels = [np.median(part) / (0.6745 * np.sqrt(2)) for part in parts]
    return np.interp(np.arange(len(residual)), np.cumsum(sizes) - sizes / 2, levels)


def _structure(pulls: Array) -> float:
    """Return the strongest correlation, in sigmas, between neighbouring channels or neighbouring blocks of them."""
    strongest = 0.0
    while len(pulls) >= 16:
        strongest = max(strongest, pulls[1:] @ pulls[:-1] / np.maximum(pulls @ pulls, len(pulls)) * np.sqrt(len(pulls)))
        pulls = (pulls[:-1:2] + pulls[1::2]) / np.sqrt(2)
    return strongest


def residual_doubts(freq: Array, pulls: Array, dof: int, *, known_noise: bool) -> list[str]:
    """Say in what ways `pulls`, the residual in units of the noise, is more than noise."""
    doubts = []
    if not known_noise and len(freq) < _SCATTER_CHANNELS:
        return [f"the residual cannot be told from noise without errors or at least {_SCATTER_CHANNELS} channels"]
    if known_noise and chdtrc(dof, pulls @ pulls) < FALSE_ALARM:
        doubts.append(
            f"the residual is more than noise: chi-square is {pulls @ pulls:,.0f} for {dof:,} degrees of freedom"
        )
    elif (sigmas := _structure(pulls)) > _STRUCTURE_SIGMAS:
        doubts.append(f"the residual is more than noise: neighbouring channels move together ({sigmas:.1f} sigma)")
    worst = np.abs(pulls).argmax()
    if abs(pulls[worst]) > _SPIKE_SIGMAS * max(1, np.median(np.abs(pulls)) / 0.6745):
        doubts.append(f"the channel at {freq[worst]:.2f} MHz is a spike of {abs(pulls[worst]):,.0f} times the noise")
    return doubts


def model_doubts(likelihood: Likelihood, best: Array) -> list[str]:
    """Check the best fit of a forward model against the data and against the prior's edges.

    Chi-square over a thousand channels is blind to a misfit of a few sigma in one direction. So the directions that
    matter get score tests of their own: leaving the prior, and an ionosphere that varied.
    """
    model, pulls = likelihood.model, likelihood.residual(best)
    doubts = residual_doubts(model.freq_mhz, pulls, len(pulls) - len(model.parameters) // 2, known_noise=True)
    response = likelihood.response(best)
    if chdtrc(len(best), _explained(response, pulls)) < FALSE_ALARM and not doubts:
        doubts.append("the spectrum is fitted far better by values outside the prior ranges")
    edge = [p.name for p, unit in zip(model.parameters, best, strict=True) if not 1e-4 < unit < 1 - 1e-4]
    if doubts and edge:
        doubts.append(f"the best fit is held at the edge of the prior in {', '.join(edge)}")

    values = {**model.fiducial, **from_unit(model.parameters, best)}
    if not doubts and values.get("TEC_rms") == 0:
        varied = model.evaluate(values | {"TEC_rms": 0.1 * values["TEC"]}) - model.evaluate(values)
        root = likelihood.forecast(best).root()
        alone = varied / likelihood.sigma_k
        unabsorbed = alone - response @ root @ (root.T @ (response.T @ alone))
        if unabsorbed @ pulls > _STRUCTURE_SIGMAS * np.linalg.norm(unabsorbed):
            doubts.append("the spectrum bears the mark of an ionosphere that varied, which this model leaves out")
    return doubts


def _explained(columns: Array, pulls: Array) -> float:
    """The chi-square that a free combination of `columns` would remove."""
    return float(np.sum((np.linalg.qr(columns)[0].T @ pulls) ** 2))
