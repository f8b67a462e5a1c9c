"""The global 21-cm signal: a forward model, and ways back from a spectrum. This loads no Panel or TensorFlow."""

from g21dash.analysis.agreement import fit_each, split
from g21dash.analysis.compare import compare
from g21dash.analysis.fit import fit
from g21dash.analysis.joint import recover_jointly
from g21dash.analysis.omissions import corrected, forecast_without
from g21dash.analysis.recover import recover
from g21dash.analysis.season import Season
from g21dash.analysis.sidereal import recover_season
from g21dash.analysis.smooth import smooth_fit
from g21dash.inference.fisher import forecast
from g21dash.networks.config import TrainingConfig
from g21dash.networks.network import ExtrapolationWarning, Network
from g21dash.networks.training import train
from g21dash.physics.forward import ForwardModel
from g21dash.physics.sites import telescope
from g21dash.release import RELEASE
from g21dash.spectrum import Spectrum

__version__ = RELEASE

__all__ = [
    "ExtrapolationWarning",
    "ForwardModel",
    "Network",
    "Season",
    "Spectrum",
    "TrainingConfig",
    "compare",
    "corrected",
    "fit",
    "fit_each",
    "forecast",
    "forecast_without",
    "recover",
    "recover_jointly",
    "recover_season",
    "smooth_fit",
    "split",
    "telescope",
    "train",
]
