import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicHermiteSpline

from g21dash import ForwardModel, Network, Spectrum, TrainingConfig, forecast, recover, train
from g21dash.inference import fisher
from g21dash.physics import ionosphere, parts
from g21dash.physics.cases import CASES
from g21dash.physics.signals.troughs import GAUSSIAN

MODELS = st.builds(
    ForwardModel.build,
    channels=st.just(24),
    signal=st.sampled_from(list(parts.SIGNALS)),
    foreground=st.sampled_from(list(parts.FOREGROUNDS)),
    ionosphere=st.sampled_from(list(parts.IONOSPHERES)),
    instrument=st.lists(st.sampled_from(list(parts.INSTRUMENT)), unique=True),
    cmb=st.booleans(),
    conserve_brightness=st.booleans(),
)
BARE = {"foreground": "none", "cmb": False}


def through_json(model, signal=None):
    return ForwardModel.from_dict(json.loads(json.dumps(model.to_dict())), signal)


def dip(freq_mhz, depth=0.2, centre=80):
    return -depth * np.exp(-(((freq_mhz - centre) / 10) ** 2))


@given(MODELS, st.data())
def test_any_parts_add_up_batch_and_survive_json(model, data):
    values = {p.name: data.draw(st.floats(*p.slider)) for p in model.inputs if p.name != "TEC_rms"}
    single, seen = model.spectrum(**values), model.components(**values)
    size = 1e-12 * max(np.abs(seen.sky).max(), 1e3)
    np.testing.assert_array_equal(seen.antenna, single)
    np.testing.assert_allclose(seen.foreground + 2.725 * model.parts.cmb + seen.signal, seen.sky, atol=size)
    np.testing.assert_allclose(seen.sky + seen.excess + sum(seen.instrument.values()), single, atol=size)
    gain, offset = model.transfer(values)
    np.testing.assert_allclose(gain * seen.sky + offset, single, atol=size)
    if values:
        batch = model.spectrum(**{name: np.array([model.fiducial[name], value]) for name, value in values.items()})
        np.testing.assert_allclose(batch, [model.spectrum(), single], atol=size)
    assert through_json(model).parts == model.parts


@given(MODELS)
def test_exact_derivatives_agree_with_differences(model):
    for p, column in zip(model.solved, fisher.jacobian(model, {}, model.solved).T, strict=True):
        step = 1e-5 * np.ptp(p.prior)
        low, high = model.spectrum(**{p.name: p.fiducial + np.array([-step, step])})
        np.testing.assert_allclose(column, (high - low) / 2e-5, rtol=1e-5, atol=1e-6 + 1e-9 * high.max())  # rounding


def test_one_name_has_one_meaning():
    tables = (parts.SIGNALS, parts.FOREGROUNDS, parts.IONOSPHERES, parts.INSTRUMENT)
    for p in (p for table in tables for part in table.values() for p in part.parameters):
        assert replace(p, prior=None) == replace(parts.declared()[p.name], prior=None)
    with pytest.raises(ValueError, match="A already means something else"):
        parts.register(replace(GAUSSIAN, name="other", parameters=(replace(GAUSSIAN.parameters[0], unit="mK"),)))


def test_built_models_have_the_cmb_and_the_papers_cases_none():
    built, paper = ForwardModel.build(), ForwardModel.case("1b")
    np.testing.assert_allclose(built.spectrum() - paper.spectrum(), 2.725, atol=1e-10)
    assert (built.preset, paper.preset, ForwardModel.build(cmb=False).preset) == (None, "1b", "1b")
    assert not any(ForwardModel.case(case).parts.cmb for case in CASES)
    assert ForwardModel.case("1d", signal="gaussian").parts.cmb
    dimmed = ForwardModel.case("1d", cmb=True).spectrum() - ForwardModel.case("1d").spectrum()
    np.testing.assert_allclose(dimmed, 2.725 * ForwardModel.case("1d").transfer({})[0], atol=1e-10)


def test_the_gaussians_width_is_full_at_half_depth():
    model = ForwardModel.build(signal="gaussian", freq_mhz=[70, 80, 90], **BARE)
    np.testing.assert_allclose(model.spectrum(A=0.2, nu0=80, w=20), [-0.1, -0.2, -0.1])


def test_turning_points_match_scipys_hermite_spline():
    model = ForwardModel.build(signal="turning-points", band=(20, 180), **BARE)
    spline = CubicHermiteSpline([16.1, 46.2, 70, 99.4, 180], [-0.042, -0.005, -0.15, 0.027, 0], np.zeros(5))
    np.testing.assert_allclose(model.spectrum(nu_C=70, T_C=-0.15), spline(model.freq_mhz), atol=1e-14)
    with pytest.raises(ValueError, match=r"nu_C = 120.*below nu_D"):
        model.spectrum(nu_C=120)
    with pytest.raises(ValueError, match="overlap"):
        model.with_priors({"nu_C": (60, 120)})


def test_the_night_preset_is_the_papers_night_column():
    model = ForwardModel.case("1d")
    column = model.check({"D_share": "night"})["D_share"] * 5 * ionosphere.TECU
    assert column == pytest.approx(1e8 * 30e3)
    np.testing.assert_array_equal(model.spectrum(D_share="day"), model.spectrum())
    night, thin = model.components(D_share="night"), model.components(TEC=0.75)
    np.testing.assert_allclose(night.emission, thin.emission)
    np.testing.assert_array_equal(night.refraction, model.components().refraction)


def test_a_number_fixes_a_parameter_there():
    model = ForwardModel.case("1d", priors={"T_z0": 30, "TEC": 5})
    np.testing.assert_array_equal(through_json(model).spectrum(), ForwardModel.case("1d").spectrum(T_z0=30, TEC=5))
    assert not {"T_z0", "TEC"} & set(forecast(model).sigma)


def test_a_table_is_scaled_interpolated_and_never_extrapolated():
    freq = np.linspace(50, 130, 161)
    model = ForwardModel.build(signal=Spectrum(freq, dip(freq)), channels=100, **BARE)
    assert not model.has_history
    np.testing.assert_allclose(through_json(model).spectrum(scale=2), 2 * dip(model.freq_mhz), atol=1e-4)
    with pytest.raises(ValueError, match=r"band = 40.*from 50 to 130"):
        ForwardModel.build(signal=Spectrum(freq, dip(freq)), band=(40, 100))
    with pytest.raises(ValueError, match="signal alone"):
        ForwardModel.build(signal=Spectrum(freq, 1e3 * dip(freq)))


def test_a_function_without_parameters_is_stored_whole():
    model = ForwardModel.build(signal=lambda freq: dip(freq), channels=50)
    np.testing.assert_allclose(through_json(model).spectrum(), model.spectrum(), rtol=1e-15)
    assert through_json(model).inputs == model.inputs


def test_a_function_with_parameters_is_fitted_and_learned_but_never_stored(tmp_path):
    model = ForwardModel.build(signal=dip, channels=64, priors={"depth": (0, 1)})
    sky = Spectrum(model.freq_mhz, model.observe(seed=0, depth=0.4))
    assert recover(sky, model).parameters["depth"].value == pytest.approx(0.4, abs=0.005)
    train(TrainingConfig(model, spectra=3000, layers=[16], epochs=5), tmp_path)
    assert Network.load(tmp_path).predict(sky)["depth"] == pytest.approx(0.4, abs=0.02)
    with pytest.raises(ValueError, match="'dip' is Python code"):
        recover(sky, Network.load(tmp_path))
    assert recover(sky, Network.load(tmp_path, signal=dip)).trusted
    with pytest.raises(ValueError, match="one finite brightness"):
        ForwardModel.build(signal=lambda freq: freq[1:]).spectrum()


@pytest.mark.parametrize(
    "options",
    [
        {"signal": "gaussian", "foreground": "linlog3", "band": (50, 100)},
        {"signal": "gaussian", "foreground": "none", "ionosphere": "full", "instrument": ["sinusoid"]},
        {"ionosphere": "full", "cmb": False, "priors": {"TEC": (0, 100), "T_e": (100, 3000)}},
    ],
)
def test_other_models_train(options):
    network = train(TrainingConfig(ForwardModel.build(channels=64, **options), spectra=6000, layers=[32], epochs=8))
    assert max(network.scores.r2.values()) > 0.5
