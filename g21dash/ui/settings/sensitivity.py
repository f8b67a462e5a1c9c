"""The Sensitivity tab's settings."""

import param

from g21dash.inference.sobol import QUANTITIES
from g21dash.ui.settings.fields import choice, plain
from g21dash.ui.settings.model import INFERRED


class SensitivitySettings(param.Parameterized):
    focus = choice("Parameter", plain(INFERRED), "The parameter to study.", "T_z0")
    versus = choice("against", plain(INFERRED), "The second parameter of the ellipses.", "T_dz")
    quantity = choice("Show", QUANTITIES, "What the sweep and the ranking are for.")
    fixed = param.ListSelector([], objects=INFERRED, label="Take as known", doc="Fix or free each parameter.")
    freed = param.ListSelector([], objects=INFERRED, label="Also unknown", doc="Free it over its slider's range.")
    goal = param.Number(10.0, bounds=(1e-6, 100), label="Goal (%)", doc="The error to aim for.")
    goal_of = choice("of", {"value": "its value", "prior": "its prior's σ"}, "What the goal is a share of.")
