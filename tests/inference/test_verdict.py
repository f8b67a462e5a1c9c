"""Spectra that the fitted model did not make."""

from dataclasses import replace

import numpy as np
import pytest

from g21dash import ForwardModel, Network, Spectrum, fit, recover
from g21dash.analysis.recover import begin
from g21dash.inference.posterior import Posterior
from g21dash.records import simulated
from tests.conftest import ROOT

FOLDER = ROOT / "tests" / "data" / "spectra"
NETWORK = Network.pretrained("1d")
MODEL = NETWORK.model
WIDENED = MODEL.with_priors({"a2": (-0.5, 0.5), "a3": (-0.5, 0.5), "TEC": (1, 12), "T_e": (200, 2000)})


def sky(kelvin, seed=0, **options):
    return Spectrum(MODEL.freq_mhz, MODEL.add_noise(kelvin, 1000, seed), **options)


def test_no_signal_gives_an_upper_limit():
    result = recover(Spectrum.read(FOLDER / "no_signal.csv"), NETWORK)
    assert result.reason.startswith("No signal is detected")
    summary = result.to_dict()
    assert (summary["trusted"], summary["detected"]) == (False, False)
    assert 0 < summary["upper_limit_k"] < 0.03


def test_an_upper_limit_holds_a_trough_too_faint_to_detect():
    model = ForwardModel.build(signal="gaussian", foreground="linlog3", cmb=False, band=(50, 100), channels=100)
    model = replace(model, sigma_k=np.full(100, 0.05))
    result = fit(Spectrum(model.freq_mhz, model.observe(seed=1, A=0.04, w=10), model.sigma_k), "linlog3", "gaussian")
    assert result.undetected
    assert result.upper_limit_k > 0.04


def test_the_cmb_is_not_taken_for_a_trough():
    result = recover(Spectrum.read(FOLDER / "cmb_no_signal.csv"), WIDENED, hours=300)
    assert result.reason.startswith("No signal is detected")
    assert result.model.parts.cmb


@pytest.mark.parametrize("using", [NETWORK, WIDENED], ids=["network", "widened"])
@pytest.mark.parametrize("cmb", [True, False])
def test_a_file_with_no_record_has_the_cmb_unless_its_data_say_otherwise(using, cmb):
    result = recover(sky(MODEL.with_parts(cmb=cmb).spectrum(T_z0=11)), using)
    value, low, high = result.parameters["T_z0"]
    assert (result.trusted, result.model.parts.cmb, bool(result.notes)) == (True, cmb, cmb)
    assert abs(value - 11) < 2 * (high - low)


def test_a_ripple_is_named_as_the_rival():
    result = fit(Spectrum.read(FOLDER / "ripple_no_signal.csv"))
    assert not result.trusted
    assert result.reason.startswith("A ripple of")
    assert "no signal" in result.reason


@pytest.mark.parametrize(
    ("kelvin", "rival"),
    [
        (MODEL.spectrum() + 0.03, "an offset of"),
        (MODEL.with_parts(foreground=MODEL.parts.foreground.extended()).spectrum(a4=6e-4), "one more foreground term"),
        (MODEL.spectrum(J_ref=60), "wider priors"),
    ],
    ids=["offset", "quartic", "J_ref"],
)
def test_a_systematic_that_chi_square_misses_is_caught_by_its_rival(kelvin, rival):
    result = recover(sky(kelvin), NETWORK)
    assert result.chi2 < 1024 + 3 * 45
    assert not result.trusted
    assert rival in result.reason
    assert "sigma and the signal by up to" in result.reason


def test_a_truth_outside_the_prior_is_not_trusted_and_otherwise_gives_a_limit():
    kelvin = MODEL.observe(seed=0, J_ref=25)
    known = recover(simulated(MODEL, kelvin, {"J_ref": 25}), NETWORK)
    assert "true J_ref = 25 is outside its prior" in known.reason
    unknown = recover(Spectrum(MODEL.freq_mhz, kelvin), NETWORK)
    assert unknown.to_dict()["parameters"]["J_ref"]["limit"] == "lower"
    assert unknown.stated("J_ref").startswith("> ")
    assert "T_z0" not in unknown.limits


@pytest.mark.parametrize("factor", [3, 1000])
def test_errors_that_are_too_large_are_not_trusted(factor):
    spectrum = sky(MODEL.spectrum(), sigma_k=factor * MODEL.noise(MODEL.spectrum()))
    for result in (recover(spectrum, NETWORK), fit(spectrum.band(100, 110), "linlog5", "none")):
        assert not result.trusted
        assert "times the scatter of the data" in result.reason


def test_nothing_is_trusted_or_given_errors_before_its_checks():
    begun = begin(sky(MODEL.spectrum()), MODEL)
    assert (begun.pending, begun.trusted, begun.with_rivals().trusted) == (True, False, False)
    assert len(set(begun.parameters["T_z0"])) == 1
    assert begun.finished().trusted


def test_a_failed_sampler_keeps_the_other_answers_and_loses_the_verdict():
    result = recover(sky(MODEL.spectrum()), NETWORK)
    draws = {name: column[:50] for name, column in result.posterior.draws.items()}
    for chain in (Posterior(draws, np.zeros(50), problem="it failed"), Posterior({}, np.zeros(0), problem="it failed")):
        failed = result.with_chain(chain)
        assert (result.trusted, failed.trusted, failed.parameters) == (True, False, result.parameters)
        assert "did not converge: it failed" in failed.reason
