import json

import numpy as np
import pytest
from numpy.polynomial import Polynomial

from g21dash import ForwardModel, Spectrum, compare, fit, smooth_fit
from g21dash.physics.learned import Learned

QUICK = {"sinusoids": [False], "noises": ["white"]}
MODEL = ForwardModel.build(signal="gaussian", foreground="linlog3", cmb=False, band=(50, 100), channels=80)


@pytest.fixture(scope="module")
def edges(edges_folder):
    return Spectrum.read(edges_folder / "figure1_plotdata.csv")


def noisy(noise, **values):
    return Spectrum(MODEL.freq_mhz, MODEL.spectrum(**values) + noise)


def test_the_edges_factors_match_quadrature(edges):
    found = {row["signal"]: row["ln_evidence"] for row in compare(edges, ["edges5"], **QUICK).to_dict()["models"]}
    factors = [found[signal] - found["none"] for signal in ("flattened-gaussian", "gaussian")]
    assert factors == pytest.approx([137.1, 70.9], abs=0.25)


@pytest.mark.parametrize(("depth", "signal"), [(0.3, "gaussian"), (0, "none")])
def test_the_true_model_wins(depth, signal):
    spectrum = noisy(np.random.default_rng(0).normal(0, 0.02, 80), A=depth)
    comparison = compare(spectrum, ["linlog3", "linlog5", "msf6"], ["none", "gaussian"], **QUICK)
    best = comparison.rows[0]["white"]
    assert best.model == ("linlog3", signal, False)
    assert not depth or best.depth_k.value == pytest.approx(depth, abs=0.05)
    assert len(json.loads(json.dumps(comparison.to_dict(), allow_nan=False))["models"]) == 6


def test_two_families_that_span_the_same_curves_have_the_same_evidence():
    spectrum = noisy(np.random.default_rng(0).normal(0, 0.02, 80), A=0)
    basis = MODEL.parts.foreground.basis(MODEL.freq_mhz)
    twin = Learned.of(MODEL.freq_mhz, np.random.default_rng(1).uniform([900, 0, 0], [999, 99, 99], (9, 3)) @ basis.T, 3)
    first, second = compare(spectrum, ["linlog3", twin], ["none"], **QUICK).fits
    assert first.ln_evidence == pytest.approx(second.ln_evidence, abs=0.1)


@pytest.mark.parametrize("noise", ["white", "sky", "correlated"])
def test_the_true_noise_model_wins(noise):
    normal = np.random.default_rng(3).normal(0, 0.02, 80 + 7)
    kinds = {"white": normal[:80], "sky": normal[:80] * MODEL.spectrum() / 2000}
    spectrum = noisy(kinds.get(noise, np.convolve(normal, 0.7 ** np.arange(8), "valid")), A=0)
    fits = compare(spectrum, ["linlog3"], ["none"], sinusoids=[False]).fits
    assert max(fits, key=lambda fitted: fitted.ln_evidence).noise == noise


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"priors": {"TEC": (1, 2)}}, "none of these models"),
        ({"priors": {"b0": (1, 2)}}, "share one"),
        ({"noises": ["pink"]}, "'pink'"),
        ({"foregrounds": ["cubic"]}, "'cubic'"),
        ({"signals": []}, "number of fits"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        compare(noisy(0), **options)


@pytest.mark.parametrize(
    ("terms", "variable", "maxsmooth"), [(7, "linear", 838.21), (11, "linear", 40.39), (7, "log", 87.59)]
)
def test_smooth_fits_are_smooth_and_as_good_as_maxsmooths(edges, terms, variable, maxsmooth):
    found = smooth_fit(edges, terms, variable=variable)
    assert found.rms_mk == pytest.approx(maxsmooth, abs=0.01) if variable == "linear" else found.rms_mk < maxsmooth
    x = np.log(edges.freq_mhz) if variable == "log" else edges.freq_mhz
    curve = Polynomial.fit(x, edges.temperature_k - found.residual_k, terms - 1)
    for order in range(2, terms):
        slope = curve.deriv(order)(x)
        assert slope.min() * slope.max() > -1e-5 * np.abs(slope).max() ** 2


def test_a_smooth_fit_finds_a_trough():
    found = smooth_fit(noisy(np.random.default_rng(0).normal(0, 0.005, 80), A=0.3, w=10), 8, "gaussian")
    assert found.values == pytest.approx({"A": 0.3, "nu0": 78, "w": 10}, rel=0.1)  # the polynomial takes a little


def test_a_learned_foreground_follows_a_sky_from_its_training_range_and_is_stored_whole():
    sky = ForwardModel.build(signal="gaussian", ionosphere="full", band=(50, 120), channels=150)
    clean = sky.spectrum(A=0.3, w=12, TEC=6, a1=-2.5)
    result = fit(Spectrum(sky.freq_mhz, sky.add_noise(clean, 1000, 0), sky.noise(clean)), "svd7", "gaussian")
    assert result.trusted, result.reason
    assert result.parameters["A"].value == pytest.approx(0.3, abs=0.01)
    assert ForwardModel.from_dict(json.loads(json.dumps(result.model.to_dict()))).parts == result.model.parts


def test_the_bounded_foreground_recovers_its_own_sky_and_unphysical_terms_are_named(edges):
    sky = ForwardModel.build(signal="gaussian", foreground="physical5", cmb=False, band=(50, 120), channels=150)
    clean = sky.spectrum(A=0.3, w=12, tau_ion=0.02)
    spectrum = Spectrum(sky.freq_mhz, sky.add_noise(clean, 1000, 0), sky.noise(clean))
    result = fit(spectrum, "physical5", "gaussian")
    assert result.trusted, result.reason
    assert result.parameters["tau_ion"].value == pytest.approx(0.02, abs=0.003)
    assert "unphysical" in fit(edges).notes[0]
