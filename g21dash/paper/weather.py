"""The paper's Section 7.9: what a network makes of a spectrum averaged over a changing ionosphere."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from g21dash.analysis import verdict
from g21dash.inference import least_squares
from g21dash.inference.estimate import Estimate
from g21dash.inference.likelihood import Likelihood
from g21dash.inference.progress import Report, silent
from g21dash.networks.metrics import rms
from g21dash.networks.network import Network
from g21dash.parameters import Values, from_cube
from g21dash.physics.forward import ForwardModel
from g21dash.physics.varying import Weather

PERCENTS = (0.5, 1.0, 2.0, 3.0, 5.0, 8.0, 15.0, 30.0)
_PRIOR_SHARE = 0.85  # an interval wider than this share of the prior's own has learned next to nothing


@dataclass(frozen=True)
class Trial:
    """A network's answer for one averaged spectrum.

    Attributes
    ----------
    recovered : the posterior's mean and central 68% interval.
    prior_only : the parameters whose interval is about as wide as the prior's, so that their value measures nothing.
    signal_error_mk : RMS error of the mean rebuilt signal.
    seen : the doubts that the spectrum alone raises.
    known : the doubts that come from knowing the true values and the series.
    """

    network: Network
    truth: dict[str, float]
    recovered: dict[str, Estimate]
    prior_only: list[str]
    signal_error_mk: float
    seen: list[str]
    known: list[str]

    @property
    def doubts(self) -> list[str]:
        return self.known + self.seen


@lru_cache(8)
def _coarse(model: ForwardModel) -> ForwardModel:
    return model.thinned(128)


def trial(network: Network, weather: Weather, values: Values, seed: int = 0, fitted: bool = True) -> Trial:
    """Average the spectra at `values` over `weather`, add the network's own noise once, and ask the network.

    `fitted=False` leaves out the slowest check, which is that of the best fit's residual.
    """
    model, hours = network.model, network.config.hours
    steady = {p.name: values.get(p.name, p.fiducial) for p in model.inputs}
    data = model.add_noise(weather.average_spectrum(model, **steady), hours, seed)
    truth = steady | weather.means | {"TEC_rms": float(weather.tec.std())}

    known = [f"{p.name} is outside its training range" for p in model.parameters if not p.in_prior(truth[p.name])]
    priors = {p.name: p.prior for p in model.parameters if p.prior}
    if "TEC_rms" not in priors and np.ptp(weather.tec) > 1.01 * np.ptp(priors["TEC"]):
        known.append("TEC varies by more than the whole range that the network was trained on")

    inputs, (unfamiliar,) = network.estimator.inputs(data[None])
    seen = [f"the spectrum is unfamiliar ({unfamiliar})"] if unfamiliar else []
    if not np.isfinite(inputs).all():
        return Trial(network, truth, {}, [], np.nan, seen, known)
    posterior = network.estimator.posterior(inputs)
    point = posterior.mean()[0]
    if fitted and not seen:
        likelihood = Likelihood(model, data, model.noise(data, hours))
        # If the network's own signal leaves only noise, so would the best fit, which takes five times as long.
        if verdict.model_doubts(likelihood, start := least_squares.solve_linear(likelihood, point)):
            seen = verdict.model_doubts(likelihood, least_squares.refine(likelihood, start))
    draws = from_cube(model.parameters, posterior.sample(64, np.random.default_rng(seed))[0])
    coarse = _coarse(model)
    error = coarse.evaluate(draws, signal_only=True).mean(axis=0) - coarse.evaluate(steady, signal_only=True)
    low, high = posterior.quantile(0.16)[0], posterior.quantile(0.84)[0]
    named = from_cube(model.parameters, np.array([point, low, high]))
    recovered = {name: Estimate(*three.tolist()) for name, three in named.items()}
    prior_only = [name for name, width in zip(named, high - low, strict=True) if width > _PRIOR_SHARE * 0.68]
    return Trial(network, truth, recovered, prior_only, 1e3 * rms(error), seen, known)


def sweep(network: Network, values: Values, seed: int = 0, report: Report = silent) -> list[Trial]:
    """Trials for uniform fluctuations of each size in `PERCENTS`.

    They share their draws and their noise, so a smaller one leaves less of the same mark. Once a size passes the check
    of its residual, the smaller ones are not fitted.
    """
    trials: list[Trial] = []
    for percent in reversed(PERCENTS):
        report("Sweeping", len(trials), len(PERCENTS))
        weather = Weather.uniform(values["TEC"], values["T_e"], percent, seed)
        trials.append(trial(network, weather, values, seed, fitted=all(larger.seen for larger in trials)))
    return trials[::-1]
