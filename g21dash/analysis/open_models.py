"""Models that let a measured spectrum speak: any size of foreground, and noise whose level is not known."""

from dataclasses import replace
from typing import Any

import numpy as np

from g21dash import checks
from g21dash.analysis import verdict
from g21dash.checks import Array
from g21dash.inference import least_squares
from g21dash.inference.likelihood import CORRELATIONS, Likelihood
from g21dash.parameters import from_cube
from g21dash.physics.cases import PRACTICAL_PRIORS
from g21dash.physics.foregrounds import TERMS
from g21dash.physics.forward import ForwardModel
from g21dash.physics.galaxy import Galaxy
from g21dash.physics.instrument import SINUSOID
from g21dash.physics.learned import LEARNED, Learned
from g21dash.physics.parts import FOREGROUNDS
from g21dash.physics.smooth_fits import open_priors
from g21dash.spectrum import Spectrum

WHITE, SKY, CORRELATED = "white", "sky", "correlated"
NOISES = {WHITE: "White", SKY: "Scales with the sky", CORRELATED: "Correlated"}
LEARNED_TERMS = {f"{LEARNED}{terms}": terms for terms in TERMS}
# The training set of those: the paper's foreground and ionosphere, over the ranges that real skies span.
_TRAINING = {"a0": (2.8, 3.8), "a1": (-2.7, -2.2), **PRACTICAL_PRIORS}


def foreground_titles() -> dict[str, str]:
    """Every foreground that a fit takes by name."""
    learned = {name: f"Learned by SVD, {terms}" for name, terms in LEARNED_TERMS.items()}
    return {name: part.title for name, part in FOREGROUNDS.items() if not isinstance(part, Galaxy)} | learned


def _foreground(given: Any, freq_mhz: Array) -> Any:
    if not isinstance(given, str) or checks.choice("foreground", given, foreground_titles()) not in LEARNED_TERMS:
        return given
    knots = np.geomspace(freq_mhz[0], freq_mhz[-1], 256)
    sky = ForwardModel.build(freq_mhz=knots, signal="none", ionosphere="full", priors=_TRAINING)
    spectra = sky.evaluate(from_cube(sky.parameters, np.random.default_rng(0).random((500, len(sky.parameters)))))
    return Learned.of(knots, spectra, LEARNED_TERMS[given])


def noise_shape(spectrum: Spectrum, noise: str = WHITE) -> Array:
    """Each channel's noise in K: the file's errors, or else a first guess that only fixes the shape."""
    data = spectrum.temperature_k
    if checks.choice("noise", noise, NOISES) == SKY:
        sky = np.maximum(np.abs(data), max(1e-3 * np.abs(data).max(), 1e-12))
        return verdict.noise_level(data) * sky / np.median(sky)
    return np.full_like(data, verdict.noise_level(data)) if spectrum.sigma_k is None else spectrum.sigma_k


def open_model(spectrum: Spectrum, foreground: Any, signal: Any, sinusoid: bool) -> ForwardModel:
    """A model on the spectrum's channels, with no ionosphere or CMB, whose foreground's terms can take any value."""
    freq, instrument = spectrum.freq_mhz, [SINUSOID] if checks.flag("sinusoid", sinusoid) else []
    parts = {"signal": signal, "foreground": _foreground(foreground, freq), "instrument": instrument, "cmb": False}
    model = ForwardModel.build(freq_mhz=freq, **parts)
    if len(freq) < 2 * len(model.parameters):
        raise ValueError(
            f"{len(freq)} channels are too few for {len(model.parameters)} parameters: "
            f"give at least {2 * len(model.parameters)} channels, or choose a simpler model"
        )
    return model.with_priors(
        open_priors(model.parts.foreground, freq, spectrum.temperature_k, 1 / noise_shape(spectrum))
    )


def fitted(spectrum: Spectrum, model: ForwardModel, noise: str = WHITE) -> tuple[Likelihood, Array]:
    """A likelihood with the noise's level and correlation set by the residual, and its best fit on the unit cube.

    White noise is taken as the spectrum states it, if it has errors.
    """
    model.check_free()
    data, known = spectrum.temperature_k, noise == WHITE and spectrum.sigma_k is not None
    likelihood = Likelihood(model, data, noise_shape(spectrum, noise), known)

    def levelled(likelihood: Likelihood, best: Array) -> Likelihood:
        sigma = likelihood.sigma_k * np.sqrt(np.sum(likelihood.residual(best) ** 2) / (data.size - len(best)))
        floor = verdict.rounding(data)
        # With no noise at all the level would run away to zero, so such a spectrum counts as having its rounding.
        return replace(likelihood, sigma_k=np.maximum(sigma, floor), rest=float(np.sum(sigma < floor)))

    best = least_squares.minima(likelihood)[0]
    if known:
        return likelihood, best
    for _ in range(2 if noise == CORRELATED else 0):
        pulls = replace(likelihood, correlation=None).residual(best)
        correlation = float(CORRELATIONS[likelihood.log_by_correlation(pulls).argmax()])
        likelihood = levelled(replace(likelihood, correlation=correlation), best)
        best = least_squares.refine(likelihood, best)
    return levelled(likelihood, best), best
