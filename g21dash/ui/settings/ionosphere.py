"""The Ionosphere tab's settings."""

import param

from g21dash.ui.settings.fields import choice


class IonosphereSettings(param.Parameterized):
    weather = choice("Series", {"uniform": "Random, 1000 h", "measured": "Measured above LOFAR"}, "How TEC varies.")
    fluctuation = param.Number(1.0, bounds=(0.1, 50), label="Fluctuation", doc="How far TEC and T_e stray.")
