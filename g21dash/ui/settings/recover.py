"""The Recover tab's settings."""

import param

from g21dash.analysis import fit as empirical_fit
from g21dash.jobs import store
from g21dash.physics import empirical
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
    foreground = choice("Foreground", plain(empirical.FOREGROUNDS), "The family, and its number of terms.")
    signal = choice("Signal", plain(empirical_fit.SIGNALS), "The trough fitted with the foreground.")
    sinusoid = param.Boolean(label="Sinusoid", doc="Also fit a ripple, as a cable reflection would give.")
