"""What a network could do after each epoch, kept so that its learning can be watched and played again."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import numpy as np

from g21dash.checks import Array
from g21dash.networks import metrics
from g21dash.networks.estimator import Estimator
from g21dash.npz import read_npz
from g21dash.parameters import Values, from_cube
from g21dash.physics.forward import ForwardModel

MAX_FRAMES = 25
SCORED = 1000  # validation spectra behind each frame's R²
_SHOWN, _CHANNELS, _DRAWS = 150, 128, 200


@dataclass(frozen=True, eq=False)
class Replay:
    """E frames of a run. Parameters are the model's D free ones, on the unit scale of their priors.

    Attributes
    ----------
    truth : ndarray, shape (N, D)
        Of some validation spectra.
    freq_mhz, true_signal_k : ndarray, shape (F,)
        The signal of the one spectrum that was watched.
    epochs : ndarray, shape (E,)
        How many were over at each frame; the first is 0.
    r2 : ndarray, shape (E, D)
        On the validation set, before calibration.
    predicted : ndarray, shape (E, N, D)
    signal_k : ndarray, shape (E, 3, F)
        The watched signal as rebuilt: the lower end of its 68% band, its median, and the upper end.
    """

    truth: Array
    freq_mhz: Array
    true_signal_k: Array
    epochs: Array
    r2: Array
    predicted: Array
    signal_k: Array

    def __post_init__(self) -> None:
        (count, free), frames, channels = self.truth.shape, len(self.epochs), len(self.freq_mhz)
        wanted = (channels,), (channels,), (frames,), (frames, free), (frames, count, free), (frames, 3, channels)
        if tuple(getattr(self, f.name).shape for f in fields(self)[1:]) != wanted:
            raise ValueError("its frames do not belong together")

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {f"replay.{f.name}": getattr(self, f.name).astype("float32") for f in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Replay | None":
        """The replay among a network's arrays. Networks of format version 1 have none."""
        if "replay.epochs" not in arrays:
            return None
        return cls(*(arrays[f"replay.{f.name}"].astype(float) for f in fields(cls)))

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **self.to_arrays())
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Replay | None":
        return cls.from_arrays(read_npz(data))


class Recorder:
    """Adds a frame to `replay` after each epoch of a short run, and ever more rarely in a long one."""

    def __init__(
        self, model: ForwardModel, epochs: int, inputs: Array, cube: Array, watched: Values, spectrum_k: Array
    ) -> None:
        self._inputs, self._cube, self._spectrum = inputs[:SCORED], cube[:SCORED], spectrum_k
        spaced = np.geomspace(1, epochs, MAX_FRAMES - 1).round() if epochs >= MAX_FRAMES else range(epochs + 1)
        self.epochs = {0, *map(int, spaced)}
        self._model, truth = model.thinned(_CHANNELS), cube[:_SHOWN]
        freq = self._model.freq_mhz
        empty = (np.zeros((0, *shape)) for shape in ((), truth.shape[1:], truth.shape, (3, freq.size)))
        self.replay = Replay(truth, freq, self._model.evaluate(watched, signal_only=True), *empty)

    def record(self, epoch: int, estimator: Estimator) -> None:
        predicted, inputs = estimator.point(self._inputs), np.nan_to_num(estimator.inputs(self._spectrum[None])[0])
        if estimator.config.is_tuned:
            draws = estimator.posterior(inputs).sample(_DRAWS, np.random.default_rng(0))[0]
        else:
            draws = np.clip(estimator.point(inputs), 0, 1)
        signals = self._model.evaluate(from_cube(self._model.parameters, draws), signal_only=True)
        frame = {
            "epochs": np.array(epoch),
            "r2": metrics.r2(self._cube, predicted),
            "predicted": predicted[:_SHOWN],
            "signal_k": np.quantile(signals, [0.16, 0.5, 0.84], axis=0),
        }
        longer = {name: np.concatenate([getattr(self.replay, name), [new]]) for name, new in frame.items()}
        self.replay = replace(self.replay, **longer)
