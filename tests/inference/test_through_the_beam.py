"""Fits of a sky that their own model did not make."""

import numpy as np
import pytest

from g21dash import ForwardModel, Network, Spectrum, fit, forecast, recover
from g21dash.analysis.joint import recover_jointly
from g21dash.analysis.omissions import corrected, forecast_without
from g21dash.networks.network import TELESCOPES
from g21dash.paper import ladder
from g21dash.records import simulated

TROUGH = {"A": 0.15, "nu0": 80, "w": 23.5}
PRIORS = {"A": (0, 1), "TEC": (1, 6), "T_e": (400, 1200), "height": (0.8, 0.9)}
OPTIONS = {"signal": "gaussian", "foreground": "galaxy", "ionosphere": "full", "instrument": ["receiver"]}
MODEL = ForwardModel.build(band=(50, 130), channels=128, priors=PRIORS, **OPTIONS)


def observed(sky_map=None, hours=300, seed=0, **values):
    truth = ForwardModel.build(freq_mhz=MODEL.freq_mhz, sky_map=sky_map, **OPTIONS)
    values = TROUGH | {"TEC": 3, "height": 0.85} | values
    return simulated(truth, truth.observe(hours, seed, **values), values, hours=hours, seed=seed)


def test_a_polynomial_leaves_only_noise_and_a_false_depth_and_is_caught(sky_map):
    sky = observed(sky_map)
    result = fit(Spectrum(sky.freq_mhz, sky.temperature_k, MODEL.noise(sky.temperature_k, 300)), "linlog6", "gaussian")
    assert result.chi2 / result.channels < 1.4
    assert result.parameters["A"].value == pytest.approx(0.75, abs=0.15)
    assert not result.trusted
    assert "one more foreground term" in result.reason


@pytest.mark.parametrize("lst", [2.5, 17.8])
def test_our_galaxy_through_the_beam_finds_the_trough_in_the_map(sky_map, lst):
    result = recover(observed(sky_map, lst=lst), MODEL.with_priors({"lst": lst}))
    bias_mk, sigmas = result.bias
    assert result.method == "MCMC"
    assert bias_mk == pytest.approx(1e3 * (result.parameters["A"].value - 0.15), abs=8)
    assert abs(sigmas) < 3


def test_no_trough_is_found_in_the_map_alone(sky_map):
    assert recover(observed(sky_map, A=0), MODEL).reason.startswith("No signal is detected")


def test_times_are_fitted_jointly_and_must_agree():
    times = 2.5, 8.0
    models, skies = [MODEL.with_priors({"lst": t}) for t in times], [observed(seed=int(t), lst=t) for t in times]
    joint = recover_jointly(skies, models)
    value, low, high = joint.parameters["A"]
    assert joint.trusted, joint.reason
    assert abs(value - 0.15) < 1.5 * (high - low)
    assert (high - low) / 2 < 0.75 * min(forecast(model, 300, **TROUGH, TEC=3).sigma["A"] for model in models)
    assert sum(joint.chi2) == pytest.approx(joint.channels, rel=0.25)
    assert "disagree" in recover_jointly([skies[0], observed(lst=8, A=0.3)], models).reason


def test_the_correction_takes_out_the_beam():
    values = {"lst": 17.8, "TEC": 0, "A": 0}
    sky = Spectrum(MODEL.freq_mhz, MODEL.spectrum(**values))
    left = [fit(one, "linlog6", "none").rms_mk for one in (sky, corrected(sky, MODEL, lst=17.8))]
    assert left[1] < left[0] / 30


def test_the_forecast_bias_is_what_a_fit_gets_and_more_hours_do_not_cure_it():
    model = ForwardModel.build(signal="gaussian", band=(50, 130), channels=128, instrument=["ripple"])
    values = TROUGH | {"reflection": 2e-6, "cable": 3}
    expected = forecast_without(model, "ripple", 1000, **values)
    found = recover(Spectrum(model.freq_mhz, model.spectrum(**values)), model.with_parts(instrument=()), 1000)
    best = found.answers["Least squares"].parameters["A"].value
    assert best - 0.15 == pytest.approx(expected.bias()["A"], rel=0.15)
    assert abs(expected.bias()["A"]) > expected.sigma["A"]
    assert expected.hours_needed("A", abs(expected.bias()["A"]) / 2) == np.inf


@pytest.mark.filterwarnings("ignore::g21dash.ExtrapolationWarning")
@pytest.mark.parametrize("name", TELESCOPES)
def test_a_telescopes_network_holds_on_the_map(sky_map, name):
    network, rng = Network.pretrained(name), np.random.default_rng(0)
    truth = ForwardModel.build(**vars(network.model.parts), freq_mhz=network.model.freq_mhz, sky_map=sky_map)
    drawn = [p for p in truth.parameters if not p.name.startswith(("sky", "index"))]
    values = {p.name: p.from_cube(rng.random(500)) for p in drawn}
    low, high = network.interval(truth.observe(network.config.hours, rng, **values), 0.95)["A"]
    assert np.mean((low < values["A"]) & (values["A"] < high)) > 0.9


def test_the_papers_network_falls_off_the_ladder():
    network = Network.pretrained("1d")
    own, beam = (ladder.signal_r2(network, ladder.model_of(rung), 1000, 0) for rung in ("paper", "beam"))
    assert network.signal_mean(own) == pytest.approx(network.signal_mean(network.scores.r2), abs=0.02)
    assert network.signal_mean(beam) < 0
