import numpy as np
import pytest

from g21dash import ForwardModel
from g21dash.physics import cosmology
from tests.conftest import ROOT

ARES, ECHO21 = (np.load(ROOT / "tests" / "data" / f"{name}.npz") for name in ("ares_tanh", "physical_peer"))


def values_of(reference):
    return dict(zip(reference["param_names"].tolist(), reference["params"].T, strict=True))


def test_tanh_signal_matches_ares():
    model = ForwardModel.case("1a")
    np.testing.assert_allclose(model.freq_mhz, ARES["freq_mhz"], rtol=1e-7)
    assert np.abs(1e3 * model.spectrum(**values_of(ARES)) - ARES["dTb_mk"]).max() < 0.01


@pytest.mark.parametrize(("ours", "theirs"), [("gas", "Tk"), ("spin", "Ts"), ("lya", "Ja")])
def test_tanh_history_matches_ares(ours, theirs):
    history = ForwardModel.case("1a").components().history
    np.testing.assert_allclose(getattr(history, ours), ARES[theirs], rtol=2e-4)


def test_physical_signal_matches_echo21():
    order = np.argsort(ECHO21["freq_mhz"])
    history = ForwardModel.case("2a", freq_mhz=ECHO21["freq_mhz"][order]).components(**values_of(ECHO21)).history
    gap = 1e3 * history.brightness - ECHO21["dtb_mk"][:, order]
    assert np.abs(gap).max() < 4
    assert np.sqrt(np.mean(gap**2, axis=1)).max() < 2
    np.testing.assert_allclose(history.gas, ECHO21["tk"][:, order], rtol=0.015)
    np.testing.assert_allclose(history.ionised, ECHO21["q_hii"][:, order], atol=0.005)
    late = ECHO21["z"][order] <= 30
    np.testing.assert_allclose(history.lya[:, late], ECHO21["j_alpha"][:, order][:, late], rtol=0.04)


@pytest.mark.parametrize(
    ("f_R", "expected_mk"),
    [(0, [-4.39, -10.97, -57.32, 24.29, 24.83, 13.13]), (1e4, [-4.39, -11.03, -80.74, -20.79, 8.06, 7.32])],
)
def test_physical_check_values(f_R, expected_mk):
    z = np.array([50, 49, 48, 47, 46, 45, 44, 43, 42, 41, 30, 25, 20, 15, 10, 6.0])
    signal = ForwardModel.case("2a", freq_mhz=cosmology.frequency(z)).spectrum(f_R=f_R)
    np.testing.assert_allclose(1e3 * signal[-6:], expected_mk, atol=0.05)


def test_physical_signal_depends_only_on_products():
    model = ForwardModel.case("2a")
    values = model.fiducial | {"f_R": 3000.0}
    scaled = {name: value * (3 if name == "f_star" else 1 / 3) for name, value in values.items()}
    np.testing.assert_allclose(model.spectrum(**scaled), model.spectrum(**values), atol=1e-14)
