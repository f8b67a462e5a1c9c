import numpy as np
import pytest
from scipy.integrate import quad

from g21dash import ForwardModel
from g21dash.physics import ionosphere
from g21dash.physics.varying import Weather
from tests.conftest import ROOT

DIONPY = np.genfromtxt(ROOT / "tests" / "data" / "dionpy_layers.csv", delimiter=",", names=True)
NO_SIGNAL = {"X_z0": 200, "X_dz": 0.1}


@pytest.mark.parametrize(
    ("mhz", "sky", "arcmin", "view", "gain", "depth", "absorbed", "antenna"),
    [
        (30, 21075.84, 116.799, 3.3969, 1.0481e-02, 0.23836, 0.285424, 15446.47),
        (50, 6309.00, 42.048, 1.2231, 3.7730e-03, 0.08596, 0.115704, 5692.64),
        (80, 2038.92, 16.425, 0.4778, 1.4738e-03, 0.03360, 0.047176, 1983.33),
        (200, 216.30, 2.628, 0.0764, 2.3581e-04, 0.00538, 0.007728, 220.86),
    ],
)
def test_check_values(mhz, sky, arcmin, view, gain, depth, absorbed, antenna):
    model = ForwardModel.case("1d", band=(mhz, mhz + 5), channels=16)
    assert model.components().foreground[0] == pytest.approx(sky, abs=0.01)
    assert 60 * np.degrees(ionosphere.deviation(mhz, 10)) == pytest.approx(arcmin, abs=1e-3)
    assert 100 * ionosphere.field_of_view_growth(mhz, 10) == pytest.approx(view, abs=1e-4)
    assert ionosphere.refraction_gain(mhz, 10) - 1 == pytest.approx(gain, rel=1e-4)
    assert ionosphere.optical_depth(mhz, 10) == pytest.approx(depth, abs=1e-5)
    assert ionosphere.absorbed_fraction(mhz, 10) == pytest.approx(absorbed, abs=1e-6)
    assert model.spectrum(**NO_SIGNAL)[0] == pytest.approx(antenna, abs=0.01)


@pytest.mark.parametrize(("elevation", "low", "high"), [(60, 0.995, 1.055), (30, 0.995, 1.055), (10, 1.08, 1.27)])
def test_deviation_against_dionpy(elevation, low, high):
    rows = DIONPY[DIONPY["elevation_deg"] == elevation]
    ratio = rows["deviation_arcmin"] / (60 * np.degrees(ionosphere.deviation(rows["freq_mhz"], 10, elevation)))
    assert low < ratio.min() <= ratio.max() < high


@pytest.mark.parametrize(("elevation", "ratio"), [(60, 0.996), (30, 0.970)])
def test_absorption_against_dionpy(elevation, ratio):
    rows = DIONPY[DIONPY["elevation_deg"] == elevation]
    ours = ionosphere.optical_depth(rows["freq_mhz"], 10) * ionosphere.slant(np.sin(np.radians(elevation)))
    np.testing.assert_allclose(-2 * np.log(rows["amplitude_factor"]) / ours, ratio, atol=0.003)


@pytest.mark.parametrize("tec", [0.1, 10, 21.9, 22, 100])
def test_beam_average_against_adaptive_quadrature(tec):
    depth = ionosphere.optical_depth(28.0, tec)
    exact = quad(lambda mu: -3 * mu**2 * np.expm1(-depth * ionosphere.slant(mu)), 0, 1)[0]
    assert ionosphere.absorbed_fraction(28.0, tec) == pytest.approx(exact, abs=1e-9)


def test_no_electrons_change_nothing():
    np.testing.assert_array_equal(ForwardModel.case("1d").spectrum(TEC=0), ForwardModel.case("1b").spectrum())


def test_conserving_brightness_removes_the_refraction_excess():
    conserving = ForwardModel.case("1c", conserve_brightness=True)
    np.testing.assert_array_equal(conserving.spectrum(), ForwardModel.case("1b").spectrum())


@pytest.mark.parametrize(("tec", "channels"), [(10, 0), (20, 13), (30, 63), (50, 143), (100, 289)])
def test_channels_below_the_knee(tec, channels):
    assert np.sum(ForwardModel.case("1d").freq_mhz < ionosphere.knee_mhz(tec)) == channels


@pytest.mark.parametrize("weather", [Weather.measured(800), Weather.uniform(30, 800, 50), Weather.uniform(0, 800, 1)])
def test_average_equals_the_mean_of_every_step(weather):
    model = ForwardModel.case("2d", channels=64)
    steps = model.spectrum(TEC=weather.tec, T_e=weather.t_e)
    np.testing.assert_allclose(weather.average_spectrum(model), steps.mean(axis=0), rtol=1e-11)


def test_measured_series_check_values():
    model, weather = ForwardModel.case("1d", band=(34.644, 80), channels=16), Weather.measured(800)
    average = weather.average_spectrum(model, **NO_SIGNAL)
    gap = average - model.spectrum(**NO_SIGNAL, **weather.means)
    assert (average[-1], gap[0], gap[-1]) == (
        pytest.approx(1996.33, abs=0.01),
        pytest.approx(14.4, abs=0.05),
        pytest.approx(0.053, abs=0.001),
    )
