"""The telescope on one core: its speed, and fits of our Galaxy to the GSM2016 map that G21DASH_SKY names."""

import os
import sys
import time
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks.common import figure, heading, prior_draws, row, seconds
from g21dash import ForwardModel, Network, fit, recover
from g21dash.analysis.joint import recover_jointly
from g21dash.networks.network import TELESCOPES
from g21dash.networks.rebuilder import BAND_LEVELS
from g21dash.physics import sites
from g21dash.records import simulated

OPTIONS = {"signal": "gaussian", "instrument": ["receiver"], "band": (50, 130), "channels": 256}
TROUGH, HOURS = {"A": 0.15, "nu0": 80, "w": 23.5}, 300


def speed():
    plain = ForwardModel.case("1d")
    model = ForwardModel.build(**sites.telescope("reach"), instrument=["receiver", "ripple", "gain"])
    trained, times = model.with_priors({"height": (0.8, 0.9), "TEC": (1, 10)}), iter(np.linspace(0, 24, 999))
    heading("Baseline: case 1d")
    one, batch = seconds(plain.spectrum, 200), seconds(lambda: plain.spectrum(**prior_draws(plain, 1000)), 5)
    row(
        "1,024 channels at a new sidereal time", 1e3 * seconds(lambda: model.spectrum(lst=next(times))), 1e3 * one, "ms"
    )
    drift = seconds(lambda: model.spectrum(lst=np.arange(0, 24, 0.25)), 5)
    row("A drift scan of 96 times, against as many spectra", 1e3 * drift, 96e3 * one, "ms")
    row("Each of 1,000 prior draws", seconds(lambda: trained.spectrum(**prior_draws(trained, 1000)), 5), batch, "ms")


def observation(site, lst, trough, seed, hours=HOURS, **fixed):
    """The map's spectrum, and the model with our Galaxy, whose height and ionosphere are uncertain."""
    options = sites.telescope(site, lst) | OPTIONS
    options["priors"] |= fixed
    truth = ForwardModel.build(**options, sky_map=os.environ["G21DASH_SKY"])
    sky = simulated(truth, truth.observe(hours, seed, **trough), trough, hours=hours, seed=seed)
    free = {"A": (0, 1), "height": (0.8, 0.9)}
    if tec := options["priors"].get("TEC"):
        free |= {"TEC": (tec / 2, 2 * tec), "T_e": (400, 1200)}
    return sky, ForwardModel.build(**options).with_priors(free)


def depth(result):
    value, low, high = 1e3 * np.array(result.parameters["A"])
    return f"{value:.0f} ± {(high - low) / 2:.1f}" if high > low else f"{value:.0f}"


def table():
    print("\n| Fit | Depth in mK, for a true 150 | χ² per channel | Verdict |\n" + "|---" * 4 + "|")

    def show(name, result):
        cells = name, depth(result), f"{np.sum(result.chi2) / result.channels:.2f}", result.trusted or result.reason
        print("| {} | {} | {} | {} |".format(*cells), flush=True)

    def at(lst, hours=HOURS):
        return observation("edges", lst, TROUGH, int(lst), hours, TEC=3, D_share="day")

    for name, lst in (("linlog6", 2.5), ("linlog7", 2.5), ("linlog7", 17.8)):
        sky, model = at(lst)
        show(f"{name}, {lst} h", fit(replace(sky, sigma_k=model.noise(sky.temperature_k, HOURS)), name, "gaussian"))
    for lst in (2.5, 8, 13, 17.8):
        show(f"Our Galaxy through the beam, {lst} h", recover(*at(lst)))
    for times in ((2.5, 8, 13, 17.8), (0, 4, 8, 12, 16, 20)):
        show(f"Jointly, {times}", recover_jointly(*zip(*(at(lst, HOURS / 4) for lst in times), strict=True)))


def _draw(seed):
    rng = np.random.default_rng([2027, seed])
    trough = {"A": rng.uniform(0.1, 0.5), "nu0": rng.uniform(65, 88), "w": rng.uniform(12, 30)}
    sky, model = observation(rng.choice(list(sites.SITES)), rng.uniform(0, 24), trough, seed)
    with threadpool_limits(1):
        started = time.process_time()
        result = recover(sky, model)
    return *np.abs(np.array(result.bias, float)), result.trusted, time.process_time() - started


def draws(count=50):
    error, sigmas, trusted, taken = np.transpose(Parallel(-1)(delayed(_draw)(seed) for seed in range(count)))
    print(
        f"\nOf {count}: {np.sum(sigmas < 3)} within 3σ, {np.isnan(sigmas).sum()} with no interval, "
        f"{trusted.sum():.0f} trusted ({np.sum(trusted * (sigmas > 3)):.0f} beyond 3σ). "
        f"Median error {figure(np.median(error))} mK. "
        f"Median {figure(np.median(taken))} s, slowest {figure(taken.max())} s."
    )


def networks():
    print(
        "\n| Network, on the map | Median error | 68% holds | 95% holds | Flagged as unfamiliar |\n" + "|---" * 5 + "|"
    )
    for name in TELESCOPES:
        network = Network.pretrained(name)
        model = ForwardModel.build(
            **vars(network.model.parts), freq_mhz=network.model.freq_mhz, sky_map=os.environ["G21DASH_SKY"]
        )
        values = {k: v for k, v in prior_draws(model, 2000).items() if not k.startswith(("sky", "index"))}
        inputs, reasons = network.estimator.inputs(model.observe(network.config.hours, 0, **values))
        (column,), posterior = model.columns(model.amplitudes[:1]), network.estimator.posterior(inputs)
        of_a = [model.parameters[column].from_cube(posterior.quantile(p)[:, column]) for p in BAND_LEVELS]
        depth = network.estimator.rebuilt(inputs, model.freq_mhz[:2])[1].T
        found = {"`A`": (of_a, values["A"]), "depth": (depth, -model.signal(**values).min(axis=1))}
        for label, (levels, true) in found.items():
            held = " | ".join(f"{np.mean((levels[i] < true) & (true < levels[4 - i])):.0%}" for i in (1, 0))
            error = 1e3 * np.median(np.abs(levels[2] - true))
            print(f"| `{name}`: {label} | {error:.0f} mK | {held} | {np.mean(reasons != ''):.1%} |")


if __name__ == "__main__":
    with threadpool_limits(1):
        for part in sys.argv[1:] or ("speed", "table", "draws", "networks"):
            {"speed": speed, "table": table, "draws": draws, "networks": networks}[part]()
