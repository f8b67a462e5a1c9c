"""The best that any method can do, and the methods of the paper's Appendix B on the same simulated spectra."""

from collections.abc import Iterator

import numpy as np

from g21dash.analysis import open_models
from g21dash.analysis.smooth import smooth_fit
from g21dash.inference import least_squares, sampler
from g21dash.inference.fisher import PRIOR_PRECISION
from g21dash.inference.likelihood import Likelihood
from g21dash.networks.network import Network
from g21dash.parameters import Values, from_cube, to_cube
from g21dash.physics.forward import ForwardModel
from g21dash.spectrum import Spectrum

SIGNALS = ("turning-points", "flattened-gaussian", "gaussian", "tanh", "physical")
TITLES = {
    "exact": "Exact posterior",
    "least squares": "Least squares",
    "svd": "SVD, 7 modes",
    "polynomial": "Log polynomial, 5 terms",
    "smooth": "Maximally smooth, 10 terms",
    "network": "Pretrained network",
}
LIMIT_SPECTRA, METHOD_SPECTRA = 200, 20


def _skies(model: ForwardModel, hours: float, count: int, seed: int) -> Iterator[tuple[Values, Likelihood]]:
    rng = np.random.default_rng(seed)
    for cube in rng.random((count, len(model.parameters))):
        truth = from_cube(model.parameters, cube)
        data = model.observe(hours, rng, **truth)
        yield truth, Likelihood(model, data, model.noise(data, hours))


def exact_limit(model: ForwardModel, hours: float, seed: int = 0, count: int = LIMIT_SPECTRA) -> dict[str, float]:
    """The R² of the exact posterior's mean, which no estimator can beat.

    It is 1 - (mean posterior variance) / (prior variance) over `count` spectra from the prior, which equals the mean's
    R² and is less noisy.
    """
    posteriors = (sampler.sample(likelihood) for _, likelihood in _skies(model, hours, count, seed))
    variances = [to_cube(model.parameters, p.draws).var(axis=0) for p in posteriors if p.converged]
    shares = 1 - PRIOR_PRECISION * np.mean(variances, axis=0)
    return {p.name: float(share) for p, share in zip(model.parameters, shares, strict=True)}


def _posterior_mean(likelihood: Likelihood, best: np.ndarray) -> Values:
    """The mean on each parameter's scale, or the best fit if the sampler fails."""
    posterior, free = sampler.sample(likelihood, best), likelihood.model.parameters
    return from_cube(free, to_cube(free, posterior.draws).mean(axis=0) if posterior.converged else best)


def _answers(likelihood: Likelihood) -> dict[str, Values]:
    model, best = likelihood.model, least_squares.minima(likelihood)[0]
    spectrum, signal = Spectrum(model.freq_mhz, likelihood.data_k, likelihood.sigma_k), model.parts.signal
    learned, polynomial = (
        open_models.fitted(spectrum, open_models.open_model(spectrum, name, signal, False))
        for name in ("svd7", "logpoly5")
    )
    answers = {
        "exact": _posterior_mean(likelihood, best),
        "least squares": from_cube(model.parameters, best),
        "svd": _posterior_mean(*learned),
        "polynomial": from_cube(polynomial[0].model.parameters, polynomial[1]),
        "smooth": smooth_fit(spectrum, 10, signal).values,
    }
    if network := Network.pretrained_for(model):
        answers["network"] = network.predict(spectrum)
    return answers


def percent_errors(
    signal: str, hours: float, seed: int = 0, count: int = METHOD_SPECTRA
) -> dict[str, dict[str, float]]:
    """{method: {parameter: mean absolute percentage error}} for a signal under case 1d's foreground and ionosphere.

    The exact posterior, least squares and the network know that model. The other three methods do not.
    """
    model = ForwardModel.case("1d", signal=signal, cmb=False)
    free = model.signal_parameters
    errors: dict[str, list[list[float]]] = {}
    for truth, likelihood in _skies(model, hours, count, seed):
        for method, found in _answers(likelihood).items():
            errors.setdefault(method, []).append(
                [float(p.to_scale(found[p.name]) / p.to_scale(truth[p.name])) - 1 for p in free]
            )
    names = [p.name for p in free]
    return {
        method: dict(zip(names, (100 * np.abs(rows).mean(axis=0)).tolist(), strict=True))
        for method, rows in errors.items()
    }
