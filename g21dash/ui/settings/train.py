"""The Train tab's settings."""

import param

from g21dash.networks import config, dataset
from g21dash.networks.layers import ACTIVATIONS
from g21dash.ui.settings.fields import choice, plain, seed_field
from g21dash.ui.settings.results import NETWORK_NAMES

MAX_RUNS = 50


class TrainSettings(param.Parameterized):
    """None means the default for the recipe."""

    recipe = choice("Recipe", {"tuned": "Tuned", "paper": "The paper's"}, "Tuned adds fitted features and error bars.")
    draws = choice(
        "Draws",
        dict(zip(dataset.DRAWS, ("Independent", "Co-varying"), strict=True)),
        "Co-varying draws make all parameters rise together, which flatters any network.",
    )
    spectra = param.Integer(None, bounds=config.SPECTRA_LIMITS, label="Spectra", doc="How many spectra to simulate.")
    layers = param.String(regex=r".{0,80}\Z", label="Layers", doc="Widths of the hidden layers, such as 64, 32.")
    activation = choice("Activation", {"": "The recipe's", **plain(ACTIVATIONS)}, "Each neuron's bend.")
    epochs = param.Integer(None, bounds=config.EPOCH_LIMITS, label="Epochs", doc="Passes through the training set.")
    learning_rate = param.Number(
        None,
        bounds=config.RATE_LIMITS,
        label="Learning rate",
        doc="The size of a step: SOAP's at its peak for Tuned, and Adam's for the paper's.",
    )
    gaussians = param.Integer(
        None,
        bounds=(1, config.MAX_GAUSSIANS),
        label="Gaussians",
        doc="How many make up the posterior. More can follow a curved one, and take longer.",
    )
    train_seed = seed_field("Seed", "The same seed gives the same run.")
    priors = param.String(
        regex=r".{0,800}\Z",
        label="Other priors",
        doc="A range frees a parameter, as TEC=4:12. A number fixes it, as a3=0.03, and a3=fixed takes its slider's.",
    )
    run = param.List(bounds=(0, MAX_RUNS), item_type=str)
    epoch = param.Integer(None, bounds=(0, config.EPOCH_LIMITS[1]), doc="Where the replay rests. None is the latest.")
    scattered = param.String(regex=r"\w{0,60}\Z", label="Scatter", doc="The parameters to plot against their truth.")
    beside = param.String(regex=rf"({NETWORK_NAMES})\Z", label="Beside", doc="A network to compare with, side by side.")
