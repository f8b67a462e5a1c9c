"""The pretrained networks beside the exact posterior, on the same spectra from their priors."""

import sys

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import sem
from threadpoolctl import threadpool_limits

from benchmarks.common import each, prior_draws
from g21dash import Network
from g21dash.inference import least_squares, sampler
from g21dash.inference.fisher import PRIOR_PRECISION
from g21dash.inference.likelihood import Likelihood
from g21dash.networks.network import PRETRAINED, TELESCOPES, WIDE_TEC
from g21dash.parameters import to_cube

COUNT = 240
# A few spectra make most of the loss, so the networks that lose most get more. A telescope's take 20 times as long.
COUNTS = {"1d": 1000, WIDE_TEC: 1000, **dict.fromkeys(TELESCOPES, 60)}


def described(model, draws):
    """The signal parameters' means on the unit scale, and the mean width of the signal's 68% band."""
    signals = model.thinned(128).evaluate({name: column[:1000] for name, column in draws.items()}, signal_only=True)
    width = np.ptp(np.quantile(signals, [0.16, 0.84], axis=0), axis=0).mean()
    return np.r_[to_cube(model.signal_parameters, draws).mean(axis=0), width]


def exact(model, hours, values, seed):
    """A spectrum and its `described` posterior, which is None if the sampler failed."""
    data = model.observe(hours, seed, **values)
    likelihood = Likelihood(model, data, model.noise(data, hours))
    with threadpool_limits(1):
        posterior = sampler.sample(likelihood, least_squares.refine(likelihood, to_cube(model.parameters, values)))
    return data, described(model, posterior.draws) if posterior.converged else None


def compared(network, references):
    """The R² that the network loses, with its error; then its band, and that of its draws, over the exact one.

    An estimator loses its mean square distance from the posterior's mean, over the prior's variance.
    """
    estimator, kept = network.estimator, [(data, own) for data, own in references if own is not None]
    spectra, theirs = (np.array(column) for column in zip(*kept, strict=True))
    ours = np.array([described(network.model, network.sample(data, 4000, 0)) for data in spectra])
    levels = estimator.rebuilt(estimator.inputs(spectra)[0], network.model.thinned(128).freq_mhz)[0]
    widths = np.mean(levels[:, 3] - levels[:, 1], axis=1), ours[:, -1]
    lost = PRIOR_PRECISION * np.mean((ours - theirs)[:, :-1] ** 2, axis=1)
    return len(kept), lost.mean(), sem(lost), *np.median(widths / theirs[:, -1], axis=1)


def references(network, count):
    truths = enumerate(each(prior_draws(network.model, count)))
    return Parallel(-1)(delayed(exact)(network.model, network.config.hours, values, seed) for seed, values in truths)


if __name__ == "__main__":
    titles = [
        "Network",
        "Spectra",
        "Signal R² below the exact posterior's",
        "Band over the exact one",
        "Its draws' band",
    ]
    print("|", " | ".join(titles), "|\n" + "|---" * len(titles) + "|")
    for name in sys.argv[1:] or PRETRAINED:
        network = Network.pretrained(name)
        found = compared(network, references(network, COUNTS.get(name, COUNT)))
        print("| `{}` | {} | {:.4f} ± {:.4f} | {:,.2f} | {:,.1f} |".format(name, *found), flush=True)
