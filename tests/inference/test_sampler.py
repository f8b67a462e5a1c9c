"""The sampler against closed forms, a grid, and dynesty; and its draws in other people's programs."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from g21dash import ForwardModel, Spectrum, recover
from g21dash.inference import compression, least_squares, sampler
from g21dash.inference.likelihood import CORRELATIONS, Likelihood
from g21dash.inference.posterior import Posterior
from g21dash.parameters import from_cube, to_cube

WIDE = {"a2": (-0.2, 0.2), "a3": (-0.1, 0.1), "TEC": (2, 15), "T_e": (400, 1600)}


def likelihood_of(model, hours=1000, seed=0, **values):
    return Likelihood(model, model.observe(hours, seed, **values), model.noise(model.spectrum(**values), hours))


def only(model, *names):
    return model.with_priors({p.name: None for p in model.parameters if p.name not in names})


def test_a_linear_model_has_its_closed_form():
    freq = np.linspace(50, 100, 300)
    shape = Spectrum(freq, -0.1 * np.exp(-(((freq - 70) / 5) ** 2)))
    model = ForwardModel.build(signal=shape, foreground="linlog3", cmb=False, freq_mhz=freq, sigma_k=np.full(300, 0.05))
    likelihood = likelihood_of(model)
    design = np.column_stack([shape.temperature_k, model.parts.foreground.basis(freq)]) / 0.05
    mean, (chi2,), *_ = np.linalg.lstsq(design, likelihood.data_k / 0.05)
    covariance = np.linalg.inv(design.T @ design)
    volume = np.linalg.slogdet(2 * np.pi * covariance)[1] / 2 - sum(np.log(np.ptp(p.prior)) for p in model.parameters)
    posterior = sampler.sample(likelihood)
    assert posterior.converged
    expected = volume - chi2 / 2 - 300 * np.log(0.05 * np.sqrt(2 * np.pi))
    assert posterior.ln_evidence == pytest.approx(expected, abs=4 * posterior.ln_evidence_error)
    draws, errors = np.array(list(posterior.draws.values())), np.sqrt(np.diag(covariance))
    np.testing.assert_allclose((draws.mean(axis=1) - mean) / errors, 0, atol=0.1)
    np.testing.assert_allclose(draws.std(axis=1), errors, rtol=0.07)


@pytest.mark.parametrize("a3", [0.02898, 0.0296], ids=["inside", "against a bound"])
def test_bounded_parameters_match_a_grid(a3):
    likelihood = likelihood_of(only(ForwardModel.case("1b", channels=32), "J_ref", "T_z0", "a3"), 0.02, a3=a3)
    grid = np.stack(np.meshgrid(*[(np.arange(70) + 0.5) / 70] * 3), axis=-1).reshape(-1, 3)
    fits = stats.norm.logpdf(likelihood.residual(grid)).sum(axis=1) - np.log(likelihood.sigma_k).sum()
    weights = np.exp(fits - fits.max())
    mean = np.average(grid, axis=0, weights=weights)
    spread = np.sqrt(np.average((grid - mean) ** 2, axis=0, weights=weights))
    posteriors = [sampler.sample(likelihood, seed=seed) for seed in range(5)]  # a long tail moves one's spread by 5%
    draws = np.vstack([to_cube(likelihood.model.parameters, posterior.draws) for posterior in posteriors])
    evidence = logsumexp(fits) - np.log(len(grid))
    assert [posterior.ln_evidence for posterior in posteriors] == pytest.approx([evidence] * 5, abs=0.15)
    np.testing.assert_allclose((draws.mean(axis=0) - mean) / spread, 0, atol=0.12)
    np.testing.assert_allclose(draws.std(axis=0), spread, rtol=0.1)
    np.testing.assert_allclose(posteriors[0].log_likelihood[:20], likelihood.log(draws[:20]), atol=1e-6)


def test_a_curved_valley_matches_dynesty():
    import dynesty

    model = only(ForwardModel.case("1d", channels=16, priors=WIDE | {"a0": (3.2, 3.4)}), "T_z0", "a0", "TEC", "T_e")
    likelihood = replace(likelihood_of(model), sigma_k=1e-3 * model.spectrum())
    nested = dynesty.NestedSampler(likelihood.log, lambda cube: cube, 4, nlive=200, rstate=np.random.default_rng(0))
    nested.run_nested(print_progress=False)
    theirs, ours = nested.results.samples_equal(np.random.default_rng(0)), sampler.sample(likelihood)
    assert ours.ln_evidence == pytest.approx(nested.results.logz[-1], abs=3 * nested.results.logzerr[-1])
    draws = to_cube(model.parameters, ours.draws)
    np.testing.assert_allclose((draws.mean(axis=0) - theirs.mean(axis=0)) / theirs.std(axis=0), 0, atol=0.2)
    np.testing.assert_allclose(draws.std(axis=0), theirs.std(axis=0), rtol=0.15)


def test_two_modes_get_their_shares():
    priors = {"A": 0.1, "w": 3, "nu0": (55, 95)}
    model = ForwardModel.build(
        signal="gaussian", foreground="none", cmb=False, band=(50, 100), channels=200, priors=priors
    )
    data = model.spectrum(nu0=62) + model.spectrum(nu0=88, A=0.099)
    likelihood = Likelihood(model, data, np.full(200, 0.02))
    grid = (np.arange(20_000)[:, None] + 0.5) / 20_000
    weights = np.exp(likelihood.log(grid) - likelihood.log(grid).max())
    share = weights[grid[:, 0] < 0.5].sum() / weights.sum()
    assert 0.6 < share < 0.95
    assert np.mean(sampler.sample(likelihood).draws["nu0"] < 75) == pytest.approx(share, abs=0.04)


def test_a_narrow_mode_that_least_squares_misses_has_the_share_of_its_part_of_the_prior():
    model = ForwardModel.case("1d").with_priors({"TEC": (4, 12), "TEC_rms": (0, 3)})
    truth = [7.27359, 18.5558, 4.80069, 13.601, 1.44532, 12.8747, 2.99787, 3.62397, -2.55087, -0.0813206, 0.0292057]
    values = dict(zip(model.fiducial, truth, strict=False)) | {"TEC": 7.91173, "T_e": 796.195, "TEC_rms": 0.785901}
    likelihood = likelihood_of(model, seed=90, **values)
    parts = [
        sampler.sample(likelihood.of(model.with_priors({"J_z0": part}))).ln_evidence + np.log(np.ptp(part) / 18.54)
        for part in ((9.27, 25), (25, 27.81))
    ]
    assert 0.6 < (share := np.exp(parts[0] - logsumexp(parts))) < 0.9
    for seed in range(3):
        posterior = sampler.sample(likelihood, seed=seed)
        assert np.mean(posterior.draws["J_z0"] < 25) == pytest.approx(share, abs=0.08)
        assert posterior.ln_evidence == pytest.approx(logsumexp(parts), abs=0.25)


@pytest.mark.parametrize("case", ["1d", "2d"])
def test_wide_priors_converge_on_the_truth(case):
    model, rng, pulls = ForwardModel.case(case, priors=WIDE), np.random.default_rng(5), []
    for seed in range(4):
        cube = rng.random(len(model.parameters))
        posterior = sampler.sample(likelihood_of(model, seed=seed, **from_cube(model.parameters, cube)))
        assert posterior.converged, posterior.summary
        draws = to_cube(model.parameters, posterior.draws)
        pulls += list((draws.mean(axis=0) - cube) / draws.std(axis=0))
    assert np.abs(pulls).max() < 4
    assert 0.6 < np.std(pulls) < 1.4


def test_few_channels_stand_in_for_many_with_gaps():
    whole = ForwardModel.case("1d", channels=6000)
    likelihood = likelihood_of(whole.on(np.delete(whole.freq_mhz, range(1900, 2600))))
    draws = to_cube(whole.parameters, sampler.sample(likelihood).draws)[:30]
    stand_ins = list(compression.ever_finer(likelihood, least_squares.minima(likelihood)[0]))
    assert stand_ins[2].data_k.size <= 64
    np.testing.assert_allclose(stand_ins[2].chi2(draws), likelihood.chi2(draws), atol=0.3)


def test_unknown_and_correlated_noise_match_scipys_densities():
    model = ForwardModel.build(signal="none", foreground="linlog3", channels=16, sigma_k=np.linspace(1, 2, 16))
    likelihood, point = replace(likelihood_of(model), known_noise=False), to_cube(model.parameters, model.fiducial)
    left, levels = likelihood.data_k - model.spectrum(), np.linspace(-3, 4, 300)

    def integrated(rho):
        covariance = np.outer(model.sigma_k, model.sigma_k) * rho ** np.abs(np.subtract.outer(*[np.arange(16)] * 2))
        fits = stats.multivariate_normal(cov=covariance).logpdf(left / np.exp(levels)[:, None]) - 16 * levels
        return logsumexp(fits) + np.log(levels[1] - levels[0])

    assert likelihood.log(point) == pytest.approx(integrated(0.0), abs=1e-6)
    averaged = logsumexp([integrated(rho) for rho in CORRELATIONS]) - np.log(len(CORRELATIONS))
    assert replace(likelihood, correlation=0.4).log(point) == pytest.approx(averaged, abs=1e-6)


@pytest.fixture(scope="module")
def result():
    model = ForwardModel.case("2b", channels=64)
    return recover(Spectrum(model.freq_mhz, model.observe(seed=0)), model)


def test_a_seed_repeats_and_the_stored_form_reads_back(result):
    again = Posterior.from_bytes(result.run_chain().posterior.to_bytes(), result.likelihood)
    assert again.files("a.csv") == result.posterior.files("a.csv")
    assert (again.ln_evidence, again.converged) == (result.posterior.ln_evidence, True)


def test_getdist_anesthetic_and_arviz_open_the_draws(result, tmp_path):
    import anesthetic
    import arviz
    import getdist
    import pandas

    posterior = result.posterior
    for name in ("chain.txt", "chain.csv"):
        posterior.write(tmp_path / name, result.reason)
    mean = pytest.approx(posterior.draws["f_star"].mean())
    theirs = getdist.loadMCSamples(str(tmp_path / "chain"), no_cache=True)
    assert theirs.mean("f_star") == mean
    np.testing.assert_allclose(-theirs.loglikes, posterior.log_likelihood)
    chains = anesthetic.read_chains(str(tmp_path / "chain"))
    assert (chains["f_star"].mean(), chains["logL"].max()) == (mean, pytest.approx(posterior.log_likelihood.max()))
    table = pandas.read_csv(tmp_path / "chain.csv", comment="#")
    data = arviz.convert_to_dataset({name: column.to_numpy()[None] for name, column in table.items()})
    assert float(data["f_star"].mean()) == mean
