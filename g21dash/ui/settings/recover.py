"""The Recover tab's settings."""

import param

from g21dash.analysis.fit import DEFAULT_FOREGROUND, DEFAULT_SIGNAL
from g21dash.analysis.open_models import foreground_titles
from g21dash.jobs import store
from g21dash.physics.parts import SIGNALS
from g21dash.ui.settings.fields import choice, plain
from g21dash.ui.settings.results import NETWORK_NAMES


class RecoverSettings(param.Parameterized):
    source = choice(
        "Spectrum",
        {
            "sliders": "The sliders, with noise",
            "file": "My file",
            "1b": "Appendix A, Table 10",
            "1d": "Appendix A, Table 11",
        },
        "What to recover.",
    )
    method = choice("Model", {"case": "The case's model", "edges": "EDGES-style fit"}, "What to fit.")
    recover_with = param.String(regex=rf"({NETWORK_NAMES})\Z", label="Network", doc="The network to recover with.")
    corner = choice("Corner plot", {"signal": "Signal", "rest": "Foreground, ionosphere"}, "Which parameters it shows.")
    chain = param.String(regex=rf"(|{store.ID.pattern})\Z")
    fit_from = param.Number(None, bounds=(0, 1e5), label="Band (MHz)", doc="Leave out channels below this.")
    fit_to = param.Number(None, bounds=(0, 1e5), label="to", doc="Leave out channels above this.")
    fit_foreground = choice(
        "Foreground", plain(foreground_titles()), "The family, and its number of terms.", DEFAULT_FOREGROUND
    )
    fit_signal = choice("Signal", plain(SIGNALS), "The signal fitted with the foreground.", DEFAULT_SIGNAL)
    sinusoid = param.Boolean(label="Sinusoid", doc="Also fit a ripple, as a cable reflection would give.")
