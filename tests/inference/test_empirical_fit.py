import json
import re

import numpy as np
import pytest

from g21dash import ForwardModel, fit
from g21dash.spectrum import Spectrum
from tests.physics.test_empirical import flattened_gaussian, sinusoid

FREQ = np.linspace(50, 120, 200)
TROUGH = {"A": 0.4, "nu0": 90.0, "w": 12.0, "tau": 4.0}


@pytest.fixture(scope="module")
def edges(edges_folder):
    table = np.loadtxt(edges_folder / "figure1_plotdata.csv", delimiter=",", skiprows=1)
    return Spectrum(*table[table[:, 1] == 1][:, [0, 2]].T)


def sky(freq=FREQ, *, noise=0.01, known=True, extra=0.0, seed=0, **trough):
    x = freq / 75
    sigma = np.broadcast_to(noise, freq.shape)
    clean = x**-2.5 * (1700 - 90 * np.log(x)) + flattened_gaussian(freq, **{**TROUGH, **trough}) + extra
    return Spectrum(freq, clean + np.random.default_rng(seed).normal(0, sigma), sigma if known else None)


def error(estimate):
    return (estimate.high - estimate.low) / 2


def assert_recovered(result, truth):
    assert result.trusted, result.reason
    for name, value in truth.items():
        assert result.parameters[name].value == pytest.approx(value, abs=4 * error(result.parameters[name])), name


@pytest.mark.parametrize(
    ("foreground", "band", "channels", "alone", "rms", "profile"),
    [
        ("edges5", (None, None), 123, 87.63, 24.11, (0.5530, 78.316, 18.744, 6.78)),
        ("linlog5", (None, None), 123, 94.56, 23.32, (0.6041, 78.207, 18.813, 6.07)),
        ("poly5", (None, None), 123, 140.45, 25.20, (1.0906, 77.895, 19.350, 3.41)),
        ("poly6", (None, None), 123, 45.60, 24.80, (0.7323, 77.901, 18.984, 4.84)),
        ("poly4", (60, 99), 100, 84.90, 17.63, (0.5089, 78.296, 18.798, 6.92)),
    ],
)
def test_edges_optima(edges, foreground, band, channels, alone, rms, profile):
    result = fit(edges, foreground, band=band)
    assert result.channels == channels
    assert result.rms_mk == pytest.approx(rms, abs=0.01)
    assert result.foreground_only_rms_mk == pytest.approx(alone, abs=0.01)
    assert fit(edges, foreground, "none", band=band).rms_mk == pytest.approx(alone, abs=0.01)
    for name, value, tolerance in zip(TROUGH, profile, (0.002, 0.01, 0.01, 0.05), strict=True):
        assert result.parameters[name].value == pytest.approx(value, abs=tolerance)


def test_edges_formal_errors(edges):
    parameters = fit(edges).parameters
    assert [error(parameters[name]) for name in TROUGH] == pytest.approx([0.029, 0.10, 0.21, 0.92], rel=0.05)


def test_edges_needs_no_trough_given_a_sinusoid(edges):
    result = fit(edges, "poly6", "none", sinusoid=True)
    assert result.rms_mk == pytest.approx(26.35, abs=0.01)
    assert result.parameters["period"].value == pytest.approx(12.27, abs=0.01)
    assert result.parameters["amplitude"].value == pytest.approx(0.057, abs=0.001)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"signal": "none"}, "more than noise"),
        ({"foreground": "poly8"}, "does not survive one more foreground term"),
        ({"foreground": "poly9"}, "and no signal"),
        ({"foreground": "linlog7", "sinusoid": True}, "ambiguous|no signal"),
    ],
)
def test_edges_fits_that_must_be_doubted(edges, options, reason):
    assert re.search(reason, fit(edges, **options).reason, re.IGNORECASE)


@pytest.mark.parametrize("known", [True, False])
@pytest.mark.parametrize(
    ("freq", "nu0", "w"),
    [
        (FREQ, 61, 8),
        (FREQ, 104, 3),
        (np.linspace(100, 200, 300), 160, 30),
        (np.geomspace(20, 60, 2000), 33, 9),
        (np.r_[np.linspace(50, 87, 700), np.linspace(108, 150, 60)], 120, 14),
    ],
)
def test_finds_a_trough_anywhere(freq, nu0, w, known):
    assert_recovered(fit(sky(freq, nu0=nu0, w=w, known=known, seed=1)), {**TROUGH, "nu0": nu0, "w": w})


def test_largest_spectrum():
    assert_recovered(fit(sky(np.linspace(50, 120, 200_000), noise=0.3)), TROUGH)


def test_trough_sinusoid_and_foreground_together():
    ripple = {"amplitude": 0.1, "period": 7.0, "phase": 1.0}
    result = fit(sky(extra=sinusoid(FREQ, **ripple)), "linlog3", sinusoid=True)
    truth = {**TROUGH, "c0": 1700, "c1": -90, "c2": 0, **ripple}
    assert list(result.parameters) == list(result.units) == list(truth)
    assert_recovered(result, truth)


def test_errors_weight_the_channels():
    result = fit(sky(noise=np.where(np.arange(200) % 3, 0.01, 100)))
    assert_recovered(result, TROUGH)
    assert error(result.parameters["A"]) < 0.01


def test_intervals_cover_the_truth_and_few_good_fits_are_doubted():
    results = [fit(sky(seed=seed, known=seed % 2)) for seed in range(20)]
    inside = [
        r.parameters[name].low < value < r.parameters[name].high for r in results for name, value in TROUGH.items()
    ]
    assert np.mean(inside) == pytest.approx(0.68, abs=0.14)
    assert sum(not result.trusted for result in results) <= 1


@pytest.mark.parametrize("known", [True, False])
@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"extra": sinusoid(FREQ, 0.03, 10, 0)}, "more than noise"),
        ({"extra": 0.12 * (np.arange(200) == 40)}, "spike"),
        ({"A": 0}, "No signal is detected"),
        ({"A": 0, "noise": 0.1 * (FREQ / 50) ** -4}, "No signal is detected"),
        ({"A": -0.4}, "more than noise"),
        ({"tau": 1e5}, "tau = 100 is at the edge"),
    ],
)
def test_doubts_are_given_with_their_reason(change, reason, known):
    result = fit(sky(known=known, **change))
    assert not result.trusted
    assert reason in result.reason


def test_understated_errors_fail_chi_square():
    spectrum = sky()
    assert "chi-square is" in fit(Spectrum(FREQ, spectrum.temperature_k, spectrum.sigma_k / 2)).reason


def test_few_channels_without_errors_are_not_trusted():
    assert "cannot be told from noise" in fit(sky(FREQ[::8], known=False)).reason


def test_noise_free_spectrum_is_recovered_exactly():
    result = fit(sky(noise=0, known=False))
    assert result.trusted, result.reason
    assert [result.parameters[name].value for name in TROUGH] == pytest.approx(list(TROUGH.values()), rel=1e-5)


def test_the_signals_bands_spread_like_the_errors():
    result = fit(sky(), band=(60, 110))
    _, low, middle, high, _ = result.answers["Least squares"].signal_k
    np.testing.assert_allclose(middle, result.signal_k)
    assert (high - low)[middle.argmin()] / 2 == pytest.approx(error(result.parameters["A"]), rel=0.15)
    assert not fit(sky(), signal="none").answers["Least squares"].signal_k.any()


@pytest.mark.parametrize(
    ("signal", "foreground", "truth"),
    [
        ("gaussian", "logpoly5", {"A": 0.3, "nu0": 100, "w": 15, "a2": 0.3, "a4": 0.1}),
        ("tanh", "linlog3", {"T_z0": 11, "c0": 1500}),
        ("turning-points", "poly3", {"nu_C": 75, "T_C": -0.2}),
    ],
)
def test_any_signal_fits_over_any_foreground(signal, foreground, truth):
    model = ForwardModel.build(signal=signal, foreground=foreground, cmb=False, band=(45, 190), channels=200)
    clean = model.spectrum(**truth)
    spectrum = Spectrum(model.freq_mhz, model.add_noise(clean, 1000, 0), model.noise(clean))
    assert_recovered(fit(spectrum, foreground, signal), truth)


def test_a_number_fixes_a_parameter_of_the_trough():
    result = fit(sky(), priors={"tau": 4, "nu0": (85, 95)})
    assert "tau" not in result.parameters
    assert_recovered(result, {"A": 0.4, "nu0": 90, "w": 12})


@pytest.mark.parametrize("foreground", ["edges5", "linlog9", "poly9"])
@pytest.mark.parametrize(
    "spectrum",
    [Spectrum(FREQ, np.zeros(200)), Spectrum(FREQ, np.full(200, 300.0)), sky(np.linspace(78, 78.01, 50))],
    ids=["zero", "flat", "narrow"],
)
def test_degenerate_spectra_give_finite_untrusted_json(spectrum, foreground):
    result = fit(spectrum, foreground, sinusoid=True)
    summary = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert summary["trusted"] is False
    assert all(entry["low"] <= entry["value"] <= entry["high"] for entry in summary["parameters"].values())
    assert np.isfinite(result.answers["Least squares"].signal_k).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"foreground": "cubic"}, "cubic"),
        ({"signal": "square"}, "square"),
        ({"band": (60, 63)}, "too few"),
        ({"band": 60}, "band = 60"),
        ({"sinusoid": "no"}, "sinusoid"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        fit(sky(), **options)
