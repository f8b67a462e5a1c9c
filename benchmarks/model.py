"""The forward model and the pretrained networks, on one thread."""

import warnings
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import heading, prior_draws, row, seconds
from g21dash import ExtrapolationWarning, ForwardModel, Network, Spectrum, recover


def main():
    heading("Baseline: NumPy's `tanh` of as many values")
    for case in ("1d", "2d"):
        model = ForwardModel.case(case)
        grid = np.linspace(-3, 3, 1024)
        batch = seconds(partial(model.spectrum, **prior_draws(model, 1000)))
        row(
            f"Case {case}, per spectrum in a batch of 1,000",
            batch,
            seconds(partial(np.tanh, np.tile(grid, 1000))),
            "ms",
        )
        alone = seconds(partial(model.spectrum, TEC=10.05), 500)
        row(f"Case {case}, one spectrum", 1e3 * alone, 1e3 * seconds(partial(np.tanh, grid), 500), "ms")

    network = Network.pretrained("1d")
    model = network.model
    spectra = model.observe(seed=0, **prior_draws(model, 10_000))

    def posterior(data):
        return network.predict(data), network.interval(data)

    heading("Baseline: `recover` with no network")
    fitted = seconds(partial(recover, Spectrum(model.freq_mhz, spectra[0]), model), 5)
    row(
        "Mean and 68% intervals of one 1d spectrum",
        1e3 * seconds(partial(posterior, spectra[0]), 200),
        1e3 * fitted,
        "ms",
    )
    row("The same for 10,000", seconds(partial(posterior, spectra), 3), 10_000 * fitted, "s")
    row("The means alone for 10,000", seconds(partial(network.predict, spectra), 3), 10_000 * fitted, "s")


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ExtrapolationWarning):
        main()
