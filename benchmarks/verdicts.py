"""How often a verdict is wrong, on 200 spectra of each kind."""

import sys
import time

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks.common import figure
from g21dash import ForwardModel, Network, Spectrum
from g21dash.analysis.fit import begin as begin_fit
from g21dash.analysis.recover import begin
from g21dash.analysis.rivals import NO_SIGNAL
from g21dash.parameters import from_cube

COUNT = 200
DETECTABLE = 100  # chi-square that the signal is worth


def log_uniform(rng, low, high):
    return rng.choice([-1, 1]) * 10 ** rng.uniform(np.log10(low), np.log10(high))


def ripple(freq, rng):
    return log_uniform(rng, 0.003, 1) * np.sin(2 * np.pi * freq / rng.uniform(5, 50) + rng.uniform(0, 7))


def quartic(model, values, rng):
    return model.with_parts(foreground=model.parts.foreground.extended()).spectrum(
        **values, a4=log_uniform(rng, 1e-5, 1e-2)
    )


def empty(model, values):
    return model.evaluate(values, signal_k=0 * model.freq_mhz)


# Each kind of spectrum, from a model, true values and a generator.
FOR_A_NETWORK = {
    "Ordinary": lambda model, values, rng: model.spectrum(**values),
    "No signal": lambda model, values, rng: empty(model, values),
    "A ripple and no signal": lambda model, values, rng: empty(model, values) + ripple(model.freq_mhz, rng),
    "An offset of 1 mK to 3 K": lambda model, values, rng: model.spectrum(**values) + log_uniform(rng, 1e-3, 3),
    "A quartic term of 1e-5 to 1e-2": quartic,
    "A gain slope of 1e-5 to 1e-2": lambda model, values, rng: (
        model.spectrum(**values) * (1 + log_uniform(rng, 1e-5, 1e-2) * (model.freq_mhz / 75 - 1))
    ),
}
FOR_A_FIT = dict(list(FOR_A_NETWORK.items())[:3])
EDGES_LIKE = ForwardModel.build(
    signal="flattened-gaussian",
    foreground="linlog3",
    cmb=False,
    band=(50, 100),
    channels=128,
    sigma_k=np.full(128, 0.02),
).with_priors({"c1": (-300, 300), "c2": (-100, 100), "A": (0.1, 1), "nu0": (65, 85), "w": (5, 25)})


def trial(method, kind, seed):
    """Whether it is trusted, whether it has a detectable signal, its worst error in sigmas, and the seconds it took."""
    network, rng = Network.pretrained("1d"), np.random.default_rng([2028, list(FOR_A_NETWORK).index(kind), seed])
    model = network.model if method == "recover" else EDGES_LIKE
    values = from_cube(model.parameters, rng.random(len(model.parameters)))
    spectrum = Spectrum(
        model.freq_mhz, model.add_noise(FOR_A_NETWORK[kind](model, values, rng), 1000, rng), model.sigma_k
    )
    with threadpool_limits(1):
        started = time.process_time()
        result = (begin(spectrum, network) if method == "recover" else begin_fit(spectrum)).with_rivals()
        seconds = time.process_time() - started
        result = result if result.all_doubts else result.finished()  # sampling cannot lift a doubt
    gain = -next(rival.gain for rival in result.rivals if rival.name == NO_SIGNAL)
    found = ((result.parameters[p.name], values[p.name]) for p in model.signal_parameters)
    worst = max(abs(value - true) / max((high - low) / 2, 1e-30) for (value, low, high), true in found)
    return result.trusted, gain > DETECTABLE, worst, seconds


def main(method, kinds):
    print(
        f"\n| `{method}` | Detectable | Of those, flagged | Trusted | Trusted and over 5σ wrong | Seconds |\n"
        + "|---" * 6
        + "|"
    )
    for kind in kinds:
        results = Parallel(-1)(delayed(trial)(method, kind, seed) for seed in range(COUNT))
        trusted, detectable, worst, seconds = map(np.array, zip(*results, strict=True))
        cells = detectable.sum(), np.sum(detectable & ~trusted), trusted.sum(), np.sum(trusted & (worst > 5))
        print(f"| {kind} | {' | '.join(map(str, cells))} | {figure(np.median(seconds))} |", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or ("recover", "fit"):
        main(name, {"recover": FOR_A_NETWORK, "fit": FOR_A_FIT}[name])
