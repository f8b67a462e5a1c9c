"""From one spectrum to its parameters, by each method, and a verdict on whether to believe them."""

import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from g21dash import checks
from g21dash.analysis import verdict
from g21dash.checks import Array
from g21dash.inference import fisher, least_squares, mcmc
from g21dash.inference.estimate import Estimate
from g21dash.inference.likelihood import Likelihood
from g21dash.inference.progress import Report, silent
from g21dash.networks.network import COVARYING, OVERCONFIDENT, Network
from g21dash.parameters import HOURS, Values, check_hours, from_unit
from g21dash.physics.forward import ForwardModel
from g21dash.spectrum import Spectrum

VERSION = 1
NETWORK, LEAST_SQUARES, MCMC = "Network", "Least squares", "MCMC"
BAND_LEVELS = (0.025, 0.16, 0.5, 0.84, 0.975)
_DRAWS, _BAND_DRAWS = 4000, 400
_NOISE_TOLERANCE = 1.1


@dataclass(frozen=True, eq=False)
class Answer:
    """What one method found.

    Attributes
    ----------
    draws : (N, D) posterior draws on the prior's unit scale.
    signal_k : (5, channels) the rebuilt signal at `BAND_LEVELS`, on `Recovery.signal_freq_mhz`.
    seconds : processor time for the network and least squares, so that a busy server does not decide their race.
    usable : False if this method's intervals should not be quoted; `note` says why.
    """

    parameters: dict[str, Estimate]
    draws: Array
    signal_k: Array
    seconds: float
    note: str
    usable: bool = True


@dataclass(frozen=True, eq=False)
class Recovery:
    """The answers for one spectrum. Any of `doubts` makes them untrusted."""

    spectrum: Spectrum
    likelihood: Likelihood
    best: Array
    answers: dict[str, Answer]
    doubts: list[str]

    @property
    def model(self) -> ForwardModel:
        return self.likelihood.model

    @property
    def signal_freq_mhz(self) -> Array:
        return self.likelihood.thinned().model.freq_mhz

    @cached_property
    def residual_k(self) -> Array:
        """The spectrum less the least-squares model."""
        return self.likelihood.residual(self.best) * self.likelihood.sigma_k

    @property
    def chi2(self) -> float:
        return float(np.sum((self.residual_k / self.likelihood.sigma_k) ** 2))

    @property
    def trusted(self) -> bool:
        return not self.doubts

    @property
    def reason(self) -> str:
        fits = f"the best model leaves only noise (chi-square {self.chi2:.0f} for {self.residual_k.size} channels)"
        text = "; ".join(self.doubts) or fits + " and lies inside the prior ranges"
        return f"{text[0].upper()}{text[1:]}."

    @property
    def method(self) -> str:
        """The method to quote: a converged chain, else the network, else least squares."""
        return next(m for m in (MCMC, NETWORK, LEAST_SQUARES) if m in self.answers and self.answers[m].usable)

    @property
    def parameters(self) -> dict[str, Estimate]:
        return self.answers[self.method].parameters

    @cached_property
    def truth(self) -> Values:
        """The values that a simulated spectrum records about itself, for this model's inputs."""
        recorded = self.spectrum.settings.get("values")
        try:
            values = {p.name: checks.number(p.name, recorded[p.name], *p.limits) for p in self.model.inputs}  # type: ignore[index]
            return self.model.check(values)
        except (ValueError, LookupError, TypeError):
            return {}

    @property
    def guesses(self) -> Array:
        """Points from which a chain may start."""
        return self.answers[NETWORK].draws[:1000] if NETWORK in self.answers else self.best[None]

    def with_chain(self, chain: mcmc.Chain) -> "Recovery":
        low, high = np.quantile(chain.draws, [0.16, 0.84], axis=0)
        estimates = _estimates(self.model, chain.draws.mean(axis=0), low, high)
        bands = _bands(self.likelihood, chain.draws)
        answer = Answer(estimates, chain.draws, bands, chain.seconds, chain.summary, chain.converged)
        return replace(self, answers={**self.answers, MCMC: answer})

    def run_chain(self, seed: int = 0, report: Report = silent) -> "Recovery":
        """The same with the answer of an MCMC chain, run in this process."""
        return self.with_chain(mcmc.sample(self.likelihood, self.best, self.guesses, seed, report))

    def to_dict(self) -> dict[str, Any]:
        def plain(parameters: dict[str, Estimate]) -> dict[str, Any]:
            return {name: estimate._asdict() for name, estimate in parameters.items()}

        return {
            "version": VERSION,
            "case": self.model.name,
            "trusted": self.trusted,
            "reason": self.reason,
            "method": self.method,
            "parameters": plain(self.parameters),
            "channels": self.residual_k.size,
            "chi2": self.chi2,
            "methods": {
                method: {"parameters": plain(a.parameters), "seconds": a.seconds, "usable": a.usable, "note": a.note}
                for method, a in self.answers.items()
            },
        }


def _estimates(model: ForwardModel, value: Array, low: Array, high: Array) -> dict[str, Estimate]:
    named = from_unit(model.parameters, np.clip([value, low, high], 0, 1))
    return {name: Estimate(*three.tolist()) for name, three in named.items()}


def _bands(likelihood: Likelihood, draws: Array) -> Array:
    model = likelihood.thinned().model
    values = from_unit(model.parameters, np.clip(draws[:_BAND_DRAWS], 0, 1))
    return np.quantile(model.evaluate(values, signal_only=True), BAND_LEVELS, axis=0)


def _ask_network(network: Network, likelihood: Likelihood) -> tuple[Answer | None, Array, list[str]]:
    """The network's answer, its point on the unit scale, and the doubts that it raises."""
    started, config, estimator = time.thread_time(), network.config, network.estimator
    inputs, (unfamiliar,) = estimator.inputs(likelihood.data_k[None])
    doubts = [f"the network cannot be used on a real spectrum: {COVARYING}"] * config.is_covarying
    noisier = np.quantile(likelihood.sigma_k / network.model.noise(likelihood.data_k, config.hours), 0.9)
    if unfamiliar and noisier < _NOISE_TOLERANCE:
        doubts.append(f"the spectrum is outside what the network learned ({unfamiliar})")
    if not np.isfinite(inputs).all():
        return None, np.full(len(network.model.parameters), np.nan), doubts

    if config.is_tuned:
        posterior = estimator.posterior(inputs)
        point, low, high = posterior.mean()[0], posterior.quantile(0.16)[0], posterior.quantile(0.84)[0]
        seconds, note = time.thread_time() - started, "Posterior mean and central 68% interval."
        draws = posterior.sample(_DRAWS, np.random.default_rng(0))[0]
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
    estimates = _estimates(likelihood.model, point, low, high)
    usable = config.is_tuned and noisier < _NOISE_TOLERANCE and not network.scores.overconfident
    return Answer(estimates, draws, _bands(likelihood, draws), seconds, note, bool(usable)), point, doubts


def _least_squares_answer(likelihood: Likelihood, best: Array, seconds: float, origin: str) -> Answer:
    root, model = likelihood.forecast(best).root(), likelihood.thinned().model
    error, values = np.linalg.norm(root, axis=1), from_unit(model.parameters, best)
    draws = best + np.random.default_rng(0).standard_normal((_DRAWS, len(best))) @ root.T
    spread = np.linalg.norm(fisher.jacobian(model, values, model.parameters, signal_only=True) @ root, axis=1)
    bands = model.evaluate(values, signal_only=True) + ndtri(BAND_LEVELS)[:, None] * spread
    note = f"{origin}; errors from the curvature at the best fit."
    return Answer(_estimates(model, best, best - error, best + error), draws, bands, seconds, note)


def recorded_hours(spectrum: Spectrum, otherwise: float = HOURS.fiducial) -> float:
    """The observing time that an export records, or else `otherwise`."""
    return check_hours(spectrum.settings.get("hours") or otherwise)


def model_for(spectrum: Spectrum, case: str, **options: Any) -> ForwardModel:
    """A case on a spectrum's own channels, with its errors if it has any."""
    return ForwardModel(case, spectrum.freq_mhz, sigma_k=spectrum.sigma_k, **options)


def recover(spectrum: Spectrum, using: Network | ForwardModel, hours: float | None = None) -> Recovery:
    """Recover a spectrum with a network and then least squares, or with least squares alone if given a model.

    The noise is the spectrum's own `sigma_k`, or else the radiometer's after `hours` (see `recorded_hours`).
    """
    network, model = (using, using.model) if isinstance(using, Network) else (None, using)
    if network and (problem := network.channel_mismatch(spectrum.freq_mhz)):
        raise ValueError(f"{problem}. Train a network for its channels, or fit it with no network.")
    if not network:
        model = replace(model, freq_mhz=spectrum.freq_mhz, sigma_k=None)
    data = spectrum.temperature_k
    hours = recorded_hours(spectrum) if hours is None else check_hours(hours)
    likelihood = Likelihood(model, data, model.noise(data, hours) if spectrum.sigma_k is None else spectrum.sigma_k)

    answer, start, doubts = _ask_network(network, likelihood) if network else (None, None, [])
    started = time.thread_time()
    best = least_squares.best_fit(likelihood, start)
    origin = "Started from the network's answer" if answer else "Searched for with no network"
    fitted = _least_squares_answer(likelihood, best, time.thread_time() - started, origin)
    answers = {**({NETWORK: answer} if answer else {}), LEAST_SQUARES: fitted}
    return Recovery(spectrum, likelihood, best, answers, doubts + verdict.model_doubts(likelihood, best))
