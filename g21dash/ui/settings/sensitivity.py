"""The Sensitivity tab's settings."""

import param

from g21dash.analysis import omissions
from g21dash.inference.sobol import QUANTITIES
from g21dash.physics.parts import INSTRUMENT
from g21dash.ui.settings.fields import choice, plain
from g21dash.ui.settings.model import INFERRED

PAPER, PRACTICE = "paper", "practice"
KNOWLEDGE = {PAPER: "The paper's", PRACTICE: "As known in practice"}


class SensitivitySettings(param.Parameterized):
    focus = choice("Parameter", plain(INFERRED), "The parameter to study.", "T_z0")
    versus = choice("against", plain(INFERRED), "The second parameter of the ellipses.", "T_dz")
    quantity = choice("Show", QUANTITIES, "What the sweep and the ranking are for.")
    fixed = param.ListSelector([], objects=INFERRED, label="Take as known", doc="Fix or free each parameter.")
    freed = param.ListSelector([], objects=INFERRED, label="Also unknown", doc="Free it over its slider's range.")
    knowledge = choice(
        "Priors",
        {"": "Whichever suits", **KNOWLEDGE},
        "The paper takes a2, a3, TEC and T_e as known to 1%. Real skies and nights span far more.",
    )
    left_out = choice(
        "Left out of the fit",
        plain(("", omissions.CMB, omissions.IONOSPHERE, omissions.BEAM, *INSTRUMENT)),
        "Something that is in the spectrum, but not in the model that is fitted to it.",
    )
    goal = param.Number(10.0, bounds=(1e-6, 100), label="Goal (%)", doc="The error to aim for.")
    goal_of = choice("of", {"value": "its value", "prior": "its prior's σ"}, "What the goal is a share of.")
