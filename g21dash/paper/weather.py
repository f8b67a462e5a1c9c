"""The paper's Section 7.9: what a network makes of a spectrum averaged over a changing ionosphere."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import takewhile

import numpy as np

from g21dash.analysis import verdict
from g21dash.checks import Array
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


@dataclass(frozen=True)
class _Residual:
    """The doubts that a spectrum's residual raises, each worked out when it is asked for."""

    likelihood: Likelihood
    point: Array

    @cached_property
    def _start(self) -> Array:
        return least_squares.solve_linear(self.likelihood, self.point)

    @cached_property
    def of_network(self) -> list[str]:
        """With the network's own signal. If that leaves only noise, so would the best fit."""
        return verdict.model_doubts(self.likelihood, self._start)

    def of_best_fit(self) -> list[str]:
        """This takes five times as long."""
        if not self.of_network:
            return []
        return verdict.model_doubts(self.likelihood, least_squares.refine(self.likelihood, self._start))


def trial(network: Network, weather: Weather, values: Values, seed: int = 0) -> Trial:
    """Average the spectra at `values` over `weather`, add the network's own noise once, and ask the network."""
    found, residual = _unchecked(network, weather, values, seed)
    return replace(found, seen=residual.of_best_fit()) if residual else found


def _unchecked(network: Network, weather: Weather, values: Values, seed: int) -> tuple[Trial, _Residual | None]:
    """A trial, and its residual if that is still to be checked."""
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
        return Trial(network, truth, {}, [], np.nan, seen, known), None
    posterior = network.estimator.posterior(inputs)
    point = posterior.mean()[0]
    draws = from_cube(model.parameters, posterior.sample(64, np.random.default_rng(seed))[0])
    coarse = _coarse(model)
    error = coarse.evaluate(draws, signal_only=True).mean(axis=0) - coarse.evaluate(steady, signal_only=True)
    low, high = posterior.quantile(0.16)[0], posterior.quantile(0.84)[0]
    named = from_cube(model.parameters, np.array([point, low, high]))
    recovered = {name: Estimate(*three.tolist()) for name, three in named.items()}
    prior_only = [name for name, width in zip(named, high - low, strict=True) if width > _PRIOR_SHARE * 0.68]
    residual = None if seen else _Residual(Likelihood(model, data, model.noise(data, hours)), point)
    return Trial(network, truth, recovered, prior_only, 1e3 * rms(error), seen, known), residual


def sweep(network: Network, values: Values, seed: int = 0, report: Report = silent) -> list[Trial]:
    """Trials for uniform fluctuations of each size in `PERCENTS`.

    They share their draws and their noise, so a smaller one leaves less of the same mark. So sizes below one whose
    residual passes are not checked, and those above one whose best fit fails are not fitted.
    """
    trials, residuals = [], {}
    for i, percent in enumerate(PERCENTS):
        report("Sweeping", i, len(PERCENTS))
        weather = Weather.uniform(values["TEC"], values["T_e"], percent, seed)
        found, residual = _unchecked(network, weather, values, seed)
        trials.append(found)
        if residual:
            residuals[i] = residual
    has_failed = False
    for i in sorted(takewhile(lambda i: residuals[i].of_network, reversed(residuals))):
        report("Sweeping", len(PERCENTS), len(PERCENTS))
        trials[i] = replace(trials[i], seen=residuals[i].of_network if has_failed else residuals[i].of_best_fit())
        has_failed = bool(trials[i].seen)
    return trials
