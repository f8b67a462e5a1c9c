"""Builds and fits the Keras model. This is the only module that imports TensorFlow, and only workers import it."""

import contextlib
import os
from collections.abc import Callable
from functools import partial
from typing import Any

# The training loop is TensorFlow's. Keras reads this as it is imported, and puts it before ~/.keras/keras.json.
os.environ["KERAS_BACKEND"] = "tensorflow"

import keras
import numpy as np
import tensorflow as tf

from g21dash.networks.config import MIXTURES, TrainingConfig
from g21dash.networks.mixture import LOG_PRECISION_LIMIT, split_outputs

MEAN_WEIGHT = 20.0  # of the squared error of the mean, beside the log likelihood per parameter

# Layers this small gain little from more threads, and one thread makes a seed repeatable.
with contextlib.suppress(RuntimeError):  # TensorFlow already runs, in a Dask worker for example
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)


def _build(config: TrainingConfig, inputs: int, rng: np.random.Generator) -> Any:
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
    head = dense(config.outputs, kernel_initializer=start)
    return keras.Sequential([keras.Input((inputs,), dtype="float32"), *hidden, head])


def mixture_loss(scored: np.ndarray) -> Callable[[Any, Any], Any]:
    """Negative log likelihood per parameter, plus the squared error of the mean of the `scored` parameters.

    The true posterior minimises both. The second term gets the means there several times sooner.
    """
    count = len(scored)
    sizes = split_outputs(count)
    rows, columns = np.triu_indices(count, 1)
    identity = np.eye(count, dtype="float32")

    def loss(targets: Any, outputs: Any) -> Any:
        bias = targets - outputs[:, :count]
        log_weight, offset, log_precision, shear = tf.split(tf.reshape(outputs[:, count:], (-1, sum(sizes))), sizes, 1)
        log_weight = tf.nn.log_softmax(tf.reshape(log_weight, (-1, MIXTURES)))
        log_precision = LOG_PRECISION_LIMIT * tf.tanh(log_precision / LOG_PRECISION_LIMIT)
        offset = tf.reshape(offset, (-1, MIXTURES, count))
        average = tf.reduce_sum(tf.exp(log_weight)[..., None] * offset, axis=1)
        error = tf.reshape((bias + average)[:, None] - offset, (-1, count))
        # U @ error as two plain matrix products, which is far quicker than a batch of small ones.
        white = (error + ((error @ identity[:, columns]) * shear) @ identity[rows]) * tf.exp(log_precision)
        log_density = tf.reshape(tf.reduce_sum(log_precision - 0.5 * white**2, axis=1), (-1, MIXTURES))
        likelihood = tf.reduce_mean(tf.reduce_logsumexp(log_weight + log_density, axis=1))
        return -likelihood / count + MEAN_WEIGHT * tf.reduce_mean(scored.astype("float32") * bias**2)

    return loss


def squared_error(targets: Any, outputs: Any) -> Any:
    return tf.reduce_mean((targets - outputs) ** 2)


def fit(
    config: TrainingConfig,
    training: tuple[np.ndarray, np.ndarray],
    validation: tuple[np.ndarray, np.ndarray],
    loss: Callable[[Any, Any], Any],
    rng: np.random.Generator,
    on_epoch: Callable[[int, float, float], None],
) -> Any:
    """Fit a new model to (inputs, targets) with Adam. `on_epoch` is given the epoch and its two losses."""
    if (backend := keras.config.backend()) != "tensorflow":
        raise ValueError(
            f"This process has already loaded Keras with {backend}, and training needs TensorFlow: "
            "train before importing Keras, or use `g21dash train`"
        )
    x, y, x_check, y_check = (tf.constant(array, tf.float32) for array in (*training, *validation))
    model = _build(config, x.shape[1], rng)
    steps = len(x) // config.batch
    if config.is_tuned:
        warmup = max(1, steps * config.epochs // 30)
        rate = keras.optimizers.schedules.CosineDecay(
            0.0, max(1, steps * config.epochs - warmup), warmup_target=config.learning_rate, warmup_steps=warmup
        )
        optimizer = keras.optimizers.Adam(rate, beta_2=0.99, global_clipnorm=1.0)
    else:
        optimizer = keras.optimizers.Adam(config.learning_rate)
    optimizer.build(model.trainable_variables)

    # A whole epoch is one graph, as Keras's own loop costs several times the arithmetic. AutoGraph would need a disk.
    @tf.function(autograph=False)
    def epoch(x: Any, y: Any, batches: Any) -> tuple[Any, Any]:
        def step(index: Any, total: Any) -> tuple[Any, Any]:
            with tf.GradientTape() as tape:
                value = loss(tf.gather(y, batches[index]), model(tf.gather(x, batches[index])))
            optimizer.apply(tape.gradient(value, model.trainable_variables))
            return index + 1, total + value

        _, total = tf.while_loop(lambda index, _: index < steps, step, (0, 0.0), parallel_iterations=1)
        return total / steps, loss(y_check, model(x_check))

    untrained = float(loss(y_check, model(x_check)))
    for number in range(1, config.epochs + 1):
        batches = rng.permutation(len(x))[: steps * config.batch].reshape(steps, -1)
        trained, validated = map(float, epoch(x, y, batches))
        if not np.isfinite([trained, validated]).all() or (
            number == config.epochs and min(trained, validated) > 3 * untrained
        ):
            raise ValueError(
                f"Training diverged: the loss was {trained:.3g} in epoch {number}, from {untrained:.3g} at the start. "
                f"Try a learning rate well below {config.learning_rate:g}."
            )
        on_epoch(number, trained, validated)
    return model
