import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from g21dash import ForwardModel
from g21dash.parameters import HOURS, parse_priors
from g21dash.physics.cases import CASES
from g21dash.physics.parts import declared


@pytest.mark.parametrize("case", CASES)
def test_every_corner_of_the_sliders_is_finite(case):
    model = ForwardModel.case(case, channels=48)
    sliders = [p for p in model.inputs if p.name != "TEC_rms"]
    corners = np.array(list(itertools.product(*(p.slider for p in sliders))))
    values = {p.name: column for p, column in zip(sliders, corners.T, strict=True)}
    parts = model.components(**values)
    for array in (parts.antenna, parts.history.spin, *(model.observe(hours, 0, **values) for hours in HOURS.slider)):
        assert np.isfinite(array).all()


@given(st.sampled_from(list(CASES)), st.data())
def test_parts_add_up_and_batches_equal_single_spectra(case, data):
    model = ForwardModel.case(case, channels=32)
    values = {p.name: data.draw(st.floats(*p.slider)) for p in model.inputs if p.name != "TEC_rms"}
    single = model.spectrum(**values)
    np.testing.assert_allclose(model.components(**values).antenna, single, rtol=1e-12, atol=1e-12)
    batch = model.spectrum(**{name: np.array([model.fiducial[name], value]) for name, value in values.items()})
    np.testing.assert_allclose(batch, [model.spectrum(), single], rtol=1e-13)


def test_public_shapes():
    model = ForwardModel.case("1d")
    assert model.spectrum(T_z0=np.linspace(5, 14, 200)).shape == (200, 1024)
    assert model.spectrum().dtype == np.float64
    assert ForwardModel.case("2d").freq_mhz[[0, -1]] == pytest.approx([27.851, 202.915], abs=1e-3)


def test_noise_follows_the_radiometer_equation():
    model = ForwardModel.case("1d")
    clean = model.spectrum()
    assert 1e3 * model.noise(clean)[[0, -1]] == pytest.approx([15.52, 0.277], rel=2e-3)
    noisy = model.observe(10, 0, T_e=np.full(100, 800.0))
    assert np.std((noisy - clean) / model.noise(clean)) == pytest.approx(10, rel=0.01)
    np.testing.assert_array_equal(model.observe(seed=3), model.observe(seed=3))


def test_a_gap_in_the_channels_leaves_the_noise_alone():
    whole = ForwardModel.case("1d")
    keep = np.ones(1024, bool)
    keep[[1, 3, *range(300, 400)]] = False
    masked = whole.on(whole.freq_mhz[keep])
    np.testing.assert_allclose(masked.noise(masked.spectrum()), whole.noise(whole.spectrum())[keep])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ForwardModel.case("3x"), "'3x'.*1a, 1b"),
        (lambda: ForwardModel.case("1d", channels=3), "channels = 3.*16 to 200,000"),
        (lambda: ForwardModel.case("1d", band=(100, 50)), "100, 50.*low and a high"),
        (lambda: ForwardModel.case("1d", priors={"TEC": (9, 4)}), "TEC.*low value and a higher"),
        (lambda: ForwardModel.case("1d").spectrum(TEC=-1), "TEC = -1.*from 0"),
        (lambda: ForwardModel.case("2d").spectrum(TEC=500), "TEC = 500.*0 to 192.*opaque"),
        (lambda: ForwardModel.case("1d").spectrum(T_z0=np.nan), "T_z0 = nan"),
        (lambda: ForwardModel.case("1d").spectrum(f_star=0.1), "'f_star'.*J_ref"),
        (lambda: ForwardModel.case("1d").spectrum(T_z0=[9, 10], a0=[3, 3, 3]), "do not match"),
        (lambda: ForwardModel.case("1d").observe(hours=0), "hours = 0"),
        (lambda: parse_priors("TEC=4:"), "'TEC=4:'.*LOW:HIGH"),
    ],
)
def test_bad_values_are_named_with_what_is_allowed(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_priors_as_people_type_them():
    model = ForwardModel.case("1d", priors=parse_priors(" TEC = 4 : 12; a1=−2.7:-2.2  a3=Fixed, a2=-0.1 D_share=Night"))
    priors = {p.name: p.prior for p in model.inputs}
    assert (priors["TEC"], priors["a1"], priors["a3"]) == ((4, 12), (-2.7, -2.2), None)
    assert (priors["a2"], model.fiducial["a2"], model.fiducial["D_share"]) == (None, -0.1, 6e-5)


def test_a_model_survives_json():
    model = ForwardModel.case("2d", priors={"f_R": (0, 9)}, conserve_brightness=True)
    model = model.on(np.geomspace(50, 100, 20), np.full(20, 0.1))
    again = ForwardModel.from_dict(json.loads(json.dumps(model.to_dict())))
    assert again.to_dict() == model.to_dict()
    np.testing.assert_array_equal(again.observe(seed=0), model.observe(seed=0))


@pytest.mark.parametrize("parameter", declared().values(), ids=lambda p: p.name)
def test_limits_hold_sliders_and_sliders_hold_priors(parameter):
    low, high = parameter.prior or (parameter.fiducial,) * 2
    nested = [parameter.limits[0], parameter.slider[0], low, parameter.fiducial, high, parameter.slider[1]]
    assert [*nested, parameter.limits[1]] == sorted([*nested, parameter.limits[1]])
