import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from g21dash import ForwardModel
from g21dash.physics.instrument import SINUSOID
from g21dash.physics.parts import FOREGROUNDS
from g21dash.physics.signals.troughs import FLATTENED_GAUSSIAN


def flattened_gaussian(freq, A, nu0, w, tau):
    return FLATTENED_GAUSSIAN.temperature(np.asarray(freq, float), {"A": A, "nu0": nu0, "w": w, "tau": tau})


def sinusoid(freq, amplitude, period, phase):
    values = {"amplitude": amplitude, "period": period, "phase": phase}
    return SINUSOID.stages(np.asarray(freq, float), values)[0].offset


def test_trough_spot_values():
    trough = flattened_gaussian([78, 68.5, 87.5, 70, 90], 0.5, 78, 19, 7)
    np.testing.assert_allclose(trough, [-0.5, -0.25, -0.25, -0.371599, -0.080136], atol=1e-6)


def test_trough_matches_the_published_profile(edges_folder):
    table = np.loadtxt(edges_folder / "figure1_plotdata.csv", delimiter=",", skiprows=1)
    table = table[table[:, 1] == 1]
    np.testing.assert_allclose(flattened_gaussian(table[:, 0], 0.533737, 78.137207, 18.7, 7), table[:, 5], atol=2e-6)


@given(w=st.floats(0.1, 100), ln_tau=st.floats(-25, 10))
def test_w_is_the_full_width_at_half_depth(w, ln_tau):
    trough = flattened_gaussian([100 - w / 2, 100, 100 + w / 2], 2, 100, w, np.exp(ln_tau))
    np.testing.assert_allclose(trough, [-1, -2, -1], rtol=1e-3)


def test_small_tau_gives_a_gaussian():
    freq = np.linspace(50, 100, 51)
    np.testing.assert_allclose(flattened_gaussian(freq, 1, 75, 20, 1e-7), -(0.5 ** ((freq - 75) / 10) ** 2), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "terms"),
    [
        ("edges5", [1, np.log(2), np.log(2) ** 2, 1 / 4, np.sqrt(2)]),
        ("linlog3", [1, np.log(2), np.log(2) ** 2]),
        ("poly4", [1, 2, 4, 8]),
    ],
)
def test_basis_at_twice_the_pivot(name, terms):
    np.testing.assert_allclose(FOREGROUNDS[name].basis(np.array([150.0])), 2**-2.5 * np.array([terms]))


def test_every_series_name_ends_in_its_number_of_terms():
    series = {name: part for name, part in FOREGROUNDS.items() if not name.startswith(("none", "galaxy"))}
    assert [len(part.parameters) for part in series.values()] == [int(name[-1]) for name in series]


def test_sinusoid_has_its_phase_at_the_pivot():
    np.testing.assert_allclose(sinusoid([75, 78, 81], 2, 12, np.pi / 2), [2, 0, -2], atol=1e-12)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="w = 0"):
        ForwardModel.build(signal="flattened-gaussian").spectrum(w=0)
    with pytest.raises(ValueError, match="frequency = -1"):
        ForwardModel.build(signal="none", foreground="poly3", freq_mhz=[-1, 70])
    with pytest.raises(ValueError, match=r"poly10.*edges5"):
        ForwardModel.build(foreground="poly10")
