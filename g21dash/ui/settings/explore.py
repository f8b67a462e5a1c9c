"""The Explore tab's settings."""

import param

MAX_PINS = 6


class ExploreSettings(param.Parameterized):
    spread = param.Boolean(label="Training set", doc="Draw 40 spectra of the training set in grey.")
    ares = param.Boolean(label="Overlay ARES", doc="Compare the tanh signal with ARES, if the server has it.")
    pin = param.List(bounds=(0, MAX_PINS), item_type=str)
