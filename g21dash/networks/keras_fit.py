"""Builds and fits the Keras model. Only this and its optimiser import TensorFlow, and only workers import them."""

import contextlib
import os
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

# The training loop is TensorFlow's. Keras reads this as it is imported, and puts it before ~/.keras/keras.json.
os.environ["KERAS_BACKEND"] = "tensorflow"

import keras
import numpy as np
import tensorflow as tf

from g21dash.networks.config import TrainingConfig
from g21dash.networks.keras_soap import Soap
from g21dash.networks.mixture import LOG_PRECISION_LIMIT, split_outputs

# From the targets, the last hidden layer's values, the output layer, and how many rows train the posterior's shape.
Loss = Callable[[Any, Any, Any, int | None], Any]

_SURPRISE = 5.0  # negative log likelihood per parameter beyond which it counts only by its logarithm
_NUISANCE = 0.25  # the weight of a mean that is not the signal's. Some are mostly noise, which slows all the others.

# Layers this small gain little from more threads, and one thread makes a seed repeatable.
with contextlib.suppress(RuntimeError):  # TensorFlow already runs, in a Dask worker for example
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)


def _build(config: TrainingConfig, inputs: int, outputs: int, rng: np.random.Generator) -> Any:
    seeds = rng.integers(2**31, size=len(config.layers) + 1).tolist()
    dense = partial(keras.layers.Dense, dtype="float32")  # whatever ~/.keras/keras.json says
    hidden = [
        dense(width, config.activation, kernel_initializer=keras.initializers.GlorotUniform(seed))
        for width, seed in zip(config.layers, seeds, strict=False)
    ]
    start = (
        keras.initializers.RandomNormal(stddev=0.01, seed=seeds[-1])
        if config.is_tuned
        else keras.initializers.GlorotUniform(seeds[-1])
    )
    head = dense(outputs, kernel_initializer=start)
    return keras.Sequential([keras.Input((inputs,), dtype="float32"), *hidden, head])


def mixture_loss(scored: np.ndarray, config: TrainingConfig) -> Loss:
    """Negative log likelihood per parameter, plus the squared error of the mean of the `scored` parameters.

    The true posterior minimises both. The second term gets the means there several times sooner, so the shorter
    the run, the more it weighs.
    """
    count, gaussians = len(scored), config.gaussians
    sizes = split_outputs(count)
    rows, columns = np.triu_indices(count, 1)
    identity = np.eye(count, dtype="float32")
    signal = config.model.signal_parameters or config.model.parameters
    shares = np.array([1 if p in signal else _NUISANCE for p in config.model.parameters])
    mean_weight = (np.clip(8e7 / (config.spectra * config.epochs), 50, 160) * shares * scored).astype("float32")

    def loss(targets: Any, hidden: Any, head: Any, shaping: int | None) -> Any:
        bias = targets - (hidden @ head.kernel[:, :count] + head.bias[:count])
        shape = hidden[:shaping] @ head.kernel[:, count:] + head.bias[count:]
        log_weight, offset, log_precision, shear = tf.split(tf.reshape(shape, (-1, sum(sizes))), sizes, 1)
        log_weight = tf.nn.log_softmax(tf.reshape(log_weight, (-1, gaussians)))
        log_precision = LOG_PRECISION_LIMIT * tf.tanh(log_precision / LOG_PRECISION_LIMIT)
        offset = tf.reshape(offset, (-1, gaussians, count))
        average = tf.reduce_sum(tf.exp(log_weight)[..., None] * offset, axis=1)
        error = tf.reshape((bias[:shaping] + average)[:, None] - offset, (-1, count))
        # U @ error as two plain matrix products, which is far quicker than a batch of small ones.
        white = (error + ((error @ identity[:, columns]) * shear) @ identity[rows]) * tf.exp(log_precision)
        log_density = tf.reshape(tf.reduce_sum(log_precision - 0.5 * white**2, axis=1), (-1, gaussians))
        surprise = -tf.reduce_logsumexp(log_weight + log_density, axis=1) / count
        # Narrow Gaussians can miss one spectrum in a million by 10^14, which would swamp the loss of a whole epoch.
        surprise = tf.minimum(surprise, _SURPRISE) + tf.math.log1p(tf.nn.relu(surprise - _SURPRISE))
        return tf.reduce_mean(surprise) + tf.reduce_mean(mean_weight * bias**2)

    return loss


def quantile_loss(targets: Any, hidden: Any, head: Any, shaping: int | None) -> Any:
    """The pinball loss (Koenker & Bassett 1978) of a `Rebuilder`'s quantiles, in units of each spectrum's band."""
    middle, log_below, log_above = tf.split(head(hidden), 3, axis=1)
    below, above = tf.exp(log_below), tf.exp(log_above)
    misses = {0.16: targets - middle + below, 0.5: targets - middle, 0.84: targets - middle - above}
    pinball = sum(tf.reduce_mean(tf.maximum(p * miss, (p - 1) * miss), axis=1) for p, miss in misses.items())
    width = tf.stop_gradient(tf.reduce_mean(below + above, axis=1))
    return tf.reduce_mean(pinball / width + tf.math.log(width))  # the logarithm only makes progress show


def absolute_error(targets: Any, hidden: Any, head: Any, shaping: int | None) -> Any:
    """The geometric mean over the targets, so that one which is known well still counts."""
    return tf.exp(tf.reduce_mean(tf.math.log(tf.reduce_mean(tf.abs(targets - head(hidden)), axis=0))))


def squared_error(targets: Any, hidden: Any, head: Any, shaping: int | None) -> Any:
    return tf.reduce_mean((targets - head(hidden)) ** 2)


def fit(
    config: TrainingConfig,
    outputs: int,
    training: tuple[np.ndarray, np.ndarray],
    validation: tuple[np.ndarray, np.ndarray],
    loss: Loss,
    rng: np.random.Generator,
    on_epoch: Callable[[int, tuple[float, ...], Callable[[], list[np.ndarray]]], None],
) -> Any:
    """Fit a new model to (inputs, targets): with SOAP for the tuned recipe, and with Adam for the paper's.

    `on_epoch` is given the epoch, its training and validation loss, and a function for the weights. It is called before
    the first epoch too, with no losses.
    """
    if (backend := keras.config.backend()) != "tensorflow":
        raise ValueError(
            f"This process has already loaded Keras with {backend}, and training needs TensorFlow: "
            "train before importing Keras, or use `g21dash train`"
        )
    x, y, x_check, y_check = (tf.constant(array, tf.float32) for array in (*training, *validation))
    model = _build(config, x.shape[1], outputs, rng)
    *body, head = model.layers
    on_epoch(0, (), model.get_weights)
    steps = len(x) // config.batch
    if config.is_tuned:
        optimizer = Soap(model.layers, config.learning_rate, steps * config.epochs)
    else:
        optimizer = keras.optimizers.Adam(config.learning_rate)
        optimizer.build(model.trainable_variables)

    def measure(x: Any, y: Any, shaping: int | None = None) -> Any:
        return loss(y, reduce(lambda inputs, layer: layer(inputs), body, x), head, shaping)

    # Many steps are one graph, as Keras's own loop costs several times the arithmetic. AutoGraph would need a disk.
    def descend(x: Any, y: Any, batches: Any) -> Any:
        def step(index: Any, total: Any) -> tuple[Any, Any]:
            with tf.GradientTape() as tape:
                value = measure(tf.gather(x, batches[index]), tf.gather(y, batches[index]), config.shaping)
            optimizer.apply(tape.gradient(value, model.trainable_variables))
            return index + 1, total + value

        return tf.while_loop(lambda index, _: index < tf.shape(batches)[0], step, (0, 0.0), parallel_iterations=1)[1]

    descend = tf.function(descend, autograph=False).get_concrete_function(
        x, y, tf.TensorSpec((None, config.batch), "int64")
    )
    validate = tf.function(measure, autograph=False).get_concrete_function(x_check, y_check)
    untrained = float(validate(x_check, y_check))
    for number in range(1, config.epochs + 1):
        batches = rng.permutation(len(x))[: steps * config.batch].reshape(steps, -1)
        stretches = optimizer.stretches(batches) if config.is_tuned else [batches]
        trained = sum(float(descend(x, y, tf.constant(stretch, "int64"))) for stretch in stretches) / steps
        validated = float(validate(x_check, y_check))
        if not np.isfinite([trained, validated]).all() or (
            number == config.epochs and min(trained, validated) > 3 * untrained
        ):
            raise ValueError(
                f"Training diverged: the loss was {trained:.3g} in epoch {number}, from {untrained:.3g} at the start. "
                f"Try a learning rate well below {config.learning_rate:g}."
            )
        on_epoch(number, (trained, validated), model.get_weights)
    return model
