"""From one spectrum to its parameters, by a network and by least squares, with a verdict on whether to believe them."""

import time
from dataclasses import replace

import numpy as np

from g21dash import checks
from g21dash.analysis import verdict
from g21dash.analysis.result import (
    LEAST_SQUARES,
    NETWORK,
    Answer,
    Recovery,
    estimates,
    least_squares_answer,
    signal_bands,
)
from g21dash.checks import Array
from g21dash.inference import least_squares
from g21dash.inference.estimate import Estimate
from g21dash.inference.likelihood import Likelihood
from g21dash.inference.posterior import DRAWS
from g21dash.networks.network import COVARYING, OVERCONFIDENT, Network
from g21dash.parallel import one_thread
from g21dash.parameters import check_hours
from g21dash.physics.component import NONE
from g21dash.physics.forward import CHANNEL_LIMITS, ForwardModel
from g21dash.physics.parts import SIGNALS
from g21dash.records import recorded_hours, recorded_model
from g21dash.spectrum import Spectrum

_NOISE_TOLERANCE = 1.1
_NO_CMB = 12.0  # how much lower chi-square must be without the CMB


def _ask_network(network: Network, likelihood: Likelihood) -> tuple[Answer | None, Array, list[str]]:
    """The network's answer, its point on the unit scale, and the doubts that it raises."""
    started, config, estimator = time.thread_time(), network.config, network.estimator
    inputs, (unfamiliar,) = estimator.inputs(likelihood.data_k[None])
    doubts = [f"the network cannot be used on a real spectrum: {COVARYING}"] if config.is_covarying else []
    noisier = np.quantile(likelihood.sigma_k / network.model.noise(likelihood.data_k, config.hours), 0.9)
    if unfamiliar and noisier < _NOISE_TOLERANCE:
        doubts.append(f"the spectrum is outside what the network learned ({unfamiliar})")
    if not np.isfinite(inputs).all():
        return None, np.full(len(network.model.parameters), np.nan), doubts

    if config.is_tuned:
        posterior = estimator.posterior(inputs)
        point, low, high = posterior.mean()[0], posterior.quantile(0.16)[0], posterior.quantile(0.84)[0]
        seconds, note = time.thread_time() - started, "Posterior mean and central 68% interval."
        draws = posterior.sample(DRAWS, np.random.default_rng(0))[0]
    else:
        point = low = high = estimator.point(inputs)[0]
        seconds, note, draws = time.thread_time() - started, "The paper's recipe gives no error bars.", point[None]
    if network.scores.overconfident:
        note = f"Not quoted: {OVERCONFIDENT}."
    elif noisier >= _NOISE_TOLERANCE:
        note = (
            f"Not quoted: the spectrum is {noisier:.3g} times as noisy as those it learned from, so train one for it."
        )
    elif noisier < 1 / _NOISE_TOLERANCE:
        note += " It learned from noisier spectra, so its intervals are wider than they need be."
    found = estimates(likelihood.model, point, low, high)
    usable = config.is_tuned and noisier < _NOISE_TOLERANCE and not network.scores.overconfident
    # Far from what it learned, nothing bounds the rebuilder's answer, whereas the draws stay inside the prior.
    if not unfamiliar and (rebuilt := estimator.rebuilt(inputs, likelihood.thinned().model.freq_mhz)):
        bands, depth = rebuilt[0][0], Estimate(*rebuilt[1][0, [2, 1, 3]].tolist())
    else:
        bands, depth = signal_bands(likelihood, draws), None
    return Answer(found, draws, bands, seconds, note, bool(usable), depth), point, doubts


def _truth_doubts(recovery: Recovery) -> list[str]:
    """A simulation knows whether the model could have made it."""
    truth = recovery.truth
    outside = [p for p in recovery.model.parameters if p.name in truth and not p.in_prior(truth[p.name])]
    return [
        f"the true {p.name} = {truth[p.name]:.4g} is outside its prior, {{:.4g}} to {{:.4g}}".format(*p.prior or ())
        for p in outside
    ]


def _with_cmb(likelihood: Likelihood, best: Array) -> tuple[Likelihood, Array] | None:
    """The same with the CMB and its best fit, unless the data say that there is none."""
    measured = likelihood.of(likelihood.model.with_parts(cmb=True))
    found, limit = least_squares.refine(measured, best), likelihood.chi2(best) + _NO_CMB
    if not least_squares.fits_noise(likelihood, best) or measured.chi2(found) < limit + 100:
        found = least_squares.best_fit(measured, found)
    empty = measured.of(measured.model.with_parts(signal=SIGNALS[NONE]))  # a false trough can stand in for the CMB
    return (measured, found) if min(measured.chi2(found), empty.chi2(least_squares.minima(empty)[0])) < limit else None


def begin(spectrum: Spectrum, using: Network | ForwardModel, hours: float | None = None) -> Recovery:
    """The quick part of `recover`: the network's answer and least squares, with the verdict pending."""
    network, model = (using, using.model) if isinstance(using, Network) else (None, using)
    if network and (problem := network.channel_mismatch(spectrum.freq_mhz)):
        raise ValueError(f"{problem}. Train a network for its channels, or fit it with no network.")
    if not network:
        checks.whole("channels", spectrum.freq_mhz.size, *CHANNEL_LIMITS)
        model = model.on(spectrum.freq_mhz)
        model.check_free()
    data, notes = spectrum.temperature_k, []
    hours = recorded_hours(spectrum) if hours is None else check_hours(hours)
    likelihood = Likelihood(model, data, model.noise(data, hours) if spectrum.sigma_k is None else spectrum.sigma_k)

    answer, start, doubts = _ask_network(network, likelihood) if network else (None, None, [])
    started = time.thread_time()
    best = least_squares.best_fit(likelihood, start)
    seconds = time.thread_time() - started
    origin = "Started from the network's answer" if answer else "Searched for with no network"
    may_lack_cmb = model.has_foreground and not model.parts.cmb and not recorded_model(spectrum)
    if may_lack_cmb and (measured := _with_cmb(likelihood, best)):
        likelihood, best = measured
        notes.append("The spectrum does not record its model, so it is taken as a measured sky, with the CMB.")
        if answer:
            answer, doubts = replace(answer, usable=False, note="Not quoted: it learned skies with no CMB."), []
    fitted = least_squares_answer(likelihood, best, seconds, origin)
    answers = {**({NETWORK: answer} if answer else {}), LEAST_SQUARES: fitted}
    misfits = verdict.misfit_doubts(likelihood, best)
    shapes = verdict.prior_doubts(likelihood, best, bool(misfits))
    doubts += verdict.disagreement(spectrum) + misfits
    if spectrum.settings.get("seed", 0) is not None:  # a simulation without noise records no seed
        doubts += verdict.quiet_doubts(likelihood, best)
    recovery = Recovery(spectrum, likelihood, best, answers, doubts, shapes, tuple(notes))
    return replace(recovery, doubts=_truth_doubts(recovery) + doubts)


@one_thread()
def recover(spectrum: Spectrum, using: Network | ForwardModel, hours: float | None = None) -> Recovery:
    """Recover a spectrum's parameters, and judge them against rival models.

    A network answers where it applies. Otherwise the exact posterior is sampled, which takes about a second. A spectrum
    that does not record its model is taken as a measured sky: it has the CMB unless its data say otherwise.

    Parameters
    ----------
    spectrum : Spectrum
    using : Network or ForwardModel
        A network needs the spectrum on its own channels. A model is moved to the spectrum's.
    hours : float, optional
        Sets the radiometer noise, if the spectrum has no `sigma_k`. The default is what it records, or else 1000.

    Returns
    -------
    Recovery
    """
    return begin(spectrum, using, hours).finished()
