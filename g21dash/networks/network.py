"""A trained network, as users call it."""

import os
import warnings
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from g21dash import checks, paths
from g21dash.checks import Array
from g21dash.display import Displayed, Summary
from g21dash.networks import files as network_files
from g21dash.networks.config import TrainingConfig
from g21dash.networks.estimator import Estimator
from g21dash.networks.evaluation import scored_names
from g21dash.networks.files import KERAS, RECORD, Files
from g21dash.networks.metrics import LEVELS, Scores
from g21dash.networks.replay import Replay
from g21dash.npz import zipped
from g21dash.parameters import from_cube
from g21dash.physics.cases import CASES
from g21dash.physics.forward import ForwardModel
from g21dash.spectrum import Spectrum

WIDE_TEC = "1d-wide"
TELESCOPES = {"edges": "an EDGES-like telescope", "reach": "a REACH-like telescope"}
PRETRAINED = (*CASES, WIDE_TEC, *TELESCOPES)
COVARYING = "it was trained on co-varying draws, so it assumes that all parameters rise together"
OVERCONFIDENT = "its intervals were too narrow on its own test set, so train it on more spectra or for fewer epochs"


class ExtrapolationWarning(UserWarning):
    """A network was given spectra unlike those that it learned from."""


@dataclass(frozen=True, eq=False)
class Network(Displayed):
    """A trained network. It runs in NumPy, and its files hold no code.

    Attributes
    ----------
    scores, examples : how it did on unseen noisy spectra; see `Evaluation`.
    history : (epochs, 2) training and validation loss.
    command : what made it.
    replay : what it could do after each epoch, if it kept that.
    """

    estimator: Estimator = field(repr=False)
    scores: Scores = field(repr=False)
    examples: Array = field(repr=False)
    history: Array = field(repr=False)
    command: str
    replay: Replay | None = field(default=None, repr=False)

    @property
    def config(self) -> TrainingConfig:
        return self.estimator.config

    @property
    def model(self) -> ForwardModel:
        return self.config.model

    def signal_mean(self, table: dict[str, float]) -> float | None:
        """The mean of a table of scores over the signal's parameters, if any is free."""
        names = [p.name for p in self.model.signal_parameters]
        return float(np.mean([table[name] for name in names])) if names else None

    def channel_mismatch(self, freq_mhz: Array) -> str | None:
        """Why a spectrum on these channels cannot be used, or None. Rounding to 2% of a channel is forgiven."""
        own = self.model.freq_mhz
        if freq_mhz.shape == own.shape and np.abs(freq_mhz - own).max() < 0.02 * np.diff(own).min():
            return None
        return (
            f"The spectrum's channels ({_describe(freq_mhz)}) are not this network's ({_describe(own)}), "
            "and it is never interpolated or padded"
        )

    def _inputs(self, spectra: Any) -> tuple[Array, bool]:
        """The first layer's inputs, and whether `spectra` was a single spectrum."""
        if isinstance(spectra, Spectrum):
            if problem := self.channel_mismatch(spectra.freq_mhz):
                raise ValueError(f"{problem}: train a network for its channels")
            spectra = spectra.temperature_k
        array = checks.numbers("A temperature", spectra, -1e12, 1e12, "K")
        channels = self.model.freq_mhz.size
        if array.ndim not in (1, 2) or array.shape[-1] != channels or not array.size:
            raise ValueError(
                f"Spectra of shape {array.shape} are not allowed: this network takes ({channels},) or (N, {channels}), "
                f"on {_describe(self.model.freq_mhz)}"
            )
        inputs, reasons = self.estimator.inputs(np.atleast_2d(array))
        if self.config.is_covarying:
            warnings.warn(f"Do not trust this network on real spectra: {COVARYING}", ExtrapolationWarning, stacklevel=3)
        elif self.scores.overconfident:
            warnings.warn(f"Do not trust this network: {OVERCONFIDENT}", ExtrapolationWarning, stacklevel=3)
        if (rows := np.flatnonzero(reasons != "")).size:
            listed = ", ".join(map(str, rows[:10])) + (", ..." if rows.size > 10 else "")
            message = f"The network is extrapolating on {rows.size} of {len(inputs)} spectra (rows {listed})"
            warnings.warn(f"{message}. Row {rows[0]}: {reasons[rows[0]]}", ExtrapolationWarning, stacklevel=3)
        return inputs, array.ndim == 1

    def _named(self, cube: Array, single: bool) -> dict[str, Any]:
        return from_cube(self.model.parameters, cube[0] if single else cube)

    def predict(self, spectra: Any) -> dict[str, Any]:
        """Each parameter's posterior mean, on the scale that it is drawn on: geometric for a logarithmic one.

        Parameters
        ----------
        spectra : Spectrum, or ndarray of shape (F,) or (N, F)
            In K, on the network's channels.

        Returns
        -------
        dict
            By name, in physical units: a float, or an array of shape (N,).

        Warns
        -----
        ExtrapolationWarning
            With the rows that are unlike the training set.
        """
        inputs, single = self._inputs(spectra)
        return self._named(self.estimator.point(inputs), single)

    def interval(self, spectra: Any, level: float = 0.68) -> dict[str, tuple[Any, Any]]:
        """Each parameter's central interval, from the network's mixture density (Bishop 1994).

        Parameters
        ----------
        spectra : as for `predict`
        level : float
            The share of the posterior that the interval holds.

        Returns
        -------
        dict
            By name, in physical units: (low, high), each shaped as in `predict`.
        """
        tail = (1 - checks.number("level", level, 0.001, 0.9999)) / 2
        inputs, single = self._inputs(spectra)
        posterior = self.estimator.posterior(inputs)
        low, high = (self._named(posterior.quantile(p), single) for p in (tail, 1 - tail))
        return {name: (low[name], high[name]) for name in low}

    def sample(self, spectra: Any, count: int = 1000, seed: int | None = None) -> dict[str, Array]:
        """Draws from the joint posterior.

        Parameters
        ----------
        spectra : as for `predict`
        count : int
        seed : int, optional

        Returns
        -------
        dict
            By name, in physical units: an array of shape (count,), or (N, count) for N spectra.
        """
        inputs, single = self._inputs(spectra)
        count = checks.whole("count", count, 1, max(1, 20_000_000 // len(inputs)))
        rng = np.random.default_rng(None if seed is None else checks.seed(seed))
        return self._named(self.estimator.posterior(inputs).sample(count, rng), single)

    def summary(self) -> Summary:
        config, scores = self.config, self.scores
        tested = f"scored on {scores.count:,} unseen spectra with {config.draws} draws"
        held = {name: f"{shares[LEVELS.index(0.68)]:.0%}" for name, shares in scores.coverage.items()}
        rows = [[name, f"{r2:.3f}", held.get(name, "–")] for name, r2 in scores.r2.items()]
        title = f"Network for model {self.model.name} at {config.hours:,g} h: the {config.recipe} recipe, {tested}"
        return Summary(title, ["Parameter", "R²", "68% interval holds"], rows)

    def files(self) -> Files:
        record = {
            "command": self.command,
            "config": self.config.to_dict(),
            "scores": asdict(self.scores),
            "history": self.history.tolist(),
        }
        frames = self.replay.to_arrays() if self.replay else {}
        return network_files.encode(record, {**self.estimator.to_arrays(), "examples": self.examples, **frames})

    def save(self, folder: str | os.PathLike[str], keras_model: bytes | None = None) -> None:
        """Write the network's files, and its Keras file if given. If a write fails, an older network stays whole."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        paths.write_together(Path(folder), ({KERAS: keras_model} if keras_model else {}) | self.files())

    def to_zip(self, keras_file: Path | None = None) -> bytes:
        """One archive that `load` and `from_zip` read, with the Keras model beside it if one is given."""
        return zipped(self.files() | ({KERAS: keras_file.read_bytes()} if keras_file else {}))

    @classmethod
    def load(cls, path: str | os.PathLike[str], signal: Any = None) -> "Network":
        """Read a network.

        Parameters
        ----------
        path : path
            Its folder, or a zip of that.
        signal : callable or Signal, optional
            The signal's code, if it was trained on a function with parameters. `recover` needs it, as do `guesses`.

        Raises
        ------
        ValueError
            If it is damaged or foreign.
        """
        return cls._parse(network_files.read(Path(path)), signal)

    @classmethod
    def from_zip(cls, data: bytes) -> "Network":
        return cls._parse(network_files.unzip(data))

    @classmethod
    def _parse(cls, files: Files, signal: Any = None) -> "Network":
        try:
            record, arrays = network_files.decode(files)
            network = cls(
                Estimator.from_arrays(TrainingConfig.from_dict(record["config"], signal), arrays),
                Scores.from_dict(record["scores"]),
                arrays["examples"],
                np.array(record["history"], float).reshape(-1, 2),
                str(record["command"]),
                Replay.from_arrays(arrays),
            )
            network._check_consistent()
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            cause = error if type(error) is ValueError else f"{RECORD} is damaged or foreign"
            raise ValueError(f"This network cannot be read: {cause}") from None
        return network

    def _check_consistent(self) -> None:
        names, scores = scored_names(self.model), self.scores
        tables = [scores.r2, scores.rmse_scaled, scores.rmse_relative, scores.mape]
        if self.config.is_covarying:
            tables.append(scores.independent_r2)
        covered = [p.name for p in self.model.parameters] if self.config.is_tuned else []
        checks.whole("passes", self.estimator.features.passes, 0, 10)
        inputs = self.estimator.inputs(self.model.evaluate({}, signal_k=0 * self.model.freq_mhz)[None])[0]
        cube = self.estimator.point(inputs)
        self.estimator.rebuilt(np.zeros_like(inputs), self.model.freq_mhz[:2])  # raises if its shapes do not fit
        if (
            any(list(table) != names for table in tables)
            or list(scores.coverage) != covered
            or self.examples.shape[::2] != (4, len(names))
            or cube.shape != (1, len(self.model.parameters))
            or len(self.history) != self.config.epochs
            or (self.replay and self.replay.truth.shape[1] != cube.shape[1])
        ):
            raise ValueError("its parts do not belong together")

    @staticmethod
    def pretrained(case: str) -> "Network":
        """The bundled network for a case, "1a" to "2d"; "1d-wide" for a varying TEC; or "edges" or "reach"."""
        return _pretrained(checks.choice("case", case, PRETRAINED))

    @staticmethod
    def pretrained_for(model: ForwardModel) -> "Network | None":
        """The bundled network that learned this model's parts, priors and fixed values, on whatever channels."""
        network = Network.pretrained(model.preset) if model.preset else None
        return network if network and network.model.parts == model.parts else None


@cache
def _pretrained(name: str) -> Network:
    return Network.load(paths.PRETRAINED / name)


def _describe(freq_mhz: Array) -> str:
    return f"{freq_mhz.size} channels from {freq_mhz[0]:.3f} to {freq_mhz[-1]:.3f} MHz"
