"""What to train: a model, a recipe and its settings."""

import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from g21dash import checks
from g21dash.networks.dataset import DRAWS
from g21dash.networks.layers import ACTIVATIONS
from g21dash.parameters import HOURS, check_hours
from g21dash.physics.cases import DEFAULT_CASE
from g21dash.physics.forward import ForwardModel

RECIPES = ("tuned", "paper")

SPECTRA_LIMITS = (60, 2_000_000)
EPOCH_LIMITS = (1, 5000)
RATE_LIMITS = (1e-6, 100.0)
MAX_LAYERS, MAX_WIDTH, MAX_GAUSSIANS, MAX_GUESSES, MAX_CHANNELS = 8, 1024, 32, 4, 16_384
MAX_RAW_VALUES = 40_000_000  # the paper's recipe keeps every channel of every spectrum in memory

# A run of the tuned recipe that takes a third of the default's time.
QUICK: dict[str, Any] = {"spectra": 90_000, "layers": (48,) * 5, "epochs": 7, "learning_rate": 0.05, "gaussians": 2}

_PAPER_LAYERS = {
    "1a": ((16, 11), "elu"),
    **dict.fromkeys(("1b", "1c", "1d"), ((32, 16), "sigmoid")),
    "2a": ((12, 11), "elu"),
    **dict.fromkeys(("2b", "2c", "2d"), ((32, 16, 16), "elu")),
}


def recipe_defaults(recipe: str, case: str) -> dict[str, Any]:
    """The settings that a recipe uses where none are given. The paper states no epochs or rate: those are ours."""
    if recipe == "tuned":
        return {"spectra": 190_000, "layers": (80,) * 6, "activation": "elu", "epochs": 9, "learning_rate": 0.03}
    layers, activation = _PAPER_LAYERS.get(case, _PAPER_LAYERS[DEFAULT_CASE])
    return {"spectra": 360, "layers": layers, "activation": activation, "epochs": 1000, "learning_rate": 0.001}


def parse_layers(layers: Any) -> tuple[int, ...]:
    """Hidden layer widths, from a list or from text such as "64, 32" or "64-32"."""
    widths = re.split(r"[,;\s]+|(?<=\d)-", layers.strip(" ,")) if isinstance(layers, str) else layers
    if not isinstance(widths, list | tuple) or not 1 <= len(widths) <= MAX_LAYERS:
        raise ValueError(f"layers = {str(layers)[:60]!r} is not allowed: give 1 to {MAX_LAYERS} widths, such as 64, 32")
    return tuple(checks.whole("A layer's width", width, 1, MAX_WIDTH) for width in widths)


@dataclass(frozen=True)
class TrainingConfig:
    """One training run. Settings left as None take the recipe's value.

    Attributes
    ----------
    recipe : "tuned" learns a posterior from fitted features of noisy spectra. "paper" learns point estimates from
        standardised, noiseless spectra.
    spectra : the training set for "tuned"; the whole set, of which a third is for testing, for "paper".
    gaussians : how many make up the tuned recipe's posterior.
    guesses : how many MLPs first make a `Guess`, each for `epochs` epochs. The next one sees what that guess leaves.
    rebuild_epochs : if not 0, the tuned recipe then trains a `Rebuilder` for so many epochs, for a tighter signal band.
    """

    model: ForwardModel
    recipe: str = RECIPES[0]
    draws: str = DRAWS[0]
    spectra: Any = None
    layers: Any = None
    activation: Any = None
    epochs: Any = None
    learning_rate: Any = None
    hours: float = HOURS.fiducial
    seed: int = 0
    gaussians: int = 4
    guesses: int = 0
    rebuild_epochs: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.model, ForwardModel):
            raise ValueError(f"model = {self.model!r} is not allowed: give one such as ForwardModel.case('1d')")
        self.model.check_free()
        checks.choice("recipe", self.recipe, RECIPES)
        checks.choice("draws", self.draws, DRAWS)
        given = {
            name: default if getattr(self, name) is None else getattr(self, name)
            for name, default in recipe_defaults(self.recipe, self.model.name).items()
        }
        channels = checks.whole("For training, channels", self.model.freq_mhz.size, 16, MAX_CHANNELS)
        fewest, most = SPECTRA_LIMITS
        checked = {
            "spectra": checks.whole(
                "spectra", given["spectra"], fewest, most if self.is_tuned else MAX_RAW_VALUES // max(channels, 1024)
            ),
            "layers": parse_layers(given["layers"]),
            "activation": checks.choice("activation", given["activation"], ACTIVATIONS),
            "epochs": checks.whole("epochs", given["epochs"], *EPOCH_LIMITS),
            "learning_rate": checks.number("learning_rate", given["learning_rate"], *RATE_LIMITS),
            "hours": check_hours(self.hours),
            "seed": checks.seed(self.seed),
            "gaussians": checks.whole("gaussians", self.gaussians, 1, MAX_GAUSSIANS),
            "guesses": checks.whole("guesses", self.guesses, 0, MAX_GUESSES),
            "rebuild_epochs": checks.whole("rebuild_epochs", self.rebuild_epochs, 0, EPOCH_LIMITS[1]),
        }
        if checked["guesses"] and not self.is_tuned:
            raise ValueError("guesses needs the tuned recipe")
        if checked["rebuild_epochs"] and not (self.is_tuned and self.model.signal_parameters):
            raise ValueError("rebuild_epochs needs the tuned recipe, and a signal with a free parameter")
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def is_tuned(self) -> bool:
        return self.recipe == "tuned"

    @property
    def is_covarying(self) -> bool:
        return self.draws == "covarying"

    @property
    def split(self) -> tuple[int, int, int]:
        """How many spectra train, validate and test."""
        if self.is_tuned:
            held_out = min(max(self.spectra // 25, 4000), 20_000)
            return self.spectra, held_out, held_out
        test = self.spectra // 3
        validation = (self.spectra - test) // 5
        return self.spectra - test - validation, validation, test

    @property
    def batch(self) -> int:
        """Spectra in one step. The tuned recipe gains little from more than a thousand steps of a short run."""
        return min(min(max(self.spectra * self.epochs // 500, 512), 2048) if self.is_tuned else 32, self.split[0])

    @property
    def shaping(self) -> int:
        """How many of a batch train the posterior's shape as well as its mean, which costs ten times as much.

        A short run is limited by its means, and a long one by the shape.
        """
        return min(max(self.spectra * self.epochs // 15_000, 128), self.batch, 1024)

    @property
    def outputs(self) -> int:
        count = len(self.model.parameters)
        return count + self.gaussians * (1 + count + count * (count + 1) // 2) if self.is_tuned else count

    @property
    def work(self) -> float:
        """A rough cost in multiply-adds. A core does about 2e10 a second."""
        channels = self.model.freq_mhz.size
        head = self.outputs * self.shaping // self.batch if self.is_tuned else self.outputs
        widths = (32 if self.is_tuned else channels, *self.layers, head)
        weights = sum(a * b for a, b in itertools.pairwise(widths))
        simulated = 96 if self.is_tuned and self.model.has_foreground else channels
        return float(self.spectra * (self.epochs * max(weights, 50_000) + 1000 * simulated))

    @property
    def label(self) -> str:
        return f"{self.model.name} {self.recipe}" + (", co-varying" if self.is_covarying else "")

    def to_dict(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self)} | {"model": self.model.to_dict()}

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any], signal: Any = None) -> "TrainingConfig":
        return cls(**{**settings, "model": ForwardModel.from_dict(settings["model"], signal)})
