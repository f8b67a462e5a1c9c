"""The global 21-cm signal: a forward model, and ways back from a spectrum. This loads no Panel or TensorFlow."""

from g21dash.inference.config import TrainingConfig
from g21dash.inference.empirical_fit import fit
from g21dash.inference.fisher import forecast
from g21dash.inference.network import ExtrapolationWarning, Network
from g21dash.inference.recovery import recover
from g21dash.inference.training import train
from g21dash.physics.forward import ForwardModel
from g21dash.spectrum import Spectrum

__all__ = [
    "ExtrapolationWarning",
    "ForwardModel",
    "Network",
    "Spectrum",
    "TrainingConfig",
    "fit",
    "forecast",
    "recover",
    "train",
]
