"""Reasons not to believe a fit. Each function returns a list of doubts, which is empty if it has none."""

import numpy as np
from scipy.special import chdtr, chdtrc

from g21dash.checks import Array
from g21dash.inference.likelihood import Likelihood
from g21dash.parameters import from_cube
from g21dash.physics.forward import ForwardModel
from g21dash.spectrum import Spectrum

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


def rounding(data_k: Array) -> float:
    """The least noise in K that the arithmetic of a fit can resolve."""
    return max(1e-8 * float(np.abs(data_k).max()), 1e-12)


def noise_level(data_k: Array) -> float:
    """A first guess at a spectrum's noise in K, from differences that remove anything smooth."""
    return max(float(np.median(np.abs(np.diff(data_k, 4)))) / 5.6 if len(data_k) > 4 else 0.0, rounding(data_k))


def local_noise(likelihood: Likelihood, best: Array) -> Array:
    """The stated noise if there is any, or else the scatter of the residual along the band."""
    if likelihood.known_noise:
        return likelihood.sigma_k
    return np.maximum(scatter(likelihood.residual(best) * likelihood.sigma_k), rounding(likelihood.data_k))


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


def is_unlikely(chi2: float, dof: int) -> bool:
    """Whether noise would give so high a chi-square less than once in a thousand times."""
    return bool(chdtrc(dof, max(chi2, 0)) < FALSE_ALARM)


def chance(p_value: float) -> str:
    return f"p = {p_value:.2g}" if p_value > 1e-12 else "p < 1e-12"


def disagreement(spectrum: Spectrum) -> list[str]:
    """Say whether `spectrum` is the `Season.average` of spectra that disagree."""
    p_value = spectrum.settings.get("agreement_p")
    if not (isinstance(p_value, float) and p_value < FALSE_ALARM):
        return []
    return [f"the spectra in this average disagree on the signal by more than their noise ({chance(p_value)})"]


def quiet_doubts(likelihood: Likelihood, best: Array) -> list[str]:
    """Say whether the stated noise is more than twice the scatter, as when errors in mK are read as K."""
    dof, chi2 = max(likelihood.channels - len(best), 1), float(likelihood.chi2(best))
    if not likelihood.known_noise or chi2 > dof / 4 or chdtr(dof, chi2) > FALSE_ALARM:
        return []
    ratio = np.sqrt(dof / max(chi2, 1e-30))
    size = f"{float(f'{ratio:.2g}'):,.10g} times" if ratio < 1e5 else "far above"
    return [f"the assumed noise is {size} the scatter of the data: check the errors' unit, or the hours"]


def is_gross(likelihood: Likelihood, best: Array) -> bool:
    """Whether the model misses the data so widely that its posterior would mean nothing.

    With no stated noise, that is when the residual is one smooth curve.
    """
    dof, pulls = likelihood.channels, likelihood.residual(best)
    if likelihood.known_noise:
        return not pulls @ pulls + likelihood.rest < dof + 10 * np.sqrt(2 * dof)
    return bool(pulls @ pulls > max(dof / 2, 20 * np.sum(np.diff(pulls) ** 2)))


def fit_doubts(likelihood: Likelihood, best: Array) -> list[str]:
    """Say in what ways the residual of a fit with open priors is more than noise."""
    pulls = likelihood.residual(best) * likelihood.sigma_k / local_noise(likelihood, best)
    return residual_doubts(likelihood.model.freq_mhz, pulls, len(pulls) - len(best), known_noise=likelihood.known_noise)


def edge_doubts(model: ForwardModel, best: Array) -> list[str]:
    """Name the shapes that ended on a bound."""
    linear = {"phase", *(p.name for p in model.solved)}
    linear |= {p.name for p in model.amplitudes if best[model.columns([p])] < 0.5}  # zero is a result, not an edge
    values = from_cube(model.parameters, best)
    pinned = [p.name for p, share in zip(model.parameters, best, strict=True) if not 1e-5 < share < 1 - 1e-5]
    return [f"{name} = {values[name]:.4g} is at the edge of its search" for name in pinned if name not in linear]


def unphysical_notes(model: ForwardModel, draws: Array) -> tuple[str, ...]:
    """Say what the foreground's terms imply that no real sky has, where 97.5% of the draws (N, D) agree."""
    implied = model.parts.foreground.unphysical(model.fiducial | from_cube(model.parameters, draws))
    if found := [words for words, cases in implied.items() if np.mean(cases) > 0.975]:
        advice = "The foreground physical5 keeps them physical."
        return (f"The foreground's terms are unphysical: they imply {', and '.join(found)}. {advice}",)
    return ()


def prior_doubts(likelihood: Likelihood, best: Array, misfits: bool) -> list[str]:
    """Say whether the priors hold the fit back. `misfits` is whether its residual is already in doubt.

    Chi-square over a thousand channels is blind to a misfit of a few sigma in one direction, so this is a score test.
    """
    explained = _explained(likelihood.response(best), likelihood.residual(best))
    outside = not misfits and chdtrc(len(best), explained) < FALSE_ALARM
    doubts = ["the spectrum is fitted far better by values outside the prior ranges"] if outside else []
    edge = [p.name for p, share in zip(likelihood.model.parameters, best, strict=True) if not 1e-4 < share < 1 - 1e-4]
    if (misfits or outside) and edge:
        doubts.append(f"the best fit is held at the edge of the prior in {', '.join(edge)}")
    return doubts


def misfit_doubts(likelihood: Likelihood, best: Array) -> list[str]:
    """Check the best fit of a forward model against the data, and score-test it for an ionosphere that varied."""
    model, pulls = likelihood.model, likelihood.residual(best)
    doubts = residual_doubts(model.freq_mhz, pulls, len(pulls) - len(model.parameters) // 2, known_noise=True)
    values = {**model.fiducial, **from_cube(model.parameters, best)}
    if not doubts and values.get("TEC_rms") == 0:
        varied = model.evaluate(values | {"TEC_rms": 0.1 * values["TEC"]}) - model.evaluate(values)
        forecast, alone = likelihood.forecast(best), varied / likelihood.sigma_k
        unabsorbed = alone - forecast.response @ (forecast.root() @ (forecast.root().T @ (forecast.response.T @ alone)))
        if unabsorbed @ pulls > _STRUCTURE_SIGMAS * np.linalg.norm(unabsorbed):
            doubts.append("the spectrum bears the mark of an ionosphere that varied, which this model leaves out")
    return doubts


def model_doubts(likelihood: Likelihood, best: Array) -> list[str]:
    """`misfit_doubts`, then `prior_doubts`."""
    misfits = misfit_doubts(likelihood, best)
    return misfits + prior_doubts(likelihood, best, bool(misfits))


def _explained(columns: Array, pulls: Array) -> float:
    """The chi-square that a free combination of `columns` would remove."""
    return float(np.sum((np.linalg.qr(columns)[0].T @ pulls) ** 2))
