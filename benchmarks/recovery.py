"""Fits, verdicts and chains on spectra drawn from the whole prior."""

import time
import tracemalloc
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import chi2

from benchmarks.common import each, heading, prior_draws, row, seconds
from g21dash import ForwardModel, Network, Spectrum, recover
from g21dash.inference import least_squares
from tests.inference.test_recovery import SPOILERS

NOISE = chi2.isf(0.001, 1024)


def recovered(case, values, seed, spoiler=None):
    network = Network.pretrained(case)
    model = network.model
    clean = SPOILERS[spoiler](model, values) if spoiler else model.spectrum(**values)
    return recover(Spectrum(model.freq_mhz, model.add_noise(clean, 1000, seed)), network)


def fitted(case, values, seed):
    recovery = recovered(case, values, seed)
    started = time.perf_counter()
    cold = least_squares.refine(recovery.likelihood, np.full(len(recovery.best), 0.5), evaluations=150)
    took = time.perf_counter() - started
    ours = recovery.answers["Least squares"].seconds
    return ours, took, recovery.chi2 < NOISE, recovery.likelihood.chi2(cold) < NOISE, not recovery.trusted


def flagged(case, values, seed, spoiler):
    return not recovered(case, values, seed, spoiler).trusted


def chained(case, values, seed):
    recovery = recovered(case, values, seed).run_chain()
    chain, network = recovery.answers["MCMC"], recovery.answers["Network"]
    theirs, ours = (np.array(list(answer.parameters.values())) for answer in (chain, network))
    width = theirs[:, 2] - theirs[:, 1]
    bands = [np.mean(answer.signal_k[[3, 4]] - answer.signal_k[[1, 0]], axis=1) for answer in (network, chain)]
    shift = 2 * np.abs(ours[:, 0] - theirs[:, 0]) / width
    return chain.seconds, chain.usable, (ours[:, 2] - ours[:, 1]) / width, shift, bands[0] / bands[1]


def over(function, case, count, *more):
    draws = each(prior_draws(ForwardModel.case(case), count))
    results = Parallel(2)(delayed(function)(case, values, seed, *more) for seed, values in enumerate(draws))
    return np.array(results) if function is flagged else [np.array(column) for column in zip(*results, strict=True)]


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main():
    for case in ("1d", "2d"):
        ours, cold, good, cold_good, doubted = over(fitted, case, 200)
        heading("Baseline: the same fit from the prior's centre")
        row(f"Case {case}: median time", 1e3 * np.median(ours), 1e3 * np.median(cold), "ms")
        row(f"Case {case}: fits that reach the noise", 100 * good.mean(), 100 * cold_good.mean(), "%")
        print(f"\nFlagged of 200 ordinary spectra: {doubted.sum()}")
        for spoiler in SPOILERS:
            print(f"Flagged of 100 with {spoiler}: {over(flagged, case, 100, spoiler).sum()}", flush=True)

    took, converged, widths, shifts, bands = over(chained, "1d", 20)
    print(f"\n{converged.sum()} of 20 1d chains converged, in {np.median(took):.1f} s (at most {took.max():.1f} s)")
    print("Network's 68% width over the chain's, 10%, 50% and 90%:", np.quantile(widths, [0.1, 0.5, 0.9]).round(2))
    print("Distance of the means in the chain's σ, 50% and 90%:", np.quantile(shifts, [0.5, 0.9]).round(2))
    print("Median width of the network's 68% and 95% signal bands over the chain's:", np.median(bands, axis=0).round(2))

    def read_and_fit(channels):
        model = ForwardModel.case("1d", channels=channels)
        data = Spectrum(model.freq_mhz, model.observe(seed=0)).to_bytes(".csv")
        return lambda: recover(Spectrum.from_bytes(data, "sky.csv"), model)

    heading("Baseline: 1,024 channels")
    usual = read_and_fit(1024)
    for channels in (10_240, 102_400):
        larger, timed = read_and_fit(channels), partial(seconds, repeats=3)
        row(f"Read and fit {channels:,} channels", timed(larger), timed(usual), "s")
        row("Its peak memory", peak_megabytes(larger), peak_megabytes(usual), "MB")


if __name__ == "__main__":
    main()
