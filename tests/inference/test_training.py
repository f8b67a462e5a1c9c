import json
import os
import shlex
import subprocess
import sys
import warnings
from dataclasses import replace

import joblib
import numpy as np
import pytest
from sklearn import metrics as sklearn_metrics

from g21dash import ExtrapolationWarning, ForwardModel, Network, Spectrum, TrainingConfig, recover, train
from g21dash.cli import main
from g21dash.networks import dataset, metrics, stand_in
from g21dash.networks.mixture import Mixture, Targets
from g21dash.parameters import from_cube
from g21dash.physics.cases import PRACTICAL_PRIORS
from g21dash.physics.sites import telescope
from tests.conftest import ROOT

SMALL = ForwardModel.case("1d", channels=64)


def test_numpy_predicts_what_keras_does(small_run):
    import keras

    network = Network.load(small_run)
    inputs = network.estimator.inputs(network.model.observe(seed=0, T_z0=np.linspace(5, 14, 20)))[0]
    theirs = keras.saving.load_model(small_run / "model.keras").predict_on_batch(inputs)
    np.testing.assert_allclose(network.estimator.outputs(inputs), theirs, atol=1e-4)


def test_the_recorded_command_repeats_the_run(small_run, tmp_path):
    first = Network.load(small_run)
    assert main([*shlex.split(first.command)[1:], "--out", str(tmp_path)]) == 0
    assert Network.load(tmp_path).scores == first.scores


def test_a_rebuilder_tightens_the_band_and_is_stored(tmp_path):
    model = ForwardModel.case("2b", channels=64)
    sizes = {"spectra": 30_000, "layers": (32, 32), "epochs": 4, "gaussians": 2}
    train(TrainingConfig(model, **sizes, rebuild_epochs=6), tmp_path)
    plain, network = train(TrainingConfig(model, **sizes)), Network.load(tmp_path)
    assert network.scores.r2 == plain.scores.r2
    assert network.scores.signal_error_mk < plain.scores.signal_error_mk
    assert network.command.endswith("--rebuild-epochs 6")
    with pytest.raises(ValueError, match="rebuild_epochs needs the tuned recipe"):
        TrainingConfig(model, "paper", rebuild_epochs=1)


def test_guesses_sharpen_the_signal_and_are_stored(tmp_path):
    model = ForwardModel.case("2a", channels=64)  # with next to no noise, only the MLPs limit the answer
    sizes = {"spectra": 30_000, "layers": (32, 32), "epochs": 6, "gaussians": 2, "rebuild_epochs": 6}
    trained = train(TrainingConfig(model, **sizes, guesses=2), tmp_path)
    plain, network = train(TrainingConfig(model, **sizes)), Network.load(tmp_path)
    assert network.scores.signal_error_mk < 0.8 * plain.scores.signal_error_mk
    assert "--guesses 2" in network.command

    spectra = dataset.spectra(model, np.linspace([0.3] * 4, [0.7] * 4, 3), 1000, np.random.default_rng(0))
    together = network.predict(spectra)["f_star"]
    np.testing.assert_array_equal(together, trained.predict(spectra)["f_star"])
    np.testing.assert_allclose(together, [network.predict(one)["f_star"] for one in spectra], rtol=1e-3)
    with pytest.raises(ValueError, match="guesses needs the tuned recipe"):
        TrainingConfig(model, "paper", guesses=1)


def test_a_network_with_guesses_asks_for_its_signals_code(tmp_path):
    def dip(freq_mhz, depth=0.1):
        return -depth * np.exp(-(((freq_mhz - 80) / 10) ** 2))

    model = ForwardModel.build(signal=dip, channels=32, priors={"depth": (0.05, 0.2)})
    train(TrainingConfig(model, spectra=5000, layers=[16], epochs=3, guesses=1), tmp_path)
    with pytest.raises(ValueError, match="is Python code, which no file holds"):
        Network.load(tmp_path)
    with pytest.warns(ExtrapolationWarning, match="on 1 of 2 spectra.*cannot come from this model"):
        found = Network.load(tmp_path, dip).predict(np.outer([1, -1], model.observe(seed=0)))
    np.testing.assert_allclose(found["depth"], [0.1, np.nan], atol=0.01)


def test_another_seed_gives_another_run():
    one, two = (train(TrainingConfig(SMALL, spectra=600, layers=[8], epochs=1, seed=seed)) for seed in (1, 2))
    assert one.history[0, 0] != two.history[0, 0]


def test_the_users_keras_settings_do_not_matter(tmp_path):
    (tmp_path / "keras.json").write_text(json.dumps({"backend": "torch", "floatx": "float64"}))
    environment = os.environ | {"KERAS_HOME": str(tmp_path), "KERAS_BACKEND": "jax"}
    options = ["--channels=64", "--spectra=600", "--layers=8", "--epochs=1", f"--out={tmp_path}"]
    subprocess.run([sys.executable, "-m", "g21dash", "train", *options], cwd=ROOT, env=environment, check=True)
    network = Network.load(tmp_path)
    np.testing.assert_allclose(network.history, train(network.config).history, rtol=1e-4)


def test_keras_already_loaded_with_another_backend_is_explained(monkeypatch):
    monkeypatch.setattr("keras.config.backend", lambda: "jax")
    with pytest.raises(ValueError, match="already loaded Keras with jax"):
        train(TrainingConfig(SMALL, "paper"))


@pytest.mark.parametrize("backend", ["threading", "multiprocessing"])
def test_simulation_does_not_depend_on_the_workers(backend):
    model = ForwardModel.case("2d")
    unit = dataset.draw(model, 2500, np.random.default_rng(0))
    alone = dataset.simulate(model, unit, 1000, np.random.default_rng(1))
    with joblib.parallel_config(backend, n_jobs=3):
        np.testing.assert_array_equal(dataset.simulate(model, unit, 1000, np.random.default_rng(1)), alone)


@pytest.mark.parametrize(
    "model",
    [
        ForwardModel.case("1d", channels=4096),
        ForwardModel.case("2d"),
        ForwardModel.case("1d", priors=PRACTICAL_PRIORS),
        ForwardModel.case("1b", channels=512, sigma_k=np.random.default_rng(0).uniform(0.002, 0.02, 512)),
        ForwardModel.build(signal="gaussian", instrument=["receiver", "ripple"], **telescope("edges")),
    ],
    ids=lambda model: model.name,
)
def test_a_few_nodes_give_the_features_of_every_channel_with_their_noise(model):
    rng = np.random.default_rng(0)
    features = dataset.fit_features(model, 300, rng)
    coarse = stand_in.coarsest(features, 300, rng)
    assert coarse.features.model.freq_mhz.size <= 128
    cube = np.tile(dataset.draw(model, 1, rng), (600, 1))
    ours, theirs = coarse.observe(cube, 300, rng), features.transform(dataset.spectra(model, cube, 300, rng))[0]
    np.testing.assert_allclose(ours.std(axis=0), theirs.std(axis=0), rtol=0.17)
    np.testing.assert_allclose((ours - theirs).mean(axis=0) / theirs.std(axis=0), 0, atol=0.5)
    np.testing.assert_allclose(np.corrcoef(ours.T), np.corrcoef(theirs.T), atol=0.25)


def test_a_model_with_lines_keeps_every_channel():
    model = ForwardModel.case("1b", instrument=["rfi", "gain"], priors={"fm_share": 0.5}, channels=256)
    rng = np.random.default_rng(0)
    features = dataset.fit_features(model, 1000, rng)
    assert stand_in.coarsest(features, 1000, rng).features is features


def test_one_spectrum_far_outside_the_posterior_does_not_swamp_the_loss():
    import keras

    from g21dash.networks import keras_fit

    config = TrainingConfig(SMALL)
    head = keras.layers.Dense(config.outputs, kernel_initializer="zeros")
    head.build((1, 1))
    loss, targets = keras_fit.mixture_loss(np.zeros(13, bool), config), np.zeros((1000, 13), "float32")
    usual = float(loss(targets, targets[:, :1], head, None))
    targets[0] = 1e7
    assert 0 < float(loss(targets, targets[:, :1], head, None)) - usual < 0.05


def test_one_stray_spectrum_does_not_hand_the_posterior_to_a_parked_gaussian():
    targets = Targets(np.zeros((2, 1)), np.zeros(1), np.ones(2), np.ones(1), np.full(1, 1e-3))
    narrow, parked = [0, 0, np.log(100)], [-40, 0, -3]  # log weight, offset and log precision
    outputs, anchor = np.tile([0, *narrow, *parked], (2000, 1)), np.zeros((2000, 1))
    cube = np.r_[0.999, np.random.default_rng(0).normal(0.5, 0.004, 1999)][:, None]
    mixture = Mixture(outputs, Mixture(outputs, targets, anchor).reweighted(cube), anchor)
    assert mixture.quantile(0.84) == pytest.approx(0.505, abs=0.002)


def test_the_replay_shows_the_network_learning(small_run):
    network = Network.load(small_run)
    replay, signal = network.replay, slice(len(network.model.signal_parameters))
    assert replay.epochs.tolist() == list(range(9))
    assert replay.r2[0, signal].mean() < 0.05
    assert replay.r2[-1, signal].mean() == pytest.approx(network.signal_mean(network.scores.r2), abs=0.06)
    errors = np.abs(replay.predicted - replay.truth)[..., signal].mean(axis=(1, 2))
    assert errors[-1] < 0.9 * errors[0]
    assert np.ptp(replay.signal_k[-1], axis=0).mean() < np.ptp(replay.signal_k[0], axis=0).mean()


@pytest.mark.parametrize(("draws", "correlation"), [("independent", 0), ("covarying", 1)])
def test_both_kinds_of_draws_are_uniform(draws, correlation):
    unit = dataset.draw(SMALL, 5000, np.random.default_rng(0), draws)
    np.testing.assert_allclose(np.quantile(unit, 0.3, axis=0), 0.3, atol=0.03)
    np.testing.assert_allclose(np.corrcoef(unit.T)[0, 1:], correlation, atol=0.05)


@pytest.mark.parametrize(
    ("case", "layers", "activation"),
    [("1a", (16, 11), "elu"), ("1c", (32, 16), "sigmoid"), ("2a", (12, 11), "elu"), ("2d", (32, 16, 16), "elu")],
)
def test_the_papers_recipe_has_the_papers_sizes(case, layers, activation):
    config = TrainingConfig(ForwardModel.case(case), recipe="paper")
    assert (config.layers, config.activation, sum(config.split[:2]), config.split[2]) == (layers, activation, 240, 120)


def test_only_covarying_draws_give_the_papers_scores():
    model = ForwardModel.case("1d")
    fair, flattered = (train(TrainingConfig(model, "paper", draws)) for draws in dataset.DRAWS)
    assert fair.signal_mean(fair.scores.r2) < 0.1
    assert min(flattered.scores.r2.values()) > 0.9
    assert flattered.signal_mean(flattered.scores.independent_r2) < 0
    with pytest.warns(ExtrapolationWarning, match="co-varying"):
        flattered.predict(model.observe(seed=0))
    with pytest.raises(ValueError, match="point estimates only"):
        fair.interval(model.observe(seed=0))


def test_a_network_that_memorised_is_honest_or_known_to_be_overconfident():
    """Such a run is chaotic: which of the two it is depends on the processor's rounding."""
    network = train(TrainingConfig(SMALL, spectra=100, layers=[64] * 3, epochs=300))
    trained, validated = network.history[-1]
    assert trained < network.history[0, 0] < validated
    rng = np.random.default_rng(1)
    truth = from_cube(SMALL.parameters, dataset.draw(SMALL, 2000, rng))
    with warnings.catch_warnings(action="ignore", category=ExtrapolationWarning):
        intervals = network.interval(SMALL.observe(seed=rng, **truth), 0.95)
    held = [np.mean((low < truth[name]) & (truth[name] < high)) for name, (low, high) in intervals.items()]
    assert min(held) > 0.85 or network.scores.overconfident


def test_a_network_whose_intervals_are_too_narrow_is_not_quoted(monkeypatch):
    def narrowed(mixture, _):
        return replace(mixture.targets, widening=mixture.targets.widening / 4)

    monkeypatch.setattr(Mixture, "calibrated", narrowed)
    network = train(TrainingConfig(SMALL, spectra=2000, layers=[32], epochs=3))
    sky = Spectrum(SMALL.freq_mhz, SMALL.observe(seed=0))
    assert recover(sky, network).method == "MCMC"
    with pytest.warns(ExtrapolationWarning, match="too narrow"):
        network.interval(sky)


def test_a_loss_of_nan_stops_the_run_at_once(monkeypatch, tmp_path):
    from g21dash.networks import keras_fit

    monkeypatch.setattr(keras_fit, "squared_error", lambda _, hidden, head, shaping: np.nan * head(hidden)[0, 0])
    with pytest.raises(ValueError, match="diverged: the loss was nan in epoch 1"):
        train(TrainingConfig(SMALL, "paper"), tmp_path)
    assert not list(tmp_path.iterdir())


def test_scores_agree_with_scikit_learn():
    truth, noise = np.random.default_rng(0).uniform(1, 2, (2, 50, 1))
    guess = truth + 0.1 * (noise - 1.4)
    ours = {table: values["x"] for table, values in metrics.errors(["x"], truth, guess).items()}
    assert ours["r2"] == pytest.approx(sklearn_metrics.r2_score(truth, guess))
    assert ours["mape"] == pytest.approx(100 * sklearn_metrics.mean_absolute_percentage_error(truth, guess))
    assert ours["rmse_scaled"] == pytest.approx(sklearn_metrics.root_mean_squared_error(truth, guess) / np.ptp(truth))
    assert ours["rmse_relative"] == pytest.approx(sklearn_metrics.root_mean_squared_error(truth / truth, guess / truth))


def test_an_existing_network_is_not_overwritten(small_run):
    before = (small_run / "network.json").read_bytes()
    with pytest.raises(ValueError, match="already holds a network"):
        train(TrainingConfig(SMALL), small_run)
    assert (small_run / "network.json").read_bytes() == before


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"spectra": 10**9}, "spectra = 1000000000.*2,000,000"),
        ({"recipe": "paper", "spectra": 10**6}, "spectra = 1000000.*39,062"),
        ({"layers": "64, x"}, "width = 'x'.*1,024"),
        ({"layers": [8] * 9}, "1 to 8 widths"),
        ({"epochs": 0}, "epochs = 0.*5,000"),
        ({"epochs": 1.5}, "whole number"),
        ({"learning_rate": -1}, "learning_rate = -1"),
        ({"activation": "step"}, "'step'.*silu"),
        ({"model": ForwardModel.case("1d", channels=20_000)}, "channels = 20000.*16,384"),
    ],
)
def test_limits(settings, message):
    with pytest.raises(ValueError, match=message):
        TrainingConfig(**{"model": SMALL} | settings)
