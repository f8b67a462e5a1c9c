"""One training run from end to end, in this process: simulate, scale, fit, calibrate, test."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from g21dash import paths
from g21dash.checks import Array
from g21dash.inference.progress import Report, silent
from g21dash.networks import dataset, rebuilder, stand_in
from g21dash.networks.config import TrainingConfig
from g21dash.networks.estimator import Estimator
from g21dash.networks.evaluation import evaluate
from g21dash.networks.features import check_finite
from g21dash.networks.files import ARRAYS, KERAS, RECORD
from g21dash.networks.guess import Guess
from g21dash.networks.mixture import Mixture, Targets
from g21dash.networks.network import Network
from g21dash.networks.replay import Recorder, Replay
from g21dash.parallel import one_thread
from g21dash.parameters import Values
from g21dash.physics.forward import CHANNELS
from g21dash.physics.parts import IONOSPHERES, SIGNALS, declared

_TESTED_CHANNELS = 2048  # up to here the test spectra have every channel, which checks the stand-in too


def _command(config: TrainingConfig) -> str:
    """The command line that repeats a run. Channels and signals that no option describes are left to fill in."""
    model = config.model
    names, settings = model.parts.names, model.to_dict()
    words = [f"g21dash train --case {model.preset}"] if model.preset else ["g21dash train"]
    if not model.preset:
        signal = names["signal"] if names["signal"] in SIGNALS else "SIGNAL"
        words.append(f"--signal {signal} --foreground {names['foreground']} --ionosphere {names['ionosphere']}")
        words += [*(f"--instrument {name}" for name in names["instrument"]), "--cmb" if names["cmb"] else "--no-cmb"]
    words += [f"--{name.replace('_', '-')} FILE" for name in ("sky_map", "beam") if settings["foreground"].get(name)]
    if "freq_mhz" in settings or settings["sigma_k"]:
        words.append("--like SPECTRUM")
    elif (tuple(settings["band"]), settings["channels"]) != (model.parts.band, CHANNELS):
        words.append("--band {!r} {!r} --channels {}".format(*settings["band"], settings["channels"]))
    usual = declared() | {p.name: p for p in IONOSPHERES.get(names["ionosphere"], model.parts.ionosphere).parameters}
    for p in model.inputs:
        if p != usual.get(p.name):
            words.append(f"--prior {p.name}=" + ("{!r}:{!r}".format(*p.prior) if p.prior else repr(p.fiducial)))
    if model.conserve_brightness:
        words.append("--conserve-brightness")
    for name, value in list(config.to_dict().items())[1:]:
        words.append(f"--{name.replace('_', '-')} " + (",".join(map(str, value)) if name == "layers" else str(value)))
    return " ".join(words)


def _check_folder(out: Path, overwrite: bool) -> None:
    paths.prepare_folder(out)
    if (out / RECORD).exists() and not overwrite:
        raise ValueError(f"{out} already holds a network: choose another folder, or overwrite it (--overwrite)")
    paths.check_replaceable((out / name for name in (KERAS, ARRAYS, RECORD)), overwrite)


def train(
    config: TrainingConfig,
    out: str | os.PathLike[str] | None = None,
    *,
    overwrite: bool = False,
    report: Report = silent,
    watched: Values | None = None,
    on_frame: Callable[[Replay], None] = lambda replay: None,
) -> Network:
    """Simulate spectra, fit a network to them with Keras, calibrate it, and test it on unseen ones.

    This imports TensorFlow, so the server leaves it to a worker. Simulation follows `joblib.parallel_config`.

    Parameters
    ----------
    config : TrainingConfig
    out : path, optional
        A folder in which to save the network with its Keras model. An older one stays whole if saving fails.
    overwrite : bool
        Whether files in that folder may be replaced.
    report : callable
        Is told of progress.
    watched : dict, optional
        The values of the one spectrum whose signal `Network.replay` follows. The default is the fiducial ones.
    on_frame : callable
        Is given that replay each time it grows.

    Returns
    -------
    Network
    """
    if out is not None:
        _check_folder(Path(out), overwrite)
    with one_thread():  # joblib supplies the parallelism
        network, keras_model = _run(config, report, config.model.check(watched or {}), on_frame)
    if out is not None:
        _check_folder(Path(out), overwrite)  # another run may have finished there meanwhile
        with tempfile.TemporaryDirectory(prefix=".", dir=out) as scratch:  # Keras saves only to a named file
            keras_model.save(Path(scratch, KERAS))
            network.save(out, Path(scratch, KERAS).read_bytes())
    return network


def _helper_weights(
    config: TrainingConfig,
    outputs: int,
    inputs: Array,
    wanted: Array,
    loss: Any,
    rng: Generator,
    report: Callable[..., None],
) -> list[np.ndarray]:
    """Fit one more MLP of the run's size, on its own training and validation spectra."""
    from g21dash.networks import keras_fit

    size = config.split[0]
    data = (inputs[:size], wanted[:size]), (inputs[size:], wanted[size:])
    fitted = keras_fit.fit(config, outputs, *data, loss, rng, lambda epoch, *_: report(epoch, config.epochs))
    return fitted.get_weights()


def _guessing(
    estimator: Estimator, source: Any, scaled: Array, cube: Array, rng: Generator, report: Report
) -> tuple[Estimator, Array]:
    """The estimator with its guesses, and the inputs that they make of the `scaled` features."""
    from g21dash.networks.keras_fit import absolute_error

    config, inputs, predict = estimator.config, scaled, partial(estimator.noiseless, source)
    for number in range(1, config.guesses + 1):
        guess, told = Guess.untrained(inputs, cube), partial(report, f"Learning guess {number}")
        weights = _helper_weights(config, cube.shape[1], inputs, guess.encode(inputs, cube), absolute_error, rng, told)
        guess = replace(guess, weights=weights).whitened(scaled, inputs, config.activation, predict)
        estimator = replace(estimator, guesses=(*estimator.guesses, guess))
        inputs = guess.extended(scaled, inputs, config.activation, predict)
    return estimator, inputs


def _rebuilder(estimator: Estimator, inputs: Array, cube: Array, rng: Generator, report: Report) -> rebuilder.Rebuilder:
    from g21dash.networks.keras_fit import quantile_loss

    config = replace(estimator.config, epochs=estimator.config.rebuild_epochs)
    size, kelvin = config.split[0], rebuilder.wanted(config.model, cube)
    kelvin -= rebuilder.wanted(config.model, estimator.guess(inputs))
    found = rebuilder.Rebuilder.untrained(config.model, inputs, kelvin, bool(estimator.guesses))
    wanted, told = found.encode(inputs, kelvin).astype("float32"), partial(report, "Learning the signal")
    weights = _helper_weights(config, rebuilder.OUTPUTS, inputs, wanted, quantile_loss, rng, told)
    return replace(found, weights=weights).calibrated(inputs[size:], wanted[size:], config.activation)


def _run(
    config: TrainingConfig, report: Report, watched: Values, on_frame: Callable[[Replay], None]
) -> tuple[Network, Any]:
    model, tuned = config.model, config.is_tuned
    size, held_out, _ = config.split
    report("Simulating", 0, size + held_out)
    from sklearn.preprocessing import MinMaxScaler, StandardScaler

    prior_rng, feature_rng, noise_rng, fit_rng, test_rng = np.random.default_rng(config.seed).spawn(5)
    features = dataset.fit_features(model, config.hours, feature_rng)
    source = stand_in.coarsest(features, config.hours, feature_rng) if tuned else model
    cube, cube_test = np.split(dataset.draw(model, sum(config.split), prior_rng, config.draws), [size + held_out])
    hours = config.hours if tuned else None
    inputs = dataset.simulate(source, cube, hours, noise_rng, lambda done: report("Simulating", done, len(cube)))
    check_finite(inputs)

    report("Starting TensorFlow", 0, 1)
    from g21dash.networks import keras_fit

    scaler = StandardScaler(copy=False).fit(inputs[:size])
    if not tuned:
        # The scaler leaves a constant channel unscaled. One that varies by less than its noise is as good as constant:
        # case 2a's lowest vary by 1e-13 K, and scaling them would magnify the test set's noise 100,000 times.
        scaler.scale_[scaler.scale_ < model.noise(scaler.mean_, config.hours)] = 1
    estimator = Estimator(config, features, np.array([scaler.mean_, scaler.scale_]), [], np.zeros(0))
    estimator, inputs = _guessing(estimator, source, scaler.transform(inputs), cube, fit_rng, report)
    targets: Any
    if tuned:
        targets = Targets.fit(inputs[:size], cube[:size], config.gaussians)
        wanted, loss = targets.encode(cube, targets.anchor(inputs)), keras_fit.mixture_loss(~targets.anchored, config)
    else:
        min_max = MinMaxScaler().fit(cube[:size])
        targets = np.array([min_max.data_min_, min_max.data_range_])
        wanted, loss = min_max.transform(cube), keras_fit.squared_error

    estimator, history = replace(estimator, targets=targets), []
    seen = model.observe(config.hours, config.seed, **watched)
    recorder = Recorder(model, config.epochs, inputs[size:], cube[size:], watched, seen)

    def on_epoch(epoch: int, losses: tuple[float, ...], weights: Callable[[], list[np.ndarray]]) -> None:
        if epoch in recorder.epochs:
            recorder.record(epoch, replace(estimator, weights=weights()))
            on_frame(recorder.replay)
        history.append(losses)
        report("Training", epoch, config.epochs, losses=losses)

    data = (inputs[:size], wanted[:size]), (inputs[size:], wanted[size:])
    fitted = keras_fit.fit(config, config.outputs, *data, loss, fit_rng, on_epoch)

    signal_layers = _rebuilder(estimator, inputs, cube, fit_rng, report) if config.rebuild_epochs else None

    report("Testing", 0, 1)
    estimator = replace(estimator, weights=fitted.get_weights(), rebuilder=signal_layers)
    for adjust in (Mixture.reweighted, Mixture.calibrated) if tuned else ():
        estimator = replace(estimator, targets=adjust(estimator.posterior(inputs[size:]), cube[size:]))
    on_every_channel = tuned and model.freq_mhz.size <= _TESTED_CHANNELS
    tested = evaluate(estimator, stand_in.StandIn(features) if on_every_channel else source, cube_test, test_rng)
    network = Network(
        estimator, tested.scores, tested.examples, np.array(history[1:]), _command(config), recorder.replay
    )
    return network, fitted
