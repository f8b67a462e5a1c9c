from dataclasses import replace

import numpy as np
import pytest

from g21dash import ForwardModel, forecast
from g21dash.inference import fisher, least_squares, sobol
from g21dash.inference.likelihood import Likelihood
from g21dash.parameters import from_cube, to_cube

MODEL = ForwardModel.case("1d")


def test_linear_case_matches_the_normal_equations():
    """In log T the foreground is a linear model with white noise."""
    model = ForwardModel.case("1b")
    result = forecast(model, 0.01, fixed=[p.name for p in model.signal_parameters], X_z0=200, X_dz=0.1)
    design = (
        np.vander(np.log10(model.freq_mhz / 80), 4, increasing=True)
        * np.log(10)
        * np.sqrt(1e6 * np.diff(model.freq_mhz)[0] * 36)
    )
    prior = np.diag([12 / np.ptp(p.prior) ** 2 for p in result.parameters])
    expected = np.sqrt(np.diag(np.linalg.inv(design.T @ design + prior)))
    np.testing.assert_allclose(list(result.sigma.values()), expected, rtol=1e-6)


@pytest.mark.parametrize("case", ["1d", "2d"])
@pytest.mark.parametrize("step", [1e-4, 1e-6])
def test_step_size_does_not_matter(case, step):
    model = ForwardModel.case(case)
    usual = forecast(model)
    response = fisher.jacobian(model, {}, model.parameters, step) / model.noise(model.spectrum())[:, None]
    assert replace(usual, response=response).sigma == pytest.approx(usual.sigma, rel=0.005)


def test_forecast_matches_the_scatter_of_fits():
    model, hours = ForwardModel.case("1b", channels=256), 1e6
    start, clean = to_cube(model.parameters, model.fiducial), model.spectrum()
    noisy = model.observe(hours, 0, T_z0=np.full(300, 9.77))
    fits = [least_squares.refine(Likelihood(model, data, model.noise(clean, hours)), start) for data in noisy]
    scatter = {name: np.std(values) for name, values in from_cube(model.parameters, np.array(fits)).items()}
    assert scatter == pytest.approx(forecast(model, hours).sigma, rel=0.15)


def test_the_degeneracy_is_named_and_never_lifts():
    model = ForwardModel.case("2d")
    result = forecast(model)
    assert result.degenerate == ["f_star", "fx_fxh", "f_esc", "N_alpha"]
    assert result.hours_needed("f_star", 0.1 * model.fiducial["f_star"]) == np.inf
    broken = forecast(model, fixed=["f_esc"])
    assert not broken.degenerate
    assert broken.sigma["f_star"] < 0.5 * result.sigma["f_star"]


def test_hours_needed_reach_the_goal():
    hours = forecast(MODEL).hours_needed("J_dz", 0.05)
    assert forecast(MODEL, hours).sigma["J_dz"] == pytest.approx(0.05)
    assert forecast(MODEL).hours_needed("J_dz", 100) == 0


def test_forecast_limit_check_values():
    limit = fisher.forecast_limit(MODEL, 1000, draws=400)
    expected = {"J_ref": 0.39, "J_z0": 0.98, "J_dz": 0.89, "X_dz": 0.92, "a3": 0.85, "T_e": 0.05}
    assert {name: limit[name] for name in expected} == pytest.approx(expected, abs=0.03)


def test_sobol_ranks_one_free_parameter_alone_and_reionisation_last_in_time():
    coarse = ForwardModel.case("1d", channels=16)
    indices = sobol.total_indices(coarse)
    assert max(indices, key=lambda name: indices[name][-1]) == "X_z0"
    assert not indices["a0"].any()
    others = dict.fromkeys(p.name for p in coarse.parameters if p.name not in ("a0", "T_e"))
    np.testing.assert_allclose(sobol.total_indices(coarse.with_priors(others), "excess")["a0"], 1, atol=0.02)
