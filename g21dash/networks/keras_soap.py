"""SOAP (Vyas et al. 2024): Adam in the eigenbasis of each dense layer's gradients. Keras has no such optimiser."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

_MOMENTUM, _VARIANCE, _COVARIANCE = 0.9, 0.9, 0.95  # how much of each average a step keeps
_WARM_UP = 0.03  # of the run; the rate then falls linearly to zero
_TURN_EVERY = 10  # steps


class _Layer:
    """A layer's bias is the last row of its matrix. The output layer is very wide, so only its inputs are turned."""

    def __init__(self, layer: Any, is_last: bool) -> None:
        self.kernel, self.bias = layer.kernel, layer.bias
        shape = self.kernel.shape[0] + 1, self.kernel.shape[1]
        self.momentum, self.variance = tf.Variable(tf.zeros(shape)), tf.Variable(tf.zeros(shape))
        sides = shape[:1] if is_last else shape
        self.covariances = [tf.Variable(tf.zeros((size, size))) for size in sides]
        self.bases = [tf.Variable(tf.eye(size)) for size in sides]

    def _turned(self, matrix: Any, back: bool = False) -> Any:
        matrix = tf.matmul(self.bases[0], matrix, transpose_a=not back)
        return tf.matmul(matrix, self.bases[1], transpose_b=back) if self.bases[1:] else matrix

    def step(self, gradient: Any, rate: Any) -> None:
        momentum = self.momentum.assign(_MOMENTUM * self.momentum + (1 - _MOMENTUM) * gradient)
        variance = self.variance.assign(_VARIANCE * self.variance + (1 - _VARIANCE) * self._turned(gradient) ** 2)
        change = rate * self._turned(self._turned(momentum) / (tf.sqrt(variance) + 1e-9), back=True)
        self.kernel.assign_sub(change[:-1])
        self.bias.assign_sub(change[-1])
        for side, covariance in enumerate(self.covariances):
            covariance.assign(_COVARIANCE * covariance + tf.matmul(gradient, gradient, side == 1, side == 0))

    def turn(self) -> None:
        """Take the present eigenbases, and share the variances out among their directions."""
        variance = self.variance.numpy()
        for side, (covariance, basis) in enumerate(zip(self.covariances, self.bases, strict=True)):
            if np.isfinite(matrix := covariance.numpy()).all():  # otherwise the loss is about to say that it diverged
                vectors = np.linalg.eigh(matrix)[1]
                overlap = (vectors.T @ basis.numpy()) ** 2
                variance = variance @ overlap.T if side else overlap @ variance
                basis.assign(vectors)
        self.variance.assign(variance)


class Soap:
    """Optimises Keras's dense `layers` over `steps` steps, whose rate peaks at `learning_rate`."""

    def __init__(self, layers: Sequence[Any], learning_rate: float, steps: int) -> None:
        self._layers = [_Layer(layer, layer is layers[-1]) for layer in layers]
        self._peak, self._steps, self._done = learning_rate, steps, tf.Variable(0.0)

    def apply(self, gradients: Sequence[Any]) -> None:
        """One step, from the gradients of each layer's kernel and bias in turn."""
        joined = [
            tf.concat([kernel, bias[None]], 0) for kernel, bias in zip(gradients[::2], gradients[1::2], strict=True)
        ]
        done = self._done.assign_add(1.0)
        share = tf.minimum(done / max(_WARM_UP * self._steps, 1), (self._steps + 1 - done) / self._steps)
        rate = self._peak * share * tf.sqrt(1 - _VARIANCE**done) / (1 - _MOMENTUM**done)
        for layer, gradient in zip(self._layers, tf.clip_by_global_norm(joined, 1.0)[0], strict=True):
            layer.step(gradient, rate)

    def stretches(self, batches: np.ndarray) -> Iterator[np.ndarray]:
        """An epoch's batches in runs. Between them the bases turn: often at first, and rarely in a long run."""
        while len(batches):
            done = int(self._done)
            length = min(done + 1, max(_TURN_EVERY, min(self._steps // 150, 40)))
            yield batches[:length]
            batches = batches[length:]
            for layer in self._layers:
                layer.turn()
