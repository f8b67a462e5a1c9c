"""The sampler on one core: its speed beside dynesty, and its calibration on spectra from the whole prior."""

import sys
import time

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks.common import each, figure, heading, prior_draws, row
from g21dash import ForwardModel, Spectrum, recover
from g21dash.inference import least_squares, sampler
from g21dash.inference.likelihood import Likelihood, Marginal
from g21dash.physics.cases import PRACTICAL_PRIORS

PRIORS = {"default": {}, "wide": PRACTICAL_PRIORS}


def likelihoods(model, count):
    for seed, values in enumerate(each(prior_draws(model, count))):
        data = model.observe(seed=seed, **values)
        yield Likelihood(model, data, model.noise(data))


def processor_seconds(work):
    started = time.process_time()
    result = work()
    return time.process_time() - started, result


def times(model, count=10):
    """With the search for the best fit included."""
    return [processor_seconds(lambda: sampler.sample(one))[0] for one in likelihoods(model, count)]  # noqa: B023


def speed():
    import dynesty

    model = ForwardModel.case("1d")
    first = next(likelihoods(model, 1))
    sampler.sample(first)
    ours, posterior = processor_seconds(lambda: sampler.sample(first))
    marginal = Marginal(first, least_squares.minima(first)[0])  # in all 13 parameters dynesty would take far longer

    def nested():
        def log_likelihood(cube):
            return -marginal.chi2(cube[None])[0] / 2

        options = {"nlive": 500, "sample": "rwalk", "rstate": np.random.default_rng(0)}
        run = dynesty.NestedSampler(log_likelihood, lambda cube: cube, len(model.searched), **options)
        run.run_nested(print_progress=False)
        return run.results.samples_equal(np.random.default_rng(0))

    theirs, draws = processor_seconds(nested)
    heading("Baseline: dynesty, on our marginal likelihood of the signal")
    row("One 1d posterior with its evidence", ours, theirs, "s")
    own = np.column_stack([p.to_cube(posterior.draws[p.name]) for p in model.searched])
    print(f"\nThe means differ by at most {np.abs((own.mean(0) - draws.mean(0)) / own.std(0)).max():.2f} sigma.")

    usual = times(model)
    heading("Baseline: 1d, default priors, 1,024 channels")
    others = {
        "Default priors": usual,
        "Wide priors": times(model.with_priors(PRIORS["wide"])),
        "16,384 channels": times(ForwardModel.case("1d", channels=16_384)),
    }
    for name, taken in others.items():
        row(f"{name}: median of 10 (slowest {figure(max(taken))} s)", np.median(taken), np.median(usual), "s")


def held(model, values, seed):
    """Whether the answer is trusted, whether its sampler converged, and whether 68% and 95% hold each true value."""
    with threadpool_limits(1):
        result = recover(Spectrum(model.freq_mhz, model.observe(seed=seed, **values)), model)
    if result.method != "MCMC":
        return False, False, np.zeros((2, len(values)))
    ranks = np.array([np.mean(result.posterior.draws[name] < value) for name, value in values.items()])
    return result.trusted, True, np.abs(2 * ranks - 1) < np.array([[0.68], [0.95]])


def calibration(count=200):
    print("\n| Case | Priors | Converged | Trusted | 68% intervals hold | 95% intervals hold |\n" + "|---" * 6 + "|")
    for case in ("1d", "2d"):
        for name, priors in PRIORS.items():
            model = ForwardModel.case(case, priors=priors)
            calls = (delayed(held)(model, values, seed) for seed, values in enumerate(each(prior_draws(model, count))))
            trusted, converged, inside = map(np.array, zip(*Parallel(-1)(calls), strict=True))
            shares = (f"{s.mean():.1f}% ({s.min():.0f} to {s.max():.0f})" for s in 100 * inside[trusted].mean(axis=0))
            print(f"| {case} | {name} | {converged.sum()} | {trusted.sum()} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        for part in sys.argv[1:] or ("speed", "calibration"):
            {"speed": speed, "calibration": calibration}[part]()
