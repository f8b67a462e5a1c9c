import numpy as np
import pytest

from g21dash import ForwardModel, Network, Spectrum, recover
from g21dash.analysis.mystery import mystery
from g21dash.inference.estimate import Estimate
from g21dash.networks import dataset
from g21dash.paper import appendix, weather
from g21dash.parameters import from_cube
from g21dash.physics.varying import Weather

SPOILERS = {
    "TEC at 12": lambda model, values: model.spectrum(**values | {"TEC": 12}),
    "foreground 30% too bright": lambda model, values: model.spectrum(**values | {"a0": 3.80581 + np.log10(1.3)}),
    "ripple": lambda model, values: model.spectrum(**values) + 0.1 * np.sin(2 * np.pi * model.freq_mhz / 10),
    "spike": lambda model, values: model.spectrum(**values) + 50 * (np.arange(1024) == 200),
    "mK taken as K": lambda model, values: 1000 * model.spectrum(**values),
}


def draws(model, count):
    return [from_cube(model.parameters, unit) for unit in dataset.draw(model, count, np.random.default_rng(7))]


@pytest.mark.parametrize("case", ["1a", "1b", "1c", "1d", "2a", "2b", "2c", "2d"])
def test_ordinary_spectra_are_trusted(case):
    network = Network.pretrained(case)
    model = network.model
    for seed, values in enumerate(draws(model, 3)):
        recovery = recover(Spectrum(model.freq_mhz, model.observe(seed=seed, **values)), network)
        assert recovery.trusted, recovery.reason
        assert recovery.chi2 == pytest.approx(1024, abs=160)


@pytest.mark.parametrize("case", ["1d", "2d"])
@pytest.mark.parametrize("spoiler", SPOILERS)
def test_nonsense_is_not_trusted(case, spoiler):
    network = Network.pretrained(case)
    model = network.model
    data = model.add_noise(SPOILERS[spoiler](model, draws(model, 1)[0]), 1000, 0)
    recovery = recover(Spectrum(model.freq_mhz, data), network)
    assert not recovery.trusted
    assert recovery.to_dict()["reason"].startswith("The ")


def test_other_channels_need_their_own_network_or_none():
    model = ForwardModel.case("1d", band=(50, 150), channels=300)
    spectrum = Spectrum(model.freq_mhz, model.observe(seed=0, T_z0=11))
    with pytest.raises(ValueError, match=r"never interpolated.*Train a network"):
        recover(spectrum, Network.pretrained("1d"))
    recovery = recover(spectrum, ForwardModel.case("1d"))
    value, low, high = recovery.parameters["T_z0"]
    assert recovery.trusted
    assert abs(value - 11) < 2 * (high - low)


def test_a_noisier_spectrum_does_not_get_the_networks_intervals():
    network = Network.pretrained("1d")
    spectrum = Spectrum(network.model.freq_mhz, network.model.observe(10, 0))
    assert not recover(spectrum, network).trusted
    told = recover(spectrum, network, hours=10)
    assert (told.trusted, told.method) == (True, "MCMC")


def test_the_chain_and_the_network_agree():
    network = Network.pretrained("1d")
    recovery = recover(Spectrum(network.model.freq_mhz, network.model.observe(seed=0)), network).run_chain()
    assert recovery.method == "MCMC"
    for name, (value, low, high) in recovery.parameters.items():
        guess = recovery.answers["Network"].parameters[name]
        assert abs(guess.value - value) < 0.6 * (high - low), name
        assert 0.6 < (guess.high - guess.low) / (high - low) < 1.8, name


@pytest.mark.parametrize("case", appendix.TABLES)
def test_appendix_a(case):
    together, in_turn, network, seeded = (attempt.error_mk for attempt in appendix.compare(case)[1].values())
    assert max(network, seeded) < 4
    assert min(together, in_turn) > 10


@pytest.mark.parametrize(
    ("name", "series", "trusted"),
    [
        ("1d", Weather.uniform(10, 800, 1), True),
        ("2d", Weather.uniform(10, 800, 1), True),
        ("1d", Weather.uniform(10, 800, 3), False),
        ("1d", Weather.measured(800), False),
        ("2d", Weather.measured(800), False),
        ("1d-wide", Weather.measured(800), True),
    ],
)
def test_a_changing_ionosphere(name, series, trusted):
    trial = weather.trial(Network.pretrained(name), series, {})
    assert (not trial.doubts) == trusted
    assert not trusted or trial.signal_error_mk < 5


def test_a_mystery_is_seeded_and_its_truth_leaves_noise():
    hidden = mystery("tanh", 7)
    assert hidden.truth == mystery.__wrapped__("tanh", 7).truth != mystery("tanh", 8).truth
    assert hidden.chi2_per_channel(hidden.truth) == pytest.approx(1, abs=0.15)
    assert hidden.chi2_per_channel(hidden.network.model.fiducial) > 10


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        ((12.634, 10.02, 15.11), "12.6 (10.0 to 15.1)"),
        ((52360.4, 41000, 63000), "52360 (41000 to 63000)"),
        ((2, 2, 2), "2"),
    ],
)
def test_estimates_are_rounded_to_their_width(estimate, text):
    assert str(Estimate(*estimate)) == text
